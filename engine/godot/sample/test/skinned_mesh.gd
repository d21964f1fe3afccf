class_name SkinnedMesh
extends RefCounted
## A mesh as it was drawn in one frame. It is skinned as the renderer would skin it, from the mesh's
## weights and its skeleton's pose, and knows nothing of hitboxes.

var _instance: MeshInstance3D
var _skeleton: Skeleton3D
var _skin: Skin
var _vertices: PackedVector3Array = []
## Four binds and four weights for each vertex.
var _binds: PackedInt32Array = []
var _weights: PackedFloat32Array = []
var _corners: PackedInt32Array = []
## The name of the bone with the most weight at each vertex, and the vertices of each such bone.
var _bones: PackedStringArray = []
var _parts: Dictionary[String, PackedInt32Array] = {}
## Where each bind moves its vertices to.
var _moves: Array[Transform3D] = []


func _init(instance: MeshInstance3D) -> void:
	_instance = instance
	_skeleton = instance.get_node(instance.skeleton)
	_skin = instance.get_skin_reference().get_skin()
	for surface: int in instance.mesh.get_surface_count():
		var arrays: Array = instance.mesh.surface_get_arrays(surface)
		for index: int in arrays[Mesh.ARRAY_INDEX]:
			_corners.append(_vertices.size() + index)
		_vertices.append_array(arrays[Mesh.ARRAY_VERTEX])
		_binds.append_array(arrays[Mesh.ARRAY_BONES])
		_weights.append_array(arrays[Mesh.ARRAY_WEIGHTS])
	for vertex: int in _vertices.size():
		var heaviest: int = 4 * vertex
		for slot: int in range(4 * vertex, 4 * vertex + 4):
			heaviest = slot if _weights[slot] > _weights[heaviest] else heaviest
		var bone: String = _skeleton.get_bone_name(_skin.get_bind_bone(_binds[heaviest]))
		_bones.append(bone)
		if not _parts.has(bone):
			_parts[bone] = PackedInt32Array()
		_parts[bone].append(vertex)


## Keeps this frame's pose for the other methods.
func capture() -> void:
	_moves.clear()
	for bind: int in _skin.get_bind_count():
		var pose: Transform3D = _skeleton.get_bone_global_pose(_skin.get_bind_bone(bind))
		_moves.append(_instance.global_transform * pose * _skin.get_bind_pose(bind))


## The middle of the part of the mesh that a bone moves.
func middle(bone: String) -> Vector3:
	var bounds: AABB = AABB(_point(_parts[bone][0]), Vector3.ZERO)
	for vertex: int in _parts[bone]:
		bounds = bounds.expand(_point(vertex))
	return bounds.get_center()


## For each point, the bone of the first triangle on the line from the eye through it, or "".
func bones_seen_at(eye: Vector3, points: PackedVector3Array) -> PackedStringArray:
	var faces: PackedVector3Array = []
	for vertex: int in _corners:
		faces.append(_point(vertex))
	var triangles: TriangleMesh = TriangleMesh.new()
	triangles.create_from_faces(faces)
	var seen: PackedStringArray = []
	for point: Vector3 in points:
		var hit: Dictionary = triangles.intersect_ray(eye, eye.direction_to(point))
		seen.append("" if hit.is_empty() else _bones[_corners[3 * hit["face_index"]]])
	return seen


func _point(vertex: int) -> Vector3:
	var point: Vector3 = Vector3.ZERO
	for slot: int in range(4 * vertex, 4 * vertex + 4):
		point += _moves[_binds[slot]] * _vertices[vertex] * _weights[slot]
	return point
