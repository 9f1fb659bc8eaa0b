#version 450
layout(set = 0, binding = 0) buffer Output { uint count; uint untouched; } target;
void main() { atomicAdd(target.count, 1); }
