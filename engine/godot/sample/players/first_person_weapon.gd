extends Node3D
## The weapon and arms of the player whose eyes the camera is at. Its scene scales it down towards
## the camera, which looks the same and keeps it out of walls.

const HIP_M: Vector3 = Vector3(0.2, -0.225, -0.47)
const SIGHTS_DISTANCE_M: float = 0.26
const KICK_M: float = 0.035
const STEPS_PER_M: float = 0.6

@export var world: TickshotWorld

var _kind: WeaponModels.Kind
var _shown: Array = []
var _kick: float = 0.0
var _lowered: float = 0.0
var _steps: float = 0.0

@onready var _gun: MeshInstance3D = $Gun
@onready var _arms: MeshInstance3D = $Gun/Arms
@onready var _flash: MuzzleFlash = $Gun/MuzzleFlash


func _ready() -> void:
	Client.fired.connect(_on_fired)


func _process(delta: float) -> void:
	var followed: TickshotFollowed = Client.get_followed()
	var player: TickshotPlayer = world.get_player(followed.player_id) if followed else null
	visible = player != null and player.is_first_person and not followed.weapon.is_empty()
	if not visible:
		return
	_hold(followed.weapon, player.team)
	visible = followed.zoom < Crosshair.SCOPE_ZOOM
	_kick = move_toward(_kick, 0.0, 9.0 * delta)
	_lowered = move_toward(_lowered, 1.0 if followed.is_reloading else 0.0, 4.0 * delta)
	var speed_mps: float = 0.0 if Client.demo_paused else player.velocity_mps.length()
	_steps += speed_mps * STEPS_PER_M * delta
	var bob_m: Vector3 = Vector3(sin(PI * _steps), cos(TAU * _steps) / 2.0, 0.0) * speed_mps / 600.0
	var sighted_m: Vector3 = Vector3(0.0, -WeaponModels.sight_height_m(_kind), -SIGHTS_DISTANCE_M)
	var lowered: float = smoothstep(0.0, 1.0, _lowered)
	_gun.position = (HIP_M + bob_m).lerp(sighted_m, followed.aiming)
	_gun.position += Vector3(0.0, -0.08 * lowered, KICK_M * _kick)
	_gun.rotation = Vector3(0.03 * _kick - 0.45 * lowered, 0.4 * lowered, 0.0)


func _hold(weapon: String, team: int) -> void:
	if _shown == [weapon, team]:
		return
	_shown = [weapon, team]
	_kind = WeaponModels.kind_of(weapon)
	_gun.mesh = WeaponModels.mesh(_kind)
	_arms.mesh = WeaponModels.arms(_kind, Teams.uniform(team))
	_flash.position = WeaponModels.muzzle(_kind)
	_lowered = 1.0


func _on_fired(shooter: int, weapon: String, _origin: Vector3, _direction: Vector3) -> void:
	if Client.is_followed(shooter):
		_kick = -4.0 if _kind == WeaponModels.Kind.KNIFE else 1.0
		_flash.fire(weapon)
