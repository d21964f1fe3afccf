extends Node
## Gives the sample's materials to the built-in maps, whose meshes the add-on generates.

const BUILT_IN_MATERIALS: Array[String] = [
	"brick", "concrete", "drywall", "earth", "glass", "sheet_metal", "steel", "water", "wood"
]

@export var world: TickshotWorld


func _ready() -> void:
	var materials: Dictionary[String, Material] = {}
	for material_name: String in BUILT_IN_MATERIALS:
		materials[material_name] = Materials.named(material_name)
	world.surface_materials = materials
	world.level_loaded.connect(_let_in_light)


## The depot has a roof and no lamps, so the sun shines through it.
func _let_in_light(level: Node3D) -> void:
	if Client.get_map_name() == "builtin:depot":
		for part: MeshInstance3D in level.find_children("*", "MeshInstance3D", true, false):
			part.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
