@tool
extends LevelPiece
## A market stall: a counter under a striped awning, which slopes down towards +Z.

const STRIPES: int = 8


func _build(builder: MeshBuilder) -> void:
	builder.paint("wood")
	builder.box(Vector3(0.0, 0.45, 0.3 * size_m.z), Vector3(size_m.x - 0.4, 0.9, 0.6))
	builder.box(Vector3(0.0, 0.93, 0.3 * size_m.z), Vector3(size_m.x - 0.3, 0.06, 0.75))
	for corner: Vector2 in [Vector2(1, 1), Vector2(-1, 1), Vector2(-1, -1), Vector2(1, -1)]:
		var height_m: float = size_m.y - 0.1 * size_m.z * corner.y
		var middle: Vector3 = Vector3(size_m.x * corner.x, height_m, size_m.z * corner.y) / 2.0
		builder.box(middle, Vector3(0.08, height_m, 0.08))
	var width_m: float = (size_m.x + 0.3) / STRIPES
	for stripe: int in STRIPES:
		var x: float = width_m * (stripe + 0.5 - STRIPES / 2.0)
		builder.paint("painted_wood", tint if stripe % 2 == 0 else Color("efe6d2"))
		builder.box(Vector3(x, size_m.y, 0.0), Vector3(width_m, 0.02, size_m.z + 0.4), 0.0, 11.3)
		var hem: Vector3 = Vector3(x, size_m.y - 0.1 * size_m.z - 0.14, size_m.z / 2.0 + 0.2)
		builder.box(hem, Vector3(width_m, 0.2, 0.02))
