#version 450
layout(local_size_x = 16) in;
layout(set = 0, binding = 0) buffer Arena { uint words[]; } arena;
layout(set = 0, binding = 1) buffer Count { uint value; } count;
void main() {
    if (gl_GlobalInvocationID.x < count.value) arena.words[gl_GlobalInvocationID.x] = 1;
}
