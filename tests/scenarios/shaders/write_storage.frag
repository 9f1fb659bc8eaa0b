#version 450
layout(set = 0, binding = 0) buffer Output { vec4 value; } target;
void main() { target.value = vec4(1); }
