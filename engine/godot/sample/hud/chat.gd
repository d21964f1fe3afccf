class_name Chat
extends VBoxContainer
## Shows chat and the server's announcements, and lets the player write.

const NOTICE_COLOR: Color = Color("ffd866")

var _is_team_only: bool = false

@onready var _lines: Feed = $Lines
@onready var _draft: LineEdit = $Draft


func _ready() -> void:
	Client.chat_received.connect(_on_chat_received)
	Client.announced.connect(_add_notice)
	Client.match_ended.connect(_draft.hide)
	_draft.text_submitted.connect(_send)
	_draft.editing_toggled.connect(_draft.set_visible)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"chat") and not Client.is_watching():
		_is_team_only = event.is_action_pressed(&"team_chat", false, true)
		_draft.placeholder_text = "To your team" if _is_team_only else "To everyone"
		_draft.clear()
		_draft.show()
		_draft.grab_focus()
		accept_event()


func is_typing() -> bool:
	return _draft.visible


func _send(text: String) -> void:
	_draft.hide()
	var refusal: String = "" if text.is_empty() else Client.send_chat(text, _is_team_only)
	if not refusal.is_empty():
		_add_notice(refusal)


func _on_chat_received(player: int, text: String, is_team_only: bool) -> void:
	_lines.add_line(
		["[team]" if is_team_only else "[all]", Client.get_player_name(player) + ":", text],
		[Color.GRAY, Teams.color(Client.get_team(player)), Color.WHITE]
	)


func _add_notice(text: String) -> void:
	_lines.add_line([text], [NOTICE_COLOR])
