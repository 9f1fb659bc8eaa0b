#version 450
layout(set = 0, binding = 0) buffer Output { uint value; } targets[2];
void main() { targets[1].value = 1; }
