@tool
extends EditorNode3DGizmoPlugin
## Draws the box of a [TickshotMarker], and an arrow along the direction that it faces.


func _init() -> void:
	# The lines are drawn on top, because a marker usually lies in the floor.
	create_material("lines", Color.ORANGE, false, true)


func _get_gizmo_name() -> String:
	return "TickshotMarker"


func _has_gizmo(node: Node3D) -> bool:
	return node is TickshotMarker


func _redraw(gizmo: EditorNode3DGizmo) -> void:
	gizmo.clear()
	var marker: TickshotMarker = gizmo.get_node_3d()
	var lines: PackedVector3Array = []
	for tail: Vector3 in [Vector3.ZERO, Vector3(-0.2, 0.0, -0.7), Vector3(0.2, 0.0, -0.7)]:
		lines.append_array([tail, Vector3.FORWARD])
	var box: AABB = AABB(-marker.size_m / 2.0, marker.size_m)
	for corner: int in 8:
		for axis_bit: int in [1, 2, 4]:
			if not corner & axis_bit:
				lines.append_array([box.get_endpoint(corner), box.get_endpoint(corner | axis_bit)])
	gizmo.add_lines(lines, get_material("lines", gizmo))
	gizmo.add_collision_segments(lines)
