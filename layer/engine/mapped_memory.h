#pragma once

#include "rules/check.h"

// The host's stores are invisible, so the mapped bytes that a batch reads are hashed when the host lets it start, and
// again when the host learns that it has finished. Everything here needs the device lock, and pinned memory.
namespace fencepost::engine {

// With host_access = trap, it may give the application another address for the same memory.
void map_memory(rules::Check& check, Memory& memory, ByteRange bytes, void*& mapping, bool is_placed);
void flush_memory(rules::Check& check, Memory& memory, ByteRange bytes);
// Comes before the driver's unmap. Does nothing if it is not mapped.
void unmap_memory(rules::Check& check, Memory& memory);
void free_memory(rules::Check& check, Memory& memory);

// Whether the released work, and `batch` if there is one, can be taken to run until the host sees it finish.
bool knows_what_is_running(const Device& device, const Batch* batch);

void watch_mapped_reads(rules::Check& check, Batch& batch);
void compare_finished_snapshots(rules::Check& check);
// These two also lift traps.
void withdraw_snapshots(Device& device, Batch& batch);
void drop_snapshots(Device& device);
void drop_snapshots_of(Device& device, const Ref<Resource>& buffer);

// Starts the time budget afresh. Needs no lock.
void begin_watching_mapped_memory();

}  // namespace fencepost::engine
