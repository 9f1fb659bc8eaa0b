#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Target { uint value; };
layout(set = 0, binding = 0) uniform Input { Target target; } source;
void main() { source.target.value = 1; }
