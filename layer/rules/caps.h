#pragma once

#include "api/caps.h"
#include "rules/check.h"

namespace fencepost::rules {

inline bool has_unnoted_caps(const Device& device) { return device.caps.reached() != device.noted_caps; }

void note_new_caps(Check& check);

// Needs the device lock.
inline void note_reached_caps(Check& check) {
    if (has_unnoted_caps(check.device())) [[unlikely]] {
        note_new_caps(check);
    }
}

}  // namespace fencepost::rules
