#pragma once

#include "rules/check.h"

// Everything here needs the device lock, and a pinned fence.
namespace fencepost::rules {

// Reports a fence that is given to a submit, present or acquire without being ready for it.
void check_fence_is_unsignaled(Check& check, Fence& fence, const Origin& use);

void admit_fence(Check& check, const Batch& batch, Fence& fence);
void withdraw_fences(Batch& batch);
void reset_fence(Check& check, Fence& fence);

// The batch that will signal it, if the host has yet to see that.
const Batch* pending_signal_of(const Check& check, const Fence& fence);

}  // namespace fencepost::rules
