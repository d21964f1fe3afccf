extends Check
## Is killed, watches the killcam and follows a team mate. It then comes back as a spectator, and
## tries each camera.

var _killcam_hits: PackedInt32Array = []


func _run() -> void:
	use_server_map("res://test/servers/room.obj")
	# Each new player joins the smaller team.
	await connect_with("Join")
	var enemy: TickshotClient = await add_puppet("enemy")
	var mate: TickshotClient = await add_puppet("mate")
	await _die(enemy)
	await _watch_killcam(enemy)
	await until("the mate is followed", func() -> bool: return _title() == "Watching mate")
	await _expect_at_eye(mate)
	expect(hud_text("Rounds") == "1000", "the mate's ammunition is shown")
	report("saw the killcam, and followed a team mate")

	await click(main.hud, "Leave")
	await connect_with("Spectate")
	await _spectate(enemy, mate)
	report("spectated in first person, in third person and with the free camera")


func _die(enemy: TickshotClient) -> void:
	await drawn(enemy.get_local_player_id())
	Client.hit_predicted.connect(_on_hit_predicted)
	var is_killed: Callable = func() -> bool:
		if Client.get_local_state():
			enemy.aim_at(Client.get_local_state().eye)
		enemy.input_fire = not enemy.input_fire and Client.get_local_state() != null
		return hud_text("KillFeed") == "enemy killed player"
	await until("the kill feed shows the kill", is_killed)
	enemy.input_fire = false


func _watch_killcam(enemy: TickshotClient) -> void:
	await until("the killcam plays", func() -> bool: return _title() == "Killcam: enemy")
	var victim: int = Client.get_killcam().victim
	await _expect_at_eye(enemy)
	await drawn(victim)
	await until("the fatal shot lands", func() -> bool: return victim in _killcam_hits)


func _spectate(enemy: TickshotClient, mate: TickshotClient) -> void:
	await until("both are alive", func() -> bool: return Client.get_followable().size() == 2)
	Client.follow(enemy.get_local_player_id())
	await _expect_at_eye(enemy)
	await tap(&"tickshot_fire")
	await _expect_at_eye(mate)

	await tap(&"camera_mode")
	await drawn(mate.get_local_player_id())
	var eye: Vector3 = mate.get_local_state().eye
	expect(main.camera.position.distance_to(eye) > 0.5, "the camera has left the eye")

	await tap(&"camera_mode")
	await until("the camera is free", func() -> bool: return _title() == "Free camera")
	Input.action_press(&"tickshot_forward")
	await until("the camera flies", func() -> bool: return main.camera.position.length() > 8.0)


func _expect_at_eye(player: TickshotClient) -> void:
	var eye: Vector3 = player.get_local_state().eye
	var is_there: Callable = func() -> bool: return main.camera.position.distance_to(eye) < 0.02
	await until("the camera is at the eye of " + player.player_name, is_there)
	await frames(1)


func _title() -> String:
	return hud_text("WatchTitle")


func _on_hit_predicted(victim: int, _limb: String, _point: Vector3) -> void:
	if Client.get_killcam():
		_killcam_hits.append(victim)
