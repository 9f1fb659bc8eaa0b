#version 450
layout(set = 0, binding = 0) buffer Input { uint first; uint value; } source;
layout(set = 0, binding = 1) buffer Output { uint value; } target;
void main() { target.value = source.value; }
