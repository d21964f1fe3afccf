extends Node
## Stands for a game's script on one of the add-on's nodes. The node must still do its own work.


func _enter_tree() -> void:
	pass


func _ready() -> void:
	set_process(false)


func _process(_delta: float) -> void:
	pass
