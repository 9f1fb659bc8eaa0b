#pragma once

#include "platform/page_faults.h"
#include "rules/check.h"

namespace fencepost::rules {

// Bytes that a pending command reads or writes.
struct Watch {
    Region bytes;  // of the memory
    Ref<Resource> buffer;
    CallSite call;
    Point at;
    Certainty certainty{};
    bool writes = false;
};

// A load or a store of the host that has met a watch.
struct TrappedAccess {
    Watch watch;
    Ref<Memory> memory;
    uint64_t byte = 0;  // of the memory
    uint64_t frame = 0;
    bool is_store = false;
    platform::Culprit culprit;
};

// Needs the device lock.
void report_trapped(Check& check, const TrappedAccess& access);

}  // namespace fencepost::rules
