#version 450
layout(binding = 0) uniform sampler2DArray image;
shared vec4 texel;
void main() { texel = textureLod(image, vec3(0.5), 0); }
