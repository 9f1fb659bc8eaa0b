#version 450
layout(location = 0) in vec4 unused;
void main() { gl_Position = vec4(gl_VertexIndex); }
