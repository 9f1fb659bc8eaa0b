#include "memory/tracker.h"

#include <gtest/gtest.h>

#include "api/layouts.h"
#include "masks.h"

namespace fencepost::test {
namespace {

using enum AccessType;

constexpr Grade kSomewhere{Certainty::Certain, Extent::Somewhere, Doubt::OffsetFromMemory};
constexpr Grade kPossible{Certainty::Possible, Extent::Somewhere, Doubt::UnknownCondition};

Region bytes(uint64_t begin, uint64_t end) { return {.span = {begin, end}}; }

Region mips(uint8_t begin, uint8_t end) { return {.span = {0, 1}, .mips = {begin, end}, .aspects = kColorAspect}; }

// Null if there is none.
const Conflict* only(std::span<const Conflict> conflicts) {
    EXPECT_LE(conflicts.size(), 1U);
    return conflicts.empty() ? nullptr : conflicts.data();
}

// The commands of one queue, each at the next tick, entered as the engine enters them.
class TrackerTest : public testing::Test {
  protected:
    TrackerTest() {
        create(buffer, bytes(0, 1024));
        create(other, bytes(0, 1024));
        create(image, mips(0, 4));
    }

    const Conflict* access(Resource& resource, const Region& region, AccessType type, Grade grade = {}) {
        return only(tracker_.access({.region = region, .resource = &resource, .type = type, .grade = grade}, ++tick));
    }

    const Conflict* atomic_add() {
        return only(tracker_.access({.region = bytes(0, 4), .resource = &buffer, .type = kComputeWrite, .atomic = true},
                                    ++tick));
    }

    void barrier(const BarrierMasks& masks) {
        const Dependency scopes(masks);
        lane_.order.add(lane_.order.first_scope(scopes.source, tick++), scopes.destination);
        lane_.order.commit();
    }

    void barrier(Resource& resource, const Region& region, const BarrierMasks& masks) {
        const Dependency scopes(masks);
        tracker_.make_visible(resource, region, lane_.order.first_scope(scopes.source, tick), scopes.destination,
                              tick + 1);
        barrier({masks.source_stages, 0, masks.destination_stages, 0});
    }

    const Conflict* transition(const Region& region, const BarrierMasks& masks) {
        const Dependency scopes(masks);
        const FirstScope first = lane_.order.first_scope(scopes.source, tick);
        const Conflict* conflict =
            only(tracker_.transition(image, region, {&first, 1}, scopes.destination, tick + 1, {}));
        barrier({masks.source_stages, 0, masks.destination_stages, 0});
        return conflict;
    }

    void wait_on_host() { host_.join(Point{0, tick}); }

    void bind(Resource& resource, uint64_t offset) {
        resource.backing = Ref<>(&memory_);
        resource.memory_offset = offset;
        resource.history->aliased = true;
        memory_.state.used.insert({{.span = resource.bytes_in_memory()}, &resource});
    }

    // `proved`, and with the access at tick `earlier`.
    static void expect_hazard(const Conflict* conflict, Tick earlier, Ordered ordered) {
        ASSERT_NE(conflict, nullptr);
        EXPECT_TRUE(conflict->proved);
        EXPECT_EQ(conflict->earlier.tick, earlier);
        EXPECT_EQ(conflict->ordered, ordered);
    }

    static bool is_unproved(const Conflict* conflict) { return conflict != nullptr && !conflict->proved; }

    Buffer buffer;
    Buffer other;
    Image image;
    Tick tick = 0;

  private:
    template <typename T>
    void create(T& resource, const Region& whole) {
        memory_.type = Memory::kType;
        resource.type = T::kType;
        resource.whole = whole;
        resource.history = std::make_shared<History>(T::kType == Image::kType);
    }

