#pragma once

#include <cstdint>
#include <optional>

namespace fencepost::platform {

// How to get from a function's frame to its caller's, at one instruction. The frame's *base* is the stack pointer that
// the caller had at the call.
struct UnwindRule {
    enum class Base : uint8_t {
        FromStackPointer,
        FromFramePointer,
        SavedNearFramePointer,  // the function has realigned its stack
    };

    uintptr_t function = 0;
    Base base = Base::FromStackPointer;
    int64_t base_offset = 0;
    std::optional<int64_t> return_address_at;  // from the base; empty in the outermost frame
    std::optional<int64_t> frame_pointer_at;   // from the base; empty if the caller's is still in its register
    bool frame_pointer_is_chained = false;     // the caller's is where this one points
};

// From the tables that C++ exceptions use. Any address may be asked about. Empty for code that has no table, and for
// the rare rules that do not fit, such as that of a signal's frame.
std::optional<UnwindRule> unwind_rule_at(uintptr_t instruction);

}  // namespace fencepost::platform
