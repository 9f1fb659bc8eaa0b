#version 450
layout(set = 0, binding = 0) uniform Input { vec4 value; } source;
shared vec4 sink;
void main() { sink = source.value; }
