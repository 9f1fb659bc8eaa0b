#version 450
layout(set = 0, binding = 0) uniform Object { mat4 transform; vec4 tint; };
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 uv;
void main() {
    uv = position.xy;
    gl_Position = transform * position;
}
