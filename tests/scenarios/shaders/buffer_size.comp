#version 450
layout(set = 0, binding = 0) buffer Arena { uint words[]; } arena;
shared int sink;
void main() { sink = arena.words.length(); }
