#pragma once

#include "rules/check.h"

// What follows when the host signals, or sees, a fence, timeline or event. Everything here needs the device lock, and a
// pinned object.
namespace fencepost::engine {

void observe_fence(rules::Check& check, Fence& fence);

void signal_timeline_from_host(rules::Check& check, Semaphore& semaphore, uint64_t value);
// The host has seen it at `value` or above.
void observe_timeline(rules::Check& check, Semaphore& semaphore, uint64_t value);

// Comes before the host sets or resets it.
void catch_up(rules::Check& check, Event& event);
void observe_event(rules::Check& check, Event& event, bool signaled);

// Whatever signals it may from now on be watched by means that the layer cannot see.
void share(rules::Check& check, Semaphore& semaphore);
void import_payload(rules::Check& check, Semaphore& semaphore, bool temporary);
// For a semaphore that no pending work uses.
void make_direct3d_fence(rules::Check& check, Semaphore& semaphore);
void import_payload(Fence& fence, bool temporary);
// A sync fd is a copy of the signal, whose export takes that signal. Any other kind of handle shares the payload.
void export_payload(rules::Check& check, Semaphore& semaphore, bool as_sync_fd);
void export_payload(rules::Check& check, Fence& fence, bool as_sync_fd);

}  // namespace fencepost::engine
