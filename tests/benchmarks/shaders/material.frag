#version 450
layout(set = 0, binding = 0) uniform Object { mat4 transform; vec4 tint; };
layout(set = 1, binding = 0) uniform sampler2D albedo;
layout(set = 1, binding = 1) uniform sampler2D detail;
layout(set = 2, binding = 0) uniform sampler2D previous_pass;
layout(set = 2, binding = 1) uniform sampler2D earlier_pass;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    color = tint * texture(albedo, uv) * texture(detail, uv) + texture(previous_pass, uv) * texture(earlier_pass, uv);
}
