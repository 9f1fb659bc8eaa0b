#version 450
layout(location = 0) in vec4 position;
layout(xfb_buffer = 1) out gl_PerVertex { layout(xfb_offset = 0) vec4 gl_Position; };
void main() { gl_Position = position; }
