@tool
class_name MeshBuilder
extends RefCounted
## Builds a mesh from boxes and lofted shapes, with one surface for each material.

## Places the shapes that are added next.
var placement: Transform3D = Transform3D.IDENTITY
## If set, it is called with the surface and each vertex's position, to set the vertex's bones.
var set_weights: Callable

var _surfaces: Dictionary[String, SurfaceTool] = {}
var _surface: SurfaceTool
var _color: Color


## Chooses the material, by its name in [Materials], and the colour of the next shapes.
func paint(material_name: String, color: Color = Color.WHITE) -> void:
	if not _surfaces.has(material_name):
		var surface: SurfaceTool = SurfaceTool.new()
		surface.begin(Mesh.PRIMITIVE_TRIANGLES)
		surface.set_material(Materials.named(material_name))
		_surfaces[material_name] = surface
	_surface = _surfaces[material_name]
	_color = color


## Adds a box, which is tipped about its X axis by [param pitch_deg].
func box(center: Vector3, size: Vector3, bevel_m: float = 0.0, pitch_deg: float = 0.0) -> void:
	var half: Vector3 = size / 2.0
	var rings: Array[PackedVector3Array] = [
		_rectangle(half, bevel_m - half.y, bevel_m), _rectangle(half, half.y - bevel_m, bevel_m)
	]
	if bevel_m > 0.0:
		var inset: Vector3 = half - Vector3.ONE * bevel_m
		rings.push_front(_rectangle(inset, -half.y, bevel_m / 2.0))
		rings.push_back(_rectangle(inset, half.y, bevel_m / 2.0))
	_loft(rings, Transform3D(Basis(Vector3.RIGHT, deg_to_rad(pitch_deg)), center), false)


## Adds a cylinder, or a cone if the end has a radius of its own.
func rod(from: Vector3, to: Vector3, radius_m: float, end_radius_m: float = -1.0) -> void:
	var end_m: float = radius_m if end_radius_m < 0.0 else end_radius_m
	var rings: Array[PackedVector3Array] = [
		_oval(Vector4(0.0, radius_m, radius_m, 0.0), 1.0),
		_oval(Vector4(from.distance_to(to), end_m, end_m, 0.0), 1.0),
	]
	_loft(rings, Transform3D(Basis(Quaternion(Vector3.UP, from.direction_to(to))), from), true)


## Adds an upright shape through oval sections, from the lowest to the highest. A section holds its
## height, its radii along X and Z, and its offset along Z. A lower [param roundness] is squarer.
func column(base: Vector3, sections: Array[Vector4], roundness: float = 1.0) -> void:
	var rings: Array[PackedVector3Array] = []
	for section: Vector4 in sections:
		rings.append(_oval(section, roundness))
	_loft(rings, Transform3D(Basis.IDENTITY, base), true)


## Adds a flat, convex face. Its corners go clockwise when it is seen from the front.
func face(corners: PackedVector3Array, is_smooth: bool = false) -> void:
	_surface.set_smooth_group(0 if is_smooth else -1)
	for last: int in range(2, corners.size()):
		for corner: int in [0, last - 1, last]:
			var point: Vector3 = placement * corners[corner]
			if set_weights.is_valid():
				set_weights.call(_surface, point)
			_surface.set_color(_color)
			_surface.add_vertex(point)


func commit() -> ArrayMesh:
	var mesh: ArrayMesh = ArrayMesh.new()
	for surface: SurfaceTool in _surfaces.values():
		surface.generate_normals()
		surface.index()
		surface.commit(mesh)
	return mesh


## Joins each ring to the next, and closes both ends.
func _loft(rings: Array[PackedVector3Array], at: Transform3D, is_smooth: bool) -> void:
	for level: int in rings.size() - 1:
		var lower: PackedVector3Array = at * rings[level]
		var upper: PackedVector3Array = at * rings[level + 1]
		for side: int in lower.size():
			face([lower[side - 1], lower[side], upper[side], upper[side - 1]], is_smooth)
	var bottom: PackedVector3Array = at * rings[0]
	bottom.reverse()
	face(bottom)
	face(at * rings[-1])


static func _rectangle(half: Vector3, height_m: float, bevel_m: float) -> PackedVector3Array:
	var ring: PackedVector3Array = []
	for side: Vector2 in [Vector2(1, 1), Vector2(-1, 1), Vector2(-1, -1), Vector2(1, -1)]:
		var corner: Vector3 = Vector3(half.x * side.x, height_m, half.z * side.y)
		if bevel_m == 0.0:
			ring.append(corner)
			continue
		var along_z: Vector3 = corner - Vector3(0.0, 0.0, bevel_m * side.y)
		var along_x: Vector3 = corner - Vector3(bevel_m * side.x, 0.0, 0.0)
		ring.append_array([along_z, along_x] if side.x == side.y else [along_x, along_z])
	return ring


static func _oval(section: Vector4, roundness: float) -> PackedVector3Array:
	const SIDES: int = 12
	var ring: PackedVector3Array = []
	for side: int in SIDES:
		var circle: Vector2 = Vector2.from_angle(TAU * (side + 0.5) / SIDES)
		var x: float = signf(circle.x) * absf(circle.x) ** roundness
		var z: float = signf(circle.y) * absf(circle.y) ** roundness
		ring.append(Vector3(x * section.y, section.x, z * section.z + section.w))
	return ring
