extends PanelContainer
## Shows the menu that the rules offer, which in `defuse` is the buy menu. Its items can be clicked,
## and TickshotInput chooses them with the number keys.

@onready var _title: Label = %MenuTitle
@onready var _items: VBoxContainer = %MenuItems


func _ready() -> void:
	Client.menu_changed.connect(_show_menu)
	Client.match_ended.connect(hide)


func _show_menu(menu: TickshotMenu) -> void:
	visible = menu != null
	for button: Node in _items.get_children():
		_items.remove_child(button)
		button.queue_free()
	if menu == null:
		return
	_title.text = menu.title
	for item: int in menu.items.size():
		var button: Button = Button.new()
		button.text = "%d   %s" % [item + 1, menu.items[item]]
		button.alignment = HORIZONTAL_ALIGNMENT_LEFT
		button.focus_mode = FOCUS_NONE
		button.pressed.connect(Client.choose.bind(menu.id, item))
		_items.add_child(button)
