#version 450

layout(local_size_x = 64) in;

struct Draw {
    uint index_count;
    uint instance_count;
    uint first_index;
    int vertex_offset;
    uint first_instance;
};

layout(set = 0, binding = 0) readonly buffer Bounds { vec4 spheres[]; };
layout(set = 0, binding = 1) writeonly buffer Draws { Draw draws[]; };
layout(push_constant) uniform Job {
    mat4 frustum;
    uint object_count;
    uint index_count;
} job;

bool outside(vec4 plane, vec4 sphere) { return dot(plane, vec4(sphere.xyz, 1.0)) < -sphere.w * length(plane.xyz); }

// The draws start as zeros, so an object that is culled draws nothing.
void main() {
    uint object = gl_GlobalInvocationID.x;
    if (object >= job.object_count) return;
    mat4 rows = transpose(job.frustum);
    vec4 sphere = spheres[object];
    for (int axis = 0; axis < 2; ++axis) {
        if (outside(rows[3] + rows[axis], sphere) || outside(rows[3] - rows[axis], sphere)) return;
    }
    draws[object] = Draw(job.index_count, 1, 0, 0, 0);
}
