#version 450
layout(local_size_x = 16) in;
layout(set = 0, binding = 0) coherent buffer Arena { uint words[]; } arena;
shared uint sink;
void main() {
    arena.words[gl_LocalInvocationID.x] = 1;
    memoryBarrierBuffer();
    barrier();
    sink = arena.words[15 - gl_LocalInvocationID.x];
}
