#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 0) buffer Output { vec4 value; } targets[];
shared uint unknown;
void main() { targets[unknown].value = vec4(1); }
