#version 450
layout(set = 0, binding = 0) buffer Output { vec4 value; } target;
shared uint unknown;
void main() {
    if (unknown == 7) target.value = vec4(1);
}
