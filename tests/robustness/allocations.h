#pragma once

#include <stdexcept>
#include <utility>

// When it counts down to zero, an allocation made by the layer on this thread fails.
inline thread_local long allocations_until_failure = 0;
inline thread_local bool fails_as_a_bug = false;

// Call it while the layer is loaded, before counting down.
void watch_allocations();

// For each allocation of the layer.
inline bool allocation_fails() {
    const bool fails = allocations_until_failure > 0 && --allocations_until_failure == 0;
    if (fails && std::exchange(fails_as_a_bug, false)) throw std::logic_error("planted bug");
    return fails;
}
