// What the host rewrites in every frame. Each frame in flight has its own slice of each mapped buffer, so the host
// never writes what the GPU may still be reading.
#pragma once

#include <cstring>

#include "gpu/resources.h"
#include "scene/scene.h"

namespace renderer {

constexpr uint32_t kFramesInFlight = 3;
constexpr VkDeviceSize kModelBytes = sizeof(glm::mat4);

struct MappedSlice {
    VkDescriptorBufferInfo range;
    std::byte* bytes;

    template <typename Value>
    void write(VkDeviceSize offset, const Value& value) const {
        std::memcpy(bytes + offset, &value, sizeof value);
    }
};

class TripleBuffer {
  public:
    TripleBuffer(const Device& device, VkDeviceSize slice_size, VkBufferUsageFlags usage, const std::string& name)
        : slice_size_((slice_size + kAlignment - 1) / kAlignment * kAlignment),
          buffer_(device, kFramesInFlight * slice_size_, usage, Placement::kMapped, name) {}

    MappedSlice slice(uint32_t slot) const {
        return {{buffer_.handle(), slot * slice_size_, slice_size_}, buffer_.mapped() + slot * slice_size_};
    }

  private:
    static constexpr VkDeviceSize kAlignment = 256;  // No device may ask for more.

    VkDeviceSize slice_size_;
    Buffer buffer_;
};

struct DynamicData {
    DynamicData(const Device& device, uint32_t objects)
        : view(device, sizeof(View), VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, "view"),
          models(device, objects * kModelBytes, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, "model staging") {}

    TripleBuffer view;
    TripleBuffer models;
};

}  // namespace renderer
