#version 450
layout(binding = 0) writeonly buffer Block { uvec4 parts[4]; };
void main() {
    parts[0] = uvec4(0);
    parts[1] = uvec4(1);
    parts[2] = uvec4(2);
    parts[3] = uvec4(3);
}
