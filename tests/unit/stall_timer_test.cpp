#include "rules/stall_timer.h"

#include <gtest/gtest.h>

#include <functional>

namespace fencepost::rules {
namespace {

using namespace std::chrono_literals;
using Verdict = StallTimer::Verdict;

// The test is the clock: it says how much time passes between looks.
class StallTimerTest : public ::testing::Test {
  protected:
    static constexpr Nanoseconds kTimeout = 1600ms;
    static constexpr Nanoseconds kPeriod = 100ms;

    Verdict look_after(Nanoseconds elapsed) {
        now += elapsed;
        state.elapsed = elapsed;
        return timer.look(watch, state);
    }

    // Looks once a period, after `step`, until there is a verdict or ten timeouts have passed.
    Verdict watch_while(const std::function<void()>& step = [] {}) {
        for (const Nanoseconds end = now + 10 * kTimeout; now < end;) {
            step();
            if (const Verdict verdict = look_after(kPeriod); verdict != Verdict::Waiting) return verdict;
        }
        return Verdict::Waiting;
    }

    StallTimer timer{kTimeout};
    HostWait::Watch watch;
    StallTimer::Look state{.inside = true, .attempts = 1};
    Nanoseconds now{};
};

TEST_F(StallTimerTest, ABlockedWaitStallsOneTimeoutAfterTheFirstLook) {
    EXPECT_EQ(timer.period(), kPeriod);
    EXPECT_EQ(watch_while(), Verdict::Stalled);
    EXPECT_EQ(now, kPeriod + kTimeout);
    EXPECT_EQ(watch.stalled, kTimeout);
}

TEST_F(StallTimerTest, TimeBeforeTheFirstLookDoesNotCount) {
    EXPECT_EQ(look_after(1h), Verdict::Waiting);
    EXPECT_EQ(watch.stalled, 0ms);
}

TEST_F(StallTimerTest, RetriesAddUpEvenIfNoLookCatchesOneInside) {
    state.inside = false;
    EXPECT_EQ(watch_while([&] { ++state.attempts; }), Verdict::Stalled);
    EXPECT_EQ(now, kPeriod + kTimeout);
}

TEST_F(StallTimerTest, SlowProgressIsNoStallUntilItStops) {
    EXPECT_EQ(watch_while([&] { state.progress = now / kTimeout; }), Verdict::Waiting);
    ++state.progress;
    const Nanoseconds last_progress = now + kPeriod;
    EXPECT_EQ(watch_while(), Verdict::Stalled);
    EXPECT_EQ(now, last_progress + kTimeout);
}

TEST_F(StallTimerTest, APollThatIsNotRepeatedIsAbandoned) {
    state.inside = false;
    EXPECT_EQ(watch_while(), Verdict::Abandoned);
    EXPECT_LT(now, kTimeout);
}

TEST_F(StallTimerTest, ALoopThatGivesUpJustInTimeIsNoStall) {
    state.inside = false;
    EXPECT_EQ(watch_while([&] { state.attempts += now < kTimeout ? 1 : 0; }), Verdict::Abandoned);
}

TEST_F(StallTimerTest, ASuspensionCountsAsThreePeriods) {
    look_after(kPeriod);
    EXPECT_EQ(look_after(1h), Verdict::Waiting);
    EXPECT_EQ(watch.stalled, 3 * kPeriod);
    EXPECT_EQ(watch_while(), Verdict::Stalled);
}

TEST(StallTimer, ATinyTimeoutDoesNotMakeTheWatchdogSpin) { EXPECT_EQ(StallTimer(1ms).period(), 1ms); }

}  // namespace
}  // namespace fencepost::rules
