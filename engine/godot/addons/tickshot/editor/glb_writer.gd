@tool
extends RefCounted
## Writes the parts of a binary glTF file that a server reads: nodes, triangles and material names.
##
## Godot's own exporter is not used, because it numbers repeated names of nodes and materials, and
## those names carry meaning in a map.

const GENERATOR: String = "tickshot add-on for Godot"

# These numbers are from the glTF 2.0 specification.
const _GLB_MAGIC: int = 0x46546C67
const _JSON_CHUNK: int = 0x4E4F534A
const _BINARY_CHUNK: int = 0x004E4942
const _FLOAT: int = 5126
const _UNSIGNED_INT: int = 5125

var _roots: Array[int] = []
var _nodes: Array[Dictionary] = []
var _meshes: Array[Dictionary] = []
var _materials: Array[Dictionary] = []
var _accessors: Array[Dictionary] = []
var _views: Array[Dictionary] = []
var _buffer: PackedByteArray = []
# The index of each mesh, by its Mesh and the indices of its materials.
var _mesh_indices: Dictionary[Array, int] = {}


## A node of the map.
class MapNode:
	var name: String
	## Its transform in the level's space.
	var transform: Transform3D = Transform3D.IDENTITY
	## An index from [code]add_mesh[/code], or -1.
	var mesh: int = -1
	var properties: Dictionary[String, Variant] = {}
	var children: Array[MapNode] = []

	func _init(node_name: String) -> void:
		name = node_name


## Returns whether this class wrote [param path], so that replacing it loses nobody's work.
static func has_written(path: String) -> bool:
	var file: FileAccess = FileAccess.open(path, FileAccess.READ)
	return file != null and GENERATOR in file.get_buffer(200).slice(20).get_string_from_ascii()


## Adds a mesh, and returns its index, or -1 if it has no triangles. [param material_of] takes the
## index of a surface, and returns its material.
func add_mesh(mesh: Mesh, material_of: Callable = Callable()) -> int:
	if mesh == null:
		return -1
	var materials: Array[int] = []
	for surface: int in mesh.get_surface_count():
		var material: Material = material_of.call(surface) if material_of.is_valid() else null
		materials.append(_add_material(material))
	var key: Array = [mesh, materials]
	if key not in _mesh_indices:
		var primitives: Array[Dictionary] = []
		for surface: int in materials.size():
			var primitive: Dictionary = _add_surface(mesh, surface)
			if primitive and materials[surface] >= 0:
				primitive["material"] = materials[surface]
			if primitive:
				primitives.append(primitive)
		_mesh_indices[key] = _meshes.size() if primitives else -1
		if primitives:
			_meshes.append({"primitives": primitives})
	return _mesh_indices[key]


func add_root(root: MapNode) -> void:
	_roots.append(_add_node(root, Transform3D.IDENTITY))


## Returns the contents of the file.
func finish() -> PackedByteArray:
	var document: Dictionary = {
		"asset": {"version": "2.0", "generator": GENERATOR},
		"scene": 0,
		"scenes": [{"nodes": _roots}],
		"nodes": _nodes,
		"meshes": _meshes,
		"materials": _materials,
		"accessors": _accessors,
		"bufferViews": _views,
		"buffers": [{"byteLength": _buffer.size()}] if _buffer else [],
	}
	# glTF does not allow an empty list.
	for key: String in document.keys():
		if document[key] is Array and not document[key]:
			document.erase(key)
	var json: PackedByteArray = JSON.stringify(document, "", false, true).to_utf8_buffer()
	json.append_array(" ".repeat(posmod(-json.size(), 4)).to_ascii_buffer())
	var chunks: PackedByteArray = _words([json.size(), _JSON_CHUNK]) + json
	if _buffer:
		chunks += _words([_buffer.size(), _BINARY_CHUNK]) + _buffer
	return _words([_GLB_MAGIC, 2, 12 + chunks.size()]) + chunks


static func _words(values: PackedInt32Array) -> PackedByteArray:
	return values.to_byte_array()


func _add_node(node: MapNode, parent: Transform3D) -> int:
	var entry: Dictionary = {"name": node.name}
	var index: int = _nodes.size()
	_nodes.append(entry)
	var local: Projection = Projection(parent.affine_inverse() * node.transform)
	if node.transform != parent:
		var matrix: Array[float] = []
		for column: int in 4:
			matrix.append_array(
				[local[column].x, local[column].y, local[column].z, local[column].w]
			)
		entry["matrix"] = matrix
	if node.mesh >= 0:
		entry["mesh"] = node.mesh
	if node.properties:
		entry["extras"] = _json_value(node.properties)
	var children: Array[int] = []
	for child: MapNode in node.children:
		children.append(_add_node(child, node.transform))
	if children:
		entry["children"] = children
	return index


