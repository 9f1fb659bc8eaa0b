#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 16) in;
layout(buffer_reference) buffer Slice { uint words[]; };
layout(push_constant) uniform Pointers { Slice slice; } pushed;
shared uint sink;
void main() { sink = pushed.slice.words[gl_GlobalInvocationID.x]; }
