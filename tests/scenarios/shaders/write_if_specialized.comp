#version 450
layout(constant_id = 0) const uint kOn = 1;
layout(set = 0, binding = 0) buffer Output { uint value; } target;
void main() {
    if (kOn != 0) target.value = 1;
}
