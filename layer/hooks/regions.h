#pragma once

#include "api/layouts.h"
#include "api/region.h"

// Vulkan's ways to name part of an image, as regions.
namespace fencepost::hooks {

inline Region region_of(const VkImageSubresourceRange& range) {
    const auto count = [](uint32_t given) { return given == VK_REMAINING_ARRAY_LAYERS ? ByteRange::kMost : given; };
    // Of a multi-planar image, the colour aspect stands for every plane.
    const VkImageAspectFlags planes = (range.aspectMask & kColorAspect) != 0 ? kPlaneAspects : 0;
    return {.span = ByteRange::of(range.baseArrayLayer, count(range.layerCount)),
            .mips = Interval<uint8_t>::of(range.baseMipLevel, range.levelCount),
            .aspects = static_cast<uint16_t>(range.aspectMask | planes)};
}

inline Region region_of(const VkImageSubresourceLayers& layers, VkOffset3D offset, VkExtent3D extent) {
    Region region = region_of({layers.aspectMask, layers.mipLevel, 1, layers.baseArrayLayer, layers.layerCount});
    region.x = Interval<uint32_t>::of(static_cast<uint32_t>(offset.x), extent.width);
    region.y = Interval<uint32_t>::of(static_cast<uint32_t>(offset.y), extent.height);
    region.z = Interval<uint16_t>::of(static_cast<uint32_t>(offset.z), extent.depth);
    return region;
}

inline Region bytes_of(VkDeviceSize offset, VkDeviceSize size) { return {.span = ByteRange::of(offset, size)}; }

}  // namespace fencepost::hooks
