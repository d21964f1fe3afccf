@tool
extends EditorPlugin
## Chooses the add-on's menu item for the open scene, and closes the editor once the map is written.

const MENU_ITEM: String = "Export Scene as tickshot Map"

var _has_chosen: bool = false


func _process(_delta: float) -> void:
	if "editor-action" not in OS.get_cmdline_user_args():
		return
	if EditorInterface.get_resource_filesystem().is_scanning():
		return
	if FileAccess.file_exists("res://maps/yard.tres"):
		get_tree().quit()
	elif EditorInterface.get_edited_scene_root() and not _has_chosen:
		_has_chosen = true
		_choose()


func _choose() -> void:
	for menu: PopupMenu in get_tree().root.find_children("*", "PopupMenu", true, false):
		for index: int in menu.item_count:
			if menu.get_item_text(index) == MENU_ITEM:
				menu.index_pressed.emit.call_deferred(index)
