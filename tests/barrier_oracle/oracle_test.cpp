// Checks the oracle on programs whose verdict the specification gives. The layer has no part in these.

#include "barrier_oracle/oracle.h"

#include <gtest/gtest.h>

#include "barrier_oracle/describe.h"
#include "barrier_oracle/generator.h"
#include "barrier_oracle/shrink.h"
#include "barrier_oracle/validity.h"

namespace fencepost::barrier_oracle {
namespace {

using namespace stage;

constexpr Place kBuffer{BufferA};
constexpr Place kImage{ImageA};
constexpr Place kDepth{Depth};
constexpr VkImageLayout kSampledLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;

constexpr Masks kWritten{kCompute, access::kStorageWrite};
constexpr Masks kRead{kCompute, access::kStorageRead};
constexpr Masks kCleared{kClear, access::kTransferWrite};
constexpr Masks kSampledRead{kCompute, access::kSampled};
constexpr Masks kDrawn{kColor, access::kColorWrite};
constexpr Masks kInput{kFragment, access::kInput};

const Command kWrite{Kind::WriteStorage, {}, kBuffer};
const Command kReadBack{Kind::ReadStorage, kBuffer};
const Command kClearImage{Kind::Clear, {}, kImage};
const Command kSample{Kind::Sample, kImage};
const Command kDraw{.kind = Kind::Draw, .draw = {.writes_color = true}};
const Command kReadInput{.kind = Kind::Draw, .draw = {.reads_input = true}};
const Command kEnd{Kind::EndPass};

Command barrier(Masks source, Masks destination, Place place = {}, VkImageLayout layout = kUndefined) {
    return {.kind = Kind::Barrier, .dependencies = {{source, destination, place, layout}}};
}

Command batch(uint8_t queue) { return {.kind = Kind::Batch, .queue = queue}; }

Dependency between(int from, int to, Masks source, Masks destination) {
    return {.source = source, .destination = destination, .from_subpass = from, .to_subpass = to};
}

Command pass(Attachment attachment, Subpass subpass, std::vector<Dependency> dependencies = {}) {
    return {.kind = Kind::BeginPass,
            .dependencies = std::move(dependencies),
            .attachments = {attachment},
            .subpass = subpass};
}

Command next(Subpass subpass) { return {.kind = Kind::NextSubpass, .subpass = subpass}; }

// The commands follow a first batch, so they have the ids 1, 2 and so on. Gives the first hazard's rule.
std::string verdict(const std::vector<Command>& commands, std::vector<Link> links = {}, bool compute_family = false) {
    Program program{.compute_family = compute_family, .links = std::move(links)};
    std::fill(&program.initial_layouts[ImageA], &program.initial_layouts[AliasX], kGeneral);
    program.append(batch(0));
    for (const Command& command : commands) program.append(command);
    if (!settle(program)) return "invalid";
    const std::optional<std::vector<Hazard>> hazards = judge(program);
    if (!hazards) return "unclear";
    return hazards->empty() ? "legal" : std::array{"RAW", "WAR", "WAW", "race"}[hazards->front().rule];
}

TEST(BarrierOracle, AReadNeedsOrderAvailabilityAndVisibility) {
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, kRead), kReadBack}), "legal");
    EXPECT_EQ(verdict({kWrite, kReadBack}), "RAW");
    EXPECT_EQ(verdict({kWrite, barrier({kCompute}, kRead), kReadBack}), "RAW");
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, {kCompute}), kReadBack}), "RAW");
    EXPECT_EQ(verdict({barrier(kWritten, kRead), kWrite, kReadBack}), "RAW");
}

TEST(BarrierOracle, AWriteAfterAReadNeedsOnlyOrderOnAnyResource) {
    EXPECT_EQ(verdict({kReadBack, kWrite}), "WAR");
    EXPECT_EQ(verdict({kReadBack, barrier({kCompute}, {kCompute}, {BufferB}), kWrite}), "legal");
    EXPECT_EQ(verdict({kReadBack, barrier({kBottom}, {kTop}), kWrite}), "legal");
    EXPECT_EQ(verdict({kReadBack, barrier({kTop}, {kAll}), kWrite}), "WAR");
    EXPECT_EQ(verdict({kReadBack, barrier({kCompute}, {kIndirect}), kWrite}), "legal");
    EXPECT_EQ(verdict({kReadBack, barrier({kColor}, {kCompute}), kWrite}), "WAR");
}

TEST(BarrierOracle, AWriteAfterAWriteNeedsVisibilityUnlessItWasRead) {
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, kWritten), kWrite}), "legal");
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, kRead), kWrite}), "WAW");
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, kRead), kReadBack, barrier({kCompute}, {kCompute}), kWrite}), "legal");
}

