// Draws every opaque surface. The patterns are projected along the mesh's own axes, so a mesh needs
// no texture coordinates, and a door's pattern moves with the door.
shader_type spatial;

// These match Materials.Pattern.
const int PLASTER = 1;
const int BRICKS = 2;
const int SLABS = 3;
const int PLANKS = 4;
const int RIBS = 5;
const int GROUND = 6;
const int CAMOUFLAGE = 7;

uniform sampler2D noise : filter_linear_mipmap, repeat_enable;
uniform int pattern;
// Colours are mixed in sRGB, as the vertex colours are given.
uniform vec4 color;
uniform float roughness;

varying vec3 point;
varying vec3 facing;

// Returns the shade of blocks that are laid in staggered rows, with dark joints between them.
float blocks(vec2 at, vec2 size, float joint_m, float variety) {
	vec2 cell = at / size;
	cell.x += 0.5 * floor(cell.y);
	vec2 to_edge = (0.5 - abs(fract(cell) - 0.5)) * size;
	vec2 blur = fwidth(at);
	vec2 joint = (1.0 - smoothstep(vec2(0.0), joint_m + blur, to_edge)) * joint_m / (joint_m + blur);
	float own = fract(sin(dot(floor(cell), vec2(12.99, 78.23))) * 437.5) - 0.5;
	return (1.0 + variety * own) * (1.0 - 0.5 * max(joint.x, joint.y));
}

void vertex() {
	point = VERTEX;
	facing = NORMAL;
}

void fragment() {
	vec3 axis = abs(facing);
	bool is_level = axis.y > 0.7;
	vec2 at = (is_level ? point.xz : (axis.x > axis.z ? point.zy : point.xy)) + 0.003;
	float stain = texture(noise, at * 0.09).r;
	float grain = texture(noise, at * 1.3).r;
	vec3 albedo = color.rgb * COLOR.rgb;

	if (pattern == PLASTER) {
		// The plaster has fallen off in patches, mostly near the ground.
		float wear = stain + 0.08 * grain - 0.035 * min(point.y, 4.0);
		vec3 bricks = vec3(0.68, 0.5, 0.38) * blocks(at, vec2(0.36, 0.14), 0.014, 0.25);
		albedo *= 1.0 - 0.18 * smoothstep(0.62, 0.68, wear);
		albedo *= 0.92 + 0.14 * texture(noise, at * vec2(0.5, 0.04)).r;
		albedo = mix(albedo, bricks, smoothstep(0.675, 0.685, wear));
	} else if (pattern == BRICKS) {
		albedo *= blocks(at, vec2(0.5, 0.22), 0.014, 0.2);
	} else if (pattern == SLABS) {
		albedo *= blocks(at, vec2(2.4, 1.2), 0.014, 0.08);
	} else if (pattern == PLANKS) {
		albedo *= blocks(at.yx, vec2(3.0, 0.17), 0.008, 0.2);
		albedo *= 0.8 + 0.35 * texture(noise, at * vec2(3.0, 0.15)).r;
	} else if (pattern == RIBS) {
		float contrast = 0.2 * (1.0 - smoothstep(0.03, 0.12, fwidth(at.x)));
		albedo *= 1.0 + contrast * clamp(2.0 * sin(at.x * 24.0), -1.0, 0.4);
		albedo = mix(albedo, vec3(0.42, 0.26, 0.16), 0.7 * smoothstep(0.68, 0.85, stain + 0.15 * grain));
	} else if (pattern == GROUND) {
		vec3 sand = vec3(0.78, 0.69, 0.53);
		albedo *= blocks(at + 0.03 * grain, vec2(0.7, 0.45), 0.022, 0.2);
		albedo = mix(albedo, sand, smoothstep(0.52, 0.72, stain + 0.1 * grain));
	} else if (pattern == CAMOUFLAGE) {
		albedo *= 0.72 + 0.2 * step(0.42, grain) + 0.2 * step(0.58, grain);
	}

	albedo *= (0.88 + 0.2 * stain) * (0.92 + 0.16 * grain);
	if (pattern >= PLASTER && pattern <= RIBS && !is_level) {
		albedo *= mix(0.7, 1.0, smoothstep(0.0, 0.9, abs(point.y) + 0.4 * stain - 0.1));
	}
	ALBEDO = OUTPUT_IS_SRGB ? albedo : pow(albedo, vec3(2.2));
	ROUGHNESS = roughness;
}
