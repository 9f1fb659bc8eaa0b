#pragma once

#include "order/schedule.h"

// Order between two event commands of one queue. Submission order alone gives none: it takes a chain of barriers,
// event waits and semaphores whose stage masks overlap.
namespace fencepost {

// Notes a dependency, given as stage masks.
void add_step(Lane& lane, const Clock& host, Step step);

// Whether a set or reset with the source mask `stages`, about to be added to the lane, follows `earlier`.
bool is_ordered_after(const Lane& lane, const Event::Use& earlier, Stages stages);

}  // namespace fencepost
