#include "platform/clock.h"

#include <ctime>
#include <thread>

namespace fencepost {
namespace {

Nanoseconds read_clock(clockid_t clock) {
    timespec time;
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

}  // namespace

Nanoseconds precise_now() { return read_clock(CLOCK_MONOTONIC); }

Nanoseconds coarse_now() { return read_clock(CLOCK_MONOTONIC_COARSE); }

void nap(Nanoseconds length) { std::this_thread::sleep_for(length); }

}  // namespace fencepost
