#pragma once

#include "rules/check.h"

// Moves the model forward, and runs the rules that wait for it. Everything here needs the device lock.
namespace fencepost::engine {

// Releases and judges every batch whose order has become known.
void advance(rules::Check& check);

// The host has proof that the work up to `point` has finished. `proof` is what it waited for, if that is an object.
void observe(rules::Check& check, Point point, const Ref<>& proof = {}, uint64_t value = 0);

// The host is taken to know that the work up to `point` has finished, although some of it may not have.
void assume(rules::Check& check, Point point);

// The host may learn by means that the layer cannot see that the work up to `point` has finished.
void excuse(rules::Check& check, Point point);

void observe_idle(rules::Check& check, Queue& queue);

// Forgets a lane's oldest work if the application never waits for it.
void bound_history(rules::Check& check, Lane& lane);

// Ends all pending work, and with it every rule but those about threads.
void stop_ordering(rules::Check& check);

}  // namespace fencepost::engine
