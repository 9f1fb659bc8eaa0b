#version 450
layout(set = 0, binding = 0) buffer Arena { uint words[]; } arena;
shared uint unknown;
void main() { arena.words[unknown] = 1; }
