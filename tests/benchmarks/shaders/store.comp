#version 450
layout(set = 0, binding = 0) buffer Target { uint value; };
void main() { value = 1; }
