extends Check
## Plays with a character and a level that Godot imported. The level must show its own texture, and
## the character's drawn bones must be within 1 cm of the server's in every stance.

const LEVEL: String = "res://test/dive_level.glb"
const CHARACTER: String = "res://test/servers/mods/characters/knight.toml"
## The `scale` that the `run` script gives the model, which faces +Z.
const MODEL_SCALE: float = 0.75
const TOLERANCE_MM: float = 10.0
## A pose's best shot counts, since after a stall the server rewinds to another time than was drawn.
const FRESH_SHOTS: int = 3
const MAX_SHOTS: int = 16
const MIN_CORRELATION: float = 0.7
## Each pose's stance, lean, pitch and sideways input.
const POSES: Dictionary[String, Array] = {
	"standing": [TickshotClient.STANCE_STAND, 0, 0.0, 0.0],
	"leaning and looking up": [TickshotClient.STANCE_STAND, 1, 0.9, 0.0],
	"running": [TickshotClient.STANCE_STAND, 0, 0.0, 1.0],
	"crouched": [TickshotClient.STANCE_CROUCH, -1, -0.5, 0.0],
	"sneaking": [TickshotClient.STANCE_CROUCH, 0, 0.0, -1.0],
	"prone": [TickshotClient.STANCE_PRONE, 0, 0.0, 0.0],
	"crawling": [TickshotClient.STANCE_PRONE, 0, 0.0, -1.0],
}

var _puppet: TickshotClient
var _skeleton: Skeleton3D
## The points that define the hitboxes, each with its bone and in that bone's space.
var _anchor_bones: PackedInt32Array = []
var _anchors: PackedVector3Array = []
## Where those points were drawn, by the name of the pose and then by the number of the shot.
var _drawn: Dictionary[String, Dictionary] = {}


func _process(delta: float) -> void:
	# The knight moves in a small circle, and so stays clear of the walls.
	if _puppet and _puppet.input_move != Vector2.ZERO:
		_puppet.input_yaw_rad += 4.0 * delta


func _run() -> void:
	RenderingServer.render_loop_enabled = false
	main.world.character_scenes["knight"] = load("res://test/Knight.glb")
	use_server_map(LEVEL)
	await connect_with("Join")
	_puppet = await add_puppet("knight")
	var knight: TickshotPlayer = await drawn(_puppet.get_local_player_id())
	_skeleton = knight.find_children("*", "Skeleton3D", true, false)[0]
	_read_anchors()
	for pose: String in POSES:
		await _shoot_in_pose(knight, pose)
	# Drawing in software and reading the recording both block, so the clients leave first.
	Client.input_pitch_rad = -0.3
	var last: int = Client.get_net_stats().snapshots + 64
	await until(
		"the shots are sent", func() -> bool: return Client.get_net_stats().snapshots > last
	)
	_check_texture()
	await _check_bones()


## Reads the hitboxes from the character's file, where they are given in the rest pose.
func _read_anchors() -> void:
	var to_model: Basis = Basis(Vector3.UP, PI).scaled(Vector3.ONE / MODEL_SCALE)
	var bone: int = -1
	for line: String in FileAccess.get_file_as_string(CHARACTER).split("\n"):
		var key: String = line.get_slice(" = ", 0)
		if key == "bone":
			bone = _skeleton.find_bone(line.get_slice('"', 1))
		elif key in ["center_m", "from_m", "to_m"]:
			var numbers: PackedFloat64Array = line.get_slice("[", 1).trim_suffix("]").split_floats(
				", "
			)
			var at_rest: Vector3 = to_model * Vector3(numbers[0], numbers[1], numbers[2])
			_anchor_bones.append(bone)
			_anchors.append(_skeleton.get_bone_global_rest(bone).affine_inverse() * at_rest)


## Takes a pose, and fires at it so that the server records the pose that it rewinds to.
func _shoot_in_pose(knight: TickshotPlayer, pose_name: String) -> void:
	var pose: Array = POSES[pose_name]
	_puppet.input_stance = pose[0]
	_puppet.input_lean = pose[1]
	_puppet.input_pitch_rad = pose[2]
	_puppet.input_move = Vector2(pose[3], 0.0)
	var points: PackedVector3Array = []
	var aim: Callable = func() -> bool:
		points.clear()
		for index: int in _anchors.size():
			var bone: Transform3D = _skeleton.get_bone_global_pose(_anchor_bones[index])
			points.append(_skeleton.global_transform * bone * _anchors[index])
		Client.aim_at(points[0])
		var shown: Vector3 = Vector3(knight.stance, knight.lean, knight.pitch_rad)
		var is_posed: bool = shown.distance_to(Vector3(pose[0], pose[1], pose[2])) < 0.02
		return is_posed and (knight.velocity_mps.length() > 0.3) == (pose[3] != 0.0)
	_drawn[pose_name] = {}
	var fresh_shots: int = 0
	for attempt: int in MAX_SHOTS if pose[3] != 0.0 else FRESH_SHOTS:
		var shot: int = shots
		fresh_shots += int(await fire("the knight is " + pose_name, aim))
		if shots > shot:
			_drawn[pose_name][shot] = points.duplicate()
		if fresh_shots == FRESH_SHOTS:
			break
	expect(not _drawn[pose_name].is_empty(), "the player fires")


func _check_bones() -> void:
	var server: Array[PackedVector3Array] = []
	var has_every_shot: Callable = func() -> bool:
		server.assign(ServerPoses.read(tickshot, recording, "knight"))
		return server.size() == shots
	await until("the server has recorded every shot", has_every_shot)
	for pose_name: String in POSES:
		var errors_mm: Array[float] = []
		for shot: int in _drawn[pose_name]:
			errors_mm.append(snappedf(1e3 * _worst_m(_drawn[pose_name][shot], server[shot]), 0.1))
		report(
			"%s, the worst of %d points is off by %s mm" % [pose_name, _anchors.size(), errors_mm]
		)
		expect(errors_mm.min() < TOLERANCE_MM, "the bones are within 1 cm of the server's")


static func _worst_m(drawn_points: PackedVector3Array, server_points: PackedVector3Array) -> float:
	if drawn_points.size() != server_points.size():
		return INF
	var worst_m: float = 0.0
	for index: int in drawn_points.size():
		worst_m = maxf(worst_m, drawn_points[index].distance_to(server_points[index]))
	return worst_m


func _check_texture() -> void:
	# The level stays in the tree until the next frame.
	_puppet.leave()
	Client.leave()
	# The first picture has the HUD and the weapon in it, so that their drawing code runs too.
	RenderingServer.force_draw()
	main.hud.hide()
	main.camera.get_node("FirstPersonWeapon").free()
	RenderingServer.force_draw()
	var picture: Image = get_viewport().get_texture().get_image()
	var correlation: float = LevelTexture.new(LEVEL).correlate(picture, main.camera)
	report("the pixels correlate with the level's texture by %.2f" % correlation)
	expect(correlation > MIN_CORRELATION, "the level shows its own texture")
