#version 450
layout(set = 0, binding = 0, rgba8) uniform image2D target;
shared uint unknown;
void main() {
    if (unknown == 7) imageStore(target, ivec2(0), vec4(1));
}
