#include "gpu/resources.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace renderer {
namespace {

constexpr VkMemoryPropertyFlags kHost = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;

}  // namespace

Buffer::Buffer(const Device& device, VkDeviceSize size, VkBufferUsageFlags usage, Placement placement,
               const std::string& name)
    : device_(device.handle()), size_(size) {
    const std::array families{device.queues().graphics.family, device.queues().compute.family};
    VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    if (placement == Placement::kComputeAndGraphics && families[0] != families[1]) {
        info.sharingMode = VK_SHARING_MODE_CONCURRENT;
        info.queueFamilyIndexCount = count_of(families);
        info.pQueueFamilyIndices = families.data();
    }
    buffer_ = device.create(vkCreateBuffer, vkDestroyBuffer, VK_OBJECT_TYPE_BUFFER, info, name);

    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(device.handle(), handle(), &requirements);
    const bool on_host = placement == Placement::kMapped || placement == Placement::kReadback;
    const bool has_address = (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0;
    memory_ = device.allocate(requirements, on_host ? kHost : kLocal,
                              has_address ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0, name);
    check(vkBindBufferMemory(device.handle(), handle(), memory_.get(), 0), "vkBindBufferMemory");
    if (placement == Placement::kMapped) mapped_ = map();
    if (has_address) {
        const VkBufferDeviceAddressInfo address_info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, handle()};
        address_ = vkGetBufferDeviceAddress(device.handle(), &address_info);
    }
}

std::byte* Buffer::map() const {
    void* bytes = nullptr;
    check(vkMapMemory(device_, memory_.get(), 0, size_, 0, &bytes), "vkMapMemory");
    return static_cast<std::byte*>(bytes);
}

std::vector<std::byte> Buffer::read() const {
    const std::byte* bytes = map();
    std::vector<std::byte> copy(bytes, bytes + size_);
    vkUnmapMemory(device_, memory_.get());
    return copy;
}

Buffer Buffer::staging(const Device& device, std::span<const std::byte> bytes, const std::string& name) {
    Buffer buffer(device, bytes.size(), VK_BUFFER_USAGE_TRANSFER_SRC_BIT, Placement::kMapped, name + " staging");
    std::memcpy(buffer.mapped(), bytes.data(), bytes.size());
    return buffer;
}

Image::Image(const Device& device, const ImageDescription& description) {
    bind(device, description, device.allocate(create(device, description), kLocal, 0, description.name));
}

std::pair<Image, Image> Image::sharing_memory(const Device& device, const ImageDescription& first,
                                              const ImageDescription& second) {
    std::pair images{Image(), Image()};
    const VkMemoryRequirements one = images.first.create(device, first);
    const VkMemoryRequirements other = images.second.create(device, second);
    // Both start at offset 0, which suits any alignment.
    const VkMemoryRequirements both{.size = std::max(one.size, other.size),
                                    .memoryTypeBits = one.memoryTypeBits & other.memoryTypeBits};
    const SharedMemory memory = device.allocate(both, kLocal, 0, first.name + " and " + second.name);
    images.first.bind(device, first, memory);
    images.second.bind(device, second, memory);
    return images;
}

VkMemoryRequirements Image::create(const Device& device, const ImageDescription& description) {
    extent_ = description.extent;
    range_ = {VK_IMAGE_ASPECT_COLOR_BIT, 0, description.levels, 0, 1};
    if (description.usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) range_.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = description.format,
                                 .extent = {extent_.width, extent_.height, 1},
                                 .mipLevels = description.levels,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = description.usage};
    image_ = device.create(vkCreateImage, vkDestroyImage, VK_OBJECT_TYPE_IMAGE, info, description.name);

    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(device.handle(), handle(), &requirements);
    return requirements;
}

void Image::bind(const Device& device, const ImageDescription& description, SharedMemory memory) {
    memory_ = std::move(memory);
    check(vkBindImageMemory(device.handle(), handle(), memory_.get(), 0), "vkBindImageMemory");
    const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .image = handle(),
                                     .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                     .format = description.format,
                                     .subresourceRange = range_};
    view_ = device.create(vkCreateImageView, vkDestroyImageView, VK_OBJECT_TYPE_IMAGE_VIEW, view, description.name);
}

VkBufferImageCopy Image::packed_copy() const {
    return {.imageSubresource = {range_.aspectMask, 0, 0, 1}, .imageExtent = {extent_.width, extent_.height, 1}};
}

void blit(VkCommandBuffer commands, const ColorLevel& from, const ColorLevel& to) {
    const auto far_corner = [](VkExtent2D extent) {
        return VkOffset3D{static_cast<int32_t>(extent.width), static_cast<int32_t>(extent.height), 1};
    };
    const VkImageBlit region{.srcSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, from.level, 0, 1},
                             .srcOffsets = {{}, far_corner(from.extent)},
                             .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, to.level, 0, 1},
                             .dstOffsets = {{}, far_corner(to.extent)}};
    vkCmdBlitImage(commands, from.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, to.image,
                   VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region, VK_FILTER_LINEAR);
}

}  // namespace renderer
