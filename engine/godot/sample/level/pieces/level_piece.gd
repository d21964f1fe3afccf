@tool
class_name LevelPiece
extends MeshInstance3D
## A part of a level that generates its own mesh, in the editor too. Its origin is in the middle of
## its base. This class makes a plain block, and its subclasses make other shapes.

@export var size_m: Vector3 = Vector3.ONE:
	set(value):
		size_m = value
		_rebuild()
## A name in [Materials].
@export var material_name: String = "stone":
	set(value):
		material_name = value
		_rebuild()
@export var tint: Color = Color.WHITE:
	set(value):
		tint = value
		_rebuild()


func _ready() -> void:
	_rebuild()


func _validate_property(property: Dictionary) -> void:
	# The generated mesh is not saved in the scene.
	if property["name"] == "mesh":
		property["usage"] = PROPERTY_USAGE_NONE


func _build(builder: MeshBuilder) -> void:
	builder.box(Vector3.UP * size_m.y / 2.0, size_m)


func _rebuild() -> void:
	if is_node_ready():
		var builder: MeshBuilder = MeshBuilder.new()
		builder.paint(material_name, tint)
		_build(builder)
		mesh = builder.commit()
