#version 450
layout(set = 0, binding = 0, r32ui) uniform uimageBuffer target;
void main() { imageStore(target, 0, uvec4(1)); }
