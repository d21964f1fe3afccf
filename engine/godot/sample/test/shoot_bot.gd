extends Check
## Shoots a moving bot in one limb after another, aiming only by its drawn mesh. The server must
## confirm each limb.

const LIMBS_TO_HIT: int = 4
## A shot counts only if the limb was all that showed within this distance of its line, since the
## bot moves while the bullet flies.
const MARGIN_M: float = 0.03
## No other limb may have shown this near, since a hitbox is a little wider than its mesh.
const CLEARANCE_M: float = 0.06
const RING_POINTS: int = 8
## The bot may dodge a bullet in flight, so a few fresh shots may go astray.
const MAX_STRAY_SHOTS: int = 5

## The limbs that are left. The built-in character's hitboxes are named after these bones.
var _limbs: Array[String] = [
	"head",
	"chest",
	"left_upper_arm",
	"right_upper_arm",
	"left_thigh",
	"right_thigh",
	"left_shin",
	"right_shin"
]
var _mesh: SkinnedMesh
var _eye: Vector3
var _target: Vector3
var _hit_limbs: PackedStringArray = []
var _stray_shots: int = 0
var _bot_process: int


func _exit_tree() -> void:
	if _bot_process > 0:
		OS.kill(_bot_process)


func _run() -> void:
	use_server_map("res://test/servers/room.obj")
	await connect_with("Join")
	Client.hit_confirmed.connect(_on_hit_confirmed)
	var config: String = ProjectSettings.globalize_path("res://test/servers/shoot_bot.toml")
	_bot_process = OS.create_process(
		tickshot, ["bots", "--connect", address, "--count", "1", "--config", config]
	)
	await until("the bot joins", func() -> bool: return main.world.get_players().size() == 2)
	var bot: Soldier = await drawn(1 - Client.get_local_player_id())
	_mesh = SkinnedMesh.new(bot.body)
	for hit: int in LIMBS_TO_HIT:
		while not await _shoot(bot):
			expect(_stray_shots <= MAX_STRAY_SHOTS, "the server confirms the limbs")
		_limbs.pop_front()


## Fires once at a limb, and returns whether that is the first limb that the server says was hit.
func _shoot(bot: Soldier) -> bool:
	_hit_limbs.clear()
	var is_fresh: bool = await fire("the bot is in view", _aim.bind(bot))
	var speed_mps: float = bot.velocity_mps.length()
	await _await_server()
	if not _was_in_clear_view():
		return false
	var hit_limb: String = "nothing" if _hit_limbs.is_empty() else _hit_limbs[0]
	report("aimed at the %s at %.1f m/s, and the server says %s" % [_limbs[0], speed_mps, hit_limb])
	if is_fresh and hit_limb != _limbs[0]:
		_stray_shots += 1
	return hit_limb == _limbs[0]


## Moves the next limb to the front of the list, and aims at its middle.
func _aim(bot: Soldier) -> bool:
	_limbs.push_front(_limbs.pop_back())
	_mesh.capture()
	_eye = main.camera.global_position
	_target = _mesh.middle(_limbs[0])
	Client.aim_at(_target)
	# The hitboxes of a folded leg overlap.
	return bot.visible and bot.stance == 0.0 and _eye.distance_to(_target) > 1.5


## This takes too long to do between a frame and its shot.
func _was_in_clear_view() -> bool:
	var facing: Basis = Basis.looking_at(_target - _eye)
	var points: PackedVector3Array = []
	for radius_m: float in [MARGIN_M, CLEARANCE_M]:
		for step: int in RING_POINTS:
			points.append(_target + facing.x.rotated(facing.z, TAU * step / RING_POINTS) * radius_m)
	var seen: PackedStringArray = _mesh.bones_seen_at(_eye, points)
	var is_covered: bool = seen.slice(0, RING_POINTS).count(_limbs[0]) == RING_POINTS
	return is_covered and seen.count(_limbs[0]) + seen.count("") == seen.size()


## Waits for a hit, or else for a second of the server's snapshots.
func _await_server() -> void:
	var last: int = Client.get_net_stats().snapshots + 128
	var is_answered: Callable = func() -> bool:
		return not _hit_limbs.is_empty() or Client.get_net_stats().snapshots > last
	await until("the server answers", is_answered)
	# The bullet may go on through other limbs.
	var settled: int = Client.get_net_stats().snapshots + 16
	await until(
		"the bullet is gone", func() -> bool: return Client.get_net_stats().snapshots > settled
	)


func _on_hit_confirmed(hit: TickshotHit) -> void:
	if hit.shooter == Client.get_local_player_id():
		_hit_limbs.append(hit.limb)
