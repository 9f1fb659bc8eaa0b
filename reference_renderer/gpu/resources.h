// Buffers and images, with their memory.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "gpu/device.h"

namespace renderer {

enum class Placement : uint8_t {
    kDevice,
    kMapped,
    kReadback,            // The host maps it only to read it.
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
    VkDeviceAddress address() const { return address_; }  // Needs SHADER_DEVICE_ADDRESS usage.

    // For kReadback. The GPU's writes must have had a barrier to the host, and the host must have waited for them.
    std::vector<std::byte> read() const;

  private:
    std::byte* map() const;

    VkDevice device_;
    VkDeviceSize size_;
    Owned<VkDeviceMemory> memory_;
    Owned<VkBuffer> buffer_;
    std::byte* mapped_ = nullptr;
    VkDeviceAddress address_ = 0;
};

struct ImageDescription {
    std::string name;
    VkExtent2D extent;
    VkFormat format;
    VkImageUsageFlags usage;
    uint32_t levels = 1;
};

class Image {
  public:
    Image(const Device& device, const ImageDescription& description);

    // Two images in one allocation. Using either leaves the other undefined, so each turn starts with a barrier from
    // UNDEFINED, whose first side is the last use of the other image.
    static std::pair<Image, Image> sharing_memory(const Device& device, const ImageDescription& first,
                                                  const ImageDescription& second);

    VkImage handle() const { return image_.get(); }
    VkImageView view() const { return view_.get(); }
    VkExtent2D extent() const { return extent_; }
    const VkImageSubresourceRange& range() const { return range_; }

    // The region that copies level 0 to or from a tightly packed buffer.
    VkBufferImageCopy packed_copy() const;

  private:
    using SharedMemory = std::shared_ptr<std::remove_pointer_t<VkDeviceMemory>>;

    Image() = default;
    VkMemoryRequirements create(const Device& device, const ImageDescription& description);
    void bind(const Device& device, const ImageDescription& description, SharedMemory memory);

    VkExtent2D extent_{};
    VkImageSubresourceRange range_{};
    SharedMemory memory_;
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
