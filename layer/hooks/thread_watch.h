#pragma once

#include <map>
#include <vector>

#include "device/device.h"

namespace fencepost::hooks {

// The watchdog's look at threads, as opposed to their waits: one that stays inside a call, or all staying outside.
class ThreadWatch {
  public:
    // Whether some thread has been in one piece of the layer's own work, such as reading shaders, ever since this was
    // last asked. That time counts for no thread, since the others may be waiting for this one.
    bool has_layer_been_busy();

    // Needs the lock of the device list. Returns whether a live thread uses the device. With `is_asked`, it also
    // reports what every thread is doing.
    bool look(Device& device, Nanoseconds elapsed, bool is_asked, std::vector<Finding>& findings);

    // Call it after each round.
    void forget_what_was_not_looked_at();

  private:
    // How long a count of calls has stood still.
    struct Standstill {
        uint64_t calls = 0;
        Nanoseconds length{};
        bool is_reported = false;
        bool was_looked_at = false;
    };

    // True once in each standstill that lasts the timeout. The key's thread is null for all threads together.
    bool has_stalled(const Device& device, const Thread* thread, uint64_t calls, Nanoseconds elapsed);

    std::map<std::pair<const Device*, const Thread*>, Standstill> standstills_;
    std::map<const Thread*, uint64_t> own_work_calls_;
};

}  // namespace fencepost::hooks
