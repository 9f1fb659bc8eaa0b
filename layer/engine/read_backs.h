#pragma once

#include "memory/history.h"
#include "rules/check.h"

// Follows the device's writes to mappable memory until the host may read them. The host's loads are invisible, so its
// calls are the evidence. Everything here needs the device lock, and pinned objects.
namespace fencepost::engine {

void note_device_write(rules::Check& check, const Batch& batch, const Execution& execution, const Access& write);

// For a barrier with HOST_READ in its second scope, before it is added to its lane's order.
void deliver_results(Device& device, uint32_t lane, const Barrier& barrier, std::span<const FirstScope> firsts);
void deliver_results_of_pass(Device& device, const PassDescription* pass);
// For a dependency that may do so and whose first scope is not known.
void deliver_all_results(Device& device);
// After work that the driver has refused, some of them never came about.
void forget_results(Device& device);

void invalidate_memory(rules::Check& check, Memory& memory, ByteRange bytes);
void note_early_look(rules::Check& check, Memory& memory, ByteRange bytes);
void judge_results_at_unmap(rules::Check& check, Memory& memory);
void judge_results_at_destruction(rules::Check& check, Resource& resource);

}  // namespace fencepost::engine
