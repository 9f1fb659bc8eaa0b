// App: memory, buffers and images.

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <stdexcept>

#include "driver/newer_vulkan.h"
#include "harness/app.h"

namespace fencepost::test {
namespace {

constexpr VkMemoryPropertyFlags kMappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

void share(auto& info, const std::vector<uint32_t>& families) {
    if (families.size() < 2) return;
    info.sharingMode = VK_SHARING_MODE_CONCURRENT;
    info.queueFamilyIndexCount = static_cast<uint32_t>(families.size());
    info.pQueueFamilyIndices = families.data();
}

// The parts that a copy takes one at a time.
std::vector<VkImageAspectFlags> parts_of(VkFormat format) {
    switch (format) {
        case VK_FORMAT_D16_UNORM:
        case VK_FORMAT_D32_SFLOAT:
            return {VK_IMAGE_ASPECT_DEPTH_BIT};
        case VK_FORMAT_D24_UNORM_S8_UINT:
        case VK_FORMAT_D32_SFLOAT_S8_UINT:
            return {VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT};
        case VK_FORMAT_G8_B8R8_2PLANE_420_UNORM:
            return {VK_IMAGE_ASPECT_PLANE_0_BIT, VK_IMAGE_ASPECT_PLANE_1_BIT};
        default:
            return {VK_IMAGE_ASPECT_COLOR_BIT};
    }
}

VkImageAspectFlags aspects_of(VkFormat format) {
    const std::vector parts = parts_of(format);
    if (parts.front() == VK_IMAGE_ASPECT_PLANE_0_BIT) return VK_IMAGE_ASPECT_COLOR_BIT;
    return parts.front() | parts.back();
}

}  // namespace

std::vector<uint32_t> App::sharing_families(bool concurrent) const {
    std::vector<uint32_t> families(concurrent ? queues.size() : 0);
    std::iota(families.begin(), families.end(), 0);
    return families;
}

VkDeviceMemory App::allocate(VkDeviceSize size, uint32_t allowed_types, VkMemoryPropertyFlags wanted,
                             bool addressable) {
    const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(physical_device, &properties);
    for (uint32_t type = 0; type < properties.memoryTypeCount; ++type) {
        if ((allowed_types >> type & 1) && (properties.memoryTypes[type].propertyFlags & wanted) == wanted) {
            return create(vkAllocateMemory,
                          {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, addressable ? &flags : nullptr, size, type});
        }
    }
    throw std::runtime_error("no suitable memory type");
}

VkDeviceMemory App::memory(VkDeviceSize size) { return allocate(size, UINT32_MAX, kMappable); }

uint32_t* App::map(VkDeviceMemory memory) {
    void* data = nullptr;
    check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &data));
    return static_cast<uint32_t*>(data);
}

Buffer App::buffer(const BufferOptions& options) {
    const auto families = sharing_families(options.concurrent);
    VkBufferCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = options.size, .usage = options.usage};
    share(info, families);
    Buffer result{create(vkCreateBuffer, info), options.memory, options.size};
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, result, &needs);
    if (!options.memory) {
        result.memory = allocate(options.offset + needs.size, needs.memoryTypeBits, kMappable,
                                 options.usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
        if (options.mapped) result.words = map(result.memory) + options.offset / sizeof(uint32_t);
    }
    check(vkBindBufferMemory(device, result, result.memory, options.offset));
    return result;
}

VkDeviceAddress App::address_of(VkBuffer buffer) {
    const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
    return vkGetBufferDeviceAddress(device, &info);
}

void App::set_layout_on_host(VkImage image, VkImageAspectFlags aspects, VkImageLayout layout) {
    newer::HostImageLayoutTransitionInfo info{.image = image, .newLayout = layout, .subresourceRange = kWholeImage};
    info.subresourceRange.aspectMask = aspects;
    check(proc<newer::TransitionImageLayout>("vkTransitionImageLayoutEXT")(device, 1, &info));
}

void App::write_on_host(VkImage image, const ImageOptions& options) {
    constexpr size_t kLargestTexel = 16;
    // Pages from calloc cost nothing until they are read.
    const std::unique_ptr<void, void (*)(void*)> zeros(
        std::calloc(size_t{options.size} * options.size * options.layers, kLargestTexel), std::free);
    std::vector<newer::MemoryToImageCopy> regions;
    for (const VkImageAspectFlags part : parts_of(options.format)) {
        for (uint32_t level = 0; level < options.levels; ++level) {
            const uint32_t size = std::max(options.size >> level >> (part == VK_IMAGE_ASPECT_PLANE_1_BIT ? 1 : 0), 1U);
            regions.push_back({.pHostPointer = zeros.get(),
                               .imageSubresource = {part, level, 0, options.layers},
                               .imageExtent = {size, size, 1}});
        }
    }
    const newer::CopyMemoryToImageInfo info{.dstImage = image,
                                            .dstImageLayout = options.layout,
                                            .regionCount = static_cast<uint32_t>(regions.size()),
                                            .pRegions = regions.data()};
    check(proc<newer::CopyMemoryToImage>("vkCopyMemoryToImageEXT")(device, &info));
}

Image App::image(const ImageOptions& options) {
    const VkImageLayout initial =
        options.layout == VK_IMAGE_LAYOUT_PREINITIALIZED ? options.layout : VK_IMAGE_LAYOUT_UNDEFINED;
    const bool prepared = host_image_copy_ && options.layout != initial;
    const auto families = sharing_families(options.concurrent);
    VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                           .pNext = options.next,
                           .flags = options.flags,
                           .imageType = VK_IMAGE_TYPE_2D,
                           .format = options.format,
                           .extent = {options.size, options.size, 1},
                           .mipLevels = options.levels,
                           .arrayLayers = options.layers,
                           .samples = options.samples,
                           .tiling = options.tiling,
                           .usage = options.usage | (prepared ? newer::kHostTransferUsage : 0),
                           .initialLayout = initial};
    share(info, families);
    Image result{create(vkCreateImage, info)};
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, result, &needs);
    result.memory = options.memory ? options.memory
                                   : allocate(needs.size, needs.memoryTypeBits, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    check(vkBindImageMemory(device, result, result.memory, 0));
    if (prepared) set_layout_on_host(result, aspects_of(options.format), options.layout);
    if (prepared && options.written && options.samples == VK_SAMPLE_COUNT_1_BIT) write_on_host(result, options);
    VkImageSubresourceRange range = kWholeImage;
    range.aspectMask = aspects_of(options.format) & ~VkImageAspectFlags{VK_IMAGE_ASPECT_STENCIL_BIT};
    result.view =
        create(vkCreateImageView, {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = result,
                                   .viewType = options.layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
                                   .format = options.format,
                                   .subresourceRange = range});
    return result;
}

VkSampler App::sampler() { return create(vkCreateSampler, {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO}); }

void App::copy(VkCommandBuffer commands, const Buffer& from, const Buffer& to) {
    const VkBufferCopy region{0, 0, std::min(from.size, to.size)};
    vkCmdCopyBuffer(commands, from, to, 1, &region);
}

void App::fill(VkCommandBuffer commands, VkBuffer buffer, uint32_t word) {
    vkCmdFillBuffer(commands, buffer, 0, VK_WHOLE_SIZE, word);
}

}  // namespace fencepost::test
