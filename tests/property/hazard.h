#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>

namespace fencepost::property {

enum Hazard : uint8_t {
    WaitNeverSet,
    StaleWait,
    CrossQueueWait,
    CrossQueueReset,
    ResetRace,
    HostResetInUse,
    HostSetLate,
    WaitMismatch,
    CommandsResetInUse,
    ResubmitInUse,
    Invalidated,
    DestroyedInUse,
    FenceResetInUse,
    FenceSubmitSignaled,
    FenceSubmitInUse,
    WaitWithoutSignal,
    DoubleSignal,
    TimelineOrder,
    Deadlock,
    MemoryRace,
    OtherRule,  // one that no generated program can break
};

// The rule that reports each.
inline constexpr std::array<std::string_view, OtherRule + 1> kRuleOf{
    "event.wait-never-set",
    "event.stale-wait",
    "event.cross-queue-wait",
    "event.cross-queue-reset",
    "event.reset-race",
    "event.host-reset-in-use",
    "event.host-set-late",
    "event.wait-mismatch",
    "command-buffer.reset-in-use",
    "command-buffer.resubmit-in-use",
    "command-buffer.invalidated",
    "lifetime.destroyed-in-use",
    "fence.reset-in-use",
    "fence.submit-signaled",
    "fence.submit-in-use",
    "semaphore.wait-without-signal",
    "semaphore.double-signal",
    "semaphore.timeline-order",
    "hang.deadlock",
    "memory.cross-queue-race",
    "(another rule)",
};

using Hazards = std::bitset<kRuleOf.size()>;

}  // namespace fencepost::property
