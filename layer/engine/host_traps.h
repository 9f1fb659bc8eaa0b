#pragma once

#include "rules/check.h"

// With host_access = trap, the mapped pages that pending work uses are protected. The fault handler only notes an
// access, which the next submit, wait or unmap reports. Everything here needs the device lock.
namespace fencepost::engine {

// Gives the address that the application is to use.
void* trap_mapping(rules::Check& check, Memory& memory, void* mapping, bool is_placed);
void untrap_mapping(rules::Check& check, Memory& memory);
void forget_traps(Device& device, Memory& memory);
bool is_trapped(Device& device, Memory& memory);

void set_traps(rules::Check& check, const Batch& batch);
// Reports what has been caught, and lifts the traps of the work that is no longer pending.
void settle_traps(rules::Check& check);
// Of one batch, or with null of all.
void lift_traps(Device& device, const Batch* batch);

}  // namespace fencepost::engine
