extends SceneTree
## Exports a scene as a server's map, from the command line. It exits with 0, or with 2 on an error.

const USAGE: String = (
	"usage: godot --headless --path PROJECT -s addons/tickshot/export_map.gd -- "
	+ "res://SCENE.tscn [FILE.glb]"
)


# This script names none of the add-on's classes, so that it can say why they are missing.
func _initialize() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	if arguments.size() not in [1, 2]:
		_fail(USAGE)
		return
	if not ClassDB.class_exists(&"TickshotMap"):
		_fail("The add-on is not loaded. Run `godot --headless --path PROJECT --import` first.")
		return
	var script: GDScript = load("res://addons/tickshot/editor/map_export.gd")
	var map_export: Object = script.new()
	await process_frame
	await map_export.call(&"run", root, arguments[0], "".join(arguments.slice(1)))
	var error: String = map_export.get(&"error")
	if error:
		_fail(error)
		return
	print(map_export.get(&"summary"))
	quit()


func _fail(message: String) -> void:
	printerr(message)
	quit(2)
