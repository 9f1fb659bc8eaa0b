#pragma once

#include "memory/buffer_accesses.h"
#include "rules/check.h"

// Findings about the host's stores to mapped memory. Everything here needs the device lock.
namespace fencepost::rules {

// For a snapshot whose bytes have changed with no write of the device to explain it.
void report_host_write(Check& check, const Batch& batch, const Snapshot& snapshot);

// `flush` is the last one of bytes that have changed since, or null if there has been none.
void report_unflushed(Check& check, const BufferAccess& read, const Origin* flush);

}  // namespace fencepost::rules
