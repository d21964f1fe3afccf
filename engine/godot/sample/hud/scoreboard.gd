extends PanelContainer
## Lists the players by team and score, while its key is held and after a match.

const HEADINGS: Array[String] = ["Player", "Score", "Kills", "Deaths"]
const MAX_ROWS: int = 18

@onready var _title: Label = %ScoreTitle
@onready var _grid: GridContainer = %ScoreGrid


func _ready() -> void:
	_grid.columns = HEADINGS.size()
	for cell: int in HEADINGS.size() * (MAX_ROWS + 1):
		var label: Label = Label.new()
		var is_name: bool = cell % HEADINGS.size() == 0
		label.custom_minimum_size.x = 280.0 if is_name else 70.0
		label.horizontal_alignment = (
			HORIZONTAL_ALIGNMENT_LEFT if is_name else HORIZONTAL_ALIGNMENT_RIGHT
		)
		label.clip_text = true
		_grid.add_child(label)
	_set_row(0, HEADINGS, Color.GRAY)


func _process(_delta: float) -> void:
	var scoreboard: TickshotScoreboard = Client.get_scoreboard()
	visible = scoreboard and (scoreboard.is_match_over or Input.is_action_pressed(&"scoreboard"))
	if not visible:
		return
	_title.text = (
		"%s on %s, round %d"
		% [Client.get_rules_name().capitalize(), Client.get_map_name(), scoreboard.round]
	)
	var standings: Array[TickshotStanding] = scoreboard.standings.slice(0, MAX_ROWS)
	standings.sort_custom(_comes_first)
	for row: int in MAX_ROWS:
		if row >= standings.size():
			_set_row(row + 1, [], Color.WHITE)
			continue
		var standing: TickshotStanding = standings[row]
		var color: Color = Teams.color(standing.team)
		if standing.player_id == Client.get_local_player_id():
			color = Chat.NOTICE_COLOR
		if standing.presence == TickshotClient.PRESENCE_DEAD or standing.is_away:
			color.a = 0.5
		_set_row(row + 1, [standing.name, standing.score, standing.kills, standing.deaths], color)


func _set_row(row: int, cells: Array, color: Color) -> void:
	for column: int in HEADINGS.size():
		var label: Label = _grid.get_child(row * HEADINGS.size() + column)
		label.visible = not cells.is_empty()
		label.text = str(cells[column]) if label.visible else ""
		label.modulate = color


static func _comes_first(a: TickshotStanding, b: TickshotStanding) -> bool:
	return [a.team, -a.score, a.player_id] < [b.team, -b.score, b.player_id]
