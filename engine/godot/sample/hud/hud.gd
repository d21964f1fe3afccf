class_name Hud
extends CanvasLayer
## Holds the parts of the HUD, each of which reads the client by itself.

@export var world: TickshotWorld

@onready var chat: Chat = %Chat
@onready var _leave: Button = %Leave


func _ready() -> void:
	var labels: WorldLabels = %WorldLabels
	var crosshair: Crosshair = %Crosshair
	labels.world = world
	crosshair.world = world
	_leave.pressed.connect(Client.leave)
	visibility_changed.connect(_run_while_visible)


func _process(_delta: float) -> void:
	_leave.visible = Input.mouse_mode != Input.MOUSE_MODE_CAPTURED


func _run_while_visible() -> void:
	process_mode = PROCESS_MODE_INHERIT if visible else PROCESS_MODE_DISABLED
