class_name Effects
extends Object
## What the visual effects share.


## The signals after which the view shows another time or place, so that effects must be cleared.
static func cuts() -> Array[Signal]:
	return [Client.match_ended, Client.demo_seeked, Client.killcam_ended]


## Makes a square that shows a soft disc, in the colour of its particle or instance.
static func disc(size_m: float, faces_camera: bool) -> QuadMesh:
	var texture: GradientTexture2D = GradientTexture2D.new()
	texture.gradient = fade(Color.WHITE, 0.25)
	texture.fill = GradientTexture2D.FILL_RADIAL
	texture.fill_from = Vector2(0.5, 0.5)
	texture.fill_to = Vector2(0.5, 0.0)
	var material: StandardMaterial3D = unlit()
	material.albedo_texture = texture
	if faces_camera:
		material.billboard_mode = BaseMaterial3D.BILLBOARD_ENABLED
		material.billboard_keep_scale = true
	var quad: QuadMesh = QuadMesh.new()
	quad.size = Vector2.ONE * size_m
	quad.material = material
	return quad


## Makes a transparent material that shows a mesh's vertex colours, whatever the light.
static func unlit() -> StandardMaterial3D:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.cull_mode = BaseMaterial3D.CULL_DISABLED
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = true
	return material


## Makes a gradient that keeps a colour until [param start], and then fades it out.
static func fade(color: Color, start: float) -> Gradient:
	var gradient: Gradient = Gradient.new()
	gradient.offsets = [start, 1.0]
	gradient.colors = [color, Color(color, 0.0)]
	return gradient


## Makes particles that fly out once, around their own Y axis, and then free themselves.
static func burst(mesh: Mesh, color: Color, speed_mps: float, life_s: float) -> CPUParticles3D:
	var particles: CPUParticles3D = CPUParticles3D.new()
	particles.mesh = mesh
	particles.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	particles.color_ramp = fade(color, 0.1)
	particles.one_shot = true
	particles.explosiveness = 1.0
	particles.lifetime = life_s
	particles.direction = Vector3.UP
	particles.spread = 35.0
	particles.gravity = Vector3.DOWN * 1.5
	particles.initial_velocity_min = 0.2 * speed_mps
	particles.initial_velocity_max = speed_mps
	particles.scale_amount_min = 0.4
	particles.finished.connect(particles.queue_free)
	return particles
