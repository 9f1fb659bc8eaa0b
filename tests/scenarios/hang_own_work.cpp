// Time that the layer itself takes is no hang.

#include <array>

#include "hang_support.h"
#include "script.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

namespace {

// Its shaders are all new to the layer, which reads them when it is ended.
VkCommandBuffer record_new_shaders(App& app, uint32_t count) {
    static uint32_t variant = 0;
    const Kernel kernel(app, "slow_to_read.comp", storage(app.buffer()));
    VkCommandBuffer commands = app.command_buffer();
    app.begin(commands);
    for (uint32_t i = 0; i < count; ++i) {
        ++variant;
        const VkSpecializationMapEntry entry{0, 0, sizeof variant};
        const VkSpecializationInfo constants{1, &entry, sizeof variant, &variant};
        app.dispatch(commands, app.compute_pipeline("slow_to_read.comp", {kernel.layout}, &constants), {kernel.set});
    }
    return commands;
}

// Has `end` end ever longer recordings, until one takes several timeouts.
void outlast_the_timeout(App& app, const std::function<void(VkCommandBuffer)>& end) {
    for (uint32_t count = 64; count <= 1 << 16; count *= 2) {
        VkCommandBuffer commands = record_new_shaders(app, count);
        const auto start = std::chrono::steady_clock::now();
        end(commands);
        if (std::chrono::steady_clock::now() - start > kPastTheTolerantTimeout) return;
    }
    FAIL() << "reading the shaders never took long enough";
}

}  // namespace

SCENARIO(HangOwnWorkLegal, ReadingShaders, .settings = kTolerant, .speeds = kImmediate) {
    outlast_the_timeout(*this, vkEndCommandBuffer);
    EXPECT_TRUE(findings().empty()) << sandbox->text_log();
}

SCENARIO(HangOwnWorkLegal, AnotherThreadWaitsMeanwhile, .settings = kTolerant, .speeds = kImmediate) {
    outlast_the_timeout(*this, [&](VkCommandBuffer commands) {
        VkSemaphore ended = timeline();
        const auto waiter = spawn("render", [&] { wait(ended, 1); });
        EXPECT_TRUE(gpu::wait_until_blocked());
        vkEndCommandBuffer(commands);
        signal(ended, 1);
    });
    EXPECT_TRUE(findings().empty()) << sandbox->text_log();
}

SCENARIO(HangOwnWork, TheDriverBlocksAfterIt, .settings = kTolerant, .speeds = kImmediate) {
    VkCommandBuffer commands = record_new_shaders(*this, 4);
    gpu::Gate gate("vkEndCommandBuffer");
    const auto stuck = spawn("recorder", [&] { vkEndCommandBuffer(commands); });
    const LoggedFinding found = await_finding("hang.stall");
    gate.release();
    EXPECT_TRUE(says(found, "inside vkEndCommandBuffer"));
}

SCENARIO(HangOwnWork, TheDriverBlocksWhenTheLayerAsksIt, .settings = kImpatient, .speeds = kImmediate) {
    const std::array fences{fence(true), fence(true)};
    gpu::Gate gate("vkGetFenceStatus");
    const auto stuck = spawn("render", [&] { vkWaitForFences(device, 2, fences.data(), VK_FALSE, UINT64_MAX); });
    const LoggedFinding found = await_finding("hang.stall");
    gate.release();
    EXPECT_TRUE(says(found, "inside vkWaitForFences"));
}