TEST(BarrierOracle, AccessScopesNeverWiden) {
    EXPECT_EQ(verdict({kWrite, barrier({kBottom, access::kMemoryWrite}, kRead), kReadBack}), "RAW");
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, {kIndirect, access::kMemoryRead}), kReadBack}), "RAW");
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, {kCompute, access::kShaderRead}), kReadBack}), "legal");
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, {kCompute, access::kShaderRead}), {Kind::ReadUniform, kBuffer}}),
              "RAW");
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, kRead, {BufferA, 1, 3}), kReadBack}), "RAW");
}

TEST(BarrierOracle, DisjointPartsDoNotConflict) {
    EXPECT_EQ(verdict({kWrite, {Kind::ReadStorage, {BufferA, 1}}}), "legal");
    EXPECT_EQ(verdict({kClearImage, {Kind::Sample, {ImageA, 1}}, {Kind::Sample, {ImageA, 0, 1, 1}}}), "legal");
    EXPECT_EQ(
        verdict({{Kind::Blit, {.resource = ImageA, .half = Half::Left}, {.resource = ImageA, .half = Half::Right}}}),
        "legal");
}

TEST(BarrierOracle, DependenciesChainWhereTheirScopesMeet) {
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, {kVertex}), barrier({kFragment}, kRead), kReadBack}), "legal");
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, {kFragment}), barrier({kVertex}, kRead), kReadBack}), "RAW");
    EXPECT_EQ(verdict({{Kind::Fill, {}, kBuffer}, barrier({kCopy, access::kTransferWrite}, kRead), kReadBack}), "RAW");
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, {kCopy}), barrier({kBlit}, kRead), kReadBack}), "RAW");
    EXPECT_EQ(verdict({kWrite, barrier({kCompute}, kRead), barrier(kWritten, {kCompute}), kReadBack}), "RAW");
    const Command both{.kind = Kind::Barrier, .dependencies = {{kWritten, {kCopy}}, {{kCopy}, kRead}}};
    EXPECT_EQ(verdict({kWrite, both, kReadBack}), "RAW");
}

TEST(BarrierOracle, ATransitionIsAWriteBetweenItsHalves) {
    EXPECT_EQ(verdict({kClearImage, barrier(kCleared, kSampledRead, kImage, kSampledLayout), kSample}), "legal");
    EXPECT_EQ(verdict({kClearImage, barrier({kClear}, kSampledRead, kImage, kSampledLayout)}), "WAW");
    EXPECT_EQ(verdict({kSample, barrier({kTop}, kSampledRead, kImage, kSampledLayout)}), "WAR");
    EXPECT_EQ(verdict({kSample, barrier({kTop}, kSampledRead, kImage, kGeneral)}), "legal");
    EXPECT_EQ(verdict({barrier({}, {kCompute}, kImage, kSampledLayout), kSample}), "RAW");
}

TEST(BarrierOracle, OnlyAChainOrAllCommandsReachesATransition) {
    const Command transition = barrier({}, {}, kImage, kSampledLayout);
    EXPECT_EQ(verdict({transition, barrier({kAll}, kSampledRead), kSample}), "legal");
    EXPECT_EQ(verdict({transition, barrier({kGraphics | kCompute | kTransfer}, kSampledRead), kSample}), "RAW");
    EXPECT_EQ(verdict({kClearImage, barrier(kCleared, {kTop}), transition}), "legal");
    EXPECT_EQ(verdict({transition, barrier({}, kSampledRead, kImage, kGeneral), kSample}), "legal");
}

TEST(BarrierOracle, WorkBetweenSetAndWaitIsInNeitherScope) {
    const Command wait{.kind = Kind::WaitEvent, .dependencies = {{kWritten, kRead}}};
    EXPECT_EQ(verdict({kWrite, {.kind = Kind::SetEvent, .wait = 3}, wait, kReadBack}), "legal");
    EXPECT_EQ(verdict({{.kind = Kind::SetEvent, .wait = 3}, kWrite, wait, kReadBack}), "RAW");
    EXPECT_EQ(verdict({kWrite, {.kind = Kind::SetEvent, .wait = 4}, kReadBack, wait}), "RAW");
}

TEST(BarrierOracle, OutsideWorkNeedOnlyMeetTheLoadAndTheStore) {
    const Subpass color{.color = 0, .general = true};
    EXPECT_EQ(verdict({kClearImage, barrier(kCleared, {kColor, access::kColorRead}), pass({kImage}, color), kDraw,
                       kDraw, kEnd, barrier(kDrawn, kSampledRead), kSample}),
              "legal");
    EXPECT_EQ(verdict({kClearImage, barrier(kCleared, kDrawn), pass({kImage}, color), kEnd}), "RAW");
    EXPECT_EQ(verdict({pass({kImage}, color), kEnd, pass({kImage}, color), kEnd}), "RAW");
}

