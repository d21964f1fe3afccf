extends Control
## Shows the followed player's health and ammunition, and the local player's money and gear.

const LOW_HEALTH: int = 30

@onready var _health: Label = %Health
@onready var _armour: Label = %Armour
@onready var _health_bar: ProgressBar = %HealthBar
@onready var _weapon: Label = %Weapon
@onready var _rounds: Label = %Rounds
@onready var _rounds_bar: ProgressBar = %RoundsBar
@onready var _gear: Label = %Gear


func _process(_delta: float) -> void:
	var followed: TickshotFollowed = Client.get_followed()
	# A killcam does not give the killer's health or ammunition away.
	visible = followed != null and followed.health >= 0
	if not visible:
		return
	var own: TickshotLocalState = Client.get_local_state()
	_health.text = str(followed.health)
	_health_bar.value = followed.health
	_health_bar.modulate = Crosshair.KILL if followed.health <= LOW_HEALTH else Color.WHITE
	_armour.text = " + ".join(own.armour) if own and not own.armour.is_empty() else "health"
	_show_weapon(followed, own)
	_gear.text = _list_gear() if own and Defuse.is_played() else ""


func _show_weapon(followed: TickshotFollowed, own: TickshotLocalState) -> void:
	var weapon: TickshotWeapon = Client.get_weapon(followed.weapon)
	_weapon.text = "reloading" if followed.is_reloading else followed.weapon.replace("-", " ")
	if weapon == null or weapon.is_melee or followed.rounds < 0:
		_rounds.text = "–"
		_rounds_bar.ratio = 0.0
		return
	_rounds.text = str(followed.rounds)
	if followed.reserve >= 0:
		_rounds.text += " / %d" % followed.reserve
	_rounds_bar.ratio = float(followed.rounds) / weapon.magazine
	if own and own.is_reloading:
		_rounds_bar.ratio = own.reload_progress


func _list_gear() -> String:
	var standing: TickshotStanding = Client.get_standing(Client.get_local_player_id())
	if standing == null:
		return ""
	var gear: int = standing.fields[Defuse.PlayerField.GEAR]
	var lines: PackedStringArray = []
	if standing.fields[Defuse.PlayerField.HAS_BOMB] == 1:
		lines.append("Bomb: plant [F], drop [J]")
	if gear & Defuse.Gear.FRAG:
		lines.append("Frag grenade [G]")
	if gear & Defuse.Gear.SMOKE:
		lines.append("Smoke grenade [H]")
	if gear & Defuse.Gear.KIT:
		lines.append("Defuse kit")
	lines.append("$%d" % standing.fields[Defuse.PlayerField.MONEY])
	return "\n".join(lines)
