#version 450
layout(set = 0, binding = 0) uniform sampler2D picture;
shared vec4 sink;
void main() { sink = textureLod(picture, vec2(0), 0); }
