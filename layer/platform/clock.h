#pragma once

#include <chrono>

namespace fencepost {

// A length of time, or a moment on the monotonic clock.
using Nanoseconds = std::chrono::nanoseconds;

Nanoseconds precise_now();

// A few milliseconds behind precise_now at most, and on some systems several times cheaper.
Nanoseconds coarse_now();

// Sleeps, even for less than a millisecond.
void nap(Nanoseconds length);

}  // namespace fencepost
