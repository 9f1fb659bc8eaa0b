// Where events come from. An event is handed out unsignaled, and its user resets it on the device.
#pragma once

#include <mutex>

#include "gpu/device.h"

namespace renderer {

// Events that no queue is using. Any thread may take one, for any queue.
class EventPool {
  public:
    explicit EventPool(const Device& device) : device_(device) {}

    Owned<VkEvent> take(const std::string& name);

    // The next taker may use another queue, so the host must have seen every queue finish with these.
    void give_back(std::vector<Owned<VkEvent>>& events);

  private:
    const Device& device_;
    std::mutex mutex_;  // Guards free_, and is never held across a Vulkan call.
    std::vector<Owned<VkEvent>> free_;
};

// The events of one thread in one frame. It keeps what it takes, so after its first frame it needs no lock.
class EventAllocator {
  public:
    EventAllocator(const Device& device, EventPool& pool, std::string owner)
        : device_(device), pool_(pool), owner_(std::move(owner)) {}

    VkEvent next(const char* purpose);

    // Call after the frame's fence.
    void recycle() { used_ = 0; }

    // Call after the frame's fences on all queues.
    void return_to_pool();

  private:
    const Device& device_;
    EventPool& pool_;
    std::string owner_;
    std::vector<Owned<VkEvent>> events_;
    size_t used_ = 0;
};

}  // namespace renderer
