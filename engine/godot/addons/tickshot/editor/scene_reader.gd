@tool
extends RefCounted
## Walks a scene and describes it to a glTF writer, by the conventions of tickshot's map loader.
##
## Nodes keep their names and their parents, since the loader recognises many things by name.

const GlbWriter := preload("glb_writer.gd")

var _writer: GlbWriter


func _init(writer: GlbWriter) -> void:
	_writer = writer


## Reads [param level], which must be in the tree.
func read(level: Node) -> void:
	var root: GlbWriter.MapNode = _read_node(level)
	if root:
		# A level that is called "Spawn" or "Sky" is neither of those.
		root.name = "Scene"
		_writer.add_root(root)


# Returns null if neither the node nor anything below it matters to the server.
func _read_node(node: Node) -> GlbWriter.MapNode:
	if _is_left_out(node):
		return null
	var result: GlbWriter.MapNode = GlbWriter.MapNode.new(node.name)
	result.properties = _properties(node)
	var spatial: Node3D = node as Node3D
	if spatial:
		result.transform = spatial.global_transform
		if is_zero_approx(result.transform.basis.determinant() * 1e9):
			return null
		if not spatial.visible:
			result.properties["visible"] = false
		_add_geometry(spatial, result)
	for child: Node in node.get_children():
		var exported: GlbWriter.MapNode = _read_node(child)
		if exported:
			result.children.append(exported)
	if node is Marker3D and result.mesh < 0:
		# The loader reads a scaled empty as a box.
		result.transform = result.transform.orthonormalized()
	var is_wanted: bool = result.mesh >= 0 or node is Marker3D or not result.children.is_empty()
	return result if is_wanted else null


static func _is_left_out(node: Node) -> bool:
	return (
		node is RigidBody3D
		or node is CharacterBody3D
		or node is SoftBody3D
		or node is Viewport
		or node.is_in_group(&"tickshot_ignore")
	)


# Godot's importer keeps a glTF node's custom properties in the metadata called "extras".
static func _properties(node: Node) -> Dictionary[String, Variant]:
	var properties: Dictionary[String, Variant] = {}
	for key: StringName in node.get_meta_list():
		var value: Variant = node.get_meta(key)
		if key == &"extras" and value is Dictionary:
			for extra: Variant in value:
				properties[str(extra)] = value[extra]
		elif not key.begins_with("_"):
			properties[String(key)] = value
	if node is TickshotMover:
		properties.merge((node as TickshotMover).get_map_properties(), true)
	elif node is TickshotMarker:
		properties.merge((node as TickshotMarker).get_map_properties(), true)
	return properties


func _add_geometry(node: Node3D, result: GlbWriter.MapNode) -> void:
	if node is MeshInstance3D:
		var instance: MeshInstance3D = node
		result.mesh = _writer.add_mesh(instance.mesh, instance.get_active_material)
	elif node is CSGShape3D:
		_add_csg(node as CSGShape3D, result)
	elif node is GridMap:
		_add_cells(node as GridMap, result)
	elif node is MultiMeshInstance3D:
		_add_instances(node as MultiMeshInstance3D, result)
	elif node is TickshotMarker and (node as TickshotMarker).has_volume():
		var box: BoxMesh = BoxMesh.new()
		box.size = (node as TickshotMarker).size_m
		result.mesh = _writer.add_mesh(box)
		result.properties["visible"] = false
	elif node is Area3D:
		# The loader leaves out a hidden mesh, unless its name or its properties make it a marker.
		result.mesh = _add_shapes(node as Area3D)
		if result.mesh >= 0 and not _has_visible_mesh(node):
			result.properties["visible"] = false
		elif result.mesh >= 0:
			_move_mesh_to_child(result, result.name).properties["visible"] = false
	elif node is StaticBody3D and _is_invisible_wall(node as StaticBody3D):
		result.mesh = _add_shapes(node as StaticBody3D)
		if result.mesh >= 0:
			_move_mesh_to_child(result, result.name + "-colonly")


# The node keeps its name for the rules, and its other children are not affected.
static func _move_mesh_to_child(parent: GlbWriter.MapNode, child_name: String) -> GlbWriter.MapNode:
	var child: GlbWriter.MapNode = GlbWriter.MapNode.new(child_name)
	child.transform = parent.transform
	child.mesh = parent.mesh
	parent.mesh = -1
	parent.children.append(child)
	return child


# The root of a CSG tree has the mesh of the whole tree.
func _add_csg(shape: CSGShape3D, result: GlbWriter.MapNode) -> void:
	if shape.is_root_shape() and not shape.get_meshes().is_empty():
		var mesh: Mesh = shape.get_meshes()[1]
		result.mesh = _writer.add_mesh(mesh, _materials(mesh, shape.material_override))


