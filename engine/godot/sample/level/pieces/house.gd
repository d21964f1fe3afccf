@tool
extends LevelPiece
## A solid house, with a cornice, roof beams, and shuttered windows on all four sides.

const STOREY_M: float = 3.0
const BAY_M: float = 3.2
const PAINTS: Array[Color] = [Color("3f7f8c"), Color("39618f"), Color("5c7d55"), Color("7d4f38")]


func _build(builder: MeshBuilder) -> void:
	super(builder)
	builder.paint("stone")
	builder.box(Vector3.UP * 0.33, Vector3(size_m.x + 0.08, 0.66, size_m.z + 0.08))
	builder.box(Vector3.UP * size_m.y, Vector3(size_m.x + 0.36, 0.22, size_m.z + 0.36))
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = name.hash()
	var paint: Color = PAINTS[random.randi() % PAINTS.size()]
	for side: int in 4:
		var turn: Basis = Basis(Vector3.UP, side * PI / 2.0)
		var extent: Vector3 = (turn * size_m).abs()
		var bays: int = int(extent.x / BAY_M)
		for bay: int in bays:
			var x: float = extent.x * ((bay + 0.5) / bays - 0.5)
			for storey: int in int(size_m.y / STOREY_M):
				var sill: Vector3 = Vector3(x, storey * STOREY_M + 1.2, extent.z / 2.0)
				builder.placement = Transform3D(turn, turn * sill)
				if random.randf() < (0.45 if storey == 0 else 0.85):
					_add_window(builder, paint, storey > 0 and random.randf() < 0.6)
			var eaves: Vector3 = Vector3(x, size_m.y - 0.4, extent.z / 2.0)
			builder.placement = Transform3D(turn, turn * eaves)
			builder.paint("wood", Color.GRAY)
			for offset_m: float in [-0.8, 0.8]:
				builder.box(Vector3(offset_m, 0.0, 0.2), Vector3(0.14, 0.16, 0.5))


func _add_window(builder: MeshBuilder, paint: Color, is_open: bool) -> void:
	builder.paint("stone")
	builder.box(Vector3(0.0, -0.05, 0.04), Vector3(1.2, 0.1, 0.2))
	builder.box(Vector3(0.0, 1.28, 0.02), Vector3(1.2, 0.16, 0.14))
	builder.paint("steel", Color(0.16, 0.19, 0.22))
	builder.box(Vector3(0.0, 0.6, 0.0), Vector3(0.96, 1.2, 0.02))
	builder.paint("painted_wood", paint)
	for side: float in [-1.0, 1.0]:
		var x: float = side * (0.68 if is_open else 0.23)
		builder.box(Vector3(x, 0.6, 0.02), Vector3(0.43, 1.16, 0.06))
	if is_open:
		builder.box(Vector3(0.0, 0.6, 0.01), Vector3(0.05, 1.2, 0.04))
