class_name Soldier
extends TickshotPlayer
## A player's body. The add-on places it and poses its skeleton, and this dresses and arms it.

## From the left wrist to the line of the barrel, so that a weapon at the ready points ahead.
const LEFT_HAND_OFFSET_M: Vector3 = Vector3(0.055, -0.045, 0.0)
const GRIP_OFFSET_M: Vector3 = Vector3(-0.02, 0.04, -0.03)
## A death is reported a little before or after the player stops being drawn.
const JUST_NOW_MS: int = 300

var _last_visible_ms: int = -JUST_NOW_MS

@onready var bones: Skeleton3D = $Skeleton
@onready var body: MeshInstance3D = $Skeleton/Body
@onready var _gun: MeshInstance3D = $Gun
@onready var _flash: MuzzleFlash = $Gun/MuzzleFlash
@onready var _left_hand: int = bones.find_bone("left_hand")
@onready var _right_hand: int = bones.find_bone("right_hand")


func _ready() -> void:
	team_changed.connect(_wear)
	weapon_changed.connect(_hold)
	fired.connect(_flash.fire)
	_wear(team)
	_hold(weapon)


func _process(_delta: float) -> void:
	if not visible:
		return
	_last_visible_ms = Time.get_ticks_msec()
	var grip: Vector3 = bones.get_bone_global_pose(_right_hand).origin
	var guard: Vector3 = bones.get_bone_global_pose(_left_hand).origin + LEFT_HAND_OFFSET_M
	var held: Transform3D = Transform3D(Basis.looking_at(guard - grip), grip)
	_gun.transform = bones.transform * held.translated_local(GRIP_OFFSET_M)


func was_just_visible() -> bool:
	return visible or Time.get_ticks_msec() - _last_visible_ms < JUST_NOW_MS


func _wear(new_team: int) -> void:
	body.mesh = SoldierModel.mesh(bones, Teams.uniform(new_team))


func _hold(new_weapon: String) -> void:
	var kind: WeaponModels.Kind = WeaponModels.kind_of(new_weapon)
	_gun.visible = not new_weapon.is_empty()
	_gun.mesh = WeaponModels.mesh(kind)
	_flash.position = WeaponModels.muzzle(kind)
