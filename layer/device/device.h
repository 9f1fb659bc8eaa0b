#pragma once

#include <deque>
#include <vector>

#include "device/scope.h"
#include "findings/finding.h"
#include "objects/command_buffer.h"
#include "objects/resources.h"
#include "order/schedule.h"
#include "platform/tripwire.h"
#include "record/replay.h"
#include "threads/repeat_filter.h"

namespace fencepost {

// A submitted wait on an event that nothing had set.
struct StarvedWait {
    Ref<Event> event;
    Origin wait;
    Origin unset_by;
    bool version2 = false;
    bool from_host = false;  // HOST is its only source stage
    bool reported = false;
};

struct Traps;

namespace advice {
class Adviser;
}

struct MappedMemory {
    size_t users = 0;  // mappings, and non-coherent memories that have had one
    size_t live_snapshots = 0;
    uint64_t next_stretch = 0;  // where the next sample starts
    uint64_t next_byte = 0;
    uint64_t submits_refused = 0;  // for lack of time, since the last sample
    uint64_t submits_to_skip = 0;
    Summary sample;
    std::vector<Ref<Memory>> with_results;  // see HostView::undelivered
    std::shared_ptr<Traps> traps;           // with host_access = trap
};

// The last time that the device may have written memory by some Route.
struct UnseenWrites {
    uint64_t submit = 0;  // the number of the latest submit at that time
    Clock until;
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

    Catalog catalog() { return {objects, changes, addresses}; }
    UnseenWrites& unseen_writes(Route route) { return unseen[static_cast<size_t>(route)]; }
    // Whether something that the layer cannot see, such as another API, may order a released batch after other work.
    bool order_is_hidden(const Batch& batch) const {
        return batch.start().tick <= schedule.lane(batch.lane()).forced_until || !schedule.host().covers(last_gate);
    }

    VkDevice handle = VK_NULL_HANDLE;
    VkPhysicalDevice gpu = VK_NULL_HANDLE;
    Nanoseconds created = coarse_now();
    bool has_several_families = false;
    bool has_maintenance9 = false;
    bool has_synchronization2 = false;
    bool runs_on_host = false;           // the driver does its work on the processor
    uint32_t mappable_memory_types = 0;  // a bit for each
    uint32_t coherent_memory_types = 0;
    Relaxed<bool> accesses_unknown;  // the application can bind or write memory in ways that the layer cannot see
    Relaxed<bool> uses_barrier2;
    Relaxed<bool> orders_input_attachments;  // some pipeline reads them in rasterization order
    Relaxed<bool> unordered;                 // the device is lost, or the layer has lost track; only thread rules apply
    Relaxed<bool> has_unjudged_waits;        // some StarvedWait is not reported yet
    Relaxed<uint32_t> listed_pools;          // destroyed pools in `activity`
    Relaxed<bool> exiting;                   // the process is, and the driver may be gone
    std::array<PFN_vkVoidFunction, kTripwires> unknown_next{};
    std::array<Relaxed<bool>, kTripwires> unknown_noted;
    RecordingStore recordings;
    BindingsStore set_layouts;
    Placements addresses;
    ChangeLog changes;
    Device* next_kept = nullptr;

    alignas(64) std::atomic<uint64_t> last_submit{0};  // a turn, like every `submit` in the model

    alignas(64) Lock lock;  // guards what follows; never held across a driver call that can block
    Schedule schedule;
    bool has_unindexed_work = false;  // see Object::Marks
    std::vector<Queue*> queues;
    Point last_gate;  // the latest work that something unseen may keep from starting
    std::array<UnseenWrites, static_cast<size_t>(Route::Count)> unseen;
    std::array<uint64_t, static_cast<size_t>(Doubt::Count)> commands_by_doubt{};
    Proof last_proof;
    Origin failed_acquire;  // the last one that gave no image
    std::vector<StarvedWait> starved_waits;
    MappedMemory mapped;
    std::vector<uint64_t> reported_deadlocks;  // submit numbers
    Activity activity;
    Relaxed<uint32_t> noted_caps;              // a bit for each Cap
    std::shared_ptr<advice::Adviser> adviser;  // with advice = on, from the first batch
    RepeatFilter unproved;                     // pairs of call sites
};

}  // namespace fencepost
