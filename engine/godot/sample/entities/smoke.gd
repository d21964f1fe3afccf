extends TickshotEntity
## A cloud of smoke. Its core is opaque and fills the sphere behind which the server hides players.

const PUFFS: int = 56

@onready var _cloud: Node3D = $Cloud


func _ready() -> void:
	var puff: QuadMesh = Effects.disc(0.42, true)
	var puffs: MultiMeshInstance3D = $Cloud/Puffs
	puffs.multimesh = MultiMesh.new()
	puffs.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	puffs.multimesh.use_colors = true
	puffs.multimesh.mesh = puff
	puffs.multimesh.instance_count = PUFFS
	for index: int in PUFFS:
		# Steps of the golden angle spread the puffs evenly over the sphere.
		var height: float = 2.0 * (index + 0.5) / PUFFS - 1.0
		var around: Vector2 = Vector2.from_angle(2.4 * index) * sqrt(1.0 - height * height)
		var place: Vector3 = Vector3(around.x, height, around.y) * 0.54
		var shade: float = 0.3 * height + randf_range(0.7, 1.1)
		puffs.multimesh.set_instance_transform(index, Transform3D(Basis.IDENTITY, place))
		puffs.multimesh.set_instance_color(index, color * Color(shade, shade, shade))
	SoundSource.spawn(self, Sounds.Kind.HISS, global_position, 4.0)


func _process(delta: float) -> void:
	_cloud.scale = size_m.maxf(0.01)
	_cloud.rotate_y(0.06 * delta)
