#version 450
struct Light { vec2 place; vec2 color; };
layout(set = 0, binding = 0) uniform Input { Light light; mat4 turn; vec4 untouched; } source;
shared vec4 sink;
Light fetch() { return source.light; }
void main() { sink = source.turn * vec4(fetch().place, fetch().color); }
