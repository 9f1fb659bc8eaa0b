#pragma once

#include "rules/hang_chain.h"

// Everything here needs the device lock, and no thread's lock.
namespace fencepost::rules {

// Reports a cycle of held batches that no legal call can break.
void check_for_deadlock(Check& check);

// How bad it is if this wait makes no progress.
Severity severity_of_stall(const Check& check, const Thread& waiter, const HostWait& wait, const HangChain& chain);

// Reports a wait that has lasted `stalled` with no progress. Returns whether that made a finding. With no `stalled`,
// the wait has timed out and the waiter is ending the process.
bool report_stall(Check& check, const Thread& waiter, const HostWait& wait, const HangChain& chain,
                  std::optional<Nanoseconds> stalled);

// These three are about the check's thread. It has been in one call, not a wait, for the timeout.
void report_blocked_call(Check& check);
// It made the last call, and no thread has made one for the timeout.
void check_for_half_done_frame(Check& check);
// It made the last call, and `fencepost run` is about to stop the process.
void report_interruption(Check& check);

// Needs no lock.
void report_end_of_hang(Check& check, CallSite wait);

void report_device_loss(Check& check);

}  // namespace fencepost::rules
