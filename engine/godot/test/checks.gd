extends Node
## Plays the exported pack against a real server. The expected numbers are worked out from the sizes
## and positions in level/yard.tscn.
##
## The arguments are the server's address, the tickshot program, and the server's admin socket.

const TIMEOUT_MS: int = 120_000
const TOLERANCE_M: float = 0.01
const BULLETS: int = TickshotClient.BLOCKS_BULLETS
const PLAYERS: int = TickshotClient.BLOCKS_PLAYERS

var _arguments: PackedStringArray = OS.get_cmdline_user_args()
var _has_failed: bool = false
var _signals: PackedStringArray = []
var _reason: String = ""

@onready var _client: TickshotClient = $Client
@onready var _world: TickshotWorld = $World
@onready var _camera: TickshotCamera = $Camera


func _ready() -> void:
	_client.disconnected.connect(func(reason: String) -> void: _reason = reason)
	_client.match_started.connect(func() -> void: _signals.append("started"))
	_client.match_ended.connect(func() -> void: _signals.append("ended"))
	_world.mover_broken.connect(func(node: Node3D) -> void: _signals.append("broke " + node.name))

	_check_untyped_collections()
	await _check_failures_to_start()
	_client.server = _arguments[0]
	_client.join()
	await _until("the player spawns", _client.get_local_state)
	_check_geometry()
	_check_markers()
	await _check_movers()
	await _check_map_change()
	await _check_practice()
	await _check_demo()
	await _check_freeing()
	print("failed" if _has_failed else "passed")
	get_tree().quit(int(_has_failed))


func _check_untyped_collections() -> void:
	_client.set(&"maps", [_client.maps[0], null, _client.maps[1]])
	_world.set(&"surface_materials", {&"wood": StandardMaterial3D.new()})
	_expect(_client.maps.size() == 3, "an untyped array is accepted")
	_expect("wood" in _world.surface_materials, "an untyped dictionary is accepted")


func _check_failures_to_start() -> void:
	var starts: Dictionary[String, Callable] = {
		"token": _client.join_with_token.bind(PackedByteArray([1, 2, 3])),
		'"nowhere"': _client.start_practice.bind("nowhere"),
		"missing.rec": _client.play_demo.bind("user://missing.rec"),
	}
	for cause: String in starts:
		_reason = ""
		starts[cause].call()
		await _until("a start fails", func() -> String: return _reason)
		_expect(cause in _reason, "%s is named in: %s" % [cause, _reason])
		_expect(_client.get_status() == TickshotClient.STATUS_IDLE, "the client is idle again")
	_reason = ""


func _check_geometry() -> void:
	_expect_top(Vector2(2.0, -10.0), BULLETS, 3.0, "brick")
	_expect(not _client.cast_ray(Vector3(0, 1.5, -9), Vector3(0, 1.5, -11)), "CSG subtracts")
	_expect_top(Vector2(5.0, 0.1), BULLETS, 1.0, "wood")
	_expect_top(Vector2(5.8, 0.1), PLAYERS, 0.0)
	# Each slab is 2 m by 1 m, and the second is turned.
	_expect_top(Vector2(-7.8, 1.0), BULLETS, 2.0, "steel")
	_expect_top(Vector2(-7.0, 1.8), BULLETS, 0.0)
	_expect_top(Vector2(-7.8, 5.0), BULLETS, 0.0)
	_expect_top(Vector2(-7.0, 5.8), BULLETS, 2.0, "steel")
	_expect_top(Vector2(10.1, 10.0), BULLETS, 1.0, "steel")
	_expect_top(Vector2(13.1, 10.0), BULLETS, 2.5, "steel")
	_expect_top(Vector2(0.1, 15.0), PLAYERS, 2.0)
	_expect_top(Vector2(0.1, 15.0), BULLETS, 0.0)
	_expect_top(Vector2(5.5, 15.0), PLAYERS, 1.0)
	for left_out_z: float in [8.0, 10.0, 12.0, 14.0, 17.0]:
		_expect_top(Vector2(-15.1, left_out_z), PLAYERS | BULLETS, 0.0)
	var pane: Array[Vector3] = [Vector3(0.1, 1.5, 3.0), Vector3(0.1, 1.5, 5.0)]
	_expect(_client.cast_ray(pane[0], pane[1]).mover == "Window", "the pane meets bullets")
	var sight: TickshotRayHit = _client.cast_ray(pane[0], pane[1], TickshotClient.BLOCKS_SIGHT)
	_expect(sight == null, "a transparent material does not block sight")


