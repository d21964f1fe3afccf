class_name WeaponModels
extends Object
## Generates the weapons. Each points along -Z, with its origin at the top of its grip.

enum Kind { RIFLE, SUBMACHINE_GUN, SCOPED_RIFLE, PISTOL, KNIFE }

## Any weapon that is not listed is drawn as a rifle.
const KINDS: Dictionary[String, Kind] = {
	"compact-smg": Kind.SUBMACHINE_GUN,
	"scoped-rifle": Kind.SCOPED_RIFLE,
	"marksman-rifle": Kind.SCOPED_RIFLE,
	"sniper-rifle": Kind.SCOPED_RIFLE,
	"heavy-rifle": Kind.SCOPED_RIFLE,
	"pistol": Kind.PISTOL,
	"service-pistol": Kind.PISTOL,
	"knife": Kind.KNIFE,
}
const LENGTHS_M: Dictionary[Kind, float] = {
	Kind.RIFLE: 0.6,
	Kind.SUBMACHINE_GUN: 0.42,
	Kind.SCOPED_RIFLE: 0.8,
	Kind.PISTOL: 0.16,
	Kind.KNIFE: 0.24,
}
const BORE_HEIGHT_M: float = 0.045
const METAL: Color = Color("3b3f46")
const BLACK: Color = Color("202226")
const TAN: Color = Color("a08a62")

static var _meshes: Dictionary[Kind, ArrayMesh] = {}


static func kind_of(weapon: String) -> Kind:
	return KINDS.get(weapon, Kind.RIFLE)


static func muzzle(kind: Kind) -> Vector3:
	return Vector3(0.0, BORE_HEIGHT_M, -LENGTHS_M[kind])


## The height of the line through the sights.
static func sight_height_m(kind: Kind) -> float:
	return 0.07 if kind == Kind.PISTOL else 0.112


static func mesh(kind: Kind) -> ArrayMesh:
	if not _meshes.has(kind):
		var builder: MeshBuilder = MeshBuilder.new()
		match kind:
			Kind.KNIFE:
				_add_knife(builder)
			Kind.PISTOL:
				_add_pistol(builder)
			_:
				_add_long_gun(builder, kind)
		_meshes[kind] = builder.commit()
	return _meshes[kind]


## Returns the sleeves and gloves that hold a weapon in first person.
static func arms(kind: Kind, uniform: Color) -> ArrayMesh:
	var builder: MeshBuilder = MeshBuilder.new()
	_add_arm(builder, Vector3(0.008, -0.05, 0.025), Vector3(0.14, -0.2, 0.36), uniform)
	if kind == Kind.PISTOL:
		_add_arm(builder, Vector3(-0.016, -0.06, 0.015), Vector3(-0.22, -0.2, 0.32), uniform)
	elif kind != Kind.KNIFE:
		var hand: Vector3 = Vector3(-0.008, 0.0, -minf(0.55 * LENGTHS_M[kind], 0.33))
		_add_arm(builder, hand, Vector3(-0.24, -0.26, 0.05), uniform)
	return builder.commit()


static func _add_arm(builder: MeshBuilder, hand: Vector3, elbow: Vector3, uniform: Color) -> void:
	var cuff: Vector3 = hand.move_toward(elbow, 0.09)
	builder.paint("cloth", Color("4a4538"))
	builder.box(hand, Vector3(0.06, 0.055, 0.085), 0.016)
	builder.rod(hand, cuff, 0.026, 0.03)
	for finger: int in 4:
		var knuckle: Vector3 = hand + Vector3(-0.026, 0.0, 0.02 * finger - 0.03)
		builder.rod(knuckle, knuckle + Vector3(0.003, 0.045, -0.008), 0.01, 0.008)
	builder.paint("uniform", uniform)
	builder.rod(cuff, elbow, 0.035, 0.056)
	builder.rod(cuff, cuff.move_toward(elbow, 0.025), 0.039)


