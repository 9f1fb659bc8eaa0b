#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(buffer_reference) readonly buffer Object { mat4 transform; vec4 tint; };
layout(push_constant) uniform Draw { Object object; uint entry; };
layout(set = 0, binding = 0) uniform sampler2D table[];
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() { color = object.tint * texture(table[entry], uv); }
