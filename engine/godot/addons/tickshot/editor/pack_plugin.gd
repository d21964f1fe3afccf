@tool
extends EditorExportPlugin
## Adds the files that the client reads as they are to each export of the project.
##
## Godot packs only the imported form of a model, and leaves out the files that it does not import.
## So this looks for the paths of maps, configs and demos in every scene, resource and script that
## uses the add-on. A config brings the mods that it names, and those bring their models.

const _SEARCHED_EXTENSIONS: PackedStringArray = ["tscn", "tres", "scn", "res", "gd", "cs"]
const _MODEL_EXTENSIONS: PackedStringArray = ["glb", "gltf", "obj"]
const _DEMO_EXTENSIONS: PackedStringArray = ["rec"]
# The client copies the files in this list out of the pack, for a practice server to read.
const _CONFIG_LIST: String = "res://addons/tickshot/packed_config_files.txt"

# A quoted path, unless Godot loads it as a resource.
var _project_paths: RegEx = RegEx.create_from_string(
	r"""(?<!load\(|path=|uid=)["']((?:res|uid)://[^"'\n]+)["']"""
)
# What a config or a mod names for a practice server: the values of two keys, and the models in a
# rotation. Nothing else is followed, so that a server's key or password cannot end up in a game.
var _toml_paths: RegEx = RegEx.create_from_string(
	r"""(?|\b(?:mods|file)\s*=\s*["']([^"'\n]+)|["']([^"'\n]+\.(?i:glb|gltf|obj)))["']"""
)
var _gltf_buffers: RegEx = RegEx.create_from_string(r'"uri"\s*:\s*"(?!data:)([^"]+\.bin)"')

var _packed: Dictionary[String, bool] = {}
var _config_files: Dictionary[String, bool] = {}


func _get_name() -> String:
	return "tickshot"


func _export_begin(_features: PackedStringArray, _debug: bool, _path: String, _flags: int) -> void:
	_packed.clear()
	_config_files.clear()
	_search(EditorInterface.get_resource_filesystem().get_filesystem())
	_packed.merge(_config_files)
	for path: String in _packed:
		add_file(path, FileAccess.get_file_as_bytes(path), false)
	add_file(_CONFIG_LIST, "\n".join(_config_files.keys()).to_utf8_buffer(), false)


func _export_file(path: String, type: String, _features: PackedStringArray) -> void:
	# A file with no resource type is one that Godot would pack as it is, a second time.
	if path in _packed and type in ["", "TextFile"]:
		skip()


func _search(folder: EditorFileSystemDirectory) -> void:
	for index: int in folder.get_file_count():
		var path: String = folder.get_file_path(index)
		if path.get_extension() in _SEARCHED_EXTENSIONS:
			for named: String in _named_paths(path):
				_add(named)
	for index: int in folder.get_subdir_count():
		_search(folder.get_subdir(index))


func _named_paths(path: String) -> PackedStringArray:
	if path.get_extension() in ["scn", "res"]:
		return _paths_in_binary(path)
	var text: String = FileAccess.get_file_as_string(path)
	var paths: PackedStringArray = []
	# A script can set a client's property without naming its class.
	if "Tickshot" in text or "practice_config" in text or "play_demo" in text:
		for found: RegExMatch in _project_paths.search_all(text):
			paths.append(found.get_string(1))
	return paths


func _paths_in_binary(path: String) -> PackedStringArray:
	var values: Array = []
	var type: String = EditorInterface.get_resource_filesystem().get_file_type(path)
	if type == "TickshotMap":
		values.append(load(path))
	elif type == "PackedScene":
		var state: SceneState = (load(path) as PackedScene).get_state()
		for node: int in state.get_node_count():
			for property: int in state.get_node_property_count(node):
				var value: Variant = state.get_node_property_value(node, property)
				if state.get_node_property_name(node, property) in [&"maps", &"practice_config"]:
					values += value if value is Array else [value]
	var paths: PackedStringArray = []
	for value: Variant in values:
		paths.append(str(value.get(&"file") if value is TickshotMap else value))
	return paths


func _add(path: String) -> void:
	if path.begins_with("uid://") and ResourceUID.has_id(ResourceUID.text_to_id(path)):
		path = ResourceUID.get_id_path(ResourceUID.text_to_id(path))
	if not path.begins_with("res://") or not FileAccess.file_exists(path):
		return
	var extension: String = path.get_extension().to_lower()
	if extension == "toml":
		_add_config_file(path)
	elif extension in _MODEL_EXTENSIONS or extension in _DEMO_EXTENSIONS:
		_packed[path] = true


func _add_config_file(path: String) -> void:
	if path in _config_files or not FileAccess.file_exists(path):
		return
	var extension: String = path.get_extension().to_lower()
	if extension not in _MODEL_EXTENSIONS and extension not in ["toml", "bin"]:
		return
	_config_files[path] = true
	if extension not in ["toml", "gltf"]:
		return
	var pattern: RegEx = _toml_paths if extension == "toml" else _gltf_buffers
	for found: RegExMatch in pattern.search_all(FileAccess.get_file_as_string(path)):
		var relative: String = found.get_string(1)
		if extension == "gltf":
			relative = relative.uri_decode()
		var named: String = path.get_base_dir().path_join(relative).simplify_path()
		if relative.is_absolute_path() or ".." in named.split("/"):
			push_warning("%s names %s, which is outside the project's pack." % [path, relative])
		elif DirAccess.dir_exists_absolute(named):
			_add_mods(named)
		else:
			_add_config_file(named)


func _add_mods(folder: String) -> void:
	for file: String in DirAccess.get_files_at(folder):
		var path: String = folder.path_join(file)
		if file.get_extension().to_lower() != "toml":
			continue
		# A server's ban file may lie among the mods, and it holds players' addresses.
		if "[[ban]]" not in FileAccess.get_file_as_string(path):
			_add_config_file(path)
	for subfolder: String in DirAccess.get_directories_at(folder):
		_add_mods(folder.path_join(subfolder))