TEST(BarrierOracle, EveryStoreButNoneWrites) {
    const auto test_then_sample = [](VkAttachmentStoreOp store) {
        return verdict({pass({kDepth, VK_ATTACHMENT_LOAD_OP_LOAD, store}, {.depth = 0, .general = true}),
                        {.kind = Kind::Draw, .draw = {.tests_depth = true}},
                        kEnd,
                        {Kind::Sample, kDepth}});
    };
    EXPECT_EQ(test_then_sample(VK_ATTACHMENT_STORE_OP_NONE), "legal");
    EXPECT_EQ(test_then_sample(VK_ATTACHMENT_STORE_OP_DONT_CARE), "RAW");
}

TEST(BarrierOracle, ImplicitDependenciesWaitForNothingAndShowNothing) {
    const Attachment cleared{kImage, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_STORE_OP_STORE, true, kSampledLayout};
    EXPECT_EQ(verdict({pass(cleared, {.color = 0}), kDraw, kEnd}), "legal");
    EXPECT_EQ(verdict({kSample, pass(cleared, {.color = 0}), kEnd}), "WAR");
    EXPECT_EQ(verdict({kSample, pass(cleared, {.color = 0}, {between(kExternal, 0, {kCompute}, kDrawn)}), kEnd}),
              "legal");
    EXPECT_EQ(verdict({pass(cleared, {.color = 0}, {between(kExternal, 0, {}, {kColor})}), kEnd}), "WAW");
    EXPECT_EQ(verdict({pass(cleared, {.color = 0}), kEnd, barrier(kDrawn, kSampledRead), kSample}), "RAW");
    EXPECT_EQ(verdict({pass(cleared, {.color = 0}, {between(0, kExternal, kDrawn, kSampledRead)}), kEnd, kSample}),
              "legal");
}

TEST(BarrierOracle, SubpassesAreOrderedOnlyByDependencies) {
    const auto draw_then_read = [](std::vector<Dependency> dependencies) {
        return verdict({pass({kImage}, {.color = 0, .general = true}, std::move(dependencies)), kDraw,
                        next({.general = true}), next({.input = 0, .general = true}), kReadInput, kEnd});
    };
    EXPECT_EQ(draw_then_read({}), "RAW");
    EXPECT_EQ(draw_then_read({between(0, 2, kDrawn, kInput)}), "legal");
    EXPECT_EQ(draw_then_read({between(0, 1, kDrawn, kInput)}), "RAW");
    EXPECT_EQ(draw_then_read({between(0, 1, kDrawn, {kFragment}), between(1, 2, {kFragment}, kInput)}), "legal");
}

TEST(BarrierOracle, OneTransitionServesEverySubpassThatUsesItsLayout) {
    const auto read_twice = [](std::vector<Dependency> dependencies) {
        return verdict({pass({kImage}, {.color = 0}, std::move(dependencies)), kDraw, next({.input = 0}), kReadInput,
                        next({.input = 0}), kReadInput, kEnd});
    };
    EXPECT_EQ(read_twice({between(0, 1, kDrawn, kInput), between(0, 2, kDrawn, kInput)}), "legal");
    EXPECT_EQ(read_twice({between(0, 1, kDrawn, kInput)}), "RAW");
}

TEST(BarrierOracle, AnInputAttachmentIsNotInRasterizationOrder) {
    const Command begin = pass({kImage}, {.color = 0, .input = 0, .self_dependency = true});
    EXPECT_EQ(verdict({begin, kDraw, kReadInput, kEnd}), "RAW");
    EXPECT_EQ(verdict({begin, kReadInput, kDraw, kEnd}), "WAR");
    EXPECT_EQ(verdict({begin, kDraw, barrier(kDrawn, kInput), kReadInput, kEnd}), "legal");
    EXPECT_EQ(verdict({begin, barrier(kDrawn, {kFragment}), kEnd, barrier({kFragment}, kSampledRead), kSample}), "RAW");
}

TEST(BarrierOracle, ADepthResolveIsAColourWrite) {
    const Command begin{.kind = Kind::BeginRendering,
                        .attachments = {{{MultiDepth}}, {kDepth}},
                        .subpass = {.depth = 0, .depth_resolve = 1}};
    const Command sample{Kind::Sample, kDepth};
    EXPECT_EQ(verdict({begin, {Kind::SuspendAndResume}, kEnd, barrier(kDrawn, kSampledRead), sample}), "legal");
    EXPECT_EQ(verdict({begin, kEnd, barrier({kLate, access::kDepthWrite}, kSampledRead), sample}), "RAW");
}

