class_name StartMenu
extends Control
## Starts a practice match, joins or spectates a server, or opens a demo. It also says how joining
## is going, and why a connection ended.

const MODES: Array[String] = ["defuse", "team-deathmatch", "deathmatch"]
const BUILT_IN_MAPS: Array[String] = ["builtin:depot", "builtin"]
## Every practice match is recorded here.
const LAST_PRACTICE: String = "user://last_practice.rec"

@onready var _player_name: LineEdit = %PlayerName
@onready var _mode: OptionButton = %Mode
@onready var _map: OptionButton = %Map
@onready var _bots: SpinBox = %Bots
@onready var _server: LineEdit = %Server
@onready var _password: LineEdit = %Password
@onready var _demo: LineEdit = %Demo
@onready var _status: Label = %Status
@onready var _cancel: Button = %Cancel


func _ready() -> void:
	for mode: String in MODES:
		_mode.add_item(mode)
	for map: TickshotMap in Client.maps:
		_map.add_item(map.get_map_name())
	for map_name: String in BUILT_IN_MAPS:
		_map.add_item(map_name)
	_demo.text = LAST_PRACTICE
	_cancel.pressed.connect(Client.leave)
	Client.disconnected.connect(_status.set_text)
	Client.status_changed.connect(_on_status_changed)


func _process(_delta: float) -> void:
	if Client.is_spectator() and Client.get_spectator_wait_s() > 0.0:
		_status.text = "The delayed match starts in %.0f s." % Client.get_spectator_wait_s()


func _on_status_changed(status: TickshotClient.Status) -> void:
	_cancel.visible = status != TickshotClient.STATUS_IDLE
	match status:
		TickshotClient.STATUS_CONNECTING:
			_status.text = "Connecting…"
		TickshotClient.STATUS_LOADING_MAP:
			_status.text = "Loading the map…"
		TickshotClient.STATUS_JOINING:
			_status.text = "Joining…"
		_:
			_status.text = ""


func _on_practice_pressed() -> void:
	Client.player_name = _player_name.text
	Client.spectate = false
	Client.practice_mode = _mode.text
	Client.practice_bots = int(_bots.value)
	Client.practice_recording = LAST_PRACTICE
	Client.start_practice(_map.text)


func _on_join_pressed(as_spectator: bool) -> void:
	Client.player_name = _player_name.text
	Client.spectate = as_spectator
	Client.server = _server.text.strip_edges()
	Client.password = _password.text
	Client.join()


func _on_watch_pressed() -> void:
	Client.play_demo(_demo.text.strip_edges())
