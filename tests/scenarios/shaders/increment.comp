#version 450
layout(local_size_x = 16) in;
layout(set = 0, binding = 0) buffer Arena { uint words[]; } arena;
void main() { arena.words[gl_GlobalInvocationID.x] += 1; }
