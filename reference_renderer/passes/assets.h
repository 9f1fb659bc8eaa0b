#pragma once

#include "gpu/resources.h"
#include "passes/pipelines.h"

namespace renderer {

// What all frames share. It is complete before any thread starts, and the host never changes it afterwards.
struct Assets {
    explicit Assets(const Device& device);

    Pipelines pipelines;
    Buffer indices;
    std::vector<Buffer> meshes;
    Image placeholder;  // Stands in for a texture that has not arrived.
    Owned<VkSampler> texture_sampler;
    Owned<VkSampler> shadow_sampler;
};

}  // namespace renderer
