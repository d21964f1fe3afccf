extends TickshotEntity
## An explosion. Its fire, smoke and sound outlast the entity, so they are added to its parent.


func _ready() -> void:
	var puff: QuadMesh = Effects.disc(0.6 * size_m.x, true)
	var smoke: CPUParticles3D = Effects.burst(
		puff, Color(0.2, 0.19, 0.18, 0.8), size_m.x / 2.0, 1.6
	)
	var fire: CPUParticles3D = Effects.burst(puff, color, 2.0 * size_m.x, 0.4)
	for particles: CPUParticles3D in [smoke, fire]:
		particles.amount = 20
		particles.spread = 90.0
		particles.gravity = Vector3.UP
		particles.position = position
		add_sibling.call_deferred(particles)
	SoundSource.spawn(get_viewport(), Sounds.Kind.EXPLOSION, global_position, 30.0)
