// Every shader starts with this. The uniforms match `Uniforms` in device.rs.
precision highp float;

uniform mat4 clip_from_world;
uniform mat4 shadow_from_world;
uniform vec3 eye;
uniform vec3 sun;
uniform vec4 rotation;
uniform vec3 offset;
uniform float shadow_pixels;
uniform float shadow_texel_m;
uniform float two_sided;

const float FAR_M = 650.0;
// Lighting is computed in linear space, approximated as the square of the displayed value.
const vec3 HORIZON = vec3(0.62, 0.70, 0.78);
const vec3 ZENITH = vec3(0.10, 0.26, 0.62);
const vec3 SUNLIGHT = vec3(1.3, 1.15, 0.9);
