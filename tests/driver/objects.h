#pragma once

#include <vulkan/vulkan_core.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <type_traits>

// The driver's objects. One mutex guards all of its state; simulated commands run with it held.
namespace fencepost::gpu {

// State that is never destroyed, because an application may call Vulkan from its static destructors.
template <typename State>
State& immortal() {
    static auto* const state = new State;
    return *state;
}

inline std::mutex& driver_mutex() { return immortal<std::mutex>(); }
// Notified after any change that a sleeping thread may care about.
inline std::condition_variable_any& driver_changed() { return immortal<std::condition_variable_any>(); }

template <typename T>
concept Complete = requires {
    sizeof(T);
};
template <typename T>
concept Handle =
    std::is_pointer_v<T> && std::is_class_v<std::remove_pointer_t<T>> && !Complete<std::remove_pointer_t<T>>;

template <typename T, typename... Choices>
inline constexpr bool kIsOneOf = (std::is_same_v<T, Choices> || ...);

uint64_t value_of(Handle auto handle) { return reinterpret_cast<uint64_t>(handle); }

struct Object {
    virtual ~Object() = default;
};

// One for each handle type; its address is the type's identity.
struct HandleType {
    bool dispatchable;
};
template <Handle H>
inline constexpr HandleType kHandleType{kIsOneOf<H, VkInstance, VkPhysicalDevice, VkDevice, VkQueue, VkCommandBuffer>};

uint64_t add_object(const HandleType& type, uint64_t parent, std::shared_ptr<Object> state);
std::shared_ptr<Object> find_object(uint64_t handle);
// Both ignore a handle that is not alive, and take all descendants along.
void remove_object(uint64_t handle);
void remove_children(uint64_t handle);

template <Handle H>
H create(Handle auto parent, std::shared_ptr<Object> state = nullptr) {
    return reinterpret_cast<H>(add_object(kHandleType<H>, value_of(parent), std::move(state)));
}

// A dead or null handle gives a throw-away object, so that no misuse can crash the driver.
template <typename State>
std::shared_ptr<State> get(Handle auto handle) {
    auto state = std::dynamic_pointer_cast<State>(find_object(value_of(handle)));
    return state ? state : std::make_shared<State>();
}

}  // namespace fencepost::gpu
