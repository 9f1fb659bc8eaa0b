#version 450
layout(binding = 0) uniform sampler2DArray image;
layout(location = 0) out vec4 color;
void main() { color = texture(image, gl_FragCoord.xyz); }
