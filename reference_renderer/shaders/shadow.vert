#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(set = 1, binding = 0) uniform Object { mat4 model; } object;
layout(location = 0) in vec3 position;

void main() { gl_Position = view.light * (object.model * vec4(position, 1.0)); }
