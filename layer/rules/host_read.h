#pragma once

#include "memory/host_view.h"
#include "rules/check.h"

// Findings about results that the host reads back. Everything here needs the device lock.
namespace fencepost::rules {

// What the call being checked does to a result, which shows that the host has read it or is about to.
enum class ReadEvidence : uint8_t { Invalidated, Rewritten, Unmapped, Destroyed };

void report_undelivered(Check& check, const DeviceResult& result, ReadEvidence evidence);
void report_not_invalidated(Check& check, const DeviceResult& result, ReadEvidence evidence);
// For an unmap or a free.
void report_early_look(Check& check, const EarlyLook& look);

}  // namespace fencepost::rules
