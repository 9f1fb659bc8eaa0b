#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 color;

void main() {
    vec4 far = view.inverse_camera * vec4(screen, 1.0, 1.0);
    color = vec4(sky(normalize(far.xyz / far.w - view.eye.xyz)), 1.0);
}
