#include "gpu/events.h"

namespace renderer {

Owned<VkEvent> EventPool::take(const std::string& name) {
    std::unique_lock lock(mutex_);
    if (free_.empty()) {
        lock.unlock();
        return device_.create(vkCreateEvent, vkDestroyEvent, VK_OBJECT_TYPE_EVENT,
                              {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO, nullptr, VK_EVENT_CREATE_DEVICE_ONLY_BIT}, name);
    }
    Owned<VkEvent> event = std::move(free_.back());
    free_.pop_back();
    lock.unlock();
    device_.set_name(VK_OBJECT_TYPE_EVENT, event.get(), name);
    return event;
}

void EventPool::give_back(std::vector<Owned<VkEvent>>& events) {
    const std::lock_guard lock(mutex_);
    for (Owned<VkEvent>& event : events) free_.push_back(std::move(event));
    events.clear();
}

VkEvent EventAllocator::next(const char* purpose) {
    if (used_ == events_.size()) events_.push_back(pool_.take(owner_ + " " + purpose));
    return events_[used_++].get();
}

void EventAllocator::return_to_pool() {
    recycle();
    pool_.give_back(events_);
}

}  // namespace renderer
