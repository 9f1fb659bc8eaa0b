#include <algorithm>

#include "platform/lock.h"
#include "platform/windows/system.h"

namespace fencepost {

// In many versions of Wine the call does nothing.
const bool kCanFenceAllThreads = !platform::runs_under_wine();

void prepare_to_fence_all_threads() {}

void fence_all_threads() { FlushProcessWriteBuffers(); }

void Bell::ring() {
    if (rung_.exchange(1) == 0) WakeByAddressSingle(&rung_);
}

// A wait on an address may overrun by 16 ms, and a nap by one. So short waits poll.
void Bell::wait_until(Nanoseconds deadline) {
    using std::chrono::milliseconds;
    const bool is_long = deadline - precise_now() > milliseconds(32);
    for (Nanoseconds left; !rung() && (left = deadline - precise_now()) > Nanoseconds{};) {
        if (uint32_t silent = 0; is_long) {
            WaitOnAddress(&rung_, &silent, sizeof silent,
                          static_cast<DWORD>(std::chrono::ceil<milliseconds>(left).count()));
        } else if (left > milliseconds(1)) {
            nap(std::chrono::microseconds(250));
        } else {
            SwitchToThread();
        }
    }
}

}  // namespace fencepost
