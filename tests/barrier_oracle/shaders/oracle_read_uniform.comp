#version 450
layout(binding = 0) uniform Block { uvec4 parts[4]; };
shared uvec4 sum;
void main() { sum = parts[0] + parts[1] + parts[2] + parts[3]; }
