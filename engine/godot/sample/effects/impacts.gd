class_name Impacts
extends MultiMeshInstance3D
## Shows bullet holes, and the dust, sparks or blood where bullets land.

const MAX_HOLES: int = 256
const MAX_BURSTS: int = 48
const DUST: Color = Color(0.8, 0.74, 0.62, 0.7)
const COLORS: Dictionary[String, Color] = {
	"steel": Color(1.0, 0.8, 0.4),
	"sheet_metal": Color(1.0, 0.8, 0.4),
	"wood": Color(0.6, 0.45, 0.28, 0.8),
	"glass": Color(0.85, 0.95, 1.0, 0.8),
	"water": Color(0.85, 0.95, 1.0, 0.8),
	"flesh": Color(0.6, 0.05, 0.04, 0.9),
}

var _holes_made: int = 0
var _puff: QuadMesh = Effects.disc(0.22, true)


func _ready() -> void:
	cast_shadow = SHADOW_CASTING_SETTING_OFF
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.use_colors = true
	multimesh.mesh = Effects.disc(0.07, false)
	multimesh.instance_count = MAX_HOLES
	Client.impact.connect(_on_impact)
	Client.hit_predicted.connect(_on_hit_predicted)
	for cut: Signal in Effects.cuts():
		cut.connect(_clear)
	_clear()


func _on_impact(point: Vector3, normal: Vector3, material: String, _shooter: int) -> void:
	_add_burst(point, normal, material)
	# A hole in a door or a pane would be left in the air.
	var surface: TickshotRayHit = Client.cast_ray(point + normal * 0.02, point - normal * 0.02)
	if surface and surface.mover.is_empty() and material != "water":
		var facing: Basis = Basis(Quaternion(Vector3.BACK, normal))
		var hole: int = _holes_made % MAX_HOLES
		multimesh.set_instance_transform(hole, Transform3D(facing, point + normal * 0.004))
		multimesh.set_instance_color(hole, Color(0.08, 0.07, 0.06))
		_holes_made += 1
		multimesh.visible_instance_count = mini(_holes_made, MAX_HOLES)


func _on_hit_predicted(_victim: int, _limb: String, point: Vector3) -> void:
	_add_burst(point, Vector3.UP, "flesh")


func _add_burst(point: Vector3, normal: Vector3, material: String) -> void:
	if get_child_count() < MAX_BURSTS:
		var color: Color = COLORS.get(material, DUST)
		var burst: CPUParticles3D = Effects.burst(_puff, color, 1.6, 0.5)
		burst.transform = Transform3D(Basis(Quaternion(Vector3.UP, normal)), point + normal * 0.05)
		add_child(burst)


func _clear() -> void:
	_holes_made = 0
	multimesh.visible_instance_count = 0
