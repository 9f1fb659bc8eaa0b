#pragma once

#include <chrono>
#include <ctime>

namespace fencepost {

// A length of time, or a moment on the monotonic clock.
using Nanoseconds = std::chrono::nanoseconds;

inline Nanoseconds read_clock(clockid_t clock) {
    timespec time;
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

inline Nanoseconds precise_now() { return read_clock(CLOCK_MONOTONIC); }

// A few milliseconds behind precise_now at most, and several times cheaper.
inline Nanoseconds coarse_now() { return read_clock(CLOCK_MONOTONIC_COARSE); }

}  // namespace fencepost
