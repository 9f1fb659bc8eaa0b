#version 450
layout(constant_id = 0) const uint kVariant = 0;
layout(set = 0, binding = 0) buffer Data { uint words[]; } data;
#define FOUR(step) step step step step
void main() {
    uint sum = kVariant;
    FOUR(FOUR(FOUR(FOUR(sum += data.words[sum];))))
}
