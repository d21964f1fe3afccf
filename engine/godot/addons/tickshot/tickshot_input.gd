class_name TickshotInput
extends Node
## Sets the controls of a [TickshotClient] from the mouse and from input actions.
##
## The actions are named [code]tickshot_forward[/code], [code]tickshot_fire[/code] and so on. Each
## gets the binding in [constant KEYS] or [constant MOUSE_BUTTONS], unless the project's input map
## defines it. While the rules show a menu, the slot actions choose from it. While the client only
## watches, fire and sights follow the next and the previous player, and jump skips a killcam.

## The default key of each action, by its place on a US keyboard.
const KEYS: Dictionary[StringName, Key] = {
	&"tickshot_forward": KEY_W,
	&"tickshot_back": KEY_S,
	&"tickshot_left": KEY_A,
	&"tickshot_right": KEY_D,
	&"tickshot_jump": KEY_SPACE,
	&"tickshot_sprint": KEY_SHIFT,
	&"tickshot_crouch": KEY_CTRL,
	&"tickshot_prone": KEY_Z,
	&"tickshot_lean_left": KEY_Q,
	&"tickshot_lean_right": KEY_E,
	&"tickshot_reload": KEY_R,
	&"tickshot_use": KEY_F,
	&"tickshot_drop": KEY_BACKSPACE,
	&"tickshot_slot_1": KEY_1,
	&"tickshot_slot_2": KEY_2,
	&"tickshot_slot_3": KEY_3,
	&"tickshot_slot_4": KEY_4,
	&"tickshot_slot_5": KEY_5,
	&"tickshot_slot_6": KEY_6,
	&"tickshot_slot_7": KEY_7,
	&"tickshot_slot_8": KEY_8,
	&"tickshot_slot_9": KEY_9,
	&"tickshot_button_1": KEY_G,
	&"tickshot_button_2": KEY_H,
	&"tickshot_button_3": KEY_J,
	&"tickshot_button_4": KEY_NONE,
	&"tickshot_button_5": KEY_NONE,
	&"tickshot_button_6": KEY_NONE,
	&"tickshot_button_7": KEY_NONE,
	&"tickshot_button_8": KEY_NONE,
}
## The default mouse button of each action.
const MOUSE_BUTTONS: Dictionary[StringName, MouseButton] = {
	&"tickshot_fire": MOUSE_BUTTON_LEFT,
	&"tickshot_sights": MOUSE_BUTTON_RIGHT,
	&"tickshot_next_weapon": MOUSE_BUTTON_WHEEL_DOWN,
	&"tickshot_previous_weapon": MOUSE_BUTTON_WHEEL_UP,
}

# The controls are set just before the client sends them.
const _PROCESS_PRIORITY: int = -110
const _MAX_PITCH_RAD: float = PI / 2.0 - 0.001
const _SLOT_ACTIONS: int = 9
const _GAME_BUTTONS: int = 8

## The client to control. If this is empty, it is the first one in the scene tree.
@export var client: TickshotClient
## Turn this off while the player types, or while a script sets the controls. Every control is then
## released once, and left alone.
@export var enabled: bool = true
## How far the view turns for each pixel that the mouse moves, without sights.
@export_range(0.01, 1.0, 0.001, "degrees") var mouse_sensitivity_deg: float = 0.1
## Whether moving the mouse forward looks down.
@export var invert_y: bool = false
## Whether a click captures the mouse and Escape frees it. The mouse then turns the view and fires
## only while it is captured.
@export var capture_mouse: bool = true

var _was_active: bool = false
# The click that captures the mouse must not also fire.
var _is_capturing_click: bool = false
var _carried_slots: Array[int] = []


func _init() -> void:
	process_priority = _PROCESS_PRIORITY
	# The client runs while the tree is paused, so its controls must be released then.
	process_mode = Node.PROCESS_MODE_ALWAYS
	for action: StringName in KEYS:
		var key: InputEventKey = InputEventKey.new()
		key.physical_keycode = KEYS[action]
		_add_action(action, key if KEYS[action] != KEY_NONE else null)
	for action: StringName in MOUSE_BUTTONS:
		var button: InputEventMouseButton = InputEventMouseButton.new()
		button.button_index = MOUSE_BUTTONS[action]
		_add_action(action, button)


func _process(_delta: float) -> void:
	if not is_instance_valid(client):
		client = get_tree().get_first_node_in_group(&"tickshot_clients")
	if client == null:
		return
	if _is_active() or _was_active:
		_set_controls()
	_was_active = _is_active()
	if _was_active:
		_track_inventory()
	if not Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT):
		_is_capturing_click = false


# A captured mouse is read before the interface, so that a HUD under the cursor cannot take it.
func _input(event: InputEvent) -> void:
	if event is InputEventMouse and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		_handle(event)


