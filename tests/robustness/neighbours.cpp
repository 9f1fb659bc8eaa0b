// The layer beside the dynamic linker, other layers, a slow driver and threads that exit.

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "harness/scenario.h"

using namespace fencepost;
using namespace fencepost::test;

namespace {

std::function<void()> plugin_constructor;

// Runs `body` while this thread holds both of the dynamic linker's locks.
void under_linker_locks(const std::function<void()>& body) {
    plugin_constructor = [&] {
        dl_iterate_phdr(
            [](dl_phdr_info*, size_t, void* work) {
                (*static_cast<const std::function<void()>*>(work))();
                return 1;
            },
            const_cast<std::function<void()>*>(&body));
    };
    ASSERT_NE(dlopen(FENCEPOST_PLUGIN, RTLD_NOW), nullptr) << dlerror();
}

}  // namespace

extern "C" void while_plugin_loads() { plugin_constructor(); }

SCENARIO(Linker, AConstructorMayJoinAThreadThatHasAFinding, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        under_linker_locks([&] { spawn("worker", [&] { submit(graphics, {.fence = fence(true)}); }).join(); });
    });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_GT(expect_error("fence.submit-signaled").sides.back().stack.at(0).line, 0);
}

SCENARIO(Linker, AConstructorMayWaitLongerThanTheTimeout, .settings = {{"hang_timeout_ms", "50"}},
         .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        VkSemaphore loaded = timeline();
        const std::jthread loader = spawn("loader", [&] {
            await_finding("hang.stall");
            signal(loaded, 1);
        });
        under_linker_locks([&] { wait(loaded, 1); });
    });
    EXPECT_EQ(child.status, 0) << child.output;
}

SCENARIO(Layers, ALayerAboveIsNeverCalledBack, .speeds = kImmediate) {
    constexpr const char* kWrapper = "VK_LAYER_TEST_wrapping";
    finish_run();
    const std::string manifest = sandbox->write_file(
        "wrapping.json", std::string(R"({"file_format_version": "1.2.0", "layer": {"name": ")") + kWrapper +
                             R"(", "type": "GLOBAL", "api_version": "1.3.0", "implementation_version": "1",
                             "description": "", "library_path": ")" FENCEPOST_WRAPPING_LAYER R"("}})");
    setenv("VK_LAYER_PATH", (manifest + ":" FENCEPOST_MANIFEST_DIR).c_str(), 1);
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

SCENARIO(Layers, TheImplicitLayerAddsNoExtensionWhoseFeatureIsOff, .speeds = kImmediate) {
    finish_run();
    sandbox->clear_logs();
    unsetenv("VK_LOADER_LAYERS_DISABLE");
    setenv("VK_LAYER_PATH", sandbox->path().c_str(), 1);
    setenv("XDG_DATA_HOME", FENCEPOST_MANIFEST_DIR "/../../../implicit/share", 1);
    setenv("NODEVICE_SELECT", "1", 1);
    const auto offers_frame_boundary = [] {
        const App app({.name = "implicit"});
        std::vector<VkExtensionProperties> extensions(256);
        auto count = static_cast<uint32_t>(extensions.size());
        vkEnumerateDeviceExtensionProperties(app.physical_device, nullptr, &count, extensions.data());
        return std::ranges::any_of(extensions, [](const VkExtensionProperties& each) {
            return std::string_view(each.extensionName) == "VK_EXT_frame_boundary";
        });
    };
    const bool without_layer = offers_frame_boundary();
    setenv("FENCEPOST_ENABLE", "1", 1);
    EXPECT_EQ(offers_frame_boundary(), without_layer);
    EXPECT_EQ(sandbox->log().starts.size(), 1U);
}

SCENARIO(Watchdog, HoldsNoLockWhileTheDriverAnswersIt, .settings = {{"hang_timeout_ms", "200"}}, .speeds = kPaused) {
    VkFence done = fence();
    submit(graphics, {.fence = done});
    gpu::Gate probe("vkGetFenceStatus");
    const std::jthread waiter = spawn("waiter", [&] { wait(done); });
    EXPECT_TRUE(probe.wait_until_reached());
    auto others = std::async(std::launch::async, [&] {
        submit(compute, {.fence = fence()});
        App({.layers = {kLayerName}}).close();
    });
    EXPECT_EQ(others.wait_for(gpu::kPatience), std::future_status::ready);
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

SCENARIO(Process, ExitWaitsForAFindingThatIsBeingLogged, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        // The JSON log comes first, and a full pipe stops the worker there for a while.
        const std::string pipe = sandbox->path("pipe");
        ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
        const int reader = ::open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
        const int capacity = fcntl(reader, F_GETPIPE_SZ);
        restart({{"log_json", pipe}});
        const auto queued = [reader] {
            int bytes = 0;
            ioctl(reader, FIONREAD, &bytes);
            return bytes;
        };
        VkFence signaled = named(fence(true), std::string(2 * capacity, 'x'));
        spawn("worker", [=, this] { submit(graphics, {.fence = signaled}); }).detach();
        while (queued() < capacity / 2) std::this_thread::yield();
        std::exit(0);
    });
    EXPECT_EQ(child.status, 0) << child.output;
    const std::string text = sandbox->text_log();
    EXPECT_LT(text.find("error: fence.submit-signaled"), text.find("summary: 1 error"));
}
