@tool
extends Node
## Adds the add-on's tools to the editor. The native plugin makes this node its child.

const MapExport := preload("map_export.gd")
const MarkerGizmos := preload("marker_gizmos.gd")
const PackPlugin := preload("pack_plugin.gd")

const MENU_ITEM: String = "Export Scene as tickshot Map"

var _pack_plugin: PackPlugin = PackPlugin.new()
var _marker_gizmos: MarkerGizmos = MarkerGizmos.new()


func _enter_tree() -> void:
	var plugin: EditorPlugin = get_parent()
	plugin.add_tool_menu_item(MENU_ITEM, _export_edited_scene)
	plugin.add_export_plugin(_pack_plugin)
	plugin.add_node_3d_gizmo_plugin(_marker_gizmos)


func _exit_tree() -> void:
	var plugin: EditorPlugin = get_parent()
	plugin.remove_tool_menu_item(MENU_ITEM)
	plugin.remove_export_plugin(_pack_plugin)
	plugin.remove_node_3d_gizmo_plugin(_marker_gizmos)


func _export_edited_scene() -> void:
	var scene: Node = EditorInterface.get_edited_scene_root()
	if scene == null or scene.scene_file_path.is_empty():
		_report("Open the level's scene, and save it, before you export it as a map.")
		return
	# The game draws the saved scene, so that is the one to export.
	EditorInterface.save_scene_as(scene.scene_file_path, false)
	var map_export: MapExport = MapExport.new()
	await map_export.run(self, scene.scene_file_path)
	EditorInterface.get_resource_filesystem().scan()
	_report(map_export.error if map_export.error else map_export.summary)


func _report(message: String) -> void:
	print(message)
	var dialog: AcceptDialog = AcceptDialog.new()
	dialog.title = MENU_ITEM
	dialog.dialog_text = message
	dialog.dialog_autowrap = true
	dialog.confirmed.connect(dialog.queue_free)
	dialog.canceled.connect(dialog.queue_free)
	var size: Vector2 = Vector2(640.0, 0.0) * EditorInterface.get_editor_scale()
	EditorInterface.popup_dialog_centered(dialog, Vector2i(size))
