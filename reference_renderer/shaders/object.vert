#version 450
#extension GL_GOOGLE_include_directive : require
#include "object.glsl"
#include "common.glsl"

layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec2 texture_position;

void main() {
    Vertex vertex = object.mesh.vertices[gl_VertexIndex];
    mat4 model = object.model.matrix;
    vec4 world = model * vec4(vertex.position, 1.0);
    world_position = world.xyz;
    world_normal = mat3(model) * vertex.normal;
    texture_position = vec2(vertex.u, vertex.v);
    gl_Position = view.camera * world;
}
