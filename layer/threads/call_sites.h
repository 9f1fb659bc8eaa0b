#pragma once

#include <algorithm>
#include <array>

#include "api/api.h"
#include "platform/clock.h"
#include "platform/stack_cache.h"

namespace fencepost {

// A finding has named this call, so from now on calls from its site get their whole stacks.
void want_stacks_at(CallSite call);

// Finds where one thread's calls come from. Whole stacks are taken while they cost under about 1% of the thread's time,
// and always at the sites that are wanted.
class CallSites {
  public:
    struct Context {
        const CallersAbove& callers;
        bool all_stacks = false;
    };

    // `call` holds the hook's return address. The result is in the application, and has a stack if one was taken.
    // Each command has a budget of its own, so that polls cannot use up that of submits.
    CallSite locate(CallSite call, const Context& context) {
        uint16_t& taken = stacks_taken_[static_cast<size_t>(call.command())];
        const bool in_budget = taken < kMostOfOneCommand;
        taken += in_budget ? 1 : 0;
        return locate(call, context, in_budget);
    }
    CallSite locate_recorded(CallSite call, const Context& context) {
        const bool in_budget = commands_left_ > 0;
        commands_left_ -= in_budget ? 1 : 0;
        return locate(call, context, in_budget);
    }

    // The return addresses of the recorded commands that need `locate_recorded`, for now.
    CodeRange recorded_calls_to_locate(const Context& context) const;
    bool has_just_run_out() { return commands_left_ == 0 && --commands_left_ < 0; }

    void earn_until(Nanoseconds now) {
        if (now - earned_until_ >= kEarningPeriod) [[unlikely]] {
            earn(now);
        }
    }

  private:
    // A recorded command's stack costs some 20 ns, and a walk some 5 microseconds.
    static constexpr Nanoseconds kEarningPeriod = std::chrono::milliseconds(100);
    static constexpr int64_t kCommandsPerPeriod = 25'000;
    static constexpr int64_t kWalksPerPeriod = 100;
    static constexpr int64_t kMostCommands = 100'000;
    static constexpr int64_t kOfOneCommandPerPeriod = 10'000;
    static constexpr int64_t kMostOfOneCommand = 60'000;
    static constexpr int64_t kMostWalks = 20'000;

    CallSite locate(CallSite call, const Context& context, bool in_budget);
    void earn(Nanoseconds now);

    int64_t commands_left_ = kMostCommands;
    int64_t walks_left_ = kMostWalks;
    Nanoseconds earned_until_{};
    StackCache cache_;
    std::array<uint16_t, static_cast<size_t>(Command::Count)> stacks_taken_{};
};

}  // namespace fencepost
