// A clear sky with thin clouds.
shader_type sky;

uniform sampler2D noise : filter_linear, repeat_enable;
uniform vec3 zenith : source_color = vec3(0.2, 0.42, 0.76);
uniform vec3 horizon : source_color = vec3(0.74, 0.82, 0.9);

void sky() {
	float height = max(EYEDIR.y, 0.0);
	float cloud = texture(noise, EYEDIR.xz / (height + 0.2) * vec2(0.1, 0.2)).r;
	vec3 clear = mix(horizon, zenith, pow(height, 0.55));
	COLOR = mix(clear, vec3(1.0), 0.85 * smoothstep(0.55, 0.85, cloud));
}
