#version 450
#extension GL_GOOGLE_include_directive : require
#include "object.glsl"
#include "common.glsl"

layout(set = 0, binding = 1) uniform sampler2DShadow shadow_map;
layout(set = 0, binding = 3) uniform sampler2D textures[8];  // kMaterialCount

layout(location = 0) in vec3 world_position;
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec2 texture_position;
layout(location = 0) out vec4 color;

vec3 albedo() {
#ifdef CONSTANT_INDICES
    // Without shaderSampledImageArrayDynamicIndexing, as on lavapipe 22.3, only a constant may index the table.
#define ENTRY(index) case index: return texture(textures[index], texture_position).rgb;
    switch (object.material) { ENTRY(0) ENTRY(1) ENTRY(2) ENTRY(3) ENTRY(4) ENTRY(5) ENTRY(6) ENTRY(7) }
    return vec3(0.0);
#else
    // A push constant is the same for the whole draw, so the index needs no nonuniformEXT.
    return texture(textures[object.material], texture_position).rgb;
#endif
}

float sun_visibility(vec3 normal) {
    // Looking up a little off the surface keeps it from shadowing itself.
    float offset = 50.0 / float(textureSize(shadow_map, 0).x);
    vec3 lit = (view.light * vec4(world_position + normal * offset, 1.0)).xyz;
    return textureLod(shadow_map, vec3(lit.xy * 0.5 + 0.5, min(lit.z, 1.0)), 0.0);
}

void main() {
    vec3 normal = normalize(world_normal);
    vec3 ray = world_position - view.eye.xyz;
    vec3 direction = normalize(ray);
    vec3 sun = kSunlight * sun_visibility(normal) * max(dot(normal, view.to_sun.xyz), 0.0);
    vec3 ambient = mix(vec3(0.20, 0.15, 0.12), vec3(0.24, 0.33, 0.52), normal.y * 0.5 + 0.5);
    float gloss = pow(max(dot(normal, normalize(view.to_sun.xyz - direction)), 0.0), 70.0);
    vec3 radiance = albedo() * (ambient + sun) + sun * gloss;
    color = vec4(mix(radiance, sky(direction), smoothstep(16.0, 55.0, length(ray))), 1.0);
}
