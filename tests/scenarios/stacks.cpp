// Findings are told apart, suppressed and explained by their whole stacks.

#include <cstdio>
#include <set>

#include "hang_support.h"

namespace fencepost::test {
namespace {

const std::string kInUse = error("lifetime.destroyed-in-use");

// An engine's wrappers, whose call sites all their callers share.
namespace rhi {
void clear(App& app, VkBuffer buffer) {
    app.run(app.graphics, [&](VkCommandBuffer commands) { app.fill(commands, buffer); });
}
void destroy(App& app, VkBuffer buffer) {
    app.destroy(buffer);
    vkDeviceWaitIdle(app.device);
}
}  // namespace rhi

VkBuffer overlay_draws(App& app) {
    VkBuffer buffer = app.buffer();
    rhi::clear(app, buffer);
    return buffer;
}
VkBuffer shadows_draw(App& app) {
    VkBuffer buffer = app.buffer({.size = 512, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT});
    rhi::clear(app, buffer);
    return buffer;
}
void overlay_frees(App& app, VkBuffer buffer) { rhi::destroy(app, buffer); }
void shadows_free(App& app, VkBuffer buffer) { rhi::destroy(app, buffer); }

void free_deep_down(App& app, VkBuffer buffer, int depth) {
    if (depth == 0) return rhi::destroy(app, buffer);
    free_deep_down(app, buffer, depth - 1);
}

// Each number below 32 gives a stack of its own, as each of these lines is on it or not.
void free_by_route(App& app, VkBuffer buffer, unsigned route) {
    if ((route & 1) != 0) return free_by_route(app, buffer, route - 1);
    if ((route & 2) != 0) return free_by_route(app, buffer, route - 2);
    if ((route & 4) != 0) return free_by_route(app, buffer, route - 4);
    if ((route & 8) != 0) return free_by_route(app, buffer, route - 8);
    if ((route & 16) != 0) return free_by_route(app, buffer, route - 16);
    rhi::destroy(app, buffer);
}

bool passes_through(const LoggedSide& side, std::string_view function) {
    return std::ranges::any_of(side.stack,
                               [&](const LoggedFrame& frame) { return frame.function.ends_with(function); });
}

size_t count_in(const std::string& text, std::string_view piece) {
    size_t count = 0;
    for (size_t at = text.find(piece); at != std::string::npos; at = text.find(piece, at + 1)) ++count;
    return count;
}

// Records until the thread has no budget left for stacks, and then fills the buffer.
void clear_after_many_commands(App& app, VkBuffer buffer) {
    app.run(app.graphics, [&](VkCommandBuffer commands) {
        for (int count = 0; count < 110'000; ++count) vkCmdSetLineWidth(commands, 1);
        app.fill(commands, buffer);
    });
}

void listen(App& app, PFN_vkDebugUtilsMessengerCallbackEXT callback) {
    app.messenger({VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT, nullptr, 0,
                   VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT, VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                   callback});
}

template <bool kPrints, bool kAborts>
void make_a_mistake_with_a_messenger(App& app) {
    listen(app, [](auto, auto, const VkDebugUtilsMessengerCallbackDataEXT* data, void*) {
        if (kPrints) std::fprintf(stderr, "validation: %s\n", data->pMessage);
        if (kAborts) std::abort();
        return VK_FALSE;
    });
    app.submit(app.graphics, {.fence = app.fence(true)});
}

constexpr std::string_view kMistake = "is already signaled";
const Settings kToStderr{{"log_file", "stderr"}};

}  // namespace

SCENARIO(Stacks, EachCallerOfAWrapperHasAFindingOfItsOwn) {
    for (int frame = 0; frame < 3; ++frame) {
        overlay_frees(*this, overlay_draws(*this));
        shadows_free(*this, shadows_draw(*this));
    }
    const auto found = expect_findings({kInUse, kInUse});
    EXPECT_TRUE(found[0].mentions("overlay_frees") && !found[0].mentions("shadows_"));
    EXPECT_TRUE(found[1].mentions("shadows_free") && !found[1].mentions("overlay_"));
    EXPECT_TRUE(std::ranges::any_of(found[1].sides, [](const LoggedSide& side) {
        return side.command == "vkCmdFillBuffer" && passes_through(side, "shadows_draw");
    }));
    EXPECT_EQ(found[1].fields.at("/group"), found[0].fields.at("/id"));
    EXPECT_EQ(count_in(sandbox->text_log(), "the same calls, reached from other callers"), 1U);
}

SCENARIO(Stacks, TheCallersOfARecordedCommandTellFindingsApart, .speeds = kLate) {
    for (const auto draw : {overlay_draws, shadows_draw}) rhi::destroy(*this, draw(*this));
    expect_findings({kInUse, kInUse});
}

SCENARIO(Stacks, SuppressingOneCallerLeavesTheOthers, .speeds = kLate) {
    restart({{"suppressions", sandbox->write_file("known", "function:overlay_draws\n")}});
    for (const auto draw : {overlay_draws, shadows_draw, overlay_draws}) rhi::destroy(*this, draw(*this));
    EXPECT_TRUE(expect_findings({kInUse})[0].mentions("shadows_draw"));
    finish_run();
    EXPECT_EQ(sandbox->log().summaries.at(0).at("/suppressions/0/count"), "2");
}

SCENARIO(Stacks, ASuppressionCanNameADirection, .speeds = kLate) {
    restart({{"suppressions", sandbox->write_file("known", "first:rhi::clear\n")}});
    const Buffer one = buffer();
    const Buffer other = buffer();
    rhi::clear(*this, one);
    run(graphics, [&](VkCommandBuffer commands) {
        for (const Buffer& each : {one, other}) fill(commands, each);
    });
    expect_silent();
    rhi::clear(*this, other);
    EXPECT_TRUE(passes_through(expect_error("barrier.write-after-write").sides.at(1), "clear"));
}

SCENARIO(Stacks, ALaterObjectAtAReportedSiteStillUsesItsSuppression, .speeds = kLate) {
    restart({{"suppressions", sandbox->write_file("known", "object:theirs\n")}});
    for (const char* name : {"ours", "theirs"}) submit(graphics, {.fence = named(fence(true), name)});
    finish_run();
    EXPECT_EQ(findings().size(), 1U);
    EXPECT_EQ(sandbox->log().summaries.at(0).at("/suppressions/0/count"), "1");
}

SCENARIO(Stacks, TheDepthOfARecursionMakesNoNewFinding, .speeds = kLate) {
    for (int depth = 1; depth < 6; ++depth) free_deep_down(*this, overlay_draws(*this), depth);
    expect_findings({kInUse});
}

SCENARIO(Stacks, AGroupHasAtMostSixteenFindingsAndCountsTheRest, .speeds = kLate) {
    for (unsigned route = 0; route < 32; ++route) free_by_route(*this, overlay_draws(*this), route);
    finish_run();
    const size_t reported = findings().size();
    EXPECT_EQ(reported, 16U);
    int counted = 0;
    const Fields summary = sandbox->log().summaries.at(0);
    for (size_t i = 0; i < reported; ++i) counted += std::stoi(summary.at("/findings/" + std::to_string(i) + "/count"));
    EXPECT_EQ(counted, 32);
}

SCENARIO(Stacks, PastTheBudgetASiteGetsItsStackOnceAFindingNamesIt, .speeds = kLate) {
    // In a new process, because wanted sites last as long as one.
    const ChildResult result = in_child([&] {
        for (int frame = 0; frame < 3; ++frame) {
            VkBuffer target = buffer();
            clear_after_many_commands(*this, target);
            rhi::destroy(*this, target);
        }
    });
    ASSERT_EQ(result.status, 0) << result.output;
    const auto found = expect_findings({kInUse, kInUse});
    const auto has_callers = [](const LoggedFinding& finding) {
        return std::ranges::any_of(finding.sides, [](const LoggedSide& side) {
            return side.command == "vkCmdFillBuffer" && passes_through(side, "clear_after_many_commands");
        });
    };
    EXPECT_FALSE(has_callers(found[0]));
    EXPECT_TRUE(has_callers(found[1]));
    EXPECT_EQ(count_in(sandbox->text_log(), "stacks = all"), 1U);
}

SCENARIO(Stacks, AllStacksCatchABugThatHappensOnce, .settings = {{"stacks", "all"}}, .speeds = kLate) {
    VkBuffer target = buffer();
    clear_after_many_commands(*this, target);
    rhi::destroy(*this, target);
    const auto found = expect_findings({kInUse});
    for (const LoggedSide& side : found[0].sides) EXPECT_GT(side.stack.size(), 2U);
}

SCENARIO(Nameless, AnObjectHasItsTraitsAndItsCreator, .speeds = kLate) {
    shadows_free(*this, shadows_draw(*this));
    const LoggedFinding found = expect_findings({kInUse})[0];
    EXPECT_TRUE(found.fields.at("/objects/0/traits").starts_with("512 bytes, TRANSFER_DST"));
    EXPECT_TRUE(std::ranges::any_of(found.fields, [](const auto& field) {
        return field.first.starts_with("/objects/0/created_at/") && field.second.ends_with("shadows_draw");
    }));
    EXPECT_NE(sandbox->text_log().find("created at app"), std::string::npos);
}

SCENARIO(Nameless, ThreadsThatShareANameHaveIds, .speeds = kImmediate) {
    gpu::Gate gate("vkQueueSubmit");
    auto first = spawn("worker", [&] { submit(graphics, Batch{}); });
    ASSERT_TRUE(gate.wait_until_reached());
    auto second = spawn("worker", [&] { submit(graphics, Batch{}); });
    const LoggedFinding race = await_finding("thread.race");
    gate.release();
    first.join();
    second.join();
    EXPECT_EQ(count_in(race.message, "\"worker\" (id "), 2U) << race.message;
    for (const LoggedSide& side : race.sides) EXPECT_TRUE(passes_through(side, "submit"));
    finish_run();
    std::set<std::string> ids;
    const Log log = sandbox->log();
    for (const auto& [key, value] : log.summaries.at(0)) {
        if (key.find("/thread_ids/") != std::string::npos) ids.insert(value);
    }
    EXPECT_TRUE(ids.contains(race.fields.at("/sides/0/thread_id")));
}

SCENARIO(Nameless, AcquiresAndPresentsAreNotCountedAsSubmits, .speeds = kImmediate) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    present(graphics, chain, {.image = acquire(chain, acquired), .waits = {acquired}});
    submit(graphics, Batch{});
    finish_run();
    EXPECT_EQ(sandbox->log().summaries.at(0).at("/submits"), "1");
}

SCENARIO(FailOn, AWarningEndsTheProcessOnlyIfAskedTo, .speeds = kImmediate) {
    const ChildResult result = in_child([&] {
        for (const char* least : {"error", "warning"}) {
            restart({{"hang_timeout_ms", "60"}, {"on_error", "exit"}, {"fail_on", least}});
            VkFence never = fence();
            const auto stuck = spawn("render", [&] { wait(never); });
            await_finding("hang.stall");
            if (least == std::string_view("error")) gpu::signal_externally(never);
            std::fprintf(stderr, "passed %s\n", least);
        }
    });
    EXPECT_EQ(result.status, 66) << result.output;
    EXPECT_EQ(count_in(result.output, "passed error"), 1U);
}

SCENARIO(OnError, AbortComesAfterTheLogIsComplete, .settings = {{"on_error", "abort"}}, .speeds = kImmediate) {
    const ChildResult result = in_child([&] { submit(graphics, {.fence = fence(true)}); });
    EXPECT_EQ(result.death, Death::Aborted) << result.output;
    expect_error("fence.submit-signaled");
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}

SCENARIO(OnError, BreakNeedsADebugger, .settings = {{"on_error", "break"}}, .speeds = kImmediate) {
    const ChildResult result = in_child([&] { submit(graphics, {.fence = fence(true)}); });
    EXPECT_EQ(result.status, 0) << result.output;
    expect_error("fence.submit-signaled");
}

SCENARIO(Messenger, OneThatPrintsIsNotEchoed, .settings = kToStderr, .speeds = kImmediate) {
    const ChildResult result = in_child([&] { make_a_mistake_with_a_messenger<true, false>(*this); });
    EXPECT_EQ(count_in(result.output, kMistake), 1U) << result.output;
    EXPECT_EQ(count_in(result.output, "validation: "), 1U);
}

SCENARIO(Messenger, OneThatIsSilentHidesNothing, .settings = kToStderr, .speeds = kImmediate) {
    const ChildResult result = in_child([&] { make_a_mistake_with_a_messenger<false, false>(*this); });
    EXPECT_EQ(count_in(result.output, kMistake), 1U) << result.output;
}

SCENARIO(Messenger, OneThatOnlyAbortsHidesNothing, .settings = kToStderr, .speeds = kImmediate) {
    const ChildResult result = in_child([&] { make_a_mistake_with_a_messenger<false, true>(*this); });
    EXPECT_EQ(result.death, Death::Aborted);
    EXPECT_EQ(count_in(result.output, kMistake), 1U) << result.output;
}

SCENARIO(Messenger, OneThatPrintsAndAbortsIsNotEchoed, .settings = kToStderr, .speeds = kImmediate) {
    const ChildResult result = in_child([&] { make_a_mistake_with_a_messenger<true, true>(*this); });
    EXPECT_EQ(result.death, Death::Aborted);
    EXPECT_EQ(count_in(result.output, kMistake), 1U) << result.output;
}

}  // namespace fencepost::test
