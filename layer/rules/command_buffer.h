#pragma once

#include "rules/check.h"

namespace fencepost::rules {

// Adds a submitted command buffer and its secondaries to a batch, after `base`. Gives the last tick that they take.
// Needs the device lock.
Tick admit_command_buffer(Check& check, Batch& batch, CommandBuffer& command_buffer, Tick base);
void withdraw_command_buffers(Device& device, Batch& batch);

// For an entry of a table that a submitted command uses. Needs the device lock.
void check_table_entry(Check& check, const Batch& batch, const Execution& execution, const TableRead& read,
                       const Ref<>& target);

void report_unrecorded_secondary(Check& check, CommandBuffer& secondary);

// These two need the device lock, and return whether the recording is pending.
bool check_executed_secondary(Check& check, const Recording& secondary);
bool check_reset(Check& check, CommandBuffer& command_buffer, const Recording& recording, bool report);

}  // namespace fencepost::rules
