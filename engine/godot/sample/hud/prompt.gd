extends Label
## Shows the rules' prompt, or else that a door is within reach.


func _process(_delta: float) -> void:
	text = Client.get_prompt()
	if text.is_empty() and not Client.get_door_in_reach().is_empty():
		text = "Use the door [F]"