func _add_cells(grid: GridMap, result: GlbWriter.MapNode) -> void:
	var library: MeshLibrary = grid.mesh_library
	if library == null:
		return
	var items: PackedInt32Array = library.get_item_list()
	var cells: Array[Vector3i] = grid.get_used_cells()
	cells.sort()
	for cell: Vector3i in cells:
		var item: int = grid.get_cell_item(cell)
		if item not in items or library.get_item_mesh(item) == null:
			continue
		var mesh: Mesh = library.get_item_mesh(item)
		var basis: Basis = grid.get_cell_item_basis(cell) * grid.cell_scale
		var placed: GlbWriter.MapNode = GlbWriter.MapNode.new(library.get_item_name(item))
		placed.transform = (
			grid.global_transform
			* Transform3D(basis, grid.map_to_local(cell))
			* library.get_item_mesh_transform(item)
		)
		placed.mesh = _writer.add_mesh(mesh, mesh.surface_get_material)
		result.children.append(placed)


func _add_instances(node: MultiMeshInstance3D, result: GlbWriter.MapNode) -> void:
	var multimesh: MultiMesh = node.multimesh
	if multimesh == null or multimesh.mesh == null:
		return
	if multimesh.transform_format != MultiMesh.TRANSFORM_3D:
		return
	var mesh: int = _writer.add_mesh(
		multimesh.mesh, _materials(multimesh.mesh, node.material_override)
	)
	# Without a display, Godot keeps the buffer but answers every get_instance_transform() wrongly.
	var buffer: PackedFloat32Array = multimesh.buffer
	var stride: int = 12 + 4 * int(multimesh.use_colors) + 4 * int(multimesh.use_custom_data)
	var count: int = multimesh.instance_count
	if multimesh.visible_instance_count >= 0:
		count = multimesh.visible_instance_count
	if buffer.size() < count * stride:
		push_warning("%s is left out, since Godot did not keep its transforms." % node.name)
		return
	for start: int in range(0, count * stride, stride):
		var columns: Projection = Projection.IDENTITY
		for column: int in 4:
			var at: int = start + column
			columns[column] = Vector4(buffer[at], buffer[at + 4], buffer[at + 8], 0.0)
		var placed: GlbWriter.MapNode = GlbWriter.MapNode.new(node.name)
		placed.transform = node.global_transform * Transform3D(columns)
		placed.mesh = mesh
		result.children.append(placed)


static func _materials(mesh: Mesh, override: Material) -> Callable:
	return func(surface: int) -> Material:
		return override if override else mesh.surface_get_material(surface)


# Most static bodies only repeat a mesh that is above or below them, and that mesh is solid already.
static func _is_invisible_wall(body: StaticBody3D) -> bool:
	var parent: MeshInstance3D = body.get_parent() as MeshInstance3D
	return not (parent and parent.is_visible_in_tree()) and not _has_visible_mesh(body)


static func _has_visible_mesh(node: Node) -> bool:
	for below: Node in node.find_children("*", "Node3D", true, false):
		var is_mesh: bool = (
			below is MeshInstance3D
			or below is CSGShape3D
			or below is GridMap
			or below is MultiMeshInstance3D
		)
		if is_mesh and (below as Node3D).is_visible_in_tree():
			return true
	return false


# Adds one mesh with all the collision shapes of a body or an area.
func _add_shapes(body: CollisionObject3D) -> int:
	var faces: PackedVector3Array = []
	for owner_id: int in body.get_shape_owners():
		if body.is_shape_owner_disabled(owner_id):
			continue
		for index: int in body.shape_owner_get_shape_count(owner_id):
			var shape: Shape3D = body.shape_owner_get_shape(owner_id, index)
			var shape_faces: PackedVector3Array = _faces(shape)
			if shape_faces.is_empty():
				push_warning(
					"The %s of %s is left out of the map." % [shape.get_class(), body.name]
				)
			faces.append_array(body.shape_owner_get_transform(owner_id) * shape_faces)
	if faces.is_empty():
		return -1
	var arrays: Array = []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = faces
	var mesh: ArrayMesh = ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	return _writer.add_mesh(mesh)


static func _faces(shape: Shape3D) -> PackedVector3Array:
	if shape is ConcavePolygonShape3D:
		return (shape as ConcavePolygonShape3D).get_faces()
	if shape is WorldBoundaryShape3D or shape is SeparationRayShape3D:
		return []
	return shape.get_debug_mesh().get_faces()