func _unhandled_input(event: InputEvent) -> void:
	if not (event is InputEventMouse and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED):
		_handle(event)


func _handle(event: InputEvent) -> void:
	if not is_instance_valid(client) or not _is_active():
		return
	if event is InputEventMouse and not _has_mouse():
		var click: InputEventMouseButton = event as InputEventMouseButton
		if click and click.pressed and click.button_index == MOUSE_BUTTON_LEFT:
			Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
			_is_capturing_click = true
	elif event is InputEventMouseMotion:
		_turn((event as InputEventMouseMotion).screen_relative)
	elif capture_mouse and event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event.is_pressed() and not event.is_echo():
		_press(event)


func _turn(pixels: Vector2) -> void:
	var followed: TickshotFollowed = client.get_followed()
	var zoom: float = followed.zoom if followed and followed.is_local else 1.0
	var turn_rad: Vector2 = pixels * deg_to_rad(mouse_sensitivity_deg) / zoom
	var pitch_rad: float = client.input_pitch_rad + (turn_rad.y if invert_y else -turn_rad.y)
	client.input_yaw_rad = wrapf(client.input_yaw_rad - turn_rad.x, -PI, PI)
	client.input_pitch_rad = clampf(pitch_rad, -_MAX_PITCH_RAD, _MAX_PITCH_RAD)


func _press(event: InputEvent) -> void:
	for slot: int in _SLOT_ACTIONS:
		if event.is_action("tickshot_slot_%d" % (slot + 1)):
			var menu: TickshotMenu = client.get_menu()
			if menu:
				client.choose(menu.id, slot)
			elif slot in _carried_slots:
				client.input_slot = slot
	if client.get_local_state():
		if event.is_action(&"tickshot_next_weapon"):
			_cycle_weapon(1)
		elif event.is_action(&"tickshot_previous_weapon"):
			_cycle_weapon(-1)
	elif event.is_action(&"tickshot_fire"):
		client.follow_next()
	elif event.is_action(&"tickshot_sights"):
		client.follow_previous()
	elif event.is_action(&"tickshot_jump"):
		client.skip_killcam()


func _cycle_weapon(step: int) -> void:
	if not _carried_slots.is_empty():
		var index: int = _carried_slots.find(client.input_slot) + step
		client.input_slot = _carried_slots[posmod(index, _carried_slots.size())]


# A weapon that arrives in a lower slot, such as a rifle that has been bought, is drawn at once.
func _track_inventory() -> void:
	var state: TickshotLocalState = client.get_local_state()
	var slots: Array[int] = []
	if state:
		for carried: TickshotSlot in state.inventory:
			slots.append(carried.slot)
		if client.input_slot not in slots:
			client.input_slot = state.slot
	for slot: int in slots:
		if slot not in _carried_slots:
			client.input_slot = mini(client.input_slot, slot)
	_carried_slots = slots


func _set_controls() -> void:
	client.input_move = Vector2.ZERO
	if _is_active():
		client.input_move = Input.get_vector(
			&"tickshot_left", &"tickshot_right", &"tickshot_forward", &"tickshot_back"
		)
	client.input_stance = TickshotClient.STANCE_STAND
	if _is_held(&"tickshot_prone"):
		client.input_stance = TickshotClient.STANCE_PRONE
	elif _is_held(&"tickshot_crouch"):
		client.input_stance = TickshotClient.STANCE_CROUCH
	client.input_lean = (
		int(_is_held(&"tickshot_lean_right")) - int(_is_held(&"tickshot_lean_left"))
	)
	client.input_sprint = _is_held(&"tickshot_sprint")
	client.input_jump = _is_held(&"tickshot_jump")
	client.input_fire = _is_held(&"tickshot_fire") and _has_mouse() and not _is_capturing_click
	client.input_sights = _is_held(&"tickshot_sights") and _has_mouse()
	client.input_reload = _is_held(&"tickshot_reload")
	client.input_drop = _is_held(&"tickshot_drop")
	client.input_use = _is_held(&"tickshot_use")
	client.input_buttons = 0
	for bit: int in _GAME_BUTTONS:
		client.input_buttons |= int(_is_held("tickshot_button_%d" % (bit + 1))) << bit


# A tap that starts and ends between two frames counts as held for one frame.
func _is_held(action: StringName) -> bool:
	return (
		_is_active() and (Input.is_action_pressed(action) or Input.is_action_just_pressed(action))
	)


func _is_active() -> bool:
	return enabled and not get_tree().paused


func _has_mouse() -> bool:
	return not capture_mouse or Input.mouse_mode == Input.MOUSE_MODE_CAPTURED


static func _add_action(action: StringName, binding: InputEvent) -> void:
	if not InputMap.has_action(action):
		InputMap.add_action(action)
		if binding:
			InputMap.action_add_event(action, binding)
