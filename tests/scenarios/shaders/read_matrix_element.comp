#version 450
layout(set = 0, binding = 0) uniform Input { mat4 turn; } source;
shared float sink;
void main() { sink = source.turn[0][0]; }
