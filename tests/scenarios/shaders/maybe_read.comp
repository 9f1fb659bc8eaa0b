#version 450
layout(set = 0, binding = 0) buffer Input { uint value; } source;
shared uint unknown;
void main() {
    if (unknown == 7) unknown = source.value;
}
