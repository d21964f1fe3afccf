extends PanelContainer
## The controls of a demo: pause, speed and the timeline.

const SKIP_S: float = 5.0
const MIN_SPEED: float = 0.0625
const MAX_SPEED: float = 16.0

@onready var _pause: Button = %Pause
@onready var _slower: Button = %Slower
@onready var _faster: Button = %Faster
@onready var _speed: Label = %Speed
@onready var _timeline: HSlider = %Timeline
@onready var _time: Label = %Time


func _ready() -> void:
	_pause.pressed.connect(_toggle_pause)
	_slower.pressed.connect(_scale_speed.bind(0.5))
	_faster.pressed.connect(_scale_speed.bind(2.0))
	_timeline.value_changed.connect(_seek_to_share)


func _process(_delta: float) -> void:
	visible = Client.is_demo()
	if not visible:
		return
	var time_s: float = Client.get_demo_time_s()
	var length_s: float = Client.get_demo_length_s()
	_pause.text = "Play [P]" if Client.demo_paused else "Pause [P]"
	_speed.text = "%s×" % String.num(Client.demo_speed).trim_suffix(".0")
	_timeline.set_value_no_signal(time_s / maxf(length_s, 0.001))
	_time.text = "%s / %s" % [RoundBar.format_time(time_s), RoundBar.format_time(length_s)]


func _unhandled_input(event: InputEvent) -> void:
	if not visible:
		return
	if event.is_action_pressed(&"demo_pause"):
		_toggle_pause()
	elif event.is_action_pressed(&"demo_slower"):
		_scale_speed(0.5)
	elif event.is_action_pressed(&"demo_faster"):
		_scale_speed(2.0)
	elif event.is_action_pressed(&"demo_back", true):
		Client.seek_demo(maxf(Client.get_demo_time_s() - SKIP_S, 0.0))
	elif event.is_action_pressed(&"demo_forward", true):
		Client.seek_demo(Client.get_demo_time_s() + SKIP_S)


func _toggle_pause() -> void:
	Client.demo_paused = not Client.demo_paused


func _scale_speed(factor: float) -> void:
	Client.demo_speed = clampf(Client.demo_speed * factor, MIN_SPEED, MAX_SPEED)


func _seek_to_share(share: float) -> void:
	Client.seek_demo(share * Client.get_demo_length_s())
