#version 450
layout(push_constant) uniform Range { uint count; } range;
layout(set = 0, binding = 0) buffer Arena { uint words[]; } arena;
void store(uint index) { arena.words[index] = 1; }
void main() {
    if (gl_GlobalInvocationID.x > 0) return;
    for (uint index = 0; index < range.count; ++index) store(index);
}
