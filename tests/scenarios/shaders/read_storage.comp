#version 450
// Not `readonly`, yet it only loads.
layout(set = 0, binding = 0) buffer Input { vec4 value; vec4 untouched; } source;
shared vec4 sink;
void main() { sink = source.value; }
