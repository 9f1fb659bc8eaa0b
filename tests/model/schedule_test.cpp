#include "order/schedule.h"

#include <gtest/gtest.h>

namespace fencepost {
namespace {

TEST(Clock, AnEmptyOneCoversOnlyThePointBeforeEverything) {
    const Clock clock;
    EXPECT_TRUE(clock.covers(Point{7, 0}));
    EXPECT_FALSE(clock.covers(Point{0, 1}));
}

TEST(Clock, APointCoversItsOwnLaneUpToItself) {
    Clock clock;
    clock.join(Point{2, 10});
    clock.join(Point{2, 4});
    EXPECT_TRUE(clock.covers(Point{2, 10}));
    EXPECT_FALSE(clock.covers(Point{2, 11}));
    EXPECT_FALSE(clock.covers(Point{1, 1}));
    clock.clear();
    EXPECT_FALSE(clock.covers(Point{2, 1}));
}

TEST(Clock, AJoinIsTheLeastThatCoversBoth) {
    Clock first;
    first.join(Point{0, 5});
    Clock second;
    second.join(Point{0, 3});
    second.join(Point{3, 8});
    EXPECT_FALSE(first.covers(second));
    EXPECT_FALSE(second.covers(first));

    first.join(second);
    EXPECT_TRUE(first.covers(second));
    EXPECT_EQ((std::array{first[0], first[1], first[2], first[3], first[4]}), (std::array<Tick, 5>{5, 0, 0, 8, 0}));
}

// Does for the schedule what the engine and the semaphore rules do.
class ScheduleTest : public testing::Test {
  protected:
    struct Work {
        std::vector<SemaphoreUse> waits;
        uint64_t signals = 0;  // a value of `timeline`
        LaneKind kind = LaneKind::Commands;
    };

    ScheduleTest() { timeline.is_timeline = true; }

    static SemaphoreUse binary_signal_of(Point finish) { return {.paired = true, .source = finish}; }
    SemaphoreUse value(uint64_t at_least) { return {&timeline, at_least}; }

    // Gives the point at which it finishes.
    Point submit(Queue& queue, const Work& work) {
        Batch& batch = schedule.open(schedule.lane_for(&queue, work.kind), {.submit = ++submits_});
        batch.waits = work.waits;
        if (work.signals != 0) batch.signals.push_back(value(work.signals));
        schedule.close(batch, batch.start().tick + 10);
        if (work.signals != 0) timeline.timeline.held.emplace(work.signals, batch.finish());
        advance();
        return batch.finish();
    }

    void advance() {
        while (const Batch* batch = schedule.release_next()) {
            released.push_back(batch->finish());
            for (const SemaphoreUse& signal : batch->signals) {
                timeline.timeline.held.erase(signal.value);
                timeline.timeline.signals.push_back({signal.value, batch->finish(), kAllCommands});
            }
        }
    }

    void wait_on_host(Point point) {
        schedule.join_host(point);
        schedule.retire(recordings_);
    }

    bool follows(Point later, Point earlier) const { return schedule.find(later)->clock.covers(earlier); }

    Schedule schedule;
    Queue graphics;
    Queue compute;
    Queue transfer;
    Semaphore timeline;
    std::vector<Point> released;