    Memory memory_;
    Clock host_;
    Lane lane_;
    Tracker tracker_{host_, lane_, false};
};

TEST_F(TrackerTest, AReadAfterAWriteConflictsWhereTheyOverlap) {
    access(buffer, bytes(0, 64), CopyWrite);
    EXPECT_EQ(access(buffer, bytes(64, 128), kComputeRead), nullptr);
    EXPECT_EQ(access(other, bytes(0, 64), kComputeRead), nullptr);
    const Conflict* conflict = access(buffer, bytes(60, 128), kComputeRead);
    ASSERT_NO_FATAL_FAILURE(expect_hazard(conflict, 1, Ordered::No));
    EXPECT_EQ(conflict->overlap, bytes(60, 64));
}

TEST_F(TrackerTest, AWriteMustFollowTheReadsOfEveryStage) {
    access(buffer, bytes(0, 64), kFragmentRead);
    EXPECT_EQ(access(buffer, bytes(0, 64), kComputeRead), nullptr);
    barrier({kCompute, 0, kCopy, 0});
    expect_hazard(access(buffer, bytes(0, 64), CopyWrite), 1, Ordered::No);
}

TEST_F(TrackerTest, AWriteAfterAWriteNeedsAMemoryDependency) {
    access(buffer, bytes(0, 64), CopyWrite);
    barrier({kCopy, 0, kCopy, 0});
    expect_hazard(access(buffer, bytes(0, 64), CopyWrite), 1, Ordered::InExecution);
    barrier({kCopy, kTransferWrite, kCopy, 0});
    expect_hazard(access(buffer, bytes(0, 64), CopyWrite), 3, Ordered::AndAvailable);
    barrier({kCopy, kTransferWrite, kCopy, kTransferWrite});
    EXPECT_EQ(access(buffer, bytes(0, 64), CopyWrite), nullptr);
}

TEST_F(TrackerTest, AWriteAfterAReadNeedsOnlyAnExecutionDependency) {
    access(buffer, bytes(0, 64), CopyWrite);
    barrier(kCopyToCompute);
    EXPECT_EQ(access(buffer, bytes(0, 64), kComputeRead), nullptr);
    barrier({kCompute, 0, kCopy, 0});
    EXPECT_EQ(access(buffer, bytes(0, 64), CopyWrite), nullptr);
}

TEST_F(TrackerTest, OverwritingPartOfAWriteLeavesTheRest) {
    access(buffer, bytes(0, 64), CopyWrite);
    barrier({kCopy, kTransferWrite, kCompute, kShaderWrite});
    access(buffer, bytes(16, 32), kComputeWrite);
    barrier({kCompute, kShaderWrite, kFragment, kShaderRead});
    barrier({kCompute, kShaderWrite, kCopy, 0});
    access(buffer, bytes(64, 80), CopyWrite);
    EXPECT_EQ(access(buffer, bytes(0, 64), kFragmentRead), nullptr);
    expect_hazard(access(buffer, bytes(16, 32), CopyRead), 3, Ordered::AndAvailable);
    expect_hazard(access(buffer, bytes(32, 48), CopyRead), 1, Ordered::AndAvailable);
}

TEST_F(TrackerTest, ABufferBarrierOrdersAllWorkButFlushesOnlyItsRange) {
    access(buffer, bytes(0, 64), CopyWrite);
    access(other, bytes(0, 64), CopyWrite);
    access(other, bytes(64, 128), CopyRead);
    barrier(buffer, bytes(0, 32), kCopyToCompute);
    EXPECT_EQ(access(buffer, bytes(0, 32), kComputeRead), nullptr);
    EXPECT_EQ(access(other, bytes(64, 128), kComputeWrite), nullptr);
    expect_hazard(access(buffer, bytes(32, 64), kComputeRead), 1, Ordered::InExecution);
    expect_hazard(access(other, bytes(0, 32), kComputeRead), 2, Ordered::InExecution);
}

TEST_F(TrackerTest, AGlobalBarrierShowsWhatABufferBarrierHasFlushed) {
    access(buffer, bytes(0, 64), CopyWrite);
    barrier(buffer, bytes(0, 64), {kCopy, kTransferWrite, kVertex, 0});
    barrier({kVertex, 0, kCompute, kShaderRead});
    EXPECT_EQ(access(buffer, bytes(0, 64), kComputeRead), nullptr);
    expect_hazard(access(buffer, bytes(0, 64), kFragmentRead), 1, Ordered::AndAvailable);
}

TEST_F(TrackerTest, WorkThatTheHostHasSeenFinishConflictsWithNothing) {
    access(buffer, bytes(0, 64), kComputeRead);
    wait_on_host();
    EXPECT_EQ(access(buffer, bytes(0, 64), CopyWrite), nullptr);
    EXPECT_EQ(buffer.history->accesses.size(), 1U);
}

TEST_F(TrackerTest, AtomicsConflictOnlyWithPlainAccesses) {
    atomic_add();
    EXPECT_EQ(atomic_add(), nullptr);
    expect_hazard(access(buffer, bytes(0, 4), kComputeRead), 2, Ordered::No);
}

TEST_F(TrackerTest, InterleavedWritesDoNotConflictNorHideEachOther) {
    access(buffer, {.span = {0, 256}, .stripes = {8, 0, 4}}, kComputeWrite);
    EXPECT_EQ(access(buffer, {.span = {0, 256}, .stripes = {8, 4, 4}}, kComputeWrite), nullptr);
    expect_hazard(access(buffer, bytes(16, 20), CopyRead), 1, Ordered::No);
}

TEST_F(TrackerTest, ATransitionIsAWriteBetweenTheHalvesOfItsBarrier) {
    access(image, mips(0, 4), CopyWrite);
    EXPECT_EQ(transition(mips(0, 2), kCopyToCompute), nullptr);
    EXPECT_EQ(access(image, mips(0, 1), kComputeRead), nullptr);
    expect_hazard(access(image, mips(1, 2), kFragmentRead), 2, Ordered::No);
    expect_hazard(transition(mips(2, 3), {kCopy, 0, kCompute, kShaderRead}), 1, Ordered::InExecution);
}

TEST_F(TrackerTest, ATransitionMustFollowEarlierReads) {
    access(image, mips(0, 2), kFragmentRead);
    EXPECT_EQ(transition(mips(0, 1), {kFragment, 0, kCompute, kShaderWrite}), nullptr);
    expect_hazard(transition(mips(1, 2), {kTop, 0, kCopy, kTransferWrite}), 1, Ordered::No);
}

TEST_F(TrackerTest, TransitionsOfOneQueueRunInSubmissionOrder) {
    transition(mips(0, 1), {kTop, 0, kBottom, 0});
    EXPECT_EQ(transition(mips(0, 1), {kTop, 0, kCopy, kTransferWrite}), nullptr);
    EXPECT_EQ(access(image, mips(0, 1), CopyWrite), nullptr);
}

TEST_F(TrackerTest, AnInexactReadIsProvedToMeetOnlyWritesThatCoverIt) {
    access(buffer, bytes(0, 32), CopyWrite);
    EXPECT_TRUE(is_unproved(access(buffer, bytes(0, 64), kComputeRead, kSomewhere)));
    expect_hazard(access(buffer, bytes(8, 24), kComputeRead, kSomewhere), 1, Ordered::No);
}

TEST_F(TrackerTest, SeveralWritesCanCoverAnInexactRead) {
    for (uint8_t mip = 0; mip < 4; ++mip) access(image, mips(mip, mip + 1), CopyWrite);
    expect_hazard(access(image, mips(0, 4), kComputeRead, kSomewhere), 4, Ordered::No);
}

TEST_F(TrackerTest, TwoInexactAccessesAreNeverProvedToMeet) {
    access(buffer, bytes(0, 64), kComputeWrite, kSomewhere);
    EXPECT_TRUE(is_unproved(access(buffer, bytes(0, 64), kComputeRead, kSomewhere)));
}

TEST_F(TrackerTest, AWriteThatMayNotHappenNeitherAccusesNorHidesAnother) {
    access(buffer, bytes(0, 64), CopyWrite);
    EXPECT_TRUE(is_unproved(access(buffer, bytes(0, 64), kComputeWrite, kPossible)));
    EXPECT_EQ(access(buffer, bytes(0, 64), UnknownWrite, Grade::excuse()), nullptr);
    expect_hazard(access(buffer, bytes(0, 64), kFragmentRead), 1, Ordered::No);
}

TEST_F(TrackerTest, BuffersInOneMemoryConflictWhereTheyShareBytes) {
    bind(buffer, 0);
    bind(other, 512);
    access(buffer, bytes(512, 576), CopyWrite);
    EXPECT_EQ(access(other, bytes(512, 576), kComputeRead), nullptr);
    const Conflict* conflict = access(other, bytes(0, 16), kComputeRead);
    ASSERT_NO_FATAL_FAILURE(expect_hazard(conflict, 1, Ordered::No));
    EXPECT_EQ(conflict->resource, &buffer);
    EXPECT_EQ(conflict->overlap, bytes(512, 528));
}

TEST_F(TrackerTest, AnExactAccessFindsItsRivalAmongAnyNumberOfRecords) {
    for (uint64_t byte = 0; byte < 1024; byte += 2) access(buffer, bytes(byte, byte + 1), CopyWrite);
    barrier(buffer, bytes(0, 1022), kCopyToCompute);
    expect_hazard(access(buffer, bytes(0, 1024), kComputeRead), 512, Ordered::InExecution);
}

TEST_F(TrackerTest, AConflictOnItsOwnQueueHidesNoneOnAnother) {
    const Clock host;
    const Lane second_lane{.index = 1};
    Tracker second(host, second_lane, false);
    access(buffer, bytes(0, 32), CopyWrite);
    EXPECT_TRUE(second.access({.region = bytes(32, 64), .resource = &buffer, .type = CopyWrite}, 5).empty());
    const auto conflicts = second.access({.region = bytes(0, 64), .resource = &buffer, .type = CopyRead}, 6);
    ASSERT_EQ(conflicts.size(), 2U);
    EXPECT_EQ(conflicts[0].earlier.at(), (Point{1, 5}));
    EXPECT_EQ(conflicts[1].earlier.at(), (Point{0, 1}));
}

TEST_F(TrackerTest, RepeatedReadsKeepOneRecord) {
    for (int draw = 0; draw < 100; ++draw) access(buffer, bytes(0, 64), kFragmentRead);
    EXPECT_EQ(buffer.history->accesses.size(), 1U);
    expect_hazard(access(buffer, bytes(0, 64), CopyWrite), 100, Ordered::No);
}

}  // namespace
}  // namespace fencepost::test
