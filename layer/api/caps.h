#pragma once

#include <atomic>
#include <cstdint>

#include "platform/compiler.h"

namespace fencepost {

// Bounds that keep the layer's cost down, and past which a finding can be lost.
enum class Cap : uint8_t {
    ExcusedBatches,
    RecordsMetByInexact,
    StripeRounds,
    BoundSets,
    PushedDescriptors,
    DynamicOffsets,
    VertexInputs,
    PushConstants,
    Attachments,
    SwapchainImages,
    EventCommands,
    HangProbes,
    Count,
};

// A bit for each cap that has been reached and has yet to get its note.
inline constinit std::atomic<uint32_t> unnoted_caps{0};

// For any thread, under any lock. The note follows at the next submit, or when the device ends.
FENCEPOST_COLD inline void reach(Cap cap) {
    const uint32_t bit = 1U << static_cast<uint32_t>(cap);
    if ((unnoted_caps.load(std::memory_order_relaxed) & bit) == 0)
        unnoted_caps.fetch_or(bit, std::memory_order_relaxed);
}

// The lesser of the two.
template <typename Count>
Count capped(Count count, uint64_t most, Cap cap) {
    if (count <= most) [[likely]] {
        return count;
    }
    reach(cap);
    return static_cast<Count>(most);
}

}  // namespace fencepost
