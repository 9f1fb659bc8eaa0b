#pragma once

#include <array>
#include <atomic>

#include "api/caps.h"
#include "objects/epoch.h"
#include "objects/registry.h"
#include "platform/stack.h"
#include "settings/settings.h"
#include "threads/call_sites.h"

namespace fencepost {

// What instances and devices have in common.
struct Scope {
    // Stands for the object in Thread::publish_read.
    uint64_t key_of(ObjectType type, Handle handle) const {
        return handle.value ^ salt ^ scramble(static_cast<uint64_t>(type));
    }

    CallSites::Context stack_context() const { return {callers, all_stacks}; }

    std::array<PFN_vkVoidFunction, kCommandCount> next{};  // the layer or driver below; only hooks call it
    PFN_vkGetInstanceProcAddr next_physical_device_lookup = nullptr;
    Settings settings;
    VkInstance instance = VK_NULL_HANDLE;
    Scope* instance_scope = this;
    CallersAbove callers;
    bool all_stacks = false;  // the setting says so, or a suppression needs them
    bool is_device = false;
    uint64_t salt = 0;
    uint64_t bit = 0;
    Relaxed<bool> failed;                   // the layer ran out of memory, and now only forwards calls
    std::atomic<uint32_t> names_being_set;  // naming conflicts with every use, so recorded commands then look closer
    Caps caps;
    Relaxed<uint64_t> frame;
    Registry objects;
    Epoch epoch;
};

}  // namespace fencepost