# Returns null for a value that JSON cannot hold, such as a resource. The loader ignores those.
static func _json_value(value: Variant) -> Variant:
	var result: Variant = null
	match typeof(value):
		TYPE_BOOL, TYPE_INT, TYPE_STRING, TYPE_STRING_NAME:
			result = value
		TYPE_FLOAT:
			var number: float = value
			result = value if is_finite(number) else null
		TYPE_VECTOR2, TYPE_VECTOR2I:
			result = _json_value([value[0], value[1]])
		TYPE_VECTOR3, TYPE_VECTOR3I, TYPE_COLOR:
			result = _json_value([value[0], value[1], value[2]])
		TYPE_DICTIONARY:
			result = {}
			for key: Variant in value:
				result[str(key)] = _json_value(value[key])
		var type when type >= TYPE_ARRAY:
			var items: Array = []
			for item: Variant in value:
				items.append(_json_value(item))
			result = items
	return result


func _add_material(material: Material) -> int:
	if material == null:
		return -1
	var entry: Dictionary = {"name": _material_name(material)}
	if _is_transparent(material):
		entry["alphaMode"] = "BLEND"
	if entry not in _materials:
		_materials.append(entry)
	return _materials.find(entry)


static func _material_name(material: Material) -> String:
	if material.resource_name:
		return material.resource_name
	var standard: BaseMaterial3D = material as BaseMaterial3D
	for resource: Resource in [material, standard.albedo_texture if standard else null]:
		if resource and not resource.is_built_in():
			return resource.resource_path.get_file().get_basename()
	return "default"


# A shader is transparent if it writes ALPHA.
static func _is_transparent(material: Material) -> bool:
	if material is BaseMaterial3D:
		return (material as BaseMaterial3D).transparency != BaseMaterial3D.TRANSPARENCY_DISABLED
	var custom: ShaderMaterial = material as ShaderMaterial
	if custom == null or custom.shader == null:
		return false
	var comments: RegEx = RegEx.create_from_string(r"//.*|/\*[\s\S]*?\*/")
	var code: String = comments.sub(custom.shader.code, "", true)
	return RegEx.create_from_string(r"\bALPHA\s*[-+*/]?=[^=]").search(code) != null


# Returns a glTF primitive, or an empty dictionary for points and lines.
func _add_surface(mesh: Mesh, surface: int) -> Dictionary:
	var type: Mesh.PrimitiveType = Mesh.PRIMITIVE_TRIANGLES
	if mesh is ArrayMesh:
		type = (mesh as ArrayMesh).surface_get_primitive_type(surface)
	var arrays: Array = mesh.surface_get_arrays(surface)
	if type not in [Mesh.PRIMITIVE_TRIANGLES, Mesh.PRIMITIVE_TRIANGLE_STRIP] or mesh is PointMesh:
		return {}
	if arrays.is_empty() or arrays[Mesh.ARRAY_VERTEX] is not PackedVector3Array:
		return {}
	var vertices: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var given: PackedInt32Array = range(vertices.size())
	if arrays[Mesh.ARRAY_INDEX]:
		given = arrays[Mesh.ARRAY_INDEX]
	var is_strip: bool = type == Mesh.PRIMITIVE_TRIANGLE_STRIP
	var indices: PackedInt32Array = []
	for first: int in range(0, given.size() - 2, 1 if is_strip else 3):
		# Godot's front faces are clockwise and glTF's are not. A strip alternates.
		var flip: int = first % 2 if is_strip else 0
		indices.append_array([given[first], given[first + 2 - flip], given[first + 1 + flip]])
	if indices.is_empty():
		return {}

	var low: Vector3 = vertices[0]
	var high: Vector3 = low
	for vertex: Vector3 in vertices:
		low = low.min(vertex)
		high = high.max(vertex)
	var positions: int = _add_accessor(vertices.to_byte_array(), vertices.size(), _FLOAT, "VEC3")
	_accessors[positions].merge({"min": _json_value(low), "max": _json_value(high)})
	return {
		"attributes": {"POSITION": positions},
		"indices": _add_accessor(indices.to_byte_array(), indices.size(), _UNSIGNED_INT, "SCALAR"),
	}


func _add_accessor(bytes: PackedByteArray, count: int, component: int, type: String) -> int:
	_accessors.append(
		{"bufferView": _views.size(), "componentType": component, "count": count, "type": type}
	)
	_views.append({"buffer": 0, "byteOffset": _buffer.size(), "byteLength": bytes.size()})
	_buffer.append_array(bytes)
	return _accessors.size() - 1
