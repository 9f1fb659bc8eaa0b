#pragma once

#include <vector>

#include "objects/resources.h"
#include "objects/sync_objects.h"
#include "record/recording.h"

namespace fencepost {

struct SemaphoreUse {
    Ref<Semaphore> semaphore;
    uint64_t value = 0;
    Stages stages = kAllCommands;

    // For a wait: the signal that it pairs with, once that is known.
    bool paired = false;
    bool starved = false;  // binary, and no signal was submitted for it
    Point source;
    Stages source_stages = kAllCommands;
};

// One run of a recording. A primary's is followed by those of its secondaries.
struct Execution {
    static constexpr uint32_t kNoParent = ~0U;

    bool is_primary() const { return parent == kNoParent; }
    Tick end_of(const Step& step) const { return base + step.position - 1 + step.op->size; }

    Recording* recording = nullptr;
    Tick base = 0;
    Tick end = 0;  // of the primary: a secondary is pending for as long
    uint32_t parent = kNoParent;
    bool reported_in_use = false;  // one object destroyed under it is reported; the rest have the same cause
};

// An entry of a table that a batch uses, as it stood when the batch was released.
struct TableUse {
    Ref<> target;
    Ref<> sampler;
    Ref<> set;
    CallSite call;
    Tick tick = 0;
    AccessType type{};
    Certainty certainty{};
    Doubt doubt{};
    bool deferred = false;  // it reads a quiet image, and so is not in its history
    uint32_t index = 0;
};

// A hash of mapped bytes that a batch reads.
struct Snapshot {
    Memory* memory = nullptr;  // it is unmapped, which ends its snapshots, before it is freed
    Ref<Resource> buffer;
    Region bytes;  // of the buffer
    uint64_t hash = 0;
    CallSite call;
    Tick tick = 0;
    Certainty certainty{};
    bool by_shader = false;
};

// What every kind of queue submission becomes: waits, then command buffers, then signals.
struct Batch {
    uint32_t lane() const { return origin.at.lane; }
    Point start() const { return origin.at; }
    Point finish() const { return {lane(), end}; }
    Origin origin_of_signals() const {
        Origin signals = origin;
        signals.at = finish();
        return signals;
    }

    Origin origin;
    Tick end = 0;
    std::vector<SemaphoreUse> waits;
    std::vector<SemaphoreUse> signals;
    std::vector<Execution> executions;
    std::vector<Ref<Fence>> fences;
    std::vector<Ref<Resource>> images;  // that it presents or acquires
    std::vector<TableUse> table_uses;
    std::vector<Snapshot> snapshots;
    std::vector<Guarantee> signaled;  // what its signals can chain to
    Point follows;                    // an edge that needs no semaphore

    Clock clock;                    // what has finished before it starts; set on release
    size_t finished = 0;            // executions that the host has seen finish
    bool released = false;          // every wait has its signal, so its order is known
    bool was_held = false;          // it was not released at once
    bool withdrawn = false;         // the driver refused it
    bool signals_outside = false;   // it signals something that the host can watch without the layer knowing
    bool may_time_out = false;      // the driver has yet to accept it, so it is kept even if it counts as finished
    bool has_assumed_edge = false;  // a report has taken it to follow some work, whatever the stages
};

}  // namespace fencepost
