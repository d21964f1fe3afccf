class_name WorldLabels
extends Control
## Labels places in the world, even through walls: the sites, the bomb and team mates.

const FONT_SIZE: int = 14
const WIDTH: float = 240.0
const NAME_HEIGHT_M: float = 2.0

var world: TickshotWorld

var _sites: Array[TickshotMarkerInfo] = []


func _ready() -> void:
	Client.match_started.connect(_find_sites)


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	var own_team: int = Client.get_team(Client.get_local_player_id())
	for player: TickshotPlayer in world.get_players():
		var is_team_mate: bool = own_team != Teams.NONE and player.team == own_team
		if player.visible and (is_team_mate or Client.is_watching()):
			var above: Vector3 = player.global_position + Vector3.UP * NAME_HEIGHT_M
			_draw_label(above, player.player_name, Teams.color(player.team))
	if not Defuse.is_played():
		return
	for site: TickshotMarkerInfo in _sites:
		_draw_place(
			site.bounds.get_center(), str(site.properties.get("label", site.name)), Color.WHITE
		)
	var is_planted: bool = Defuse.phase() == Defuse.Phase.PLANTED
	for entity: TickshotEntity in world.get_entities():
		if entity.kind == Defuse.EntityKind.BOMB_LOCATOR:
			_draw_place(entity.global_position, "Bomb", Chat.NOTICE_COLOR)
		elif entity.kind == Defuse.EntityKind.BOMB and is_planted:
			_draw_place(entity.global_position, "Bomb", Crosshair.KILL)


func _find_sites() -> void:
	_sites.clear()
	for marker: TickshotMarkerInfo in Client.get_markers():
		if marker.kind == "site":
			_sites.append(marker)


func _draw_place(point: Vector3, text: String, color: Color) -> void:
	var distance_m: float = get_viewport().get_camera_3d().global_position.distance_to(point)
	_draw_label(point, "%s · %.0f m" % [text, distance_m], color)


func _draw_label(point: Vector3, text: String, color: Color) -> void:
	var camera: Camera3D = get_viewport().get_camera_3d()
	if camera.is_position_behind(point):
		return
	var font: Font = get_theme_default_font()
	var at: Vector2 = camera.unproject_position(point) + Vector2.LEFT * WIDTH / 2.0
	var centered: HorizontalAlignment = HORIZONTAL_ALIGNMENT_CENTER
	draw_string_outline(font, at, text, centered, WIDTH, FONT_SIZE, 5, Color(0.0, 0.0, 0.0, 0.7))
	draw_string(font, at, text, centered, WIDTH, FONT_SIZE, color)
