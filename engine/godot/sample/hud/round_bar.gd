class_name RoundBar
extends Control
## Shows the round's clock between the two teams' scores, and the round's state below it.

@onready var _scores: Array[Label] = [%FirstScore, %SecondScore]
@onready var _clock: Label = %Clock
@onready var _state: Label = %RoundState


func _process(_delta: float) -> void:
	var scoreboard: TickshotScoreboard = Client.get_scoreboard()
	if scoreboard == null:
		return
	var has_teams: bool = scoreboard.standings.any(_is_in_team)
	for team: int in _scores.size():
		_scores[team].visible = has_teams and team < scoreboard.team_scores.size()
		if _scores[team].visible:
			_scores[team].text = str(scoreboard.team_scores[team])
			_scores[team].modulate = Teams.color(team)
	var seconds: int = ceili(scoreboard.seconds_left)
	_clock.text = format_time(seconds) if seconds >= 0 else "–:––"
	_clock.modulate = Crosshair.KILL if Defuse.phase() == Defuse.Phase.PLANTED else Color.WHITE
	_state.text = _describe(scoreboard)


static func format_time(time_s: float) -> String:
	return "%d:%02d" % [time_s / 60.0, fmod(time_s, 60.0)]


static func _is_in_team(standing: TickshotStanding) -> bool:
	return standing.team != Teams.NONE


static func _describe(scoreboard: TickshotScoreboard) -> String:
	if scoreboard.is_round_over:
		var prize: String = "match" if scoreboard.is_match_over else "round"
		if scoreboard.winning_team != Teams.NONE:
			return "%s wins the %s" % [Teams.title(scoreboard.winning_team), prize]
		if scoreboard.winning_player != Client.NOBODY:
			return "%s wins the %s" % [Client.get_player_name(scoreboard.winning_player), prize]
		return "The %s is a draw" % prize
	match Defuse.phase():
		Defuse.Phase.FREEZE:
			return "Freeze time"
		Defuse.Phase.PLANTED:
			return "Bomb planted"
	return ""
