class_name Crosshair
extends Control
## Draws what belongs at the eye: the crosshair or scope, hit markers, the direction of damage, and
## the haze inside smoke.

## A weapon that zooms this much is drawn as a scope.
const SCOPE_ZOOM: float = 2.5
const PREDICTED: Color = Color(0.7, 0.7, 0.7, 0.8)
const KILL: Color = Color("ff4a3d")
const MARKER_S: float = 0.3
const DAMAGE_S: float = 1.0

var world: TickshotWorld

var _marker_color: Color
var _marker_left_s: float = 0.0
var _damage_left_s: float = 0.0
var _attacker: int = Client.NOBODY


func _ready() -> void:
	Client.hit_predicted.connect(_mark.bind(PREDICTED).unbind(3))
	Client.hit_confirmed.connect(_on_hit_confirmed)
	Client.hurt.connect(_on_hurt)
	Client.player_died.connect(_on_player_died)


func _process(delta: float) -> void:
	_marker_left_s -= delta
	_damage_left_s -= delta
	queue_redraw()


func _draw() -> void:
	var camera: Camera3D = get_viewport().get_camera_3d()
	_draw_smoke(camera.global_position)
	var player: TickshotPlayer = world.get_player(Client.get_followed_id())
	if player == null or not player.is_first_person:
		return
	var center: Vector2 = size / 2.0
	if _damage_left_s > 0.0:
		_draw_damage(camera)
	if Client.get_followed().zoom >= SCOPE_ZOOM:
		_draw_scope()
	else:
		# The gap is the weapon's spread, as an angle on the screen.
		var own: TickshotLocalState = Client.get_local_state()
		var spread_rad: float = own.spread_rad if own else 0.0
		var gap: float = 4.0 + center.y * tan(spread_rad) / tan(deg_to_rad(camera.fov) / 2.0)
		_draw_cross(0.0, gap, Color(0.0, 0.0, 0.0, 0.5), 4.0)
		_draw_cross(0.0, gap, Color("b8ffd0"), 2.0)
	if _marker_left_s > 0.0:
		_draw_cross(PI / 4.0, 11.0, _marker_color, 2.5)


func _draw_cross(turn_rad: float, gap: float, color: Color, width: float) -> void:
	for arm: int in 4:
		var out: Vector2 = Vector2.from_angle(turn_rad + arm * PI / 2.0)
		draw_line(size / 2.0 + out * gap, size / 2.0 + out * (gap + 8.0), color, width)


func _draw_scope() -> void:
	var center: Vector2 = size / 2.0
	draw_circle(center, 0.45 * size.y + center.x, Color.BLACK, false, size.x)
	draw_line(Vector2(0.0, center.y), Vector2(size.x, center.y), Color.BLACK)
	draw_line(Vector2(center.x, 0.0), Vector2(center.x, size.y), Color.BLACK)


func _draw_damage(camera: Camera3D) -> void:
	var strength: float = _damage_left_s / DAMAGE_S
	draw_rect(Rect2(Vector2.ZERO, size), Color(KILL, 0.12 * strength))
	var attacker: TickshotPlayer = world.get_player(_attacker)
	if attacker and attacker.visible:
		var offset: Vector3 = camera.to_local(attacker.global_position)
		var angle_rad: float = Vector2(offset.x, offset.z).angle()
		draw_arc(
			size / 2.0, 110.0, angle_rad - 0.3, angle_rad + 0.3, 12, Color(KILL, strength), 6.0
		)


func _draw_smoke(eye: Vector3) -> void:
	for entity: TickshotEntity in world.get_entities():
		var depth_m: float = entity.size_m.x / 2.0 - eye.distance_to(entity.global_position)
		if entity.is_smoke and depth_m > -0.5:
			draw_rect(
				Rect2(Vector2.ZERO, size), Color(entity.color, minf(1.0 + 2.0 * depth_m, 1.0))
			)


func _mark(color: Color) -> void:
	if _marker_left_s <= 0.0 or _marker_color != KILL:
		_marker_color = color
		_marker_left_s = MARKER_S


func _on_hit_confirmed(hit: TickshotHit) -> void:
	_on_hurt(hit.victim, hit.shooter, hit.damage)


func _on_hurt(victim: int, attacker: int, _damage: int) -> void:
	if Client.is_followed(victim):
		_attacker = attacker
		_damage_left_s = DAMAGE_S
	elif Client.is_followed(attacker):
		_mark(Color.WHITE)


func _on_player_died(_victim: int, killer: int) -> void:
	if Client.is_followed(killer):
		_mark(KILL)
