@tool
extends RefCounted
## Exports a saved scene as a server's map, checks the result, and writes its [TickshotMap].

const GlbWriter := preload("glb_writer.gd")
const SceneReader := preload("scene_reader.gd")

const DEFAULT_FOLDER: String = "res://maps"

## Why the export failed. It is empty if it did not.
var error: String = ""
## What was written, with the loader's warnings and the command that serves it.
var summary: String = ""


## Exports the scene at [param scene_path] to [param file], or else into [constant DEFAULT_FOLDER].
## A copy of the scene is a child of [param host] meanwhile. Await this.
func run(host: Node, scene_path: String, file: String = "") -> void:
	scene_path = _project_path(scene_path)
	if file.is_empty():
		file = DEFAULT_FOLDER.path_join(scene_path.get_file().get_basename() + ".glb")
	file = _project_path(file)
	error = _check_paths(scene_path, file)
	if error:
		return
	var scene: PackedScene = ResourceLoader.load(scene_path) as PackedScene
	if scene == null or not scene.can_instantiate():
		error = "%s is not a scene that can be loaded." % scene_path
		return
	var bytes: PackedByteArray = await _convert(host, scene)
	var map: TickshotMap = _existing_resource(file)
	var report: TickshotMapReport = _write_checked(bytes, file, map.settings)
	if error.is_empty() and file.begins_with("res://"):
		_write_resource(map, scene_path, file)
	if error.is_empty():
		summary = _summarise(report, file)


static func _project_path(path: String) -> String:
	if path.is_relative_path():
		return "res://".path_join(path).simplify_path()
	return path if path.begins_with("user://") else ProjectSettings.localize_path(path)


static func _resource_path(file: String) -> String:
	return file.get_basename() + ".tres"


static func _check_paths(scene_path: String, file: String) -> String:
	if not ResourceLoader.exists(scene_path):
		return "%s does not exist, or has not been imported." % scene_path
	if file.get_extension().to_lower() != "glb":
		return "The map's file must end in .glb, and %s does not." % file
	if FileAccess.file_exists(file) and not GlbWriter.has_written(file):
		return "%s is not an exported map, so it was not replaced. Move or rename it." % file
	var resource: String = _resource_path(file)
	if file.begins_with("res://") and FileAccess.file_exists(resource):
		var map: TickshotMap = load(resource) as TickshotMap
		if map == null:
			return "%s is not a TickshotMap, so it was not replaced. Move or rename it." % resource
		return _check_resource(map, scene_path, file)
	return ""


static func _check_resource(map: TickshotMap, scene_path: String, file: String) -> String:
	var scene: String = _resolve_uid(map.scene)
	if scene and scene != scene_path and ResourceLoader.exists(scene):
		return "%s is the map of %s. Give one of the scenes another name." % [file, scene]
	var other: String = _resolve_uid(map.file)
	if other and other != file and FileAccess.file_exists(other):
		var resource: String = _resource_path(file)
		return "%s is the map of %s, so it was not replaced. Move or rename it." % [resource, other]
	return ""


static func _resolve_uid(path: String) -> String:
	var id: int = ResourceUID.text_to_id(path)
	return ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else path


func _convert(host: Node, scene: PackedScene) -> PackedByteArray:
	var level: Node = scene.instantiate()
	_remove_game_scripts(level)
	# A world of its own keeps the copy out of the editor's view.
	var viewport: SubViewport = SubViewport.new()
	viewport.own_world_3d = true
	viewport.render_target_update_mode = SubViewport.UPDATE_DISABLED
	viewport.add_child(level)
	host.add_child(viewport)
	# CSG is built at the end of a frame, and a tool script may have added some in that frame.
	await host.get_tree().process_frame
	await host.get_tree().process_frame
	var writer: GlbWriter = GlbWriter.new()
	SceneReader.new(writer).read(level)
	viewport.free()
	return writer.finish()


# The editor runs only tool scripts. The command does the same, so that both write the same file.
static func _remove_game_scripts(node: Node) -> void:
	var script: Script = node.get_script()
	if script and not script.is_tool() and not (node is TickshotMover or node is TickshotMarker):
		node.set_script(null)
	for child: Node in node.get_children():
		_remove_game_scripts(child)


static func _existing_resource(file: String) -> TickshotMap:
	var path: String = _resource_path(file)
	var exists: bool = file.begins_with("res://") and FileAccess.file_exists(path)
	return load(path) if exists else TickshotMap.new()


# The last export is replaced only by a map that a server accepts.
func _write_checked(bytes: PackedByteArray, file: String, settings: String) -> TickshotMapReport:
	var draft: TickshotMap = TickshotMap.new()
	draft.file = file.get_base_dir().path_join("." + file.get_file())
	draft.settings = settings
	DirAccess.make_dir_recursive_absolute(file.get_base_dir())
	if not _write(draft.file, bytes):
		return null
	var report: TickshotMapReport = draft.check()
	if report.error:
		error = "A server would refuse this map. " + report.error.replace(draft.file, file)
	elif DirAccess.rename_absolute(draft.file, file) != OK:
		error = "%s could not be replaced." % file
	if error:
		DirAccess.remove_absolute(draft.file)
	return report


func _write_resource(map: TickshotMap, scene_path: String, file: String) -> void:
	# The file has only the shapes that the server needs, so Godot is told not to import it.
	if not _write(file + ".import", '[remap]\n\nimporter="keep"\n'.to_utf8_buffer()):
		return
	map.file = file
	map.scene = scene_path
	map.exported_scene_md5 = FileAccess.get_md5(scene_path)
	var result: Error = ResourceSaver.save(map, _resource_path(file))
	if result != OK:
		error = "%s could not be written: %s." % [_resource_path(file), error_string(result)]


func _write(path: String, bytes: PackedByteArray) -> bool:
	var file: FileAccess = FileAccess.open(path, FileAccess.WRITE)
	if file == null or not file.store_buffer(bytes):
		var cause: Error = file.get_error() if file else FileAccess.get_open_error()
		error = "%s could not be written: %s." % [path, error_string(cause)]
	return error.is_empty()


static func _summarise(report: TickshotMapReport, file: String) -> String:
	var lines: PackedStringArray = [
		"Exported %s, with the hash %s." % [file, report.hash],
		(
			"Triangles: %d. Spawn points: %d. Movers: %d."
			% [report.triangles, report.spawns, report.movers]
		),
	]
	if report.spawns_are_guessed:
		lines.append("The spawn points are guessed. Add TickshotMarker nodes to choose them.")
	for warning: String in report.warnings:
		lines.append("Warning: " + warning.replace("/." + file.get_file(), "/" + file.get_file()))
	if file.begins_with("res://"):
		lines.append("List %s in the Maps of your TickshotClient." % _resource_path(file))
	lines.append('To serve it: tickshot serve --map "%s"' % ProjectSettings.globalize_path(file))
	return "\n".join(lines)
