class_name MuzzleFlash
extends MeshInstance3D
## A star of flame at a muzzle. It shows for at least one frame.

const LIFE_S: float = 0.04
const POINTS: int = 7

static var _star: ImmediateMesh

var _left_s: float = 0.0


func _ready() -> void:
	if _star == null:
		_star = _build_star()
	mesh = _star
	cast_shadow = SHADOW_CASTING_SETTING_OFF
	hide()


func _process(delta: float) -> void:
	visible = _left_s > 0.0
	_left_s -= delta


func fire(weapon: String) -> void:
	if WeaponModels.kind_of(weapon) != WeaponModels.Kind.KNIFE:
		_left_s = LIFE_S
		rotation.z = randf() * TAU


static func _build_star() -> ImmediateMesh:
	var star: ImmediateMesh = ImmediateMesh.new()
	star.surface_begin(Mesh.PRIMITIVE_TRIANGLES, Effects.unlit())
	for point: int in POINTS:
		var out: Vector3 = Vector3.UP.rotated(Vector3.BACK, TAU * point / POINTS)
		var across: Vector3 = out.cross(Vector3.BACK) * 0.05
		for tip: Vector3 in [out * randf_range(0.16, 0.28), Vector3.FORWARD * 0.5]:
			star.surface_set_color(Color(1.0, 0.97, 0.75))
			star.surface_add_vertex(across)
			star.surface_add_vertex(-across)
			star.surface_set_color(Color(1.0, 0.45, 0.05, 0.6))
			star.surface_add_vertex(tip + Vector3.FORWARD * 0.04)
	star.surface_end()
	return star
