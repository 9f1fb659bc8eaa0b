#pragma once

#include <deque>
#include <vector>

#include "device/scope.h"
#include "findings/finding.h"
#include "objects/command_buffer.h"
#include "objects/resources.h"
#include "order/schedule.h"
#include "platform/tripwire.h"
#include "record/bound_state.h"
#include "threads/repeat_filter.h"

namespace fencepost {

// A submitted wait on an event that nothing had set.
struct StarvedWait {
    Ref<Event> event;
    Origin wait;
    Origin unset_by;
    bool version2 = false;
    bool reported = false;
};

struct MappedMemory {
    std::vector<Memory*> memories;

    std::vector<Snapshot> reads;  // scratch
    size_t live_snapshots = 0;
    Point last_gate;  // the latest work that something unseen may keep from starting
    uint64_t turn = 0;
    Nanoseconds wasted{};  // spent on work that turned out to read no mapped memory
};

// The last thing that the host waited for or polled with success.
struct Proof {
    Ref<> object;
    uint64_t value = 0;
    uint64_t submit = 0;
};

struct Device : Scope {
    Device() { is_device = true; }

    std::vector<Queue*> copy_of_queues() {
        const Locked locked(lock);
        return queues;
    }

    VkDevice handle = VK_NULL_HANDLE;
    Nanoseconds created = coarse_now();
    bool has_several_families = false;
    bool has_maintenance9 = false;
    uint32_t coherent_memory_types = 0;    // a bit for each
    Relaxed<bool> accesses_unknown;        // the application can bind or write memory in ways that the layer cannot see
    Relaxed<bool> conditional_rendering;   // draws and dispatches may be skipped
    Relaxed<bool> pushes_partially_bound;  // pushed descriptors need not be valid, even if shaders name them
    Relaxed<bool> unordered;               // the device is lost, or the layer has lost track; only thread rules apply
    Relaxed<bool> has_unjudged_waits;      // some StarvedWait is not reported yet
    Relaxed<uint32_t> listed_pools;        // destroyed pools in `activity`
    Relaxed<bool> exiting;                 // the process is, and the driver may be gone
    std::array<PFN_vkVoidFunction, kTripwires> unknown_next{};
    RecordingStore recordings;
    Device* next_kept = nullptr;

    // Together these let most destroy calls skip the lock.
    alignas(64) std::atomic<uint64_t> last_submit{0};
    std::atomic<bool> has_unindexed_work{false};

    alignas(64) Lock lock;  // guards what follows; never held across a driver call that can block
    Schedule schedule;
    std::vector<Queue*> queues;
    uint64_t families_used = 0;
    uint64_t last_visit = 0;
    Proof last_proof;
    std::vector<StarvedWait> starved_waits;
    MappedMemory mapped;
    std::vector<uint64_t> reported_deadlocks;  // submit numbers
    Activity activity;
    RepeatFilter repeats;
};

}  // namespace fencepost
