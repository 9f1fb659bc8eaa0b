#version 450
#extension GL_GOOGLE_include_directive : require
#include "object.glsl"
#include "common.glsl"

void main() {
    gl_Position = view.light * (object.model.matrix * vec4(object.mesh.vertices[gl_VertexIndex].position, 1.0));
}
