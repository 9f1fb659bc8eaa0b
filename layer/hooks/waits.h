#pragma once

#include "hooks/call.h"

// Tells the watchdog what a thread is waiting for.
namespace fencepost::hooks {

struct Awaited {
    WaitKind kind{};
    uint32_t count = 1;
    const void* handles = nullptr;  // an array of any one handle type
    const uint64_t* values = nullptr;
    bool any = false;
};

// Before a call that may block for `timeout` nanoseconds. A poll needs only end_wait.
void begin_wait(Call& call, const Awaited& awaited, uint64_t timeout);

// A failure that may be tried again continues a run of attempts; anything else ends it.
void end_wait(Call& call, const Awaited& awaited, VkResult result);

}  // namespace fencepost::hooks
