class_name Feed
extends VBoxContainer
## A list of lines that fade away. Every piece of a line is a plain label, so that a player's name
## or message can neither hold markup nor pass for another piece.

@export var max_lines: int = 6
@export var life_s: float = 7.0
@export var line_alignment: SizeFlags = SIZE_SHRINK_BEGIN


## Adds a line with one colour for each piece. The last piece wraps if it is wider than the feed.
func add_line(pieces: PackedStringArray, colors: PackedColorArray) -> void:
	var row: HBoxContainer = HBoxContainer.new()
	var line: PanelContainer = PanelContainer.new()
	line.theme_type_variation = &"FeedLine"
	line.size_flags_horizontal = line_alignment
	line.add_child(row)
	add_child(line)
	var label: Label
	for index: int in pieces.size():
		label = Label.new()
		label.text = pieces[index]
		label.modulate = colors[index]
		label.size_flags_vertical = SIZE_SHRINK_BEGIN
		row.add_child(label)
	if row.get_combined_minimum_size().x > size.x:
		label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
		label.size_flags_horizontal = SIZE_EXPAND_FILL
		line.size_flags_horizontal = SIZE_FILL
	var fade: Tween = line.create_tween()
	fade.tween_property(line, "modulate:a", 0.0, 0.5).set_delay(life_s)
	fade.tween_callback(line.queue_free)
	if get_child_count() > max_lines:
		get_child(0).free()


func clear() -> void:
	for line: Node in get_children():
		line.free()
