extends Check
## Joins a server on the sample's own level, walks to a door, opens it, walks through, and chats.

const MAP: String = "res://maps/market.glb"
const SCENE: String = "res://level/market.tscn"
## The workshop's wall, in level/market.tscn.
const WALL_X: float = 10.0


func _run() -> void:
	_expect_map_is_current()
	use_server_map(MAP, SCENE)
	await connect_with("Join")
	var start: Vector3 = Client.get_local_state().feet
	var door: Node3D = main.world.get_level().get_node("Workshop/WestDoor")

	Input.action_press(&"tickshot_forward")
	await until("the door stops the player", _is_stopped_at_door)
	expect(hud_text("Prompt").contains("door"), "the HUD offers the door")
	report("walked %.1f m to a closed door" % start.distance_to(Client.get_local_state().feet))

	await tap(&"tickshot_use")
	await until("the door is drawn open", func() -> bool: return absf(door.basis.z.x) > 0.999)
	await until(
		"the camera is inside", func() -> bool: return main.camera.position.x > WALL_X + 3.0
	)
	Input.action_release(&"tickshot_forward")

	# Another client knows only what the server tells it.
	var witness: TickshotClient = await add_puppet("witness")
	var is_seen_inside: Callable = func() -> bool:
		var bones: Array[Transform3D] = witness.get_bone_transforms(Client.get_local_player_id())
		return not bones.is_empty() and bones[0].origin.x > WALL_X + 2.0
	await until("the server has the player inside", is_seen_inside)
	report("opened the door, and walked through it")
	await _chat()


func _is_stopped_at_door() -> bool:
	var own: TickshotLocalState = Client.get_local_state()
	return own.feet.x > WALL_X - 1.0 and own.feet.x < WALL_X and own.velocity_mps.length() < 0.1


func _chat() -> void:
	await tap(&"chat")
	await frames(1)
	expect(not main.input.enabled, "typing does not move the player")
	var draft: LineEdit = main.hud.chat.get_node("Draft")
	draft.text_submitted.emit("[b]hello[/b]")
	var line: String = "[all] player: [b]hello[/b]"
	await until("chat comes back as plain text", func() -> bool: return hud_text("Chat") == line)


## The server's map is committed, so it could fall behind the scene that it was exported from.
func _expect_map_is_current() -> void:
	var document: GLTFDocument = GLTFDocument.new()
	var state: GLTFState = GLTFState.new()
	document.append_from_file(MAP, state)
	var exported: Node = document.generate_scene(state)
	# A marker's volume is exported as a mesh.
	exported.find_child("Markers").free()
	add_child(exported)
	var scene: PackedScene = load(SCENE)
	var level: Node = scene.instantiate()
	add_child(level)
	var difference_m: Vector3 = _sum_corners(exported) - _sum_corners(level)
	expect(difference_m.length() < 2.0, "level/market.tscn was exported after its last change")
	exported.free()
	level.free()


static func _sum_corners(level: Node) -> Vector3:
	var sum: PackedFloat64Array = [0.0, 0.0, 0.0]
	for instance: MeshInstance3D in level.find_children("*", "MeshInstance3D", true, false):
		for corner: Vector3 in instance.global_transform * instance.mesh.get_faces():
			for axis: int in 3:
				sum[axis] += corner[axis]
	return Vector3(sum[0], sum[1], sum[2])
