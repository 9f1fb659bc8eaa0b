// Buffers and images, each with memory of its own.
#pragma once

#include <cstddef>
#include <span>

#include "gpu/device.h"

namespace renderer {

enum class Placement : uint8_t {
    kDevice,
    kMapped,
    kComputeAndGraphics,  // On the device, and shared by both families with no ownership transfer.
};

class Buffer {
  public:
    Buffer(const Device& device, VkDeviceSize size, VkBufferUsageFlags usage, Placement placement,
           const std::string& name);

    // A mapped copy of the bytes, for a transfer to read.
    static Buffer staging(const Device& device, std::span<const std::byte> bytes, const std::string& name);

    VkBuffer handle() const { return buffer_.get(); }
    std::byte* mapped() const { return mapped_; }
    VkDescriptorBufferInfo whole() const { return {handle(), 0, VK_WHOLE_SIZE}; }

  private:
    Owned<VkDeviceMemory> memory_;
    Owned<VkBuffer> buffer_;
    std::byte* mapped_ = nullptr;
};

class Image {
  public:
    Image(const Device& device, VkExtent2D extent, VkFormat format, VkImageUsageFlags usage, const std::string& name,
          uint32_t levels = 1);

    VkImage handle() const { return image_.get(); }
    VkImageView view() const { return view_.get(); }
    VkExtent2D extent() const { return extent_; }
    const VkImageSubresourceRange& range() const { return range_; }

    // The region that copies level 0 to or from a tightly packed buffer.
    VkBufferImageCopy packed_copy() const;

  private:
    VkExtent2D extent_;
    VkImageSubresourceRange range_;
    Owned<VkDeviceMemory> memory_;
    Owned<VkImage> image_;
    Owned<VkImageView> view_;
};

struct ColorLevel {
    VkImage image;
    VkExtent2D extent;
    uint32_t level = 0;
};

// Scales all of one level onto all of another.
void blit(VkCommandBuffer commands, const ColorLevel& from, const ColorLevel& to);

}  // namespace renderer
