#version 450
layout(push_constant) uniform Switch { uint on; } pushed;
layout(set = 0, binding = 0) buffer Output { uint value; } target;
void main() {
    if (pushed.on != 0) target.value = 1;
}
