class_name Teams
extends Object
## The teams' names and colours.

const NONE: int = -1
const NAMES: Array[String] = ["Orange", "Blue", "Green", "Purple"]
const COLORS: Array[Color] = [Color("ffa24d"), Color("6db8ff"), Color("8ad77a"), Color("c99bff")]
const UNIFORMS: Array[Color] = [Color("a85a2c"), Color("3c5f8c"), Color("55703f"), Color("6a4f8c")]


static func title(team: int) -> String:
	return NAMES[team % NAMES.size()]


## The colour of a team's text.
static func color(team: int) -> Color:
	return Color.WHITE if team == NONE else COLORS[team % COLORS.size()]


static func uniform(team: int) -> Color:
	return Color("6b6a45") if team == NONE else UNIFORMS[team % UNIFORMS.size()]
