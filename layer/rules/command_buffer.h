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
// For a secondary that is being recorded into `primary`. Takes the device lock if it has to.
void check_executed_secondary(Check& check, const Recording& primary, Recording& secondary);

// Empties a command buffer that is begun, reset or freed, itself or with its pool. Returns whether it was pending;
// `report` says whether that makes a finding. The caller has claimed the pool; takes the device lock if it has to.
bool clear_command_buffer(Check& check, CommandBuffer& command_buffer, bool report = true);

}  // namespace fencepost::rules
