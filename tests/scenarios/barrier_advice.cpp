// advice.*: which barriers a run did not need. The twin that gets no advice has taken it, or has a need that is easy to
// miss.

#include <algorithm>

#include "script.h"

using namespace fencepost::test;

namespace {

constexpr const char* kUnneeded = "advice.barrier-unneeded";
constexpr const char* kTooWide = "advice.barrier-too-wide";
const Settings kAdviceOn{{"advice", "on"}};

}  // namespace

#define ADVISED(name, rule) TWINS(Advice, name, note(rule), .settings = kAdviceOn)

// Advice comes with the device's end, and notes do not fail a legal twin by themselves.
#define END_RUN_WITH(count) \
    finish();               \
    finish_run();           \
    ASSERT_EQ(findings().size(), size_t{count})
#define END_RUN() END_RUN_WITH(buggy ? 1U : 0U)

ADVISED(BetweenUnrelatedWork, kUnneeded) {
    overwrite(buffer());
    if (buggy) sync(kEverything, kEverything);
    overwrite(buffer());
    END_RUN();
    if (buggy) expect_mentions(verify(), {"1 command in 1 run", "only what this run did"});
}

LEGAL(Advice, IsOffByDefault) {
    overwrite(buffer());
    sync(kEverything, kEverything);
    overwrite(buffer());
    END_RUN();
}

ADVISED(AllCommandsBeforeADraw, kTooWide) {
    const Buffer vertices = buffer();
    copy(commands(), buffer(), vertices);
    sync(buggy ? kEverything : kTransferWrite, buggy ? kEverything : kVertexRead);
    run_shader("read_storage.comp", {storage(buffer())});
    draw_vertices(*this, commands(), vertices, 0);
    END_RUN();
    if (!buggy) return;
    EXPECT_EQ(verify().fields.at("/fix_code"),
              variant.api == Api::Sync2 ? "barrier.srcStageMask = VK_PIPELINE_STAGE_2_COPY_BIT;\n"
                                          "barrier.srcAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT;\n"
                                          "barrier.dstStageMask = VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT;\n"
                                          "barrier.dstAccessMask = VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT;"
                                        : "srcStageMask = VK_PIPELINE_STAGE_TRANSFER_BIT;\n"
                                          "barrier.srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT;\n"
                                          "dstStageMask = VK_PIPELINE_STAGE_VERTEX_INPUT_BIT;\n"
                                          "barrier.dstAccessMask = VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT;");
}

ADVISED(OnlyIfOtherWorkCouldOverlap, kTooWide) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kEverything, kEverything);
    copy_out(data);
    if (buggy) run_shader("read_storage.comp", {storage(buffer())});
    END_RUN();
}

ADVISED(OneOfTwoDuplicates, kUnneeded) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, kTransferRead);
    if (buggy) sync(kTransferWrite, kTransferRead);
    copy_out(data);
    END_RUN();
}

ADVISED(NotALinkOfAChain, kUnneeded) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, {kCompute});
    sync({kCompute}, {kVertex});
    sync({kVertex}, kTransferRead);
    if (buggy) sync({kFragment}, {kFragment});
    copy_out(data);
    END_RUN();
}

ADVISED(NotOneThatASingleRunNeeds, kUnneeded) {
    for (int frame = 0; frame < 20; ++frame) {
        const Buffer data = buffer();
        overwrite(data);
        sync(kTransferWrite, kTransferRead);
        copy_out(frame == 13 && !buggy ? data : buffer());
        flush();
    }
    END_RUN();
    if (buggy) expect_mentions(verify(), {"39 commands in 20 runs"});
}

ADVISED(NotOneThatAHostWaitMakesRedundant, kUnneeded) {
    const Buffer data = buffer();
    overwrite(data);
    finish();
    sync(kTransferWrite, kTransferRead, {.buffer = data});
    copy_out(buggy ? buffer() : data);
    END_RUN();
}

ADVISED(NotOneAfterReadsOfAQuietBuffer, kUnneeded) {
    const Buffer vertices = buffer();
    for (int frame = 0; frame < 4; ++frame) {
        finish();
        draw_vertices(*this, commands(), vertices, 0);
    }
    sync({kVertexRead.stages}, {kTransfer});
    overwrite(buggy ? buffer() : vertices);
    END_RUN();
}

ADVISED(NotOneBeforeAPossibleRead, kUnneeded) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, kComputeRead);
    run_shader("maybe_read.comp", {storage(buggy ? buffer() : data)});
    END_RUN();
}

