@tool
extends LevelPiece
## A palm. The server knows its fronds by their material's name, and lets bullets through them.

const TRUNK_SEGMENTS: int = 8
const FRONDS: int = 16
const LEAFLETS: int = 10


func _build(builder: MeshBuilder) -> void:
	var top: Vector3 = Vector3.ZERO
	builder.paint("wood", Color(0.7, 0.7, 0.72))
	for segment: int in TRUNK_SEGMENTS:
		var next: Vector3 = top + Vector3(0.02 * segment, size_m.y / TRUNK_SEGMENTS, 0.0)
		builder.rod(top, next, 0.17 - 0.007 * segment, 0.21 - 0.007 * segment)
		top = next
	for frond: int in FRONDS:
		builder.paint("foliage", Color("4f7a35").lerp(Color("8ba548"), frond % 4 / 3.0))
		builder.placement = Transform3D(Basis(Vector3.UP, 2.4 * frond), top)
		_add_frond(builder, 1.3 * frond / FRONDS)


func _add_frond(builder: MeshBuilder, rise_rad: float) -> void:
	var from: Vector3 = Vector3.ZERO
	for leaflet: int in LEAFLETS:
		var angle_rad: float = rise_rad - 0.15 * leaflet
		var step: Vector3 = Vector3(cos(angle_rad), sin(angle_rad), 0.0) * size_m.x / 2.0 / LEAFLETS
		var width_m: float = 0.55 * sin(PI * (leaflet + 1.5) / (LEAFLETS + 2.0))
		for side: float in [-1.0, 1.0]:
			var tip: Vector3 = from + 1.6 * step + Vector3(0.0, -0.4, side) * width_m
			builder.face([from, from + step, tip])
			builder.face([from, tip, from + step])
		from += step
