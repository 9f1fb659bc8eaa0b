#pragma once

#include "gpu/resources.h"
#include "passes/pipelines.h"

namespace renderer {

// What frames draw into. All frames share it: they run on one queue, with barriers between them.
struct Targets {
    Targets(const Device& device, VkExtent2D extent)
        : color(device, extent, kColorFormat, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
                "color"),
          depth(device, extent, kDepthFormat, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, "depth") {}

    Image color;
    Image depth;
};

}  // namespace renderer