func _check_markers() -> void:
	var markers: Dictionary[String, TickshotMarkerInfo] = {}
	for marker: TickshotMarkerInfo in _client.get_markers():
		markers["%s %s" % [marker.kind, marker.name]] = marker
	markers.sort()
	var names: Array = ["kill KillZone", "site Courtyard", "spawn Start"]
	_expect(markers.keys() == names, "the markers are %s" % [markers.keys()])
	var site: TickshotMarkerInfo = markers["site Courtyard"]
	_expect(
		site.bounds.is_equal_approx(AABB(Vector3(8, 0, -18), Vector3(4, 3, 6))), "the site's box"
	)
	_expect(site.team == 1 and site.properties["label"] == "A", "the site's team and label")
	_expect_near(_client.get_local_state().feet, Vector3.ZERO, "the spawn point")
	_expect_near(-_camera.global_basis.z, Vector3.RIGHT, "the direction of the spawn point")


func _check_movers() -> void:
	var level: Node3D = _world.get_level()
	var lift: Node3D = level.get_node("Lift")
	await _until(
		"the lift slides along its own axis", func() -> bool: return lift.position.x < -16.0
	)

	var near: Node3D = level.get_node("Near/Door/Leaf")
	await _open_door(near)
	_expect_near(near.global_position, Vector3(1.0, 1.0, 0.5), "the open door")
	_expect_near(level.get_node("Far/Door/Leaf").global_position, Vector3(15.5, 1, -5), "its twin")

	var window: Node3D = level.get_node("Window")
	_client.aim_at(window.global_position)
	Input.action_press(&"tickshot_fire")
	await _until("the window breaks", func() -> bool: return not window.visible)
	Input.action_release(&"tickshot_fire")
	_expect(_signals == PackedStringArray(["started", "broke Window"]), "signals: %s" % _signals)


func _check_map_change() -> void:
	_signals.clear()
	var old_level: Node3D = _world.get_level()
	_admin(["map", "hall", "--now"])
	await _until("the map changes", func() -> bool: return "started" in _signals)
	await _until("the player spawns again", _client.get_local_state)
	await get_tree().process_frame
	_expect(_signals == PackedStringArray(["ended", "started"]), "signals: %s" % _signals)
	_expect(_client.get_map_name() == "hall" and not is_instance_valid(old_level), "the new level")
	_expect_top(Vector2(4.0, -20.0), BULLETS, 6.0, "brick")

	# Godot has imported this level, and has numbered its repeated names.
	var leaves: Array[Node] = _world.get_level().find_children("Leaf*", "Node3D", true, false)
	var near: Node3D = leaves[1]
	_expect_near(near.global_position, Vector3(3.0, 2.0, 0.0), "the door at twice the size")
	Input.action_press(&"tickshot_forward")
	await _until("the door is in reach", _client.get_door_in_reach)
	Input.action_release(&"tickshot_forward")
	await _open_door(near)
	_expect_near(near.global_position, Vector3(2.0, 2.0, 1.0), "the imported door")

	_admin(["map", "yard", "--entry", "3", "--now"])
	await _until("the client gives up", func() -> String: return _reason)
	_expect('"yard"' in _reason and "differs" in _reason, "the reason is: " + _reason)
	_expect(_world.get_level() == null and _world.get_players().is_empty(), "the world is empty")
	_reason = ""