ADVISED(NotOneBetweenTwoAtomics, kUnneeded) {
    const Buffer counter = buffer();
    const Scope both{kCompute, kComputeRead.access | kComputeWrite.access};
    run_shader("count.comp", {storage(counter)});
    sync(kComputeWrite, both);
    run_shader("count.comp", {storage(buggy ? buffer() : counter)});
    END_RUN();
}

ADVISED(NotOneBeforeAnUnknownEntryOfATable, kUnneeded) {
    const Image texture = image();
    const Table textures = table({sampled(*this, texture.view)});
    overwrite(texture);
    sync(kTransferWrite, buggy ? kFragmentRead : kComputeRead);
    run_shader_on(textures, "sample_any_entry.comp");
    END_RUN();
}

ADVISED(NotOneAfterAnUnknownEntryOfATable, kUnneeded) {
    const Image texture = image();
    run_shader_on(table({sampled(*this, texture.view)}), "sample_any_entry.comp");
    sync({buggy ? kFragment : kCompute}, {kTransfer});
    overwrite(texture);
    END_RUN();
}

BUGGY(Advice, NoneAfterAnUnseenWrite, note("layer.limit"), .settings = kAdviceOn) {
    run_shader_on(table({storage(buffer())}), "write_any_entry.comp");
    sync(kEverything, kEverything);
    overwrite(buffer());
    END_RUN();
    expect_mentions(verify(), {"No advice"});
}

ADVISED(ATransitionIsNarrowedAndKept, kTooWide) {
    const Image picture = image();
    overwrite(picture);
    run_shader("read_storage.comp", {storage(buffer())});
    transition(picture, kGeneral, kSource, buggy ? kEverything : kTransferWrite, kTransferRead);
    copy_out(picture, {kSource});
    transition(picture, kSource, kSampled, {kTransfer}, kComputeRead);
    run_shader("read_storage.comp", {storage(buffer())});
    END_RUN();
}

ADVISED(NotOneThatLeadsToTheHost, kUnneeded) {
    const Buffer result = buffer({.mapped = true});
    overwrite(result);
    sync(kTransferWrite, {buggy ? kVertex : kCompute});
    sync({kCompute}, {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT});
    END_RUN();
}

ADVISED(NotOneBetweenAWaitAndItsReset, kUnneeded) {
    VkEvent done = event();
    const Barrier split{.source = kTransfer, .destination = kCompute};
    set_event(commands(), done, split);
    wait_event(commands(), done, split);
    sync({kCompute}, {kTransfer});
    reset_event(commands(), done, buggy ? kAllCommands : kTransfer);
    END_RUN();
}

ADVISED(NotOneThatExtendsASemaphore, kUnneeded) {
    const Buffer data = buffer();
    VkSemaphore filled = semaphore();
    overwrite(data);
    flush({.signals = {{filled}}}, graphics2);
    sync({kCompute}, kTransferRead);
    copy_out(data);
    flush({.waits = {{.semaphore = filled, .stages = buggy ? kTransfer : kCompute}}});
    END_RUN();
}

LEGAL(Advice, NoneOnALineWhoseMasksVary, .settings = kAdviceOn) {
    for (const Scope& source : {kEverything, kTransferWrite}) {
        const Buffer data = buffer();
        run_shader("read_storage.comp", {storage(buffer())});
        overwrite(data);
        sync(source, kTransferRead);
        copy_out(data);
    }
    END_RUN();
}

// Both barriers come through one wrapper.
SCENARIO(Advice, RankedByTheWorkHeldBack, .settings = kAdviceOn, .speeds = kLate) {
    int line = 0;
    run(graphics, [&](auto commands) {
        barrier(commands);
        fill(commands, buffer(), 0);
        barrier(commands), line = __LINE__;
        for (int i = 0; i < 3; ++i) fill(commands, buffer(), 0);
    });
    finish_run();
    expect_findings({note(kUnneeded), note(kUnneeded)});
    ASSERT_EQ(findings().size(), 2U);
    expect_mentions(findings()[0], {"3 commands", "for this one only"});
    const std::vector<LoggedFrame> stack = findings()[0].sides.at(0).stack;
    EXPECT_TRUE(std::ranges::any_of(stack, [&](const LoggedFrame& frame) { return frame.line == line; }));
    expect_mentions(findings()[1], {"1 command "});
}

SCENARIO(Advice, ComesAtExit, .settings = kAdviceOn, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        run(graphics, [&](auto commands) { barrier(commands); });
        std::exit(0);  // NOLINT(concurrency-mt-unsafe)
    });
    EXPECT_EQ(child.status, 0);
    expect_note(kUnneeded);
}

#undef END_RUN
#undef END_RUN_WITH
#undef ADVISED