static func _add_long_gun(builder: MeshBuilder, kind: Kind) -> void:
	var tip: Vector3 = muzzle(kind)
	var guard_m: float = -0.75 * tip.z - 0.17
	builder.paint("gunmetal", METAL)
	builder.box(Vector3(0.0, 0.045, -0.055), Vector3(0.04, 0.048, 0.24), 0.008)
	builder.box(Vector3(0.0, 0.01, -0.06), Vector3(0.036, 0.04, 0.19), 0.004)
	builder.rod(Vector3(0.0, tip.y, 0.2), tip, 0.009)
	builder.paint("gunmetal", BLACK)
	builder.rod(tip + Vector3.BACK * 0.055, tip, 0.014)
	builder.rod(Vector3(0.0, tip.y, 0.16), Vector3(0.0, tip.y, 0.06), 0.015)
	builder.box(Vector3(0.0, -0.055, -0.115), Vector3(0.026, 0.11, 0.062), 0.004, 6.0)
	builder.box(Vector3(0.0, -0.13, -0.131), Vector3(0.026, 0.07, 0.062), 0.004, 20.0)
	builder.box(Vector3(-0.02, 0.048, -0.07), Vector3(0.004, 0.014, 0.08))
	builder.rod(Vector3(-0.024, 0.016, -0.01), Vector3(0.024, 0.016, -0.01), 0.006)
	for tooth: int in int((guard_m + 0.21) / 0.016):
		builder.box(Vector3(0.0, 0.073, 0.04 - 0.016 * tooth), Vector3(0.02, 0.008, 0.009))
	for slot: int in int(guard_m / 0.045):
		builder.box(Vector3(0.0, 0.047, -0.2 - 0.045 * slot), Vector3(0.047, 0.011, 0.028))
	builder.paint("gunmetal", TAN if kind == Kind.RIFLE else Color("4c5741"))
	builder.box(Vector3(0.0, 0.043, -0.175 - guard_m / 2.0), Vector3(0.046, 0.054, guard_m), 0.011)
	builder.box(Vector3(0.0, -0.05, 0.022), Vector3(0.03, 0.1, 0.042), 0.007, -18.0)
	builder.box(Vector3(0.0, 0.04, 0.2), Vector3(0.04, 0.05, 0.13), 0.01)
	builder.box(Vector3(0.0, 0.005, 0.255), Vector3(0.036, 0.12, 0.035), 0.008)
	_add_sight(builder, kind)


static func _add_sight(builder: MeshBuilder, kind: Kind) -> void:
	var center: Vector3 = Vector3(0.0, sight_height_m(kind), -0.06)
	builder.paint("gunmetal", BLACK)
	builder.box(Vector3(0.0, 0.084, -0.06), Vector3(0.03, 0.016, 0.06), 0.003)
	if kind == Kind.SCOPED_RIFLE:
		builder.rod(center + Vector3.BACK * 0.1, center, 0.02, 0.015)
		builder.rod(center, center + Vector3.FORWARD * 0.17, 0.015, 0.027)
		return
	for side: float in [-1.0, 1.0]:
		builder.box(center + Vector3.RIGHT * 0.02 * side, Vector3(0.004, 0.042, 0.026), 0.001)
		builder.box(center + Vector3.UP * 0.02 * side, Vector3(0.042, 0.004, 0.026), 0.001)


static func _add_pistol(builder: MeshBuilder) -> void:
	builder.paint("gunmetal", METAL)
	builder.box(Vector3(0.0, BORE_HEIGHT_M, -0.06), Vector3(0.028, 0.032, 0.2), 0.005)
	builder.paint("gunmetal", BLACK)
	builder.box(Vector3(0.0, 0.02, -0.055), Vector3(0.026, 0.024, 0.18), 0.004)
	builder.box(Vector3(0.0, -0.035, 0.02), Vector3(0.03, 0.11, 0.048), 0.007, -14.0)
	for sight: Vector3 in [Vector3(0, 0, -0.15), Vector3(-0.007, 0, 0.03), Vector3(0.007, 0, 0.03)]:
		builder.box(sight + Vector3.UP * 0.065, Vector3(0.004, 0.009, 0.008))


static func _add_knife(builder: MeshBuilder) -> void:
	builder.paint("gunmetal", BLACK)
	builder.rod(Vector3(0.0, -0.05, 0.07), Vector3(0.0, -0.03, -0.05), 0.016)
	builder.box(Vector3(0.0, -0.03, -0.05), Vector3(0.016, 0.06, 0.01), 0.002, 10.0)
	builder.paint("gunmetal", Color("c3c9d1"))
	builder.placement = Transform3D.IDENTITY.scaled(Vector3(0.2, 1.0, 1.0))
	builder.rod(Vector3(0.0, -0.03, -0.05), Vector3(0.0, -0.008, -0.18), 0.018)
	builder.rod(Vector3(0.0, -0.008, -0.18), Vector3(0.0, 0.012, -0.24), 0.018, 0.001)
