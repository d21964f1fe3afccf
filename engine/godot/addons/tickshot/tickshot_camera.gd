class_name TickshotCamera
extends Camera3D
## A camera that follows the player whom a [TickshotClient] follows.
##
## That is the local player while they are alive, and otherwise the player whom a spectator, a dead
## player, a killcam or a demo shows. If there is nobody, a spectator or a demo flies freely, and a
## dead player's camera stays where it is.

enum Mode {
	## At the player's eye.
	FIRST_PERSON,
	## Behind the player, stopping short of walls. A killcam is still shown in first person.
	THIRD_PERSON,
	## Flown with the client's controls. Only a spectator or a demo can, and others get first person.
	FREE,
}

const _SPRINT_SCALE: float = 3.0

## The client to follow. If this is empty, it is the first one in the scene tree.
@export var client: TickshotClient
## Where the camera is.
@export var mode: Mode = Mode.FIRST_PERSON
## The field of view without sights. The camera sets [member Camera3D.fov] from it.
@export_range(1.0, 179.0, 0.1, "degrees") var hip_fov: float = 75.0
## How far a third-person camera is behind the eye.
@export_range(0.5, 20.0, 0.1, "suffix:m") var chase_distance_m: float = 3.0
## How fast a free camera flies. Sprinting triples it.
@export_range(0.1, 100.0, 0.1, "suffix:m/s") var fly_speed_mps: float = 10.0

var _is_flying: bool = false


func _ready() -> void:
	physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	_connect_client()


func _process(_delta: float) -> void:
	_connect_client()


func _connect_client() -> void:
	if not is_instance_valid(client):
		client = get_tree().get_first_node_in_group(&"tickshot_clients")
	if client and not client.updated.is_connected(_follow):
		client.updated.connect(_follow)


func _follow() -> void:
	if not is_inside_tree() or not is_instance_valid(client):
		return
	var followed: TickshotFollowed = client.get_followed()
	var can_fly: bool = client.is_spectator() or client.is_demo()
	if can_fly and (mode == Mode.FREE or followed == null):
		_fly()
		return
	_is_flying = false
	if followed == null:
		fov = hip_fov
		return
	global_transform = followed.eye
	if mode == Mode.THIRD_PERSON and client.get_killcam() == null:
		global_position = client.get_chase_position(
			followed.eye.origin, followed.yaw_rad, followed.pitch_rad, chase_distance_m
		)
		fov = hip_fov
	else:
		fov = rad_to_deg(2.0 * atan(tan(deg_to_rad(hip_fov) / 2.0) / followed.zoom))


func _fly() -> void:
	if not _is_flying:
		_is_flying = true
		client.input_yaw_rad = global_rotation.y
		client.input_pitch_rad = global_rotation.x
	fov = hip_fov
	global_rotation = Vector3(client.input_pitch_rad, client.input_yaw_rad, 0.0)
	var direction: Vector3 = global_basis * Vector3(client.input_move.x, 0.0, client.input_move.y)
	direction.y += float(client.input_jump)
	direction.y -= float(client.input_stance == TickshotClient.STANCE_CROUCH)
	var speed_mps: float = fly_speed_mps * (_SPRINT_SCALE if client.input_sprint else 1.0)
	global_position += direction * speed_mps * get_process_delta_time()
