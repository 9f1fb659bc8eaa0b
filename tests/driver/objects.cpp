#include "driver/objects.h"

#include <vulkan/vk_icd.h>

#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "driver/control.h"

namespace fencepost::gpu {
namespace {

constexpr uint64_t kHandleSpacing = 64;
// Dispatchable handles point at memory, which has to be reused at some time.
constexpr size_t kQuarantine = 4096;

struct Entry {
    const HandleType* type = nullptr;
    uint64_t parent = 0;
    std::shared_ptr<Object> state;
    std::unordered_set<uint64_t> children;
};

struct Values {
    std::deque<uint64_t> freed;
    uint64_t shared = 0;
};

struct Registry {
    Handles handles = Handles::Unique;
    uint64_t last_value = 0x1000'0000;
    std::unordered_map<uint64_t, Entry> live;
    std::unordered_map<const HandleType*, Values> values;
    // Never released: the loader reads through a command buffer's handle even after it was freed.
    std::deque<VK_LOADER_DATA> loader_slots;
};

uint64_t next_value(const HandleType& type) {
    auto& registry = immortal<Registry>();
    auto& freed = registry.values[&type].freed;
    uint64_t value = 0;
    if (registry.handles == Handles::Recurring && !freed.empty()) {
        value = freed.back();
        freed.pop_back();
    } else if (type.dispatchable && freed.size() > kQuarantine) {
        value = freed.front();
        freed.pop_front();
    } else if (type.dispatchable) {
        value = reinterpret_cast<uint64_t>(&registry.loader_slots.emplace_back());
    } else {
        value = registry.last_value += kHandleSpacing;
    }
    if (type.dispatchable) set_loader_magic_value(reinterpret_cast<void*>(value));
    return value;
}

}  // namespace

uint64_t add_object(const HandleType& type, uint64_t parent, std::shared_ptr<Object> state) {
    auto& registry = immortal<Registry>();
    if (registry.handles == Handles::Shared && !state) {
        uint64_t& shared = registry.values[&type].shared;
        if (shared == 0) shared = next_value(type);
        return shared;
    }
    const uint64_t value = next_value(type);
    registry.live[value] = {&type, parent, std::move(state)};
    if (auto owner = registry.live.find(parent); owner != registry.live.end()) owner->second.children.insert(value);
    return value;
}

std::shared_ptr<Object> find_object(uint64_t handle) {
    const auto& live = immortal<Registry>().live;
    const auto found = live.find(handle);
    return found == live.end() ? nullptr : found->second.state;
}

void remove_object(uint64_t handle) {
    auto& registry = immortal<Registry>();
    remove_children(handle);
    const auto node = registry.live.extract(handle);
    if (!node) return;
    const Entry& entry = node.mapped();
    if (auto owner = registry.live.find(entry.parent); owner != registry.live.end()) {
        owner->second.children.erase(handle);
    }
    if (entry.type->dispatchable || registry.handles == Handles::Recurring) {
        registry.values[entry.type].freed.push_back(handle);
    }
}

void remove_children(uint64_t handle) {
    auto& live = immortal<Registry>().live;
    const auto found = live.find(handle);
    if (found == live.end()) return;
    for (const uint64_t child : std::exchange(found->second.children, {})) remove_object(child);
}

void set_handles(Handles handles) {
    const std::lock_guard lock(driver_mutex());
    immortal<Registry>().handles = handles;
}

}  // namespace fencepost::gpu
