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

    // A far longer gap between looks means that the whole process was stopped, which is no time spent waiting.
    Nanoseconds time_that_counts(Nanoseconds gap) const { return std::min(gap, 3 * period()); }

    Verdict look(HostWait::Watch& watch, const Look& now) const {
        const Nanoseconds elapsed = time_that_counts(now.elapsed);
        const bool is_trying = now.inside || now.attempts != watch.attempts;
        const bool advanced = !watch.begun || now.progress != watch.progress;
        watch.stalled = advanced ? Nanoseconds{} : watch.stalled + elapsed;
        watch.untried = is_trying ? Nanoseconds{} : watch.untried + elapsed;
        watch.begun = true;
        watch.attempts = now.attempts;
        watch.progress = now.progress;
        // One that has been reported is kept for longer, so that its end can be reported too.
        if (watch.untried > (watch.reported ? 8 * timeout_ : timeout_ / 2)) return Verdict::Abandoned;
        return is_trying && watch.stalled >= timeout_ ? Verdict::Stalled : Verdict::Waiting;
    }

  private:
    Nanoseconds timeout_;
};

}  // namespace fencepost::rules
