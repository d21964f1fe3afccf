@tool
extends GridMap
## Fills two cells, the second with a quarter turn. A scene file stores cells as packed numbers.


func _ready() -> void:
	set_cell_item(Vector3i(-4, 0, 0), 0)
	set_cell_item(
		Vector3i(-4, 0, 2), 0, get_orthogonal_index_from_basis(Basis(Vector3.UP, PI / 2.0))
	)
