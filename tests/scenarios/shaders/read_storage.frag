#version 450
layout(set = 0, binding = 0) buffer Input { vec4 value; } source;
layout(location = 0) out vec4 color;
void main() { color = source.value; }
