#pragma once

#include <cstdint>
#include <vector>

#include "platform/call_stack.h"
#include "platform/stack.h"
#include "platform/stack_walk.h"

namespace fencepost {

// The stacks that one thread has had. A walk takes microseconds, but a program repeats its calls. So the words that
// steered a walk are kept, and comparing them with the stack shows in nanoseconds that the walk would go the same way.
class StackCache {
  public:
    enum class Depth : uint8_t { Site, Whole };
    struct Found {
        uintptr_t site = 0;                // the first return address outside `callers`; 0 if it is not known
        const CallStack* stack = nullptr;  // null for Depth::Site, and if there is no room
    };

    // For the call on this thread that returns to `return_address`. A stack that is new is walked only if
    // `walks_left` is above zero, and lowers it.
    Found find(uintptr_t return_address, const CallersAbove& callers, Depth depth, int64_t& walks_left);

  private:
    struct Path {
        uint64_t key = 0;  // 0 in a free slot
        uintptr_t stack_pointer = 0;
        Found found;
        std::vector<platform::StackWord> words;
    };
    struct Miss;

    Path& slot_of(uint64_t key);
    void make_room();
    Found learn(const Miss& miss);

    std::vector<Path> paths_;  // open addressing; the size is a power of two
    size_t mask_ = 0;
    size_t count_ = 0;
};

}  // namespace fencepost
