#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(push_constant) uniform Choice { uint entry; } choice;
layout(set = 0, binding = 0) buffer Output { uint value; } targets[];
void main() { targets[choice.entry].value = 1; }
