extends Feed
## Lists the latest deaths.

const VERB_COLOR: Color = Color(0.75, 0.75, 0.75)


func _ready() -> void:
	Client.player_died.connect(_on_player_died)
	Client.match_ended.connect(clear)
	Client.demo_seeked.connect(clear)


func _on_player_died(victim: int, killer: int) -> void:
	var victim_name: String = Client.get_player_name(victim)
	var victim_color: Color = Teams.color(Client.get_team(victim))
	if killer == Client.NOBODY or killer == victim:
		add_line([victim_name, "died"], [victim_color, VERB_COLOR])
	else:
		add_line(
			[Client.get_player_name(killer), "killed", victim_name],
			[Teams.color(Client.get_team(killer)), VERB_COLOR, victim_color]
		)
