class_name Main
extends Node
## Switches between the start menu and a match.

@onready var world: TickshotWorld = $World
@onready var camera: TickshotCamera = $Camera
@onready var input: TickshotInput = $Input
@onready var hud: Hud = $Hud
@onready var start_menu: StartMenu = $StartMenu


func _ready() -> void:
	Client.status_changed.connect(_show_status)
	_show_status(Client.get_status())


func _process(_delta: float) -> void:
	input.enabled = hud.visible and not hud.chat.is_typing()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"camera_mode") and Client.is_watching():
		camera.mode = ((camera.mode + 1) % TickshotCamera.Mode.size()) as TickshotCamera.Mode


func _show_status(status: TickshotClient.Status) -> void:
	hud.visible = status == TickshotClient.STATUS_PLAYING
	start_menu.visible = not hud.visible
	if status == TickshotClient.STATUS_IDLE:
		camera.mode = TickshotCamera.Mode.FIRST_PERSON
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
