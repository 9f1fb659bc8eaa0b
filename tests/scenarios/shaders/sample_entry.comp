#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(push_constant) uniform Choice { uint entry; } choice;
layout(set = 0, binding = 0) uniform sampler2D pictures[];
shared vec4 sink;
void main() { sink = textureLod(pictures[choice.entry], vec2(0), 0); }
