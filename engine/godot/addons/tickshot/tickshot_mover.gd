@tool
class_name TickshotMover
extends Node3D
## A door, a lift or a breakable part of a level. Its children are what moves or breaks.
##
## It takes effect when the scene is exported as a map. During a match, [TickshotWorld] moves this
## node, and hides it while it is broken. A map can have up to 64 of them.

enum Motion {
	## It swings on a hinge, which is the node's own Y axis.
	SWING,
	## It slides along a line.
	SLIDE,
	## It stays where it is, as a window pane does.
	NONE,
}
enum Operator {
	## Players open and close it with the use key.
	USE_KEY,
	## It repeats a cycle of resting, opening, resting and closing.
	TIMER,
	## It stays closed until the rules move it.
	RULES,
}

## How it moves.
@export var motion: Motion = Motion.SWING:
	set(value):
		motion = value
		_refresh()
## What makes it move.
@export var operated_by: Operator = Operator.USE_KEY:
	set(value):
		operated_by = value
		_refresh()
## How far it swings. A positive angle is anticlockwise when seen from above.
@export_range(-360.0, 360.0, 0.1, "degrees") var swing_deg: float = 90.0
## Whether it also swings the other way, so that it opens away from the player who uses it.
@export var both_ways: bool = true
## How far it slides, along its own axes.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var travel_m: Vector3 = Vector3(0.0, 3.0, 0.0)
## The time to travel one way.
@export_range(0.01, 60.0, 0.01, "or_greater", "suffix:s") var travel_s: float = 0.5
## How long it rests at each end.
@export_range(0.0, 60.0, 0.01, "or_greater", "suffix:s") var rest_s: float = 0.0
## How far into its cycle it is when the match starts.
@export_range(0.0, 60.0, 0.01, "or_greater", "suffix:s") var phase_s: float = 0.0
## How long it waits after the use key before it moves.
@export_range(0.0, 1.0, 0.01, "suffix:s") var delay_s: float = 0.0
## Whether it can break.
@export var breakable: bool = false:
	set(value):
		breakable = value
		_refresh()
## How many bullet impacts break it. With 0, only the rules can.
@export_range(0, 65535) var break_hits: int = 1


func _init() -> void:
	child_order_changed.connect(update_configuration_warnings)


func _get_configuration_warnings() -> PackedStringArray:
	var warnings: PackedStringArray = []
	if get_child_count() == 0:
		warnings.append("Add the meshes that move or break as children of this node.")
	if motion == Motion.NONE and not breakable:
		warnings.append("This neither moves nor breaks. Choose a Motion, or turn on Breakable.")
	return warnings


func _validate_property(property: Dictionary) -> void:
	var property_name: String = property["name"]
	if property_name in _unused_properties():
		property["usage"] = PROPERTY_USAGE_NO_EDITOR


## Returns the custom properties that declare it in a map file. The node must be in the tree.
func get_map_properties() -> Dictionary[String, Variant]:
	var axes: Basis = global_basis.orthonormalized()
	var properties: Dictionary[String, Variant] = {
		"operated_by": str(Operator.find_key(operated_by)).to_lower().replace("_", "-"),
		"swing_deg": swing_deg,
		"both_ways": both_ways,
		# A mirrored door swings the other way round.
		"hinge_axis": axes.y * signf(axes.determinant()),
		"travel_m": axes * travel_m,
		"travel_s": travel_s,
		"rest_s": rest_s,
		"phase_s": phase_s,
		"delay_s": delay_s,
		"break_hits": break_hits,
	}
	for unused: String in _unused_properties():
		properties.erase(unused)
	return properties


func _unused_properties() -> PackedStringArray:
	var unused: PackedStringArray = []
	var moves: bool = motion != Motion.NONE
	if not moves:
		unused.append_array(["operated_by", "travel_s"])
	if motion != Motion.SWING:
		unused.append_array(["swing_deg", "both_ways", "hinge_axis"])
	if motion != Motion.SLIDE:
		unused.append("travel_m")
	if not moves or operated_by != Operator.TIMER:
		unused.append_array(["rest_s", "phase_s"])
	if not moves or operated_by != Operator.USE_KEY:
		unused.append("delay_s")
	if not breakable:
		unused.append("break_hits")
	return unused


func _refresh() -> void:
	notify_property_list_changed()
	update_configuration_warnings()
