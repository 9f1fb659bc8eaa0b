// App: memory, buffers and images.

#include <algorithm>
#include <numeric>
#include <stdexcept>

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

}  // namespace

std::vector<uint32_t> App::sharing_families(bool concurrent) const {
    std::vector<uint32_t> families(concurrent ? queues.size() : 0);
    std::iota(families.begin(), families.end(), 0);
    return families;
}

VkDeviceMemory App::allocate(VkDeviceSize size, uint32_t allowed_types, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(physical_device, &properties);
    for (uint32_t type = 0; type < properties.memoryTypeCount; ++type) {
        if ((allowed_types >> type & 1) && (properties.memoryTypes[type].propertyFlags & wanted) == wanted) {
            return create(vkAllocateMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, size, type});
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
        result.memory = allocate(options.offset + needs.size, needs.memoryTypeBits, kMappable);
        if (options.mapped) result.words = map(result.memory) + options.offset / sizeof(uint32_t);
    }
    check(vkBindBufferMemory(device, result, result.memory, options.offset));
    return result;
}

Image App::image(const ImageOptions& options) {
    const auto families = sharing_families(options.concurrent);
    VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                           .imageType = VK_IMAGE_TYPE_2D,
                           .format = options.format,
                           .extent = {options.size, options.size, 1},
                           .mipLevels = options.levels,
                           .arrayLayers = options.layers,
                           .samples = VK_SAMPLE_COUNT_1_BIT,
                           .tiling = options.tiling,
                           .usage = options.usage};
    share(info, families);
    Image result{create(vkCreateImage, info)};
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, result, &needs);
    result.memory = allocate(needs.size, needs.memoryTypeBits, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    check(vkBindImageMemory(device, result, result.memory, 0));
    VkImageSubresourceRange range = kWholeImage;
    if (options.usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) range.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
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
