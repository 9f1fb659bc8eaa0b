#include "platform/lock.h"

#include <algorithm>
#include <thread>

#include "platform/compiler.h"
#include "platform/process.h"

namespace fencepost {
namespace {

// Spinning outlasts the submits of a dozen other threads, and a round is short enough not to leave the lock idle.
constexpr uint32_t kSpinRounds = 20;
constexpr uint32_t kLongestRound = 256;
constexpr uint32_t kYieldRounds = kSpinRounds + 13;

}  // namespace

void Backoff::pause() {
    if (rounds_ < kSpinRounds) {
        for (uint32_t spin = 0; spin < std::min(8U << rounds_, kLongestRound); ++spin) FENCEPOST_SPIN_PAUSE();
    } else if (rounds_ < kYieldRounds) {
        std::this_thread::yield();
    } else {
        nap(std::chrono::microseconds(50));
        return;
    }
    ++rounds_;
}

void Lock::wait_and_lock() {
    if (platform::other_threads_are_dead()) return;
    Backoff backoff;
    do {
        backoff.pause();
    } while (taken_.load(std::memory_order_relaxed) || taken_.exchange(true, std::memory_order_acquire));
}

bool Lock::opens_within(Nanoseconds patience) const {
    const Nanoseconds deadline = precise_now() + patience;
    for (Backoff backoff; taken_.load(); backoff.pause()) {
        if (precise_now() > deadline || platform::other_threads_are_dead()) return false;
    }
    return true;
}

}  // namespace fencepost