  private:
    RecordingStore recordings_;
    uint64_t submits_ = 0;
};

TEST_F(ScheduleTest, SubmissionOrderAloneFinishesNothing) {
    const Point first = submit(graphics, {});
    const Point elsewhere = submit(compute, {});
    const Point second = submit(graphics, {});
    EXPECT_EQ(released, (std::vector{first, elsewhere, second}));
    EXPECT_FALSE(follows(second, first));
    EXPECT_FALSE(follows(elsewhere, first));
}

TEST_F(ScheduleTest, AWaitFollowsAllBeforeItsSignalAndNothingAfter) {
    const Point before = submit(transfer, {});
    const Point signal = submit(transfer, {});
    const Point after = submit(transfer, {});
    const Point wait = submit(graphics, {{binary_signal_of(signal)}});
    const Point next = submit(graphics, {});
    EXPECT_TRUE(follows(wait, before));
    EXPECT_TRUE(follows(next, signal));
    EXPECT_FALSE(follows(next, after));
}

TEST_F(ScheduleTest, SemaphoresChainThroughAThirdQueue) {
    const Point upload = submit(transfer, {});
    const Point cull = submit(compute, {{binary_signal_of(upload)}});
    EXPECT_TRUE(follows(submit(graphics, {{binary_signal_of(cull)}}), upload));
}

TEST_F(ScheduleTest, AWaitBeforeItsSignalHoldsItsQueueAndNoOther) {
    const Point wait = submit(graphics, {{value(1)}});
    const Point behind = submit(graphics, {});
    const Point elsewhere = submit(transfer, {});
    EXPECT_TRUE(schedule.is_held(behind));
    EXPECT_TRUE(schedule.is_pending(behind));
    EXPECT_EQ(released, std::vector{elsewhere});

    const Point signal = submit(compute, {.signals = 1});
    EXPECT_EQ(released, (std::vector{elsewhere, signal, wait, behind}));
    EXPECT_TRUE(follows(behind, signal));
    EXPECT_FALSE(schedule.has_held());
}

TEST_F(ScheduleTest, ATimelineWaitPairsWithTheLowestSignalThatReachesIt) {
    submit(compute, {.signals = 2});
    const Point enough = submit(compute, {.signals = 5});
    const Point more = submit(compute, {.signals = 9});
    const Point wait = submit(graphics, {{value(3)}});
    EXPECT_TRUE(follows(wait, enough));
    EXPECT_FALSE(follows(wait, more));
}

TEST_F(ScheduleTest, AWaitForAValueAlreadyReachedOrdersNothing) {
    timeline.timeline.reached = 4;
    const Point signal = submit(compute, {.signals = 5});
    const Point wait = submit(graphics, {{value(4)}});
    EXPECT_FALSE(schedule.is_held(wait));
    EXPECT_FALSE(follows(wait, signal));
}

TEST_F(ScheduleTest, AHostSignalCarriesWhatTheHostHasSeen) {
    const Point upload = submit(transfer, {});
    const Point wait = submit(graphics, {{value(1)}});
    wait_on_host(upload);
    timeline.timeline.reached = 1;
    advance();
    EXPECT_TRUE(follows(wait, upload));
}

TEST_F(ScheduleTest, ACycleOfWaitsStaysHeld) {
    submit(graphics, {{value(2)}, 1});
    submit(compute, {{value(1)}, 2});
    EXPECT_TRUE(released.empty());
    EXPECT_TRUE(schedule.has_held());
}

TEST_F(ScheduleTest, AHostWaitRetiresWhatPrecedesItAndNoMore) {
    const Point upload = submit(transfer, {});
    const Point next_upload = submit(transfer, {});
    const Point frame = submit(graphics, {{binary_signal_of(upload)}});
    const Point next_frame = submit(graphics, {});
    wait_on_host(frame);
    for (const Point finished : {upload, frame}) {
        EXPECT_FALSE(schedule.is_pending(finished));
        EXPECT_EQ(schedule.find(finished), nullptr);
    }
    EXPECT_TRUE(schedule.is_pending(next_upload));
    EXPECT_TRUE(schedule.is_pending(next_frame));
    EXPECT_TRUE(follows(submit(compute, {}), upload));
}

TEST_F(ScheduleTest, ABatchInReusedMemoryWaitsForNothingOfTheLast) {
    wait_on_host(submit(graphics, {{binary_signal_of(submit(compute, {}))}, 1}));
    const Batch& batch = *schedule.find(submit(graphics, {}));
    EXPECT_TRUE(batch.waits.empty());
    EXPECT_TRUE(batch.signals.empty());
}

TEST_F(ScheduleTest, WorkKnownToHaveRunReleasesWhatItWaitedForFirst) {
    timeline.shared = true;
    const Point last = submit(graphics, {{value(2)}});
    const Point first = submit(compute, {{value(1)}, 2});
    EXPECT_TRUE(schedule.is_held_by_another_api());
    schedule.force(last);
    advance();
    EXPECT_EQ(released, (std::vector{first, last}));
    EXPECT_TRUE(follows(last, first));
}

TEST_F(ScheduleTest, ASparseBindFollowsOnlyTheSignalsOfItsQueue) {
    const Point signal = submit(graphics, {.signals = 1});
    const Point plain = submit(graphics, {});
    EXPECT_FALSE(follows(submit(graphics, {.kind = LaneKind::Sparse}), signal));
    const Point bind = submit(graphics, {.signals = 2, .kind = LaneKind::Sparse});
    EXPECT_TRUE(follows(bind, signal));
    EXPECT_FALSE(follows(bind, plain));
}

TEST_F(ScheduleTest, APresentIsNotOrderedWithTheSubmitsOfItsQueue) {
    const Point draw = submit(graphics, {.signals = 1});
    const Point present = submit(graphics, {.kind = LaneKind::Present});
    EXPECT_FALSE(follows(present, draw));
    wait_on_host(submit(graphics, {.signals = 2}));
    EXPECT_TRUE(schedule.is_pending(present));
}

TEST_F(ScheduleTest, ExcusedWorkIsNotPendingButOrdersNothing) {
    const Point work = submit(graphics, {});
    schedule.excuse(work);
    EXPECT_FALSE(schedule.is_pending(work));
    EXPECT_FALSE(follows(submit(compute, {}), work));
}

TEST_F(ScheduleTest, EveryTickOfABatchFindsIt) {
    const std::array ends{submit(graphics, {}), submit(graphics, {}), submit(graphics, {})};
    Point at{ends[0].lane, 1};
    for (const Point end : ends) {
        for (; at.tick <= end.tick; ++at.tick) EXPECT_EQ(schedule.find(at)->finish(), end);
    }
}

}  // namespace
}  // namespace fencepost
