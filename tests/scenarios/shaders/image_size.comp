#version 450
layout(set = 0, binding = 0) uniform sampler2D picture;
shared ivec2 sink;
void main() { sink = textureSize(picture, 0); }
