extends TickshotEntity
## A thrown grenade, in the colour that the rules gave it.


func _ready() -> void:
	var builder: MeshBuilder = MeshBuilder.new()
	builder.paint("gunmetal", color)
	builder.rod(Vector3.DOWN * 0.055, Vector3.UP * 0.045, 0.04)
	builder.paint("steel")
	builder.rod(Vector3.UP * 0.045, Vector3.UP * 0.075, 0.014)
	builder.box(Vector3(0.0, 0.03, 0.04), Vector3(0.014, 0.1, 0.005), 0.0, -20.0)
	var body: MeshInstance3D = $Body
	body.mesh = builder.commit()
