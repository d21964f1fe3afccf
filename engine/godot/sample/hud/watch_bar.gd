extends PanelContainer
## Says whose view is shown when it is not the local player's, and which keys change it.

@onready var _title: Label = %WatchTitle
@onready var _keys: Label = %WatchKeys


func _process(_delta: float) -> void:
	visible = Client.get_local_state() == null
	if not visible:
		return
	var killcam: TickshotKillcam = Client.get_killcam()
	var followed: int = Client.get_followed_id()
	var camera: TickshotCamera = get_viewport().get_camera_3d()
	var keys: PackedStringArray = []
	if killcam:
		_title.text = "Killcam: %s" % Client.get_player_name(killcam.killer)
		keys.append("Skip [Space]")
	elif followed != Client.NOBODY and camera.mode != TickshotCamera.Mode.FREE:
		_title.text = "Watching %s" % Client.get_player_name(followed)
		keys.append("Next player [click]")
	elif Client.is_watching():
		_title.text = "Free camera"
		keys.append("Fly [W A S D]")
	else:
		_title.text = "Waiting to spawn"
	if Client.is_watching():
		keys.append("Camera [V]")
	if Client.is_spectator():
		keys.append("%.0f s behind the match" % Client.get_spectator_delay_s())
	_keys.text = "     ".join(keys)
	_keys.visible = not keys.is_empty()
