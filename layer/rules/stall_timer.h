#pragma once

#include <algorithm>

#include "threads/host_wait.h"

namespace fencepost::rules {

// Decides from periodic looks at a wait whether it has stalled. It reads no clock: the caller says how much time
// passed.
class StallTimer {
  public:
    enum class Verdict : uint8_t { Waiting, Stalled, Abandoned };

    struct Look {
        Nanoseconds elapsed{};  // since the last look
        bool inside = false;    // the thread is blocked in the call now
        uint64_t attempts = 0;
        uint64_t progress = 0;  // changes whenever something that the wait depends on advances
    };

    explicit StallTimer(Nanoseconds timeout) : timeout_(timeout) {}

    // A stall is noticed at most two periods late.
    Nanoseconds period() const { return std::max<Nanoseconds>(timeout_ / 16, std::chrono::milliseconds(1)); }

    Verdict look(HostWait::Watch& watch, const Look& now) const {
        // A far longer gap means that the whole process was stopped, which is no time spent waiting.
        const Nanoseconds elapsed = std::min(now.elapsed, 3 * period());
        const bool is_trying = now.inside || now.attempts != watch.attempts;
        const bool advanced = !watch.begun || now.progress != watch.progress;
        watch.stalled = advanced ? Nanoseconds{} : watch.stalled + elapsed;
        watch.untried = is_trying ? Nanoseconds{} : watch.untried + elapsed;
        watch.begun = true;
        watch.attempts = now.attempts;
        watch.progress = now.progress;
        if (watch.untried > timeout_ / 2) return Verdict::Abandoned;
        return is_trying && watch.stalled >= timeout_ ? Verdict::Stalled : Verdict::Waiting;
    }

  private:
    Nanoseconds timeout_;
};

}  // namespace fencepost::rules
