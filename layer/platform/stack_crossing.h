#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/layer_stack.h"

// The system's part of switching stacks.
namespace fencepost::stack_switch {

inline constexpr size_t kStackBytes = size_t{8} << 20;
inline constexpr size_t kGuardBytes = size_t{256} << 10;

// What Windows, or AddressSanitizer, must be told about a stack.
struct Extent {
    uintptr_t bottom = 0;
    uintptr_t top = 0;
    uintptr_t note = 0;  // Windows' lowest committed address, or the sanitizer's fake frames
    // Wine's chain of exception handlers. It takes one that lies below the stack pointer for the innermost.
    uintptr_t handlers = UINTPTR_MAX;
};

// Of kStackBytes, the guard included. Empty on failure.
Extent map_stack();
void unmap_stack(const Extent& stack);

// Empty if it is not known. It is asked from the layer's stack, and `left` is what `cross` stored on the way there.
Extent stack_of_thread(const Extent& left);

// Whether the caller seems to run on a fiber, although its stack pointer may lie within its thread's stack.
bool unwinds_like_a_fiber();

enum class Towards : uint8_t { Layer, Caller };

// Stores the stack pointer in `left_at`, and runs the job below `top`, which is in `to`.
void cross(Job job, Towards towards, uintptr_t top, uintptr_t& left_at, Extent& from, Extent& to);

}  // namespace fencepost::stack_switch
