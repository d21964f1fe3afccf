extends Node
## Runs the game with one check beside it. The arguments come from the `run` script.


func _ready() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	var script: GDScript = load("res://test/%s.gd" % arguments[0])
	if script == null or not script.can_instantiate():
		get_tree().quit(1)
		return
	var check: Check = script.new()
	check.name = arguments[0]
	check.tickshot = arguments[1]
	check.address = arguments[2]
	check.recording = arguments[3]
	check.main = $Main
	add_child(check)
