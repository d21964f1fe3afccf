attribute vec3 position;
attribute vec3 normal;
attribute vec4 colour;
attribute vec4 pattern;

varying vec4 albedo;
varying vec4 weights;
varying vec4 view_and_sun;
varying vec3 in_shadow_map;
varying vec3 ambient;
varying vec2 tile;

vec3 rotated(vec3 vector) {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

void main() {
    vec3 world = rotated(position) + offset;
    vec3 turned = rotated(normal);
    // A map's triangles may have either winding, so each normal is flipped to face the viewer.
    float side = two_sided * dot(turned, eye - world) < 0.0 ? -1.0 : 1.0;
    vec3 facing = side * turned;
    gl_Position = clip_from_world * vec4(world, 1.0);

    vec3 shown = colour.rgb / 255.0;
    albedo = vec4(shown * shown, colour.a / 255.0);
    weights = pattern / 255.0;
    view_and_sun = vec4(world - eye, max(dot(facing, sun), 0.0));
    in_shadow_map = (shadow_from_world * vec4(world + facing * 1.5 * shadow_texel_m, 1.0)).xyz * 0.5 + 0.5;
    // Ambient light comes from the sky above and the ground below. Walls differ a little, so that
    // corners show in shade.
    ambient = mix(vec3(0.24, 0.22, 0.18), vec3(0.27, 0.33, 0.46), 0.5 + 0.5 * facing.y) * (1.0 + 0.18 * facing.x);

    // The texture is laid out on the modelled geometry, so that it moves with a door.
    vec2 along = abs(normal.y) > 0.98 ? vec2(1.0, 0.0) : side * normalize(vec2(normal.z, -normal.x));
    // Gentle slopes are textured from above, because their facets face in every direction.
    bool is_ground = abs(normal.y) > 0.98 || weights.r > 0.99;
    tile = 0.5 * (is_ground ? position.xz : vec2(dot(position.xz, along), position.y));
}
