// Waking a sleeping thread can take as long as a worker's whole share, so a wait first spins for a moment.
#pragma once

#include <chrono>
#include <thread>

#include "threads/latch.h"

namespace renderer {

template <typename Condition>
void spin_briefly_until(Condition is_met) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (!is_met() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

inline void wait_for(const Latch& latch) {
    spin_briefly_until([&] { return latch.try_wait(); });
    latch.wait();
}

}  // namespace renderer
