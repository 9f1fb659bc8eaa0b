// The layer beside other layers and a slow driver.

#include <algorithm>
#include <iomanip>

#include "scenarios/hang_support.h"

using namespace fencepost;
using namespace fencepost::test;

SCENARIO(Layers, ALayerAboveIsNeverCalledBack, .speeds = kImmediate) {
    constexpr const char* kWrapper = "VK_LAYER_TEST_wrapping";
    finish_run();
    std::ostringstream library;
    library << std::quoted(path_list({FENCEPOST_WRAPPING_LAYER}));
    const std::string manifest = sandbox->write_file(
        "wrapping.json", std::string(R"({"file_format_version": "1.2.0", "layer": {"name": ")") + kWrapper +
                             R"(", "type": "GLOBAL", "api_version": "1.3.0", "implementation_version": "1",
                             "description": "", "library_path": )" +
                             library.str() + "}}");
    set_variable("VK_LAYER_PATH", path_list({manifest, FENCEPOST_MANIFEST_DIR}));
    App app({.layers = {kWrapper, kLayerName}});
    app.submit(app.graphics, {.fence = app.named(app.fence(true), "frame")});
    EXPECT_TRUE(expect_error("fence.submit-signaled").mentions("frame"));

    // A command that it wraps is placed in the application, also once there is no budget left for whole stacks.
    const Buffer target = app.buffer();
    app.run(app.graphics, [&](VkCommandBuffer commands) {
        for (int count = 0; count < 110'000; ++count) vkCmdSetLineWidth(commands, 1);
        app.fill(commands, target);
    });
    app.destroy(target.handle);
    const auto found = expect_findings({error("fence.submit-signaled"), error("lifetime.destroyed-in-use")});
    EXPECT_TRUE(found[1].sides.at(0).stack.at(0).function.ends_with("App::fill"));
}

SCENARIO(Watchdog, HoldsNoLockWhileTheDriverAnswersIt, .settings = {{"hang_timeout_ms", "200"}}, .speeds = kPaused) {
    VkFence done = fence();
    submit(graphics, {.fence = done});
    gpu::Gate probe("vkGetFenceStatus");
    const std::jthread waiter = spawn("waiter", [&] { wait(done); });
    EXPECT_TRUE(probe.wait_until_reached());
    std::atomic<bool> got_through = false;
    const std::jthread other = spawn("other", [&] {
        submit(compute, {.fence = fence()});
        App({.layers = {kLayerName}}).close();
        got_through = true;
    });
    EXPECT_TRUE(eventually([&] { return got_through.load(); }));
    probe.release();
    gpu::finish();
}

SCENARIO(Watchdog, AFenceIsNotResetWhileTheDriverIsAskedAboutIt, .settings = {{"hang_timeout_ms", "200"}},
         .speeds = kPaused) {
    VkFence done = fence();
    submit(graphics, {.fence = done});
    gpu::Gate probe("vkGetFenceStatus");
    gpu::Gate resetting("vkResetFences");
    const std::jthread waiter = spawn("waiter", [&] {
        wait(done);
        reset(done);
    });
    EXPECT_TRUE(probe.wait_until_reached());
    gpu::finish();
    EXPECT_FALSE(resetting.wait_until_reached(std::chrono::milliseconds(100)));
    probe.release();
    EXPECT_TRUE(resetting.wait_until_reached());
    resetting.release();
}
