#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) readonly buffer Object { mat4 transform; vec4 tint; };
layout(push_constant) uniform Draw { Object object; uint entry; };
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 uv;
void main() {
    uv = position.xy;
    gl_Position = object.transform * position;
}
