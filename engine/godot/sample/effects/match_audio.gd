class_name MatchAudio
extends Node3D
## Plays the match's sounds, each from where it was made. The server reports the sounds of hidden
## enemies too, from about the right place.

const MAX_SOURCES: int = 48
const STEP_M: float = 1.9

@export var world: TickshotWorld

var _walked_m: float = 0.0
var _was_reloading: bool = false


func _ready() -> void:
	Client.sound_heard.connect(_on_sound_heard)
	Client.fired.connect(_on_fired)
	Client.impact.connect(_on_impact)
	Client.hit_confirmed.connect(_on_hit_confirmed)
	Client.player_died.connect(_on_player_died)
	world.mover_started.connect(_play_at_mover.bind(Sounds.Kind.DOOR).unbind(1))
	world.mover_broken.connect(_play_at_mover.bind(Sounds.Kind.GLASS))


## The server does not report the local player's own sounds.
func _process(delta: float) -> void:
	var own: TickshotLocalState = Client.get_local_state()
	if own == null:
		return
	if own.is_grounded and Client.input_stance == TickshotClient.STANCE_STAND:
		_walked_m += own.velocity_mps.length() * delta
	if _walked_m > STEP_M:
		_walked_m = 0.0
		_play(Sounds.Kind.STEP, own.feet, 0.4)
	if own.is_reloading != _was_reloading:
		_was_reloading = own.is_reloading
		_play_at_listener(Sounds.Kind.RELOAD)


func _on_sound_heard(
	sound: TickshotClient.Sound, point: Vector3, _source: int, _weapon: String, _is_enemy: bool
) -> void:
	match sound:
		TickshotClient.SOUND_SHOT:
			_play(Sounds.Kind.SHOT, point, 12.0)
		TickshotClient.SOUND_LANDING:
			_play(Sounds.Kind.LANDING, point, 4.0)
		_:
			_play(Sounds.Kind.STEP, point, 3.0)


func _on_fired(shooter: int, weapon: String, _origin: Vector3, _direction: Vector3) -> void:
	if shooter == Client.get_local_player_id():
		var is_melee: bool = Client.get_weapon(weapon).is_melee
		_play_at_listener(Sounds.Kind.STEP if is_melee else Sounds.Kind.SHOT)


func _on_impact(point: Vector3, _normal: Vector3, _material: String, _shooter: int) -> void:
	_play(Sounds.Kind.IMPACT, point, 2.0)


func _on_hit_confirmed(hit: TickshotHit) -> void:
	if Client.is_followed(hit.shooter):
		_play_at_listener(Sounds.Kind.HIT)
	elif Client.is_followed(hit.victim):
		_play_at_listener(Sounds.Kind.LANDING)


func _on_player_died(_victim: int, killer: int) -> void:
	if Client.is_followed(killer):
		_play_at_listener(Sounds.Kind.KILL)


func _play_at_mover(mover: Node3D, kind: Sounds.Kind) -> void:
	for state: TickshotMoverState in Client.get_movers():
		if world.get_mover_node(state.name) == mover:
			_play(kind, state.bounds.get_center(), 5.0)


func _play_at_listener(kind: Sounds.Kind) -> void:
	_play(kind, get_viewport().get_camera_3d().global_transform * Vector3.FORWARD, 1.0)


func _play(kind: Sounds.Kind, point: Vector3, loud_m: float) -> void:
	if get_child_count() < MAX_SOURCES:
		SoundSource.spawn(self, kind, point, loud_m).pitch_scale = randf_range(0.94, 1.06)
