#pragma once

#include <vector>

#include "device/device.h"
#include "objects/handle_map.h"

// The live instances and devices, found by the loader's dispatch pointer at the start of any dispatchable object.
namespace fencepost::hooks {

struct Instance : Scope {
    PFN_vkGetPhysicalDeviceProperties get_properties = nullptr;
    PFN_vkGetPhysicalDeviceMemoryProperties get_memory_properties = nullptr;
};

// Never destroyed: an application's global destructors run after the layer's.
union ScopeMap {
    constexpr ScopeMap() : map() {}
    ~ScopeMap() {}
    HandleMap<Scope> map;
};
inline constinit ScopeMap scopes;

inline uint64_t dispatch_key(const void* dispatchable) {
    return Handle(*static_cast<void* const*>(dispatchable)).value;
}
inline Scope* scope_of(const void* dispatchable) { return scopes.map.find(dispatch_key(dispatchable)); }

template <typename Function>
Function next_of(const Scope& scope, Command command) {
    return reinterpret_cast<Function>(scope.next[static_cast<size_t>(command)]);
}

// Held while a device is added or removed, and by whoever uses one that the application has not just passed in.
// It comes before every other lock.
Lock& device_list_lock();
std::vector<Device*>& devices_locked();

// The calling thread. If there is no memory for that, the scope fails and a stand-in is returned.
Thread& thread_for_failure(Scope& scope);
inline Thread& thread_in(Scope& scope) {
    Thread* thread = Thread::current();
    if (thread == nullptr) [[unlikely]] {
        return thread_for_failure(scope);
    }
    thread->devices = thread->devices | scope.bit;
    return *thread;
}

// After an exception the model may be half changed, so from then on the scope's calls are only forwarded.
// Call it while the exception is being handled.
void fail(Scope& scope) noexcept;

// For work that was handed to a queue unjudged. If it was accepted, later verdicts would be wrong. Returns `result`.
VkResult give_up_if_accepted(Scope& scope, Command command, VkResult result) noexcept;

}  // namespace fencepost::hooks
