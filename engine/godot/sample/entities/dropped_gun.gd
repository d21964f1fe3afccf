extends TickshotEntity
## A gun on the ground. Its first field is its weapon's id.


func _ready() -> void:
	var gun: MeshInstance3D = $Gun
	gun.mesh = WeaponModels.mesh(WeaponModels.kind_of(Client.get_weapon_names()[fields[0]]))
