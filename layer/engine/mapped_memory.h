#pragma once

#include "rules/check.h"

// The host's stores are invisible, so the mapped bytes that a batch reads are hashed when the host lets it start, and
// again when the host learns that it has finished. Everything here needs the device lock, and pinned memory.
namespace fencepost::engine {

void map_memory(rules::Check& check, Memory& memory, ByteRange bytes, const void* mapping);
// Comes before the driver's unmap or free. Does nothing if it is not mapped.
void unmap_memory(rules::Check& check, Memory& memory);

void watch_mapped_reads(rules::Check& check, Batch& batch);
void compare_finished_snapshots(rules::Check& check);
void withdraw_snapshots(Device& device, Batch& batch);
void drop_snapshots(Device& device);

// Starts the time budget afresh. Needs no lock.
void begin_watching_mapped_memory();

}  // namespace fencepost::engine
