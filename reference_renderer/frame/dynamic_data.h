// What the host rewrites in every frame. Each frame in flight has its own slice of each mapped buffer, so the host
// never writes what the GPU may still be reading.
#pragma once

#include <algorithm>
#include <cstring>

#include "breaks.h"
#include "gpu/resources.h"
#include "scene/scene.h"

namespace renderer {

constexpr uint32_t kFramesInFlight = 3;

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
        if (planted(Break::kSingleBuffered)) slot = 0;  // BREAK: three frames in flight, one copy of their data.
        return {{buffer_.handle(), slot * slice_size_, slice_size_}, buffer_.mapped() + slot * slice_size_};
    }

  private:
    static constexpr VkDeviceSize kAlignment = 256;  // No device may ask for more.

    VkDeviceSize slice_size_;
    Buffer buffer_;
};

struct DynamicData {
    DynamicData(const Device& device, uint32_t objects)
        : model_stride(
              std::max<VkDeviceSize>(sizeof(glm::mat4), device.properties().limits.minUniformBufferOffsetAlignment)),
          view(device, sizeof(View), VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, "view"),
          models(device, objects * model_stride, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, "model staging") {}

    VkDeviceSize model_stride;
    TripleBuffer view;
    TripleBuffer models;
};

}  // namespace renderer
