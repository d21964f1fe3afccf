class_name Defuse
extends Object
## What the numbers that the `defuse` mode sends mean. They are listed in docs/defuse.md.

enum Phase { WAITING, FREEZE, ATTACK, PLANTED }
enum MatchField { PHASE, OUTCOME }
enum PlayerField { MONEY, GEAR, HAS_BOMB }
enum Gear { FRAG = 1, SMOKE = 2, KIT = 4 }
enum EntityKind { BOMB = 1, BOMB_LOCATOR, DROPPED_GUN, FRAG, SMOKE_GRENADE, SMOKE, BLAST }


static func is_played() -> bool:
	return Client.get_rules_name() == "defuse"


static func phase() -> Phase:
	var scoreboard: TickshotScoreboard = Client.get_scoreboard()
	if not is_played() or scoreboard == null or scoreboard.is_round_over:
		return Phase.WAITING
	return scoreboard.fields[MatchField.PHASE] as Phase
