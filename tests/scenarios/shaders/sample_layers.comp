#version 450
layout(set = 0, binding = 0) uniform sampler2DArray atlas;
shared vec4 sink;
void main() { sink = textureLod(atlas, vec3(0), 0); }
