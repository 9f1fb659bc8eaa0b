// The layer under the loader lock, after FreeLibrary, and in ExitProcess, which ends other threads where they stand.

#include "robustness/plugin.h"
#include "scenarios/hang_support.h"

// After the harness, whose names its macros would change.
#include <windows.h>

using namespace fencepost;
using namespace fencepost::test;

namespace {

void in_dll_main(const std::function<void()>& body) {
    ASSERT_NE(LoadLibraryA(plugin_that_runs(body).c_str()), nullptr);
}

}  // namespace

SCENARIO(DllMain, MayHaveAFinding, .speeds = kImmediate) {
    const ChildResult child = in_child([&] { in_dll_main([&] { submit(graphics, {.fence = fence(true)}); }); });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_GT(expect_error("fence.submit-signaled").sides.back().stack.at(0).line, 0);
}

// No thread can start or end meanwhile, so this one is running already.
SCENARIO(DllMain, MayWaitForAThreadThatHasAFinding, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        Latch has_started, is_loading, has_submitted;
        std::jthread worker = spawn("worker", [&] {
            has_started.open();
            is_loading.wait();
            submit(graphics, {.fence = fence(true)});
            has_submitted.open();
        });
        has_started.wait();
        in_dll_main([&] {
            is_loading.open();
            has_submitted.wait();
        });
        worker.join();  // a thread holds that lock while it ends, too
        vkSetEvent(device, event(VK_EVENT_CREATE_DEVICE_ONLY_BIT));
    });
    EXPECT_EQ(child.status, 0) << child.output;
    // Symbols need that lock.
    const auto found = expect_findings({error("fence.submit-signaled"), error("event.device-only")});
    EXPECT_TRUE(found[0].sides.back().stack.at(0).module.ends_with("/robustness.exe"));
    EXPECT_GT(found[1].sides.back().stack.at(0).line, 0);
}

SCENARIO(DllMain, MayWaitLongerThanTheTimeout, .settings = kImpatient, .speeds = kImmediate) {
    const auto stall = [&](const auto& within) {
        VkSemaphore loaded = timeline();
        Latch has_started;
        const std::jthread loader = spawn("loader", [&] {
            has_started.open();
            await_finding("hang.stall");
            signal(loaded, 1);
        });
        has_started.wait();
        within([&] { wait(loaded, 1); });
    };
    const ChildResult child = in_child([&] {
        // This proves that the watchdog has started, which no thread can do under that lock.
        stall([](const auto& body) { body(); });
        restart();
        stall(in_dll_main);
    });
    EXPECT_EQ(child.status, 0) << child.output;
}

SCENARIO(DllMain, MayCreateAndDestroyADevice, .settings = kImpatient, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        finish_run();
        in_dll_main([&] {
            restart();
            submit(graphics, {.fence = fence(true)});
            finish_run();
        });
    });
    EXPECT_EQ(child.status, 0) << child.output;
    expect_error("fence.submit-signaled");
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}

// This program imports the loader, so a copy stands for one that it loads and frees.
SCENARIO(FreeLibrary, OfTheLoaderAndThenANewInstance, .settings = kImpatient, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        finish_run();
        sandbox->clear_logs();
        char original[MAX_PATH];
        GetModuleFileNameA(GetModuleHandleA("vulkan-1.dll"), original, sizeof original);
        const std::string copy = path_list({sandbox->path("vulkan-copy.dll")});
        ASSERT_TRUE(CopyFileA(original, copy.c_str(), FALSE));
        for (int round = 0; round < 3; ++round) {
            HMODULE loader = LoadLibraryA(copy.c_str());
#define FROM_COPY(command) reinterpret_cast<PFN_##command>(reinterpret_cast<void*>(GetProcAddress(loader, #command)))
            const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                     .enabledLayerCount = 1,
                                                     .ppEnabledLayerNames = &kLayerName};
            const float priority = 1;
            const VkDeviceQueueCreateInfo queue{
                VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
            const VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
            uint32_t count = 1;
            check(FROM_COPY(vkCreateInstance)(&instance_info, nullptr, &instance));
            check(FROM_COPY(vkEnumeratePhysicalDevices)(instance, &count, &physical_device));
            check(FROM_COPY(vkCreateDevice)(physical_device, &device_info, nullptr, &device));
            FROM_COPY(vkDestroyDevice)(std::exchange(device, nullptr), nullptr);
            FROM_COPY(vkDestroyInstance)(std::exchange(instance, nullptr), nullptr);
#undef FROM_COPY
            FreeLibrary(loader);
            ASSERT_EQ(GetModuleHandleA("vulkan-copy.dll"), nullptr);
            std::this_thread::sleep_for(kSeveralImpatientTimeouts);  // for whatever of the layer still runs
        }
    });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_EQ(sandbox->log().summaries.size(), 3U);
}

SCENARIO(ExitProcess, WritesTheSummaryAndWhatIsFoundAtTheEnd, .speeds = kLate) {
    const ChildResult child = in_child([&] {
        VkEvent never_set = event();
        run(graphics, [&](auto commands) { wait_event(commands, never_set, VK_PIPELINE_STAGE_HOST_BIT); });
        ExitProcess(7);
    });
    EXPECT_EQ(child.status, 7) << child.output;
    expect_error("event.wait-never-set");
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}

SCENARIO(ExitProcessLegal, WhileThreadsAreInsideTheLayer, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        finish_run();
        sandbox->clear_logs();
        set_variable("FENCEPOST_GPU_MODE", "null");  // so that the threads spend their time in the layer
        open(variant.options.app);
        std::atomic<int> rounds = 0;
        for (VkQueue queue : {graphics, graphics2, compute, transfer}) {
            spawn("worker", [&, queue, done = fence()] {
                for (;; ++rounds) {
                    submit(queue, {.fence = done});
                    wait(done);
                    reset(done);
                }
            }).detach();
        }
        eventually([&] { return rounds > 2000; });
        ExitProcess(7);
    });
    EXPECT_EQ(child.status, 7) << child.output;
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}
