#pragma once

#include "rules/check.h"

// Queue family ownership. Everything here needs the device lock.
namespace fencepost::rules {

void judge_ownership(Check& check, Batch& batch);
void withdraw_accesses(Check& check, const Batch& batch);

}  // namespace fencepost::rules
