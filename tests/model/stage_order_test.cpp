#include "order/stage_order.h"

#include <gtest/gtest.h>

#include <random>

#include "masks.h"

namespace fencepost::test {
namespace {

using enum Ordered;
using enum AccessType;

// The commands of one queue, each at the next tick.
struct Commands {
    PastAccess access(AccessType type) { return {++tick, order.lane, order.group(), {}, {}, type}; }

    void barriers(std::initializer_list<BarrierMasks> all) {
        for (const BarrierMasks& masks : all) {
            const Dependency dependency(masks);
            order.add(order.first_scope(dependency.source, tick), dependency.destination);
        }
        order.commit();
        ++tick;
    }

    void barrier(const BarrierMasks& masks) { barriers({masks}); }

    void wait_for(const Commands& other, Stages signal, Stages wait) {
        order.add_semaphore(other.order.first_scope({source_scope(signal)}, other.tick), destination_scope(wait));
        order.commit();
    }

    StageOrder order;
    Tick tick = 0;
};

Ordered across(AccessType earlier, std::initializer_list<BarrierMasks> barriers, AccessType later) {
    Commands queue;
    const PastAccess access = queue.access(earlier);
    for (const BarrierMasks& masks : barriers) queue.barrier(masks);
    return queue.order.orders(access, later);
}

TEST(StageOrder, AWriteNeedsOrderAvailabilityAndVisibility) {
    EXPECT_EQ(across(CopyWrite, {}, kComputeRead), No);
    EXPECT_EQ(across(CopyWrite, {{kCopy, 0, kCompute, kShaderRead}}, kComputeRead), InExecution);
    EXPECT_EQ(across(CopyWrite, {{kCopy, kTransferWrite, kCompute, 0}}, kComputeRead), AndAvailable);
    EXPECT_EQ(across(CopyWrite, {kCopyToCompute}, kComputeRead), AndVisible);
    EXPECT_EQ(across(CopyWrite, {kCopyToCompute}, kFragmentRead), No);
}

TEST(StageOrder, AReadNeedsOnlyOrder) {
    EXPECT_EQ(across(kComputeRead, {{kCompute, 0, kCopy, 0}}, CopyWrite), AndVisible);
    EXPECT_EQ(across(kComputeRead, {{kFragment, 0, kCopy, 0}}, CopyWrite), No);
}

TEST(StageOrder, ExecutionScopesWidenButAccessScopesDoNot) {
    EXPECT_EQ(across(kVertexShaderWrite, {{kFragment, kShaderWrite, kCopy, kTransferRead}}, CopyRead), InExecution);
    EXPECT_EQ(across(CopyWrite, {{kCopy, kTransferWrite, kVertex, kShaderRead}}, kFragmentRead), AndAvailable);
    EXPECT_EQ(across(kFragmentRead, {{kVertex, 0, kCopy, 0}}, CopyWrite), No);
    EXPECT_EQ(across(CopyRead, {{kCopy, 0, kFragment, 0}}, kVertexShaderWrite), No);
}

TEST(StageOrder, TheEndsOfThePipeMeanAllOrNothingAndHaveNoAccesses) {
    EXPECT_EQ(across(CopyRead, {{kTop, 0, kAllCommands, 0}}, kComputeWrite), No);
    EXPECT_EQ(across(CopyRead, {{kAllCommands, 0, kBottom, 0}}, kComputeWrite), No);
    EXPECT_EQ(across(CopyWrite, {{kBottom, kMemoryWrite, kTop, kMemoryRead}}, kComputeRead), InExecution);
}

TEST(StageOrder, GroupsOfStagesAndAccessesHoldOnlyTheirMembers) {
    EXPECT_EQ(across(BlitWrite, {{kTransfer, kMemoryWrite, kCompute, kShaderRead}}, kComputeRead), AndVisible);
    EXPECT_EQ(across(BlitWrite, {kCopyToCompute}, kComputeRead), No);
    EXPECT_EQ(across(CopyWrite, {kCopyToCompute}, kComputeUniformRead), AndAvailable);
    EXPECT_EQ(across(kComputeRead, {{VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT, 0, kCopy, 0}}, CopyWrite), No);
    EXPECT_EQ(across(CopyWrite, {BarrierMasks::full()}, HostRead), No);
    EXPECT_EQ(across(CopyWrite, {{kCopy, kTransferWrite, kHostStage, VK_ACCESS_2_HOST_READ_BIT}}, HostRead),
              AndVisible);
}

TEST(StageOrder, BarriersChainWhereTheirScopesMeet) {
    const BarrierMasks flush{kCopy, kTransferWrite, kVertex, 0};
    const BarrierMasks invalidate{kFragment, 0, kCompute, kShaderRead};
    EXPECT_EQ(across(CopyWrite, {flush, invalidate}, kComputeRead), AndVisible);
    EXPECT_EQ(across(CopyWrite, {invalidate, flush}, kComputeRead), No);
    EXPECT_EQ(across(CopyWrite, {{kCopy, kTransferWrite, kColor, 0}, invalidate}, kComputeRead), No);
}

TEST(StageOrder, TheBarriersOfOneCommandDoNotChain) {
    Commands queue;
    const PastAccess write = queue.access(CopyWrite);
    queue.barriers({{kCopy, kTransferWrite, kVertex, 0}, {kVertex, 0, kCompute, kShaderRead}});
    EXPECT_EQ(queue.order.orders(write, kComputeRead), No);
}

TEST(StageOrder, ABarrierHoldsNothingAfterItNorOnAnotherQueue) {
    Commands queue;
    Commands other;
    other.order.lane = 1;
    const PastAccess elsewhere = other.access(CopyWrite);
    queue.access(CopyRead);
    queue.barrier(BarrierMasks::full());
    EXPECT_EQ(queue.order.orders(queue.access(CopyWrite), kComputeRead), No);
    EXPECT_EQ(queue.order.orders(elsewhere, kComputeRead), No);
}

TEST(StageOrder, AnEventHoldsOnlyWhatPrecedesItsSet) {
    Commands queue;
    const Dependency dependency(kCopyToCompute);
    const PastAccess before = queue.access(CopyWrite);
    const FirstScope set = queue.order.first_scope(dependency.source, queue.tick);
    const PastAccess between = queue.access(CopyWrite);
    queue.order.add(set, dependency.destination);
    queue.order.commit();
    EXPECT_EQ(queue.order.orders(before, kComputeRead), AndVisible);
    EXPECT_EQ(queue.order.orders(between, kComputeRead), No);
}

TEST(StageOrder, ASemaphoreOrdersOnlyItsStagesAndNeedsNoAccessMasks) {
    Commands signaler;
    signaler.order.lane = 1;
    const PastAccess copy = signaler.access(CopyWrite);
    const PastAccess dispatch = signaler.access(kComputeWrite);
    Commands waiter;
    waiter.wait_for(signaler, kCopy, kFragment);
    EXPECT_EQ(waiter.order.orders(copy, kFragmentRead), AndVisible);
    EXPECT_EQ(waiter.order.orders(copy, kVertexShaderRead), No);
    EXPECT_EQ(waiter.order.orders(dispatch, kFragmentRead), No);

    waiter.barrier({kFragment, 0, kVertex, 0});
    EXPECT_EQ(waiter.order.orders(copy, kVertexShaderRead), AndVisible);
}

TEST(StageOrder, ABarrierInASubpassHoldsOnlyInsideIt) {
    const BarrierMasks masks{kColor, kMemoryWrite, kFragment, kMemoryRead};
    Commands queue;
    const PastAccess outside = queue.access(ColorWrite);
    queue.order.begin_subpass(++queue.tick, 7);
    const PastAccess inside = queue.access(ColorWrite);
    queue.barrier(masks);
    EXPECT_EQ(queue.order.orders(inside, InputAttachmentRead), AndVisible);
    EXPECT_EQ(queue.order.orders(outside, InputAttachmentRead), No);
    queue.order.end_pass();
    EXPECT_EQ(queue.order.orders(inside, kFragmentRead), No);
}

TEST(StageOrder, RepeatedBarriersDoNotPileUpAndFinishedOnesGo) {
    Commands queue;
    for (int frame = 0; frame < 100; ++frame) {
        queue.access(CopyWrite);
        queue.barrier(kCopyToCompute);
    }
    EXPECT_EQ(queue.order.guarantees().size(), 1U);
    Clock host;
    host.join(Point{0, queue.tick});
    queue.order.drop_finished(host);
    EXPECT_TRUE(queue.order.guarantees().empty());
}

// The specification's chains, followed one barrier at a time with nothing merged or dropped.
Ordered by_following_chains(AccessType earlier, std::span<const Dependency> barriers, AccessType later) {
    std::vector<Ordered> reached;
    Ordered most = No;
    for (const Dependency& barrier : barriers) {
        Ordered here = barrier.source.accesses.has(earlier)                ? AndAvailable
                       : (barrier.source.stages & stages_of(earlier)) != 0 ? InExecution
                                                                           : No;
        for (size_t i = 0; i < reached.size(); ++i) {
            if ((barriers[i].destination.stages & barrier.source.stages) != 0) here = std::max(here, reached[i]);
        }
        reached.push_back(here);
        if (here == No || (barrier.destination.stages & stages_of(later)) == 0) continue;
        const bool is_enough = !is_write(earlier) || (here == AndAvailable && barrier.destination.accesses.has(later));
        most = std::max(most, is_enough ? AndVisible : here);
    }
    return most;
}

TEST(StageOrder, AgreesWithFollowingEveryChain) {
    constexpr std::array kStages{kTop,      kBottom, kCopy,           kCompute,    kVertex,
                                 kFragment, kColor,  kCopy | kVertex, kAllCommands};
    constexpr std::array kAccesses{VkAccessFlags2{0}, kTransferWrite | kTransferRead, kShaderRead, kShaderWrite,
                                   kMemoryRead | kMemoryWrite};
    constexpr std::array kTypes{CopyRead,      CopyWrite,          kComputeRead, kComputeWrite,
                                kFragmentRead, kVertexShaderWrite, ColorWrite};
    std::array<int, 4> outcomes{};
    for (uint32_t seed = 0; seed < 1000; ++seed) {
        std::mt19937 random(seed);
        const auto any = [&](const auto& choices) { return choices[random() % choices.size()]; };
        Commands queue;
        std::vector<PastAccess> accesses;
        std::vector<Dependency> barriers;
        for (int step = 0; step < 10; ++step) {
            const BarrierMasks masks{any(kStages), any(kAccesses), any(kStages), any(kAccesses)};
            accesses.push_back(queue.access(any(kTypes)));
            barriers.emplace_back(masks);
            queue.barrier(masks);
            const AccessType later = any(kTypes);
            for (size_t i = 0; i < accesses.size(); ++i) {
                const Ordered expected = by_following_chains(accesses[i].type, std::span(barriers).subspan(i), later);
                ASSERT_EQ(queue.order.orders(accesses[i], later), expected) << "seed " << seed << ", step " << step;
                ++outcomes.at(static_cast<size_t>(expected));
            }
        }
    }
    EXPECT_GT(std::ranges::min(outcomes), 1000);
}

}  // namespace
}  // namespace fencepost::test
