#pragma once

#include "device/device.h"
#include "memory/history.h"

// Most resources are only read for most of their lives. While one is quiet, draws leave no trace in its history; the
// reads are fetched from the pending work when it is next written. Everything here needs the device lock.
namespace fencepost {

void start_history(Device& device, Resource& resource);

inline History& history_of(Device& device, Resource& resource) {
    if (!resource.history) [[unlikely]] {
        start_history(device, resource);
    }
    return *resource.history;
}

void fetch_deferred_reads(Device& device, Resource& resource);

// Comes before a batch that writes the resource is judged.
inline void prepare_to_write(Device& device, Resource& resource) {
    history_of(device, resource);
    if (resource.quiet.get()) [[unlikely]] {
        fetch_deferred_reads(device, resource);
    }
}

void try_to_make_quiet(const Clock& host, Resource& resource);

inline void note_read(const Clock& host, Resource& resource) {
    History& history = *resource.history;
    if (resource.quiet.get() || history.aliased || !host.covers(history.last_write)) return;
    if (++history.reads_since_write > history.reads_until_quiet) try_to_make_quiet(host, resource);
}

// Ends all knowledge of a resource, after work on it that the driver has refused.
void forget_history(Device& device, Resource& resource);

// Whether something that names no resource may have written this one since a submit, or may still be doing so.
bool may_be_written_unseen(Device& device, Resource& resource, const Region& region,
                           std::optional<uint64_t> since_submit);

}  // namespace fencepost
