class_name Tracers
extends MeshInstance3D
## Draws a streak behind each bullet in flight.

const LENGTH_M: float = 7.0
const COLOR: Color = Color(1.0, 0.65, 0.15)
## Bullets leave the shooter's eye. A streak starts at the muzzle, and joins the true path by here.
const JOIN_M: float = 25.0
const MUZZLE_OFFSET_M: Vector3 = Vector3(0.16, -0.15, -1.0)

## The eye and direction of each player's last shot.
var _shots: Dictionary[int, Transform3D] = {}
## The ends of the streaks to draw in this frame, tail first.
var _ends: PackedVector3Array = []
var _streaks: ImmediateMesh = ImmediateMesh.new()


func _ready() -> void:
	mesh = _streaks
	material_override = Effects.unlit()
	cast_shadow = SHADOW_CASTING_SETTING_OFF
	Client.fired.connect(_on_fired)
	Client.impact.connect(_on_impact)


func _process(_delta: float) -> void:
	for tracer: TickshotTracer in Client.get_tracers():
		_add(tracer.shooter, tracer.position, tracer.velocity_mps.normalized())
	_streaks.clear_surfaces()
	if _ends.is_empty():
		return
	var eye: Vector3 = get_viewport().get_camera_3d().global_position
	_streaks.surface_begin(Mesh.PRIMITIVE_TRIANGLES)
	for index: int in range(0, _ends.size(), 2):
		var tail: Vector3 = _ends[index]
		var head: Vector3 = _ends[index + 1]
		var width_m: float = 0.015 + 0.0016 * eye.distance_to(head)
		var across: Vector3 = (head - tail).cross(head - eye).normalized() * width_m
		_streaks.surface_set_color(Color(COLOR, 0.7))
		_streaks.surface_add_vertex(tail)
		_streaks.surface_set_color(COLOR.lightened(0.6))
		_streaks.surface_add_vertex(head + across)
		_streaks.surface_add_vertex(head - across)
	_streaks.surface_end()
	_ends.clear()


func _add(shooter: int, head: Vector3, direction: Vector3) -> void:
	if not _shots.has(shooter):
		_ends.append_array([head - direction * LENGTH_M, head])
		return
	var shot: Transform3D = _shots[shooter]
	var flown_m: float = shot.origin.distance_to(head)
	var tail_m: float = maxf(flown_m - LENGTH_M, 0.0)
	var offset: Vector3 = shot.basis * MUZZLE_OFFSET_M * maxf(1.0 - tail_m / JOIN_M, 0.0)
	_ends.append_array([head - direction * (flown_m - tail_m) + offset, head])


func _on_fired(shooter: int, _weapon: String, origin: Vector3, direction: Vector3) -> void:
	var up: Vector3 = Vector3.UP if absf(direction.y) < 0.999 else Vector3.BACK
	_shots[shooter] = Transform3D(Basis.looking_at(direction, up), origin)


## A bullet that lands nearby may fly between two frames, so its last streak is drawn here.
func _on_impact(point: Vector3, _normal: Vector3, _material: String, shooter: int) -> void:
	if _shots.has(shooter):
		var direction: Vector3 = _shots[shooter].origin.direction_to(point)
		if direction.dot(-_shots[shooter].basis.z) > 0.998:
			_add(shooter, point, direction)
