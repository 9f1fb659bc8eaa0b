#version 450
layout(set = 0, binding = 0) buffer Output { uint values[]; } target;
void main() { target.values[gl_GlobalInvocationID.x] = 1; }
