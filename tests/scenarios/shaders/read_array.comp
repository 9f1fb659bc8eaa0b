#version 450
layout(set = 0, binding = 0) buffer Input { vec4 values[]; } source;
shared vec4 sink;
void main() { sink = source.values[gl_GlobalInvocationID.x]; }
