// Ownership and error checking for plain Vulkan handles.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "gpu/functions.h"

namespace renderer {

inline void check(VkResult result, const char* what) {
    if (result < 0) throw std::runtime_error(std::string(what) + " failed with VkResult " + std::to_string(result));
}

template <typename Handle>
struct Destroy {
    VkDevice device;
    void(VKAPI_PTR* function)(VkDevice, Handle, const VkAllocationCallbacks*);

    void operator()(Handle handle) const { function(device, handle, nullptr); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle>>;

// Vulkan's two-call idiom: first the count, then the items.
template <typename Item, typename Function, typename... Arguments>
std::vector<Item> enumerate(Function function, Arguments... arguments) {
    uint32_t count = 0;
    function(arguments..., &count, nullptr);
    std::vector<Item> items(count);
    function(arguments..., &count, items.data());
    items.resize(count);
    return items;
}

template <typename Range>
uint32_t count_of(const Range& range) {
    return static_cast<uint32_t>(std::size(range));
}

inline std::string indexed(const std::string& name, uint64_t index) { return name + "[" + std::to_string(index) + "]"; }

}  // namespace renderer
