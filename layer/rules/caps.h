#pragma once

#include "api/caps.h"
#include "rules/check.h"

namespace fencepost::rules {

void note_caps(Check& check, uint32_t caps);

inline void note_reached_caps(Check& check) {
    if (unnoted_caps.load(std::memory_order_relaxed) != 0) [[unlikely]] {
        note_caps(check, unnoted_caps.exchange(0, std::memory_order_relaxed));
    }
}

}  // namespace fencepost::rules
