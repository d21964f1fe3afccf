@tool
extends LevelPiece
## A drum with hoops. At a larger size it is a well or a planter.


func _build(builder: MeshBuilder) -> void:
	var radius_m: float = size_m.x / 2.0
	builder.rod(Vector3.ZERO, Vector3.UP * size_m.y, radius_m)
	builder.paint(material_name, tint.darkened(0.25))
	for share: float in [0.33, 0.66, 0.98]:
		var hoop: Vector3 = Vector3.UP * size_m.y * share
		builder.rod(hoop, hoop + Vector3.UP * 0.03, radius_m + 0.015)
