#version 450

layout(set = 0, binding = 2) uniform sampler2D radiance;
layout(location = 0) out vec4 color;

void main() { color = vec4(1.0 - exp(-texelFetch(radiance, ivec2(gl_FragCoord.xy), 0).rgb), 1.0); }
