#pragma once

#include <cstddef>
#include <cstdint>

namespace fencepost {

// The return addresses of a call, from the application's innermost outwards. Equal stacks are one object, which is
// never freed.
struct CallStack {
    // Null once there are too many. Takes no lock.
    static const CallStack* intern(const uintptr_t* frames, size_t depth);

    uintptr_t site = 0;  // frames[0]
    const uintptr_t* frames = nullptr;
    size_t depth = 0;
    const CallStack* next = nullptr;  // with the same hash
};

}  // namespace fencepost
