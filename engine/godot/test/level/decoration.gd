extends MeshInstance3D
## Makes a mesh only while the game runs, so it is no part of the map.


func _ready() -> void:
	mesh = BoxMesh.new()
