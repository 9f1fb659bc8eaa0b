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
    Point at(uint32_t lane, const Place& place) const { return {lane, base + place.position}; }

    Recording* recording = nullptr;
    Tick base = 0;
    Tick end = 0;  // of the primary: a secondary is pending for as long
    bool primary = false;
    bool reported_in_use = false;  // one object destroyed under it is reported; the rest have the same cause
};

// A hash of mapped bytes that a batch reads.
struct Snapshot {
    Memory* memory = nullptr;  // it is unmapped, which ends its snapshots, before it is freed
    ByteRange bytes;
    uint64_t hash = 0;
    Ref<Resource> buffer;
    Place place;
    uint32_t execution = 0;
    Grade grade{};
};

// What every kind of queue submission becomes: waits, then command buffers, then signals.
struct Batch {
    uint32_t lane() const { return origin.at.lane; }
    Point start() const { return origin.at; }
    Point finish() const { return {lane(), end}; }
    bool any_recording(bool Recording::Facts::*fact) const {
        return std::ranges::any_of(executions, [&](const Execution& each) { return each.recording->facts.*fact; });
    }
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
    std::vector<Snapshot> snapshots;
    Point follows;  // an edge that needs no semaphore

    Clock clock;                     // what has finished before it starts; set on release
    size_t finished = 0;             // executions that the host has seen finish
    bool released = false;           // every wait has its signal, so its order is known
    bool was_held = false;           // it was not released at once
    bool withdrawn = false;          // the driver refused it
    bool seen_unseen = false;        // it signals something that the host can watch without the layer knowing
    Accesses::Depth writes_noted{};  // by the mapped-memory check
};

}  // namespace fencepost
