#version 450
layout(set = 0, binding = 0) buffer List { uint count; uint items[]; } list;
void main() { list.items[atomicAdd(list.count, 1)] = 1; }
