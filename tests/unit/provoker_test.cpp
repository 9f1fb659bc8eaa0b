#include "rules/provoker.h"

#include <gtest/gtest.h>

#include <deque>
#include <memory>
#include <vector>

namespace fencepost::rules {
namespace {

using namespace std::chrono_literals;

// Plays a program in which a second thread uses an object some time after a first, on a clock of its own.
class Provoking : public testing::Test, Holder {
  protected:
    struct Handover {
        uintptr_t site;
        Nanoseconds gap;
        bool locked = true;
    };
    struct Hold {
        Nanoseconds start;
        Nanoseconds length;
    };
    struct Object {
        Usage usage;
        Sharing sharing;
    };

    Provoking() { provoker_->restart(now_); }

    Nanoseconds run_time() const { return now_ - kStart; }

    void hand_over(Object& object, const Handover& handover) {
        const Nanoseconds due = now_ + handover.gap;
        intruder_at_ = handover.locked ? Nanoseconds::max() : due;
        provoker_->use_shared(use_of(object, handover.site, 1), object.sharing);
        now_ = std::max(now_, due);
        intruder_at_ = Nanoseconds::max();
        provoker_->use_shared(use_of(object, handover.site + 1, 2), object.sharing);
    }

    // Frames are further apart than any hold is long, so only the handovers within them are suspects.
    template <typename Frame>
    void play(Nanoseconds duration, Frame frame) {
        for (const Nanoseconds end = now_ + duration; now_ < end; now_ += frame_gap_) frame();
    }

    Nanoseconds longest_hold_since(Nanoseconds time) const {
        Nanoseconds longest{};
        for (const Hold& hold : holds_) {
            if (hold.start >= kStart + time) longest = std::max(longest, hold.length);
        }
        return longest;
    }

    Provoker::Use use_of(Object& object, uintptr_t site, ThreadId thread) {
        return {*this, *budget_, object.usage, {Command::vkQueueSubmit, site}, thread, true, may_hold_};
    }

    static constexpr Nanoseconds kStart = 1000s;
    Nanoseconds now_ = kStart;
    Nanoseconds frame_gap_ = 20ms;
    Nanoseconds intruder_at_ = Nanoseconds::max();
    const HoldBudget* budget_ = &kDefaultHoldBudget;
    bool may_hold_ = true;
    std::unique_ptr<Provoker> provoker_ = std::make_unique<Provoker>();
    Object object_;
    std::vector<Hold> holds_;
    int races_proven_ = 0;

  private:
    Nanoseconds now() override { return now_; }
    bool hold(Nanoseconds /*at_least*/, Nanoseconds until) override {
        const bool walked_in = intruder_at_ <= until;
        const Nanoseconds end = walked_in ? intruder_at_ : until;
        holds_.push_back({now_, end - now_});
        now_ = end;
        races_proven_ += walked_in ? 1 : 0;
        return walked_in;
    }
};

TEST_F(Provoking, ProvesARaceAtItsSecondOccurrence) {
    hand_over(object_, {100, 5ms, false});
    EXPECT_TRUE(holds_.empty());
    now_ += 20ms;
    hand_over(object_, {100, 5ms, false});
    EXPECT_EQ(races_proven_, 1);
}

TEST_F(Provoking, HoldsNothingForAGapBeyondTheLongestHold) {
    play(5s, [&] { hand_over(object_, {100, 40ms, false}); });
    EXPECT_TRUE(holds_.empty());
    budget_ = &kHardHoldBudget;
    play(5s, [&] { hand_over(object_, {100, 40ms, false}); });
    EXPECT_GT(races_proven_, 0);
}

TEST_F(Provoking, HoldsNoCallThatMayNotBeHeld) {
    may_hold_ = false;
    play(1s, [&] { hand_over(object_, {100, 1ms, false}); });
    EXPECT_TRUE(holds_.empty());
}

TEST_F(Provoking, TriesALockedPairLessAndLessOften) {
    play(10s, [&] { hand_over(object_, {100, 1ms}); });
    const size_t early = holds_.size();
    play(10s, [&] { hand_over(object_, {100, 1ms}); });
    EXPECT_GT(early, 10U);
    EXPECT_LT(holds_.size() - early, early / 4);
}

TEST_F(Provoking, KeepsToItsBudgetAndStillFindsTheOneRace) {
    std::deque<Object> objects(60);
    play(20s, [&] {
        for (size_t i = 0; i < objects.size(); ++i) {
            hand_over(objects[i], {100 + 2 * i, 300us, i != 47});
            ASSERT_LE(provoker_->totals().held, 100ms + run_time() / 50);
        }
    });
    EXPECT_GT(races_proven_, 0);
    EXPECT_EQ(provoker_->totals().holds, holds_.size());
    EXPECT_EQ(provoker_->totals().longest_hold, longest_hold_since(0s));
}

TEST_F(Provoking, DiesAwayThoughNewObjectsKeepComing) {
    std::deque<Object> objects;
    play(90s, [&] {
        objects.emplace_back();
        for (int use = 0; use < 2; ++use, now_ += 20ms) {
            hand_over(objects.back(), {100, 10ms});
            hand_over(objects.back(), {200, 1ms});
        }
    });
    EXPECT_GT(longest_hold_since(20s), 10ms);
    EXPECT_GT(longest_hold_since(31s), 0ms);
    EXPECT_LE(longest_hold_since(31s), 2ms);
}

TEST_F(Provoking, ANewPairOfCallsWakesItAgain) {
    play(60s, [&] { hand_over(object_, {100, 10ms}); });
    Object late;
    play(100ms, [&] { hand_over(late, {200, 10ms, false}); });
    EXPECT_GT(races_proven_, 0);
}

TEST_F(Provoking, ShortLivedObjectsAreJudgedByTheirSite) {
    play(100ms, [&] {
        Object fresh;
        const Provoker::Use first = use_of(fresh, 100, 1);
        const Nanoseconds due = intruder_at_ = now_ + 1ms;
        provoker_->use_unshared(first);
        fresh.usage.last_call = first.call;
        now_ = due;
        provoker_->learn_from_first_handover(use_of(fresh, 101, 2));
    });
    EXPECT_GT(races_proven_, 0);
}

TEST_F(Provoking, ARestartForgetsTheSuspects) {
    hand_over(object_, {100, 1ms, false});
    provoker_->restart(now_ += 20ms);
    hand_over(object_, {100, 1ms, false});
    EXPECT_TRUE(holds_.empty());
}

}  // namespace
}  // namespace fencepost::rules
