#pragma once

#include <span>

#include "platform/newer_vulkan.h"

namespace fencepost::hooks {

// Structs that the layer does not know are stepped over. Their types are read as plain numbers, which they may exceed
// the enumeration's range to be.
template <typename T>
const T* find_chained(const void* next, int32_t type) {
    struct Header {
        int32_t type;
        const void* next;
    };
    while (next != nullptr && static_cast<const Header*>(next)->type != type)
        next = static_cast<const Header*>(next)->next;
    return static_cast<const T*>(next);
}

template <typename T>
const T* find_chained(const void* next) {
    return find_chained<T>(next, T::kType);
}

inline bool has_chained(const void* next, int32_t type) { return find_chained<void>(next, type) != nullptr; }

template <typename T>
std::span<const T> array_of(const T* elements, size_t count) {
    return {elements, elements != nullptr ? count : 0};
}

}  // namespace fencepost::hooks
