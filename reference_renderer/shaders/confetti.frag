#version 450

layout(location = 0) out vec4 color;

// Culling lists the flakes in no fixed order. With one flat colour, that order cannot show in the picture.
void main() { color = vec4(8.0, 0.97, 0.08, 1.0); }
