class_name SoldierModel
extends Object
## Generates a skeleton and a skinned mesh for the server's built-in character. In a game with its
## own character, the imported model takes the place of both.

## Each bone's parent and its position at rest. A bone whose name starts with `*` is one of a pair.
const BONES: Array[Array] = [
	["hips", "", Vector3(0, 0.98, 0)],
	["waist", "hips", Vector3(0, 1.06, 0)],
	["spine", "waist", Vector3(0, 1.18, 0)],
	["chest", "spine", Vector3(0, 1.3, 0)],
	["neck", "chest", Vector3(0, 1.5, 0)],
	["head", "neck", Vector3(0, 1.6, 0)],
	["*collar", "chest", Vector3(0.04, 1.45, 0)],
	["*upper_arm", "*collar", Vector3(0.19, 1.44, 0)],
	["*forearm", "*upper_arm", Vector3(0.19, 1.15, 0)],
	["*hand", "*forearm", Vector3(0.19, 0.89, 0)],
	["*thigh", "hips", Vector3(0.09, 0.93, 0)],
	["*shin", "*thigh", Vector3(0.09, 0.51, 0)],
	["*foot", "*shin", Vector3(0.09, 0.08, 0)],
]
const SIDES: Dictionary[String, float] = {"left_": -1.0, "right_": 1.0}
## A vertex within this distance of a joint is shared by both of its bones.
const BLEND_M: float = 0.05
const GEAR: Color = Color("3a3c38")
const LEATHER: Color = Color("26241f")
const SKIN: Color = Color("c8946e")

static var _meshes: Dictionary[Color, ArrayMesh] = {}


static func add_bones(skeleton: Skeleton3D) -> void:
	for row: Array in BONES:
		var pattern: String = row[0]
		var parent_pattern: String = row[1]
		var right_position: Vector3 = row[2]
		for side: String in SIDES:
			var bone_name: String = pattern.replace("*", side)
			if skeleton.find_bone(bone_name) >= 0:
				continue
			var bone: int = skeleton.add_bone(bone_name)
			var parent: int = skeleton.find_bone(parent_pattern.replace("*", side))
			var offset: Vector3 = right_position * Vector3(SIDES[side], 1.0, 1.0)
			if parent >= 0:
				offset -= skeleton.get_bone_global_rest(parent).origin
			skeleton.set_bone_parent(bone, parent)
			skeleton.set_bone_rest(bone, Transform3D(Basis.IDENTITY, offset))
	skeleton.reset_bone_poses()


## Returns the mesh in a uniform of this colour. It keeps close to the server's hitboxes, so that a
## shot at what is drawn hits.
static func mesh(skeleton: Skeleton3D, uniform: Color) -> ArrayMesh:
	if not _meshes.has(uniform):
		var builder: MeshBuilder = MeshBuilder.new()
		_add_torso(builder, skeleton, uniform)
		_add_head(builder, skeleton, uniform)
		for side: String in SIDES:
			_add_arm(builder, skeleton, uniform, side)
			_add_leg(builder, skeleton, uniform, side)
		_meshes[uniform] = builder.commit()
	return _meshes[uniform]


static func _add_torso(builder: MeshBuilder, skeleton: Skeleton3D, uniform: Color) -> void:
	builder.set_weights = _weigh.bind(skeleton, ["hips", "waist", "spine", "chest", "neck"], 1.0)
	builder.paint("uniform", uniform)
	var body: Array[Vector4] = [
		Vector4(0.86, 0.09, 0.07, 0.0),
		Vector4(0.93, 0.17, 0.125, 0.0),
		Vector4(1.03, 0.16, 0.12, 0.0),
		Vector4(1.15, 0.15, 0.11, 0.0),
		Vector4(1.3, 0.165, 0.11, 0.0),
		Vector4(1.44, 0.19, 0.1, 0.0),
		Vector4(1.5, 0.12, 0.075, 0.0),
	]
	builder.column(Vector3.ZERO, body, 0.75)
	builder.paint("cloth", GEAR)
	var vest: Array[Vector4] = [
		Vector4(1.11, 0.163, 0.128, 0.0),
		Vector4(1.22, 0.17, 0.13, 0.0),
		Vector4(1.34, 0.172, 0.132, 0.0),
		Vector4(1.44, 0.13, 0.118, 0.0),
		Vector4(1.505, 0.125, 0.08, 0.0),
	]
	builder.column(Vector3.ZERO, vest, 0.6)
	builder.box(Vector3(0.0, 1.3, 0.14), Vector3(0.22, 0.26, 0.07), 0.02)
	builder.paint("cloth", uniform.lerp(GEAR, 0.55))
	for x: float in [-0.08, 0.0, 0.08]:
		builder.box(Vector3(x, 1.2, -0.14), Vector3(0.068, 0.13, 0.04), 0.008)
	builder.paint("cloth", uniform.lightened(0.35))
	builder.box(Vector3(0.0, 1.37, -0.128), Vector3(0.13, 0.04, 0.012))
	builder.paint("cloth", LEATHER)
	var belt: Array[Vector4] = [Vector4(1.0, 0.17, 0.13, 0.0), Vector4(1.05, 0.166, 0.126, 0.0)]
	builder.column(Vector3.ZERO, belt, 0.75)


