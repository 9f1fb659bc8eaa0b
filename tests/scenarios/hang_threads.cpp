// Hangs that no wait explains, and what the other threads are doing meanwhile.

#include <csignal>
#include <mutex>

#include "hang_support.h"

namespace fencepost::test {
namespace {

void take_the_scene_lock(std::mutex& scene) { const std::lock_guard lock(scene); }
void upload_meshes(std::mutex& scene) { take_the_scene_lock(scene); }

bool is_blocked_in(const LoggedFinding& finding, std::string_view function) {
    return std::ranges::any_of(finding.fields, [&](const auto& field) {
        return field.first.find("/blocked_at/") != std::string::npos && field.second.ends_with(function);
    });
}

void time_out_on_a_forgotten_fence(App& app) { app.wait(app.named(app.fence(), "forgotten"), kMillisecondNs); }

}  // namespace

SCENARIO(HangThreads, AnotherThreadShowsTheMutexThatItWaitsFor, .settings = kTolerant, .speeds = kImmediate) {
    std::mutex scene;
    VkFence done = fence();
    std::unique_lock held(scene);
    Latch has_called;
    const auto loader = spawn("loader", [&] {
        submit(transfer, Batch{});
        has_called.open();
        upload_meshes(scene);
    });
    has_called.wait();
    const auto stuck = spawn("render", [&] { wait(done); });
    const LoggedFinding found = await_finding("hang.stall");
    gpu::signal_externally(done);
    held.unlock();
    EXPECT_GT(found.sides.at(0).stack.size(), 2U);
    EXPECT_TRUE(is_blocked_in(found, "take_the_scene_lock") && is_blocked_in(found, "upload_meshes"));
    EXPECT_TRUE(eventually([&] {
        return sandbox->text_log().find("now blocked in std::lock_guard") != std::string::npos;
    })) << sandbox->text_log();
}

SCENARIO(HangThreads, OneThatOnlyRecordedAnUnknownCommandHasItsNameAndTime, .settings = kTolerant,
         .speeds = kImmediate) {
    const auto start = std::chrono::steady_clock::now();
    VkFence done = fence();
    VkCommandBuffer commands = command_buffer();
    begin(commands);
    const auto unknown = proc<newer::CmdWithInfo>("vkCmdWriteFromTheFutureEXT");
    Latch has_recorded;
    Latch may_end;
    const auto recorder = spawn("worker", [&] {
        unknown(commands, nullptr);
        has_recorded.open();
        may_end.wait();
    });
    has_recorded.wait();
    const auto stuck = spawn("worker", [&] { wait(done); });
    const LoggedFinding found = await_finding("hang.stall");
    const auto elapsed = std::chrono::steady_clock::now() - start;
    gpu::signal_externally(done);
    may_end.open();
    EXPECT_TRUE(found.message.starts_with("Thread \"worker\" (id ")) << found.message;
    for (const std::string row : {"/threads/0", "/threads/1", "/threads/2"}) {
        EXPECT_NE(found.fields.at(row + "/last_call/thread"), "");
        EXPECT_LT(std::chrono::milliseconds(std::stoll(found.fields.at(row + "/idle_ms"))),
                  elapsed + std::chrono::seconds(1));
    }
}

SCENARIO(HangThreads, AnyCallThatStaysBlocked, .settings = kImpatient, .speeds = kImmediate) {
    gpu::Gate gate("vkAllocateMemory");
    const auto stuck = spawn("loader", [&] { memory(256); });
    const LoggedFinding found = await_finding("hang.stall");
    gate.release();
    EXPECT_EQ(found.severity, "note");
    EXPECT_TRUE(says(found, "inside vkAllocateMemory"));
}

SCENARIO(HangOutside, AnImageIsAcquired, .settings = kTolerant, .speeds = kImmediate) {
    std::mutex scene;
    const Swapchain chain = swapchain();
    std::unique_lock held(scene);
    const auto stuck = spawn("render", [&] {
        acquire(chain, semaphore());
        upload_meshes(scene);
    });
    const LoggedFinding found = await_finding("hang.outside-vulkan");
    held.unlock();
    EXPECT_EQ(found.severity, "note");
    EXPECT_TRUE(says(found, "acquired and not presented") && is_blocked_in(found, "upload_meshes"));
}

SCENARIO(HangOutside, ARecordingIsOpen, .settings = kImpatient, .speeds = kImmediate) {
    begin(named(command_buffer(), "shadows"));
    EXPECT_TRUE(says(await_finding("hang.outside-vulkan"), "\"shadows\" is being recorded"));
}

SCENARIO(HangOutsideLegal, IdleBetweenFrames, .settings = kTolerant, .speeds = kImmediate) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    run(graphics, {});
    present(graphics, chain, {.image = acquire(chain, acquired), .waits = {acquired}});
    std::this_thread::sleep_for(kPastTheTolerantTimeout);
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangGivenUp, ThenAborts, .speeds = kImmediate) {
    const ChildResult result = in_child([&] {
        time_out_on_a_forgotten_fence(*this);
        std::abort();
    });
    EXPECT_EQ(result.death, Death::Aborted);
    const LoggedFinding found = expect_warning("hang.stall");
    EXPECT_TRUE(says(found, "timed out waiting for VkFence \"forgotten\"") && says(found, "never submitted"));
}

SCENARIO(HangGivenUp, ThenExits, .speeds = kImmediate) {
    const ChildResult result = in_child([&] {
        time_out_on_a_forgotten_fence(*this);
        std::exit(4);
    });
    EXPECT_EQ(result.status, 4);
    expect_warning("hang.stall");
}

SCENARIO(HangGivenUpLegal, TheProgramCarriesOnAndExitsLater, .speeds = kImmediate) {
    const ChildResult result = in_child([&] {
        time_out_on_a_forgotten_fence(*this);
        submit(graphics, Batch{});
        std::exit(4);
    });
    EXPECT_EQ(result.status, 4);
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangGivenUpLegal, TheWorkWasOnlySlow, .speeds = kPaused) {
    const ChildResult result = in_child([&] {
        VkFence done = fence();
        submit(graphics, {.fence = done});
        wait(done, kMillisecondNs);
        std::abort();
    });
    EXPECT_EQ(result.death, Death::Aborted);
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangGivenUpLegal, TheApplicationsOwnHandlerStays, .speeds = kImmediate) {
    const ChildResult result = in_child([&] {
        std::signal(SIGABRT, [](int) { std::_Exit(9); });
        time_out_on_a_forgotten_fence(*this);
        std::abort();
    });
    EXPECT_EQ(result.status, 9);
}

}  // namespace fencepost::test
