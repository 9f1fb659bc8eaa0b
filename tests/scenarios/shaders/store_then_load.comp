#version 450
layout(set = 0, binding = 0) buffer Scratch { vec4 value; } scratch;
shared vec4 sink;
void main() {
    scratch.value = vec4(1);
    sink = scratch.value;
}
