#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <string_view>

// The buffers and images that programs choose from, and which parts of them share memory.
namespace fencepost::barrier_oracle {

enum Resource : uint8_t {
    BufferA,
    BufferB,
    LowAlias,  // its last two blocks are the first two of HighAlias
    HighAlias,
    UnderImages,  // a buffer in the memory of AliasX and AliasY
    ImageA,
    ImageB,
    Depth,
    MultiColor,  // four samples
    MultiDepth,
    AliasX,
    AliasY,
    NoResource,
};

inline constexpr std::string_view kResourceNames[] = {"bufferA", "bufferB", "lowAlias",  "highAlias",  "underImages",
                                                      "imageA",  "imageB",  "depth",     "multiColor", "multiDepth",
                                                      "aliasX",  "aliasY",  "all memory"};

inline constexpr uint8_t kBlocks = 4;  // of a buffer
inline constexpr VkDeviceSize kBlockBytes = 64;
inline constexpr uint8_t kLayers = 2;
inline constexpr uint32_t kImageSize = 8;

constexpr bool is_buffer(Resource resource) { return resource < ImageA; }
constexpr bool is_image(Resource resource) { return resource >= ImageA && resource != NoResource; }
constexpr bool is_depth(Resource resource) { return resource == Depth || resource == MultiDepth; }
constexpr bool is_multisampled(Resource resource) { return resource == MultiColor || resource == MultiDepth; }
constexpr bool is_in_image_heap(Resource resource) {
    return resource == UnderImages || resource == AliasX || resource == AliasY;
}
constexpr bool is_alias(Resource resource) {
    return resource == LowAlias || resource == HighAlias || is_in_image_heap(resource);
}
constexpr uint8_t levels_of(Resource resource) { return resource >= ImageA && resource <= Depth ? 2 : 1; }

// Of a subresource of level 0.
enum class Half : uint8_t { Both, Left, Right };

// Blocks of a buffer, or layers and levels of an image.
struct Place {
    Resource resource = NoResource;
    uint8_t first = 0;
    uint8_t count = 1;
    uint8_t level = 0;
    uint8_t levels = 1;
    Half half = Half::Both;

    bool operator==(const Place&) const = default;
    constexpr explicit operator bool() const { return resource != NoResource; }
};

constexpr Place whole(Resource resource) {
    return {resource, 0, is_buffer(resource) ? kBlocks : kLayers, 0, levels_of(resource)};
}

// A set of pieces of memory, each of which any place has whole or not at all.
using Cells = uint64_t;

// An optimal image may keep any subresource anywhere in its memory. So the three resources that share such memory have
// a cell for each choice of a layer of one image, a layer of the other and a block of the buffer.
constexpr Cells cells_of(const Place& place) {
    constexpr int kFirstCell[] = {0, 4, 8, 10, 44, 14, 20, 26, 32, 38, 44, 44};
    if (!place) return ~Cells{0};
    Cells cells = 0;
    for (int part = place.first; part < place.first + place.count; ++part) {
        if (place.resource == UnderImages) {
            cells |= Cells{0xf} << 4 * part;
        } else if (place.resource == AliasX) {
            cells |= Cells{0x3333} << 2 * part;
        } else if (place.resource == AliasY) {
            cells |= Cells{0x5555} << part;
        } else if (is_buffer(place.resource)) {
            cells |= Cells{1} << part;
        } else {
            const Cells level_0 = place.half == Half::Both ? 3 : static_cast<Cells>(place.half);
            cells |= ((place.level == 0 ? level_0 : 0) | (place.level + place.levels > 1 ? 4 : 0)) << 3 * part;
        }
    }
    return cells << kFirstCell[place.resource];
}

}  // namespace fencepost::barrier_oracle
