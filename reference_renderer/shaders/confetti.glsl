layout(local_size_x = 64) in;

// A flake is a position and an angle.
layout(set = 0, binding = 0) buffer Flakes { vec4 flakes[]; };
layout(set = 0, binding = 1) buffer Draw {
    uint vertex_count;
    uint instance_count;
    uint first_vertex;
    uint first_instance;
    vec4 visible[];
} draw;

layout(push_constant) uniform Job {
    mat4 camera;
    float time;
    uint flake_count;
} job;
