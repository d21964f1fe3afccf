@tool
class_name Materials
extends Object
## Makes the material for each name. A level's material names also tell the server what its
## surfaces are made of, which decides how far bullets get through them.

## The patterns that surface.gdshader draws.
enum Pattern { PLAIN, PLASTER, BRICKS, SLABS, PLANKS, RIBS, GROUND, CAMOUFLAGE }

const SHADER: Shader = preload("surface.gdshader")
const NOISE: Texture2D = preload("noise.tres")

static var _cache: Dictionary[String, Material] = {}


static func named(material_name: String) -> Material:
	if not _cache.has(material_name):
		_cache[material_name] = _create(material_name)
		_cache[material_name].resource_name = material_name
	return _cache[material_name]


## Makes an opaque material. A mesh's vertex colours multiply [param color].
static func patterned(pattern: Pattern, color: Color, roughness: float = 0.9) -> ShaderMaterial:
	var material: ShaderMaterial = ShaderMaterial.new()
	material.shader = SHADER
	material.set_shader_parameter(&"noise", NOISE)
	material.set_shader_parameter(&"pattern", pattern)
	material.set_shader_parameter(&"color", color)
	material.set_shader_parameter(&"roughness", roughness)
	return material


static func _create(material_name: String) -> Material:
	var material: Material
	match material_name:
		"plastered_brick":
			material = patterned(Pattern.PLASTER, Color.WHITE)
		"drywall":
			material = patterned(Pattern.PLAIN, Color("c9cfc6"))
		"brick":
			material = patterned(Pattern.BRICKS, Color("a8664a"))
		"stone":
			material = patterned(Pattern.BRICKS, Color("cdbb9a"))
		"concrete":
			material = patterned(Pattern.SLABS, Color("a9a59c"))
		"paving_stone":
			material = patterned(Pattern.GROUND, Color("b5a68c"))
		"earth":
			material = patterned(Pattern.PLAIN, Color("75844c"))
		"wood":
			material = patterned(Pattern.PLANKS, Color("c79d68"))
		"painted_wood":
			material = patterned(Pattern.PLANKS, Color.WHITE, 0.7)
		"sheet_metal":
			material = patterned(Pattern.RIBS, Color("a9b4ba"), 0.55)
		"steel":
			material = patterned(Pattern.PLAIN, Color("8a929a"), 0.5)
		"gunmetal":
			material = patterned(Pattern.PLAIN, Color.WHITE, 0.45)
		"uniform":
			material = patterned(Pattern.CAMOUFLAGE, Color.WHITE)
		"glass":
			material = _transparent(Color(0.6, 0.8, 0.85, 0.25))
		"water":
			material = _transparent(Color(0.15, 0.45, 0.55, 0.8))
		_:
			material = patterned(Pattern.PLAIN, Color.WHITE)
	return material


static func _transparent(color: Color) -> StandardMaterial3D:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.albedo_color = color
	material.roughness = 0.05
	return material
