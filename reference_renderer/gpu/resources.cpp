#include "gpu/resources.h"

#include <array>
#include <cstring>

namespace renderer {

Buffer::Buffer(const Device& device, VkDeviceSize size, VkBufferUsageFlags usage, Placement placement,
               const std::string& name) {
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
    constexpr VkMemoryPropertyFlags kHost = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    memory_ = device.allocate(requirements, placement == Placement::kMapped ? kHost : kLocal, name);
    check(vkBindBufferMemory(device.handle(), handle(), memory_.get(), 0), "vkBindBufferMemory");
    if (placement == Placement::kMapped) {
        void* address = nullptr;
        check(vkMapMemory(device.handle(), memory_.get(), 0, VK_WHOLE_SIZE, 0, &address), "vkMapMemory");
        mapped_ = static_cast<std::byte*>(address);
    }
}

Buffer Buffer::staging(const Device& device, std::span<const std::byte> bytes, const std::string& name) {
    Buffer buffer(device, bytes.size(), VK_BUFFER_USAGE_TRANSFER_SRC_BIT, Placement::kMapped, name + " staging");
    std::memcpy(buffer.mapped(), bytes.data(), bytes.size());
    return buffer;
}

Image::Image(const Device& device, VkExtent2D extent, VkFormat format, VkImageUsageFlags usage, const std::string& name,
             uint32_t levels)
    : extent_(extent), range_{VK_IMAGE_ASPECT_COLOR_BIT, 0, levels, 0, 1} {
    if (usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) range_.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = format,
                                 .extent = {extent.width, extent.height, 1},
                                 .mipLevels = levels,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = usage};
    image_ = device.create(vkCreateImage, vkDestroyImage, VK_OBJECT_TYPE_IMAGE, info, name);

    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(device.handle(), handle(), &requirements);
    memory_ = device.allocate(requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, name);
    check(vkBindImageMemory(device.handle(), handle(), memory_.get(), 0), "vkBindImageMemory");

    const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .image = handle(),
                                     .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                     .format = format,
                                     .subresourceRange = range_};
    view_ = device.create(vkCreateImageView, vkDestroyImageView, VK_OBJECT_TYPE_IMAGE_VIEW, view, name);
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
