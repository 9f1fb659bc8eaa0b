#version 450
layout(local_size_x = 4) in;
layout(set = 0, binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Push { uint planes; };
void main() {
    if ((planes & (1 << gl_WorkGroupID.z)) == 0) return;
    words[gl_GlobalInvocationID.x + 16 * gl_WorkGroupID.z] = 1;
}