func _check_practice() -> void:
	_client.start_practice("yard")
	await _until("practice starts", _client.get_local_state)
	_expect(_client.get_weapon("carbine").magazine == 41, "the pack's mod is loaded")
	await _until("the bot is drawn", func() -> bool: return _world.get_players().size() == 2)
	var me: TickshotPlayer = _world.get_player(_client.get_local_player_id())
	await _until("the camera hides the player", func() -> bool: return me.is_first_person)
	_camera.mode = TickshotCamera.Mode.THIRD_PERSON
	await _until("the player is seen from behind", func() -> bool: return me.visible)

	# A handler may stop the client that is calling it.
	_client.chat_received.connect(
		func(_player: int, text: String, _team_only: bool) -> void:
			_signals.append(text)
			_client.leave(),
		CONNECT_ONE_SHOT
	)
	var start: int = _client.get_net_stats().snapshots
	await _until(
		"a second passes", func() -> bool: return _client.get_net_stats().snapshots > start + 128
	)
	_signals.clear()
	_expect(_client.send_chat("") != "", "empty chat is refused")
	_expect(_client.send_chat("[b]bye") == "", "chat is sent")
	await _until("the client leaves", func() -> bool: return "ended" in _signals)
	_expect(_signals == PackedStringArray(["[b]bye", "ended"]), "signals: %s" % _signals)


func _check_demo() -> void:
	_client.play_demo("user://practice.rec")
	await _until("the demo follows a player", _client.get_followed)
	_expect(_world.get_level().has_node("Near/Door"), "the demo is drawn in the level's scene")
	_client.demo_paused = true
	_client.seek_demo(INF)
	_expect(_client.get_demo_time_s() == _client.get_demo_length_s(), "seeking stops at the end")
	_client.seek_demo(NAN)
	_expect(_client.get_demo_time_s() == 0.0, "seeking stops at the start")
	_expect(not _client.follow(200) and not _client.follow(-2), "nobody has these ids")


func _check_freeing() -> void:
	_world.get_level().queue_free()
	await _until("the world has no level", func() -> bool: return _world.get_level() == null)
	_client.queue_free()
	await _until(
		"the players go with their client", func() -> bool: return not _world.get_players()
	)


func _open_door(leaf: Node3D) -> void:
	_client.aim_at(leaf.global_position)
	Input.action_press(&"tickshot_use")
	await _until("a door is open", _is_any_door_open)
	Input.action_release(&"tickshot_use")


func _is_any_door_open() -> bool:
	for mover: TickshotMoverState in _client.get_movers():
		if mover.name == "Door" and mover.position == 1.0:
			return true
	return false


func _admin(command: PackedStringArray) -> void:
	var arguments: PackedStringArray = PackedStringArray(["admin", "--socket", _arguments[2]])
	_expect(OS.create_process(_arguments[1], arguments + command) > 0, "the admin command starts")


func _expect_top(at: Vector2, blocks: int, height_m: float, material: String = "") -> void:
	var hit: TickshotRayHit = _client.cast_ray(
		Vector3(at.x, 9, at.y), Vector3(at.x, -9, at.y), blocks
	)
	_expect_near(hit.point, Vector3(at.x, height_m, at.y), "the top surface")
	_expect(material in ["", hit.material], "%s is %s, not %s" % [at, material, hit.material])


func _expect_near(actual: Vector3, expected: Vector3, what: String) -> void:
	_expect(
		actual.distance_to(expected) < TOLERANCE_M, "%s is %s, not %s" % [what, expected, actual]
	)


func _expect(holds: bool, what: String) -> void:
	if not holds:
		_has_failed = true
		push_error("Expected: " + what)


# Waits for a condition. If it never holds, the run ends.
func _until(what: String, condition: Callable) -> void:
	var deadline_ms: int = Time.get_ticks_msec() + TIMEOUT_MS
	while not condition.call():
		if Time.get_ticks_msec() > deadline_ms or _reason:
			_expect(false, "%s. %s" % [what, _reason])
			get_tree().quit(1)
		await get_tree().process_frame
	await get_tree().process_frame
