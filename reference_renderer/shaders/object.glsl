#extension GL_EXT_buffer_reference : require

struct Vertex {
    vec3 position;
    float u;
    vec3 normal;
    float v;
};

layout(buffer_reference, std430) readonly buffer Mesh { Vertex vertices[]; };
layout(buffer_reference, std430) readonly buffer Model { mat4 matrix; };

// All that changes from one draw to the next.
layout(push_constant) uniform Object {
    Mesh mesh;
    Model model;
    uint material;
} object;
