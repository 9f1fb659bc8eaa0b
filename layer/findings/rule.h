#pragma once

#include <cstdint>

namespace fencepost {

enum class Severity : uint8_t { Note, Warning, Error };

// In the order of the rule table.
enum class Rule : uint8_t {
    ThreadRace,
    ThreadOwnership,
    EventWaitNeverSet,
    EventStaleWait,
    EventCrossQueueWait,
    EventCrossQueueReset,
    EventCrossQueuePending,
    EventResetRace,
    EventHostResetInUse,
    EventHostSetLate,
    EventWaitMismatch,
    EventDeviceOnly,
    CommandBufferResetInUse,
    CommandBufferResubmitInUse,
    CommandBufferInvalidated,
    LifetimeDestroyedInUse,
    DescriptorUpdateInUse,
    FenceResetInUse,
    FenceSubmitSignaled,
    FenceSubmitInUse,
    SemaphoreWaitWithoutSignal,
    SemaphoreDoubleSignal,
    SemaphoreTimelineOrder,
    SemaphorePresentReuse,
    TransferAcquireWithoutRelease,
    TransferUnordered,
    TransferMismatch,
    TransferMissing,
    HangDeadlock,
    HangStall,
    HangOutsideVulkan,
    HangInterrupted,
    HangEnded,
    HangDeviceLost,
    MemoryHostWriteInFlight,
    MemoryHostReadInFlight,
    MemoryUnflushed,
    MemoryCrossQueueRace,
    BarrierReadAfterWrite,
    BarrierWriteAfterRead,
    BarrierWriteAfterWrite,
    BarrierUnproved,
    BarrierHostRead,
    ImageLayoutMismatch,
    ImageUndefinedRead,
    SwapchainAcquireLimit,
    AdviceBarrierUnneeded,
    AdviceBarrierTooWide,
    LayerLimit,
    LayerUnusedSuppression,
    Count
};

}  // namespace fencepost
