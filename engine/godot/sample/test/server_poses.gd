class_name ServerPoses
extends Object
## Reads where the server had a player's hitboxes, from its recording. `tickshot inspect` runs the
## match again and puts them in its page, so they pass through neither the client nor the add-on.


## Returns, for each shot recorded so far, the points of its target's hitboxes in world space as
## the bullet left: a sphere's or a box's centre, or the two ends of a capsule. A shot that passed
## nowhere near the target has none.
static func read(tickshot: String, recording: String, target: String) -> Array[PackedVector3Array]:
	var poses: Array[PackedVector3Array] = []
	if OS.execute(tickshot, ["inspect", recording, "--out", recording + ".html"], [], true) != 0:
		return poses
	var page: String = FileAccess.get_file_as_string(recording + ".html")
	var catalog: Dictionary = _read_block(page, "catalog")
	var shots: Array = []
	for block: int in page.count('id="shots-'):
		shots.append_array(_read_block(page, "shots-%d" % block))
	for shot: Dictionary in shots:
		poses.append(PackedVector3Array())
		for body: Dictionary in shot["bodies"]:
			if catalog["people"][body["person"]] == target:
				poses[-1] = _points(body["rewound"], catalog["shapes"][body["character"]])
	return poses


static func _points(track: Dictionary, shapes: Array) -> PackedVector3Array:
	var feet: Vector3 = _metres(track["feet"][0])
	var listed: Array = track["poses"][0][1]
	var points: PackedVector3Array = []
	for shape: Dictionary in shapes:
		points.append(feet + _metres(listed.pop_front()))
		if shape["kind"] == "capsule":
			points.append(feet + _metres(listed.pop_front()))
		elif shape["kind"] == "box":
			listed = listed.slice(3)
	return points


static func _metres(millimetres: Array) -> Vector3:
	return Vector3(millimetres[0], millimetres[1], millimetres[2]) / 1000.0


static func _read_block(page: String, id: String) -> Variant:
	var base64: String = page.get_slice('id="%s">' % id, 1).get_slice("<", 0)
	var packed: PackedByteArray = Marshalls.base64_to_raw(base64)
	var json: PackedByteArray = packed.decompress_dynamic(-1, FileAccess.COMPRESSION_DEFLATE)
	return JSON.parse_string(json.get_string_from_utf8())
