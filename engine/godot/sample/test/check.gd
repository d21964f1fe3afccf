class_name Check
extends Node
## What the checks share. A check plays the game through its menus and input actions, as a player
## would. It waits for conditions, so it passes on a machine of any speed.

## Far longer than anything takes, so it only ends a wait that would never end.
const PATIENCE_MS: int = 120_000
## The server does not rewind to a view that is much older than the round trip, as it is after a
## stall. A shot is fresh if it leaves within this time of the frame that it was aimed in.
const FRESH_MS: int = 60

var main: Main
## The path of the `tickshot` program.
var tickshot: String
var address: String
## The file to which the server records.
var recording: String
## The number of shots that the player has fired.
var shots: int = 0

var _has_failed: bool = false
var _updated_ms: int = 0
var _fired_ms: int = -1


func _ready() -> void:
	main.input.capture_mouse = false
	Client.disconnected.connect(fail)
	Client.updated.connect(func() -> void: _updated_ms = Time.get_ticks_msec())
	Client.fired.connect(_on_fired)
	await get_tree().process_frame
	@warning_ignore("redundant_await")
	await _run()
	if not _has_failed:
		Client.leave()
		await until("the start menu is back", main.start_menu.is_visible)
		report("passed")
		get_tree().quit()


func report(text: String) -> void:
	print("%s: %s" % [name, text])


func fail(reason: String) -> void:
	_has_failed = true
	push_error(reason)
	get_tree().quit(1)


func expect(holds: bool, what: String) -> void:
	if not holds:
		fail("Expected that " + what)


func until(what: String, holds: Callable) -> void:
	var deadline_ms: int = Time.get_ticks_msec() + PATIENCE_MS
	while not holds.call():
		expect(Time.get_ticks_msec() < deadline_ms, what)
		await get_tree().process_frame


func frames(count: int) -> void:
	for frame: int in count:
		await get_tree().process_frame


## Presses an input action for one frame.
func tap(action: StringName) -> void:
	for is_pressed: bool in [true, false]:
		var event: InputEventAction = InputEventAction.new()
		event.action = action
		event.pressed = is_pressed
		Input.parse_input_event(event)
		Input.flush_buffered_events()
		await get_tree().process_frame


## Fires one shot as soon as [param aim] returns true, and returns whether the shot was fresh.
func fire(what: String, aim: Callable) -> bool:
	var is_aimed: Callable = func() -> bool:
		var is_ready: bool = Client.get_local_state().ready_in_s == 0.0
		return is_ready and aim.call()
	# The caller may have made this frame a long one.
	await frames(2)
	await until(what, is_aimed)
	expect(Client.get_local_state().rounds > 0, "the check ends before the magazine does")
	var aimed_ms: int = _updated_ms
	_fired_ms = -1
	Input.action_press(&"tickshot_fire")
	await get_tree().process_frame
	Input.action_release(&"tickshot_fire")
	var is_fresh: bool = _fired_ms >= 0 and _fired_ms - aimed_ms < FRESH_MS
	await get_tree().process_frame
	return is_fresh


func click(owner_node: Node, button_name: String) -> void:
	var button: Button = owner_node.get_node("%" + button_name)
	await until("the %s button is shown" % button_name, button.is_visible_in_tree)
	button.pressed.emit()


## Returns the text of all the visible labels in a part of the HUD.
func hud_text(part: String) -> String:
	var root: Node = main.hud.get_node("%" + part)
	var texts: PackedStringArray = []
	for node: Node in [root] + root.find_children("*", "Label", true, false):
		var label: Label = node as Label
		if label and label.is_visible_in_tree():
			texts.append(label.text)
	return " ".join(texts)


## Gives the client the map of this check's server, with the spawn points from its config.
func use_server_map(file: String, scene: String = "") -> void:
	var config: String = FileAccess.get_file_as_string("res://test/servers/%s.toml" % name)
	var map: TickshotMap = TickshotMap.new()
	map.file = file
	map.scene = scene
	map.settings = "[map]\n" + RegEx.create_from_string("spawns = .*").search(config).get_string()
	Client.maps = [map]


## Connects to the server with a button of the start menu.
func connect_with(button_name: String) -> void:
	var server: LineEdit = main.start_menu.get_node("%Server")
	server.text = address
	await click(main.start_menu, button_name)
	await until("the match is shown", func() -> bool: return Client.get_followed() != null)


## Joins with another client, which the check controls through its input properties.
func add_puppet(player_name: String) -> TickshotClient:
	var puppet: TickshotClient = TickshotClient.new()
	puppet.maps = Client.maps
	puppet.server = address
	puppet.player_name = player_name
	puppet.identity_file = "user://%s_%s.identity" % [name, player_name]
	puppet.disconnected.connect(fail)
	add_child(puppet)
	puppet.join()
	await until(player_name + " spawns", func() -> bool: return puppet.get_local_state() != null)
	return puppet


## Waits until a player is drawn, and returns their node.
func drawn(player_id: int) -> TickshotPlayer:
	var is_drawn: Callable = func() -> bool:
		return main.world.get_player(player_id) and main.world.get_player(player_id).visible
	await until("player %d is drawn" % player_id, is_drawn)
	return main.world.get_player(player_id)


func _run() -> void:
	pass


func _on_fired(shooter: int, _weapon: String, _origin: Vector3, _direction: Vector3) -> void:
	if shooter == Client.get_local_player_id():
		_fired_ms = Time.get_ticks_msec()
		shots += 1
