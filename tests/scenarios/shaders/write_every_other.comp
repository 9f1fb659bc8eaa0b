#version 450
layout(local_size_x = 16) in;
layout(push_constant) uniform Slice { uint first; } slice;
layout(set = 0, binding = 0) buffer Arena { uint words[]; } arena;
void main() { arena.words[slice.first + 2 * gl_GlobalInvocationID.x] = 1; }