TEST(BarrierOracle, SemaphoresKeepToTheirStageMasks) {
    EXPECT_EQ(verdict({kWrite, batch(0), kReadBack}), "RAW");
    EXPECT_EQ(verdict({kWrite, batch(1), kReadBack}), "race");
    EXPECT_EQ(verdict({kWrite, batch(1), batch(1), kReadBack}, {{Link::Binary, 0, 2, kCompute, kIndirect}}), "legal");
    EXPECT_EQ(verdict({kWrite, batch(1), kReadBack}, {{Link::Binary, 0, 2, kCopy, kAll}}), "RAW");
    EXPECT_EQ(verdict({kWrite, batch(1), kReadBack}, {{Link::Timeline, 0, 2, kAll, kCopy}}), "RAW");
    EXPECT_EQ(verdict({kWrite, batch(1), barrier({kCopy}, kRead), kReadBack}, {{Link::Binary, 0, 2, kAll, kCopy}}),
              "legal");
}

TEST(BarrierOracle, AHostWaitCoversWhatItSawFinish) {
    EXPECT_EQ(verdict({kWrite, batch(1), kReadBack}, {{Link::Fence, 0, 2}}), "legal");
    EXPECT_EQ(verdict({batch(0), kWrite, batch(1), kReadBack}, {{Link::Fence, 0, 3}}), "race");
    EXPECT_EQ(verdict({batch(0), kWrite, batch(1), kReadBack}, {{Link::QueueIdle, 0, 3}}), "legal");
    EXPECT_EQ(verdict({batch(1), kWrite, batch(0), kReadBack}, {{Link::QueueIdle, 0, 3}}), "race");
    EXPECT_EQ(verdict({batch(1), kWrite, batch(0), kReadBack}, {{Link::DeviceIdle, 0, 3}}), "legal");
}

TEST(BarrierOracle, EachHalfOfAnOwnershipTransferKeepsItsOwnMasks) {
    const auto hand_over = [](Masks source, Masks destination) {
        Command release = barrier(source, {}, kImage, kSampledLayout);
        Command acquire = barrier({}, destination, kImage);
        release.dependencies[0].ownership = Ownership::Release;
        acquire.dependencies[0].ownership = Ownership::Acquire;
        return verdict({kClearImage, release, batch(1), acquire, kSample}, {{Link::Binary, 0, 3}}, true);
    };
    EXPECT_EQ(hand_over(kCleared, kSampledRead), "legal");
    EXPECT_EQ(hand_over({kClear}, kSampledRead), "WAW");
    EXPECT_EQ(hand_over(kCleared, {kCopy}), "RAW");
}

TEST(BarrierOracle, AliasesConflictByMemory) {
    const Command write{Kind::WriteStorage, {}, {LowAlias, 2}};
    EXPECT_EQ(verdict({write, {Kind::ReadStorage, {HighAlias, 0}}}), "RAW");
    EXPECT_EQ(verdict({write, {Kind::ReadStorage, {HighAlias, 1}}}), "legal");
    EXPECT_EQ(verdict({{Kind::ReadStorage, {UnderImages, 3}}, barrier({}, {}, {AliasX, 1}, kGeneral)}), "WAR");
}

TEST(BarrierOracle, LeavesOutWhatDependsOnTheReading) {
    EXPECT_EQ(verdict({kWrite, barrier(kWritten, {}), barrier({kAll}, kRead), kReadBack}), "unclear");
    EXPECT_EQ(verdict({kClearImage, {Kind::Sample, whole(ImageA)}}), "unclear");
    EXPECT_EQ(verdict({{Kind::WriteStorage, {}, {LowAlias, 2}},
                       barrier(kWritten, kRead, whole(LowAlias)),
                       {Kind::ReadStorage, {HighAlias}}}),
              "unclear");
}

TEST(BarrierOracle, RefusesInvalidPrograms) {
    EXPECT_EQ(verdict({barrier({kCopy, access::kStorageWrite}, {})}), "invalid");
    EXPECT_EQ(verdict({barrier({}, {}, kImage, kSampledLayout), kClearImage}), "invalid");
    EXPECT_EQ(verdict({kDraw}), "invalid");
}

TEST(BarrierOracle, ShrinksToTheHazard) {
    uint64_t seed = 1;
    while (generate(seed).hazards.empty() || generate(seed).program.size() < 10) ++seed;
    const Case least = shrink(generate(seed), [](const Case& other) { return !other.hazards.empty(); });
    EXPECT_FALSE(least.hazards.empty());
    EXPECT_LT(least.program.size(), 10) << describe(least.program);
}

}  // namespace
}  // namespace fencepost::barrier_oracle
