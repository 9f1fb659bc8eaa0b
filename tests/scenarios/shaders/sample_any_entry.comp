#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 0) uniform sampler2D pictures[];
shared uint unknown;
shared vec4 sink;
void main() { sink = textureLod(pictures[unknown], vec2(0), 0); }
