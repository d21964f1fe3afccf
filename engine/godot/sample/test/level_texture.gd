class_name LevelTexture
extends RefCounted
## Works out which texel of a level's own texture each pixel should show. It reads the level's file
## for itself, and does not look at the scene that is drawn.

const COLUMNS: int = 24
const ROWS: int = 14

var _texture: Image
var _points: PackedVector3Array
var _uvs: PackedVector2Array
var _corners: PackedInt32Array


## Reads a level that has one mesh, with one texture.
func _init(file: String) -> void:
	var state: GLTFState = GLTFState.new()
	GLTFDocument.new().append_from_buffer(FileAccess.get_file_as_bytes(file), "", state)
	var arrays: Array = state.get_meshes()[0].mesh.get_surface_arrays(0)
	var vertices: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	_points = state.get_nodes()[0].xform * vertices
	_uvs = arrays[Mesh.ARRAY_TEX_UV]
	_corners = arrays[Mesh.ARRAY_INDEX]
	_texture = state.get_images()[0].get_image()


## Returns the correlation, from -1 to 1, between the brightness of a grid of the picture's pixels
## and that of the texels that they should show.
func correlate(picture: Image, camera: Camera3D) -> float:
	var samples: PackedVector2Array = []
	var mean: Vector2 = Vector2.ZERO
	for cell: int in COLUMNS * ROWS:
		var share: Vector2 = Vector2(
			(cell % COLUMNS + 0.5) / COLUMNS, (cell + 0.5) / COLUMNS / ROWS
		)
		var pixel: Vector2i = Vector2i(share * Vector2(picture.get_size()))
		var center: Vector2 = (Vector2(pixel) + Vector2(0.5, 0.5)) / Vector2(picture.get_size())
		var on_screen: Vector2 = center * camera.get_viewport().get_visible_rect().size
		var uv: Vector2 = _uv_along(camera.global_position, camera.project_ray_normal(on_screen))
		if uv.is_finite():
			var texel: Color = _texture.get_pixelv(uv.posmod(1.0) * Vector2(_texture.get_size()))
			samples.append(
				Vector2(picture.get_pixelv(pixel).get_luminance(), texel.get_luminance())
			)
			mean += samples[-1]
	mean /= samples.size()
	var variance: Vector2 = Vector2.ZERO
	var covariance: float = 0.0
	for sample: Vector2 in samples:
		variance += (sample - mean) * (sample - mean)
		covariance += (sample.x - mean.x) * (sample.y - mean.y)
	return covariance / sqrt(variance.x * variance.y)


func _uv_along(eye: Vector3, direction: Vector3) -> Vector2:
	var nearest_m: float = INF
	var uv: Vector2 = Vector2.INF
	for first: int in range(0, _corners.size(), 3):
		var a: int = _corners[first]
		var b: int = _corners[first + 1]
		var c: int = _corners[first + 2]
		var hit: Variant = Geometry3D.ray_intersects_triangle(
			eye, direction, _points[a], _points[b], _points[c]
		)
		if hit != null and eye.distance_to(hit) < nearest_m:
			nearest_m = eye.distance_to(hit)
			var weights: Vector3 = Geometry3D.get_triangle_barycentric_coords(
				hit, _points[a], _points[b], _points[c]
			)
			uv = _uvs[a] * weights.x + _uvs[b] * weights.y + _uvs[c] * weights.z
	return uv
