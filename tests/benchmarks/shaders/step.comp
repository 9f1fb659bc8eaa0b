#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Source { uint sources[]; };
layout(set = 0, binding = 1) writeonly buffer Target { uint targets[]; };
layout(set = 0, binding = 2) readonly buffer Weights { uint weights[]; };
layout(push_constant) uniform Slices { uint source; uint target; };
void main() {
    const uint index = gl_GlobalInvocationID.x;
    targets[target + index] = sources[source + index] * weights[index] + 1;
}
