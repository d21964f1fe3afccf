@tool
class_name TickshotMarker
extends Marker3D
## A spawn point, a bomb site, a trigger or another place in a level that the server knows.
##
## It takes effect when the scene is exported as a map. The rules find it by the node's name, and
## read its metadata as custom properties. A player who spawns here faces along the node's -Z.

enum Kind {
	## Players start here.
	SPAWN,
	## An objective, such as a bomb site.
	SITE,
	## A volume in which the rules watch for players.
	TRIGGER,
	## A volume that kills any player who touches it.
	KILL,
	## The space in front of a ladder.
	LADDER,
	## A volume in which players wade or swim.
	WATER,
	## Anything else that the rules look for.
	OTHER,
}

## What the marker stands for.
@export var kind: Kind = Kind.SPAWN:
	set(value):
		kind = value
		update_configuration_warnings()
## The team that it belongs to, or -1 for none. In defuse, team 0 attacks and team 1 defends.
@export_range(-1, 3) var team: int = -1
## The size of its volume, which is a box centred on the node. With no size, it is a point.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var size_m: Vector3 = Vector3.ZERO:
	set(value):
		size_m = value.abs()
		update_configuration_warnings()
		update_gizmos()


func _get_configuration_warnings() -> PackedStringArray:
	var needs_volume: bool = kind in [Kind.TRIGGER, Kind.KILL, Kind.LADDER, Kind.WATER]
	if not has_volume() and (needs_volume or size_m != Vector3.ZERO):
		return [
			"Set all three parts of Size M. Until then this is a point, and nobody is inside it."
		]
	return []


## Returns whether it is a box rather than a point.
func has_volume() -> bool:
	return size_m.x > 0.0 and size_m.y > 0.0 and size_m.z > 0.0


## Returns the custom properties that declare it in a map file.
func get_map_properties() -> Dictionary[String, Variant]:
	var properties: Dictionary[String, Variant] = {"marker": str(Kind.find_key(kind)).to_lower()}
	if team >= 0:
		properties["team"] = team
	return properties
