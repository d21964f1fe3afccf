@tool
extends LevelPiece
## A crate or a shipping container: a block with a frame along its edges.

const FRAME_M: float = 0.12


func _build(builder: MeshBuilder) -> void:
	var center: Vector3 = Vector3.UP * size_m.y / 2.0
	builder.box(center, size_m - Vector3(0.06, 0.02, 0.06))
	builder.paint(material_name, tint.darkened(0.25))
	var reach: Vector3 = (size_m - Vector3.ONE * FRAME_M) / 2.0
	for axis: int in 3:
		var beam: Vector3 = Vector3.ONE * FRAME_M
		beam[axis] = size_m[axis] - (0.0 if axis == Vector3.AXIS_Y else 2.0 * FRAME_M)
		for corner: Vector2 in [Vector2(1, 1), Vector2(-1, 1), Vector2(-1, -1), Vector2(1, -1)]:
			var offset: Vector3 = Vector3.ZERO
			offset[(axis + 1) % 3] = corner.x
			offset[(axis + 2) % 3] = corner.y
			builder.box(center + offset * reach, beam)
