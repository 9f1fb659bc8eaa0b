#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Tile { ivec2 corner; } tile;
layout(set = 0, binding = 0, rgba8) uniform writeonly image2D picture;
void main() { imageStore(picture, tile.corner + ivec2(gl_GlobalInvocationID.xy), vec4(1)); }