static func _add_head(builder: MeshBuilder, skeleton: Skeleton3D, uniform: Color) -> void:
	builder.set_weights = _weigh.bind(skeleton, ["chest", "neck", "head"], 1.0)
	builder.paint("cloth", uniform.darkened(0.45))
	builder.rod(Vector3(0.0, 1.48, 0.0), Vector3(0.0, 1.61, 0.0), 0.072, 0.058)
	builder.set_weights = _weigh.bind(skeleton, ["head"], 1.0)
	var mask: Array[Vector4] = [
		Vector4(1.57, 0.04, 0.045, -0.035),
		Vector4(1.61, 0.074, 0.085, -0.012),
		Vector4(1.66, 0.086, 0.102, -0.006),
	]
	builder.column(Vector3.ZERO, mask)
	builder.paint("cloth", SKIN)
	builder.rod(Vector3(0.0, 1.66, -0.006), Vector3(0.0, 1.73, -0.006), 0.088)
	builder.paint("uniform", uniform.darkened(0.15))
	var helmet: Array[Vector4] = [
		Vector4(1.712, 0.112, 0.125, 0.0),
		Vector4(1.75, 0.104, 0.114, 0.002),
		Vector4(1.785, 0.076, 0.086, 0.004),
		Vector4(1.806, 0.03, 0.035, 0.004),
	]
	builder.column(Vector3.ZERO, helmet)
	builder.box(Vector3(0.0, 1.685, 0.055), Vector3(0.2, 0.08, 0.12), 0.025)
	builder.paint("gunmetal", Color("15181c"))
	builder.box(Vector3(0.0, 1.692, -0.078), Vector3(0.14, 0.036, 0.055), 0.012)
	builder.box(Vector3(0.0, 1.75, -0.112), Vector3(0.04, 0.04, 0.02), 0.005)
	builder.rod(Vector3(-0.108, 1.675, -0.005), Vector3(0.108, 1.675, -0.005), 0.034)


static func _add_arm(
	builder: MeshBuilder, skeleton: Skeleton3D, uniform: Color, side: String
) -> void:
	var base: Vector3 = Vector3(0.19 * SIDES[side], 0.0, 0.0)
	var chain: Array[String] = [side + "upper_arm", side + "forearm", side + "hand"]
	builder.set_weights = _weigh.bind(skeleton, chain, -1.0)
	builder.paint("uniform", uniform)
	var sleeve: Array[Vector4] = [
		Vector4(0.91, 0.038, 0.038, 0.0),
		Vector4(1.08, 0.05, 0.052, 0.0),
		Vector4(1.15, 0.052, 0.056, 0.0),
		Vector4(1.22, 0.055, 0.057, 0.0),
		Vector4(1.42, 0.064, 0.066, 0.0),
		Vector4(1.48, 0.05, 0.052, 0.0),
		Vector4(1.5, 0.02, 0.02, 0.0),
	]
	builder.column(base, sleeve)
	builder.paint("cloth", uniform.lightened(0.35))
	builder.rod(base + Vector3.UP * 1.31, base + Vector3.UP * 1.36, 0.064, 0.066)
	builder.paint("cloth", LEATHER)
	builder.box(base + Vector3.UP * 0.86, Vector3(0.065, 0.12, 0.08), 0.018)


static func _add_leg(
	builder: MeshBuilder, skeleton: Skeleton3D, uniform: Color, side: String
) -> void:
	var base: Vector3 = Vector3(0.09 * SIDES[side], 0.0, 0.0)
	var chain: Array[String] = [side + "thigh", side + "shin", side + "foot"]
	builder.set_weights = _weigh.bind(skeleton, chain, -1.0)
	builder.paint("uniform", uniform.darkened(0.15))
	var trousers: Array[Vector4] = [
		Vector4(0.2, 0.056, 0.06, 0.0),
		Vector4(0.36, 0.068, 0.074, 0.004),
		Vector4(0.45, 0.067, 0.07, 0.0),
		Vector4(0.51, 0.07, 0.076, 0.0),
		Vector4(0.58, 0.078, 0.082, 0.0),
		Vector4(0.85, 0.09, 0.098, 0.0),
		Vector4(0.98, 0.07, 0.085, 0.0),
	]
	builder.column(base, trousers)
	builder.paint("cloth", GEAR)
	builder.box(base + Vector3(0.0, 0.5, -0.062), Vector3(0.095, 0.13, 0.04), 0.015)
	builder.box(base + Vector3(0.078 * SIDES[side], 0.73, 0.0), Vector3(0.035, 0.15, 0.1), 0.01)
	builder.paint("cloth", LEATHER)
	builder.rod(base + Vector3.UP * 0.06, base + Vector3.UP * 0.22, 0.054, 0.058)
	builder.set_weights = _weigh.bind(skeleton, [side + "foot"], 1.0)
	builder.box(base + Vector3(0.0, 0.045, -0.05), Vector3(0.105, 0.09, 0.25), 0.025)


## Binds a vertex to the bones of a chain that lie at its height. [param direction] is 1 if the
## chain leads up, and -1 if it leads down.
static func _weigh(
	surface: SurfaceTool, point: Vector3, skeleton: Skeleton3D, chain: Array, direction: float
) -> void:
	var bones: PackedInt32Array = [0, 0, 0, 0]
	var weight: float = 1.0
	for bone_name: String in chain:
		var bone: int = skeleton.find_bone(bone_name)
		var past_m: float = (point.y - skeleton.get_bone_global_rest(bone).origin.y) * direction
		if bone_name == chain[0]:
			bones[0] = bone
		elif past_m > -BLEND_M:
			bones = [bone, bones[0], 0, 0]
			weight = smoothstep(-BLEND_M, BLEND_M, past_m)
	surface.set_bones(bones)
	surface.set_weights([weight, 1.0 - weight, 0.0, 0.0])
