extends TickshotEntity
## The bomb. Once it is planted, it blinks and beeps, faster as its fuse runs out.

var _since_beep_s: float = 0.0

@onready var _case: MeshInstance3D = $Case
@onready var _light: OmniLight3D = $Light


func _ready() -> void:
	var builder: MeshBuilder = MeshBuilder.new()
	builder.paint("cloth", Color("8a7648"))
	builder.box(Vector3.ZERO, size_m, 0.02)
	builder.paint("gunmetal", Color("202226"))
	builder.box(Vector3.ZERO, size_m * Vector3(0.5, 1.15, 1.05), 0.005)
	builder.paint("gunmetal", Color("e03020"))
	builder.box(Vector3.ZERO, size_m * Vector3(0.3, 1.2, 0.3))
	_case.mesh = builder.commit()


func _process(delta: float) -> void:
	_since_beep_s += delta
	var is_planted: bool = Defuse.phase() == Defuse.Phase.PLANTED and not Client.demo_paused
	if (
		is_planted
		and _since_beep_s > clampf(Client.get_scoreboard().seconds_left / 30.0, 0.15, 1.0)
	):
		_since_beep_s = 0.0
		SoundSource.spawn(self, Sounds.Kind.BEEP, global_position, 5.0)
	_light.visible = is_planted and _since_beep_s < 0.1
