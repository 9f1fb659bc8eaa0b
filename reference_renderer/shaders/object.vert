#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(set = 1, binding = 0) uniform Object { mat4 model; } object;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;

layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec2 texture_position;

void main() {
    vec4 world = object.model * vec4(position, 1.0);
    world_position = world.xyz;
    world_normal = mat3(object.model) * normal;
    texture_position = uv;
    gl_Position = view.camera * world;
}
