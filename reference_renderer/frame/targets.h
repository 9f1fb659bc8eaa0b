#pragma once

#include <algorithm>
#include <bit>

#include "gpu/resources.h"
#include "passes/pipelines.h"

namespace renderer {

// What frames draw into. All frames share it: they run on one queue, with barriers between them.
//
//                  shadow   sky   lighting   tone map   output
//     shadow map   write ........ read
//     picture                                write .... read        the same memory as the shadow map
//     radiance              write write .... read
//     depth                 write write
class Targets {
  public:
    Targets(const Device& device, VkExtent2D extent)
        : radiance(device, {"radiance", extent, kRadianceFormat,
                            VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT}),
          depth(device, {"depth", extent, kDepthFormat, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT}),
          aliases_(Image::sharing_memory(device,
                                         {"shadow map", shadow_extent(extent), kShadowFormat,
                                          VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT},
                                         {"picture", extent, kColorFormat,
                                          VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT})) {}

    const Image radiance;
    const Image depth;
    const Image& shadow_map() const { return aliases_.first; }
    const Image& picture() const { return aliases_.second; }

  private:
    static VkExtent2D shadow_extent(VkExtent2D picture) {
        const uint32_t side = std::min(std::bit_ceil(2 * picture.height), 4096U);
        return {side, side};
    }

    std::pair<Image, Image> aliases_;
};

}  // namespace renderer
