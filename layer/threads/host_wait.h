#pragma once

#include <array>
#include <vector>

#include "api/api.h"
#include "platform/lock.h"

namespace fencepost {

struct Device;

enum class WaitKind : uint8_t { Fences, Timelines, Counter, Event, Idle, Acquire, Present, Queries };

struct WaitTarget {
    Handle handle;       // null for the whole device
    uint64_t value = 0;  // a timeline value or a query

    bool operator==(const WaitTarget&) const = default;
};

// One blocking call, or a run of timeouts or polls for the same thing.
struct HostWait {
    Device* device = nullptr;  // null while the slot is free
    WaitKind kind{};
    std::vector<WaitTarget> targets;
    bool any = false;
    bool endless = false;
    bool inside = false;
    CallSite call;
    uint64_t attempts = 0;
    uint64_t serial = 0;  // tells a new run from an old one in the same slot

    // What the watchdog has seen of it.
    struct Watch {
        bool begun = false;
        bool reported = false;
        bool settled = false;  // reported, or explained by another report
        bool traced = false;
        uint64_t achievements = 0;
        uint64_t attempts = 0;
        uint64_t progress = 0;
        Nanoseconds stalled{};
        Nanoseconds untried{};
    } watch;
};

// A thread may poll several things in turn.
struct HostWaits {
    void end(HostWait& wait) {
        wait.device = nullptr;
        live.add(-1);
    }
    void clear() {
        for (HostWait& wait : slots) wait.device = nullptr;
        live = 0;
    }

    std::array<HostWait, 8> slots;
    Relaxed<int> live;
    uint64_t last_serial = 0;
};

}  // namespace fencepost
