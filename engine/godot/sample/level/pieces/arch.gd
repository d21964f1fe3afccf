@tool
extends LevelPiece
## A wall along X with a round arch through it.

const PIER_M: float = 0.9
const CROWN_M: float = 1.1
const SEGMENTS: int = 10


func _build(builder: MeshBuilder) -> void:
	var radius_m: float = size_m.x / 2.0 - PIER_M
	var spring_m: float = size_m.y - CROWN_M - 0.6 * radius_m
	var depth: Vector3 = Vector3.BACK * size_m.z / 2.0
	for side: float in [-1.0, 1.0]:
		var x: float = side * (radius_m + PIER_M / 2.0)
		builder.box(Vector3(x, size_m.y / 2.0, 0.0), Vector3(PIER_M, size_m.y, size_m.z))
	var curve: PackedVector3Array = []
	for step: int in SEGMENTS + 1:
		var circle: Vector2 = Vector2.from_angle(PI * step / SEGMENTS) * radius_m
		curve.append(Vector3(circle.x, spring_m + 0.6 * circle.y, 0.0))
	for step: int in SEGMENTS:
		var right: Vector3 = curve[step]
		var left: Vector3 = curve[step + 1]
		var top_right: Vector3 = Vector3(right.x, size_m.y, 0.0)
		var top_left: Vector3 = Vector3(left.x, size_m.y, 0.0)
		builder.face([right + depth, left + depth, top_left + depth, top_right + depth])
		builder.face([left - depth, right - depth, top_right - depth, top_left - depth])
		builder.face([right - depth, left - depth, left + depth, right + depth])
	builder.box(Vector3.UP * size_m.y, Vector3(size_m.x, 0.2, size_m.z + 0.3))
