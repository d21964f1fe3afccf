extends Skeleton3D
## A skeleton with the bones of the server's built-in character. The add-on poses them by name.


func _init() -> void:
	SoldierModel.add_bones(self)
