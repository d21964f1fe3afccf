extends TickshotClient
## The game's one client. It is the autoload `Client`, so every script reads the match from it, in
## the same way for a player, a spectator, a killcam and a demo.

const NOBODY: int = -1


func _init() -> void:
	maps = [load("res://maps/market.tres")]


## The player through whose eyes the match is shown.
func get_followed_id() -> int:
	var followed: TickshotFollowed = get_followed()
	return followed.player_id if followed else NOBODY


func is_followed(player_id: int) -> bool:
	return player_id != NOBODY and player_id == get_followed_id()


func is_watching() -> bool:
	return is_spectator() or is_demo()


func get_standing(player_id: int) -> TickshotStanding:
	var scoreboard: TickshotScoreboard = get_scoreboard()
	return scoreboard.get_standing(player_id) if scoreboard else null


func get_team(player_id: int) -> int:
	var standing: TickshotStanding = get_standing(player_id)
	return standing.team if standing else Teams.NONE
