// A correct program meets every failure in turn: of a driver call, of the device, and of the layer's own memory.

#include <gtest/gtest-spi.h>

#include "harness/scenario.h"
#include "robustness/allocations.h"

using namespace fencepost;
using namespace fencepost::test;

namespace {

// A call that fails has no effect, so the program tries it again.
void retry(const std::function<VkResult()>& call) {
    while (call() == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
    }
}

// Uses two queues, an ownership transfer, events, mapped memory, descriptors and a swapchain.
class Frames {
  public:
    explicit Frames(App& app) : app_(app) {
        app.write(set_, {.buffer = data_});
        upload_ = app.record(
            [&](auto commands) {
                app.copy(commands, staging_, data_);
                app.barrier(commands, {.buffer = data_, .from = app.transfer, .to = app.graphics});
            },
            {.queue = app.transfer});
    }

    void draw() {
        App& app = app_;
        ++frame_;
        staging_.words[0] = frame_;
        uint32_t image = 0;
        retry([&] { return vkAcquireNextImageKHR(app.device, swapchain_, UINT64_MAX, acquired_, nullptr, &image); });
        retry([&] { return app.submit(app.transfer, {.commands = {upload_}, .signals = {{uploaded_, frame_}}}); });
        retry([&] { return app.begin(commands_); });
        app.begin_label(commands_, "frame");
        app.barrier(commands_, {.buffer = data_, .from = app.transfer, .to = app.graphics});
        app.set_event(commands_, event_);
        app.dispatch(commands_, pipeline_, {set_});
        app.wait_event(commands_, event_);
        app.end_label(commands_);
        retry([&] { return vkEndCommandBuffer(commands_); });
        retry([&] {
            return app.submit(app.graphics, {.commands = {commands_},
                                             .waits = {{uploaded_, frame_}, {acquired_}},
                                             .signals = {{drawn_[image]}},
                                             .fence = done_});
        });
        retry([&] { return app.present(app.graphics, swapchain_, {.image = image, .waits = {drawn_[image]}}); });
        retry([&] { return app.wait(done_); });
        retry([&] { return app.reset(done_); });
        retry([&] { return vkResetEvent(app.device, event_); });
    }

  private:
    App& app_;
    uint32_t frame_ = 0;
    Buffer staging_ = app_.buffer({.mapped = true});
    Buffer data_ = app_.buffer();
    VkDescriptorSetLayout layout_ = app_.set_layout();
    VkDescriptorSet set_ = app_.descriptor_set(layout_);
    Pipeline pipeline_ = app_.compute_pipeline("nothing.comp", {layout_});
    Swapchain swapchain_ = app_.swapchain();
    VkSemaphore acquired_ = app_.semaphore();
    std::vector<VkSemaphore> drawn_{app_.semaphore(), app_.semaphore(), app_.semaphore()};
    VkSemaphore uploaded_ = app_.timeline();
    VkEvent event_ = app_.event();
    VkFence done_ = app_.fence();
    VkCommandBuffer commands_ = app_.command_buffer();
    VkCommandBuffer upload_ = VK_NULL_HANDLE;
};

}  // namespace

SCENARIO(Fault, EachCallOfAFrameFailsOnce, .apis = kBothApis) {
    uint32_t nth = 0;
    do {
        restart();
        Frames frames(*this);
        gpu::fail_call("", VK_ERROR_OUT_OF_DEVICE_MEMORY, ++nth);
        for (int i = 0; i < 4; ++i) frames.draw();
        SCOPED_TRACE("call " + std::to_string(nth));
        expect_silent();
    } while (gpu::failures_pending() == 0 && !HasFailure());
    gpu::reset();
    EXPECT_GT(nth, 30U);
}

SCENARIO(Fault, EachCreationFailsOnce, .speeds = kImmediate) {
    uint32_t nth = 0;
    for (bool failed = true; failed && !HasFailure();) {
        restart();
        gpu::fail_call("", VK_ERROR_OUT_OF_HOST_MEMORY, ++nth);
        try {
            const Frames abandoned(*this);
        } catch (const std::exception&) {
            EXPECT_EQ(gpu::failures_pending(), 0U);
        }
        failed = gpu::failures_pending() == 0;
        gpu::reset();
        Frames(*this).draw();
        finish_run();
        SCOPED_TRACE("call " + std::to_string(nth));
        expect_silent();
    }
    EXPECT_GT(nth, 20U);
}

SCENARIO(Fault, DeviceIsLostInMidFrame, .speeds = kLate) {
    VkFence done = fence();
    const Buffer data = buffer();
    VkCommandBuffer commands = run(graphics, [&](auto recording) { fill(recording, data); }, {.fence = done});
    gpu::lose_device(device);
    EXPECT_EQ(submit(compute, {}), VK_ERROR_DEVICE_LOST);
    EXPECT_EQ(wait(done), VK_ERROR_DEVICE_LOST);
    destroy(data.handle);
    reset(done);
    rerecord(commands);
    finish_run();
    expect_warning("hang.device-lost");
}

SCENARIO(Fault, RunningOutOfMemoryFailsATestThatExpectsSilence, .speeds = kImmediate) {
    watch_allocations();
    allocations_until_failure = 1;
    query_pool();
    EXPECT_NONFATAL_FAILURE(expect_silent(), "layer.limit");
    EXPECT_TRUE(expect_note("layer.limit").mentions("ran out of memory"));
    expect_silent();
}

SCENARIO(Fault, AnotherExceptionIsNotCalledOutOfMemory, .speeds = kImmediate) {
    watch_allocations();
    allocations_until_failure = 1;
    fails_as_a_bug = true;
    query_pool();
    const LoggedFinding limit = expect_note("layer.limit");
    EXPECT_TRUE(limit.mentions("internal error") && limit.mentions("planted bug"));
    EXPECT_FALSE(limit.mentions("out of memory"));
    restart();
}

SCENARIO(FaultSlow, EachAllocationOfTheLayerFailsOnce, .speeds = kLate) {
    watch_allocations();
    allow_limit("ran out of memory");
    long nth = 0;
    for (bool failed = true; failed && !HasFailure();) {
        restart();
        allocations_until_failure = ++nth;
        Frames frames(*this);
        for (int i = 0; i < 2; ++i) frames.draw();
        finish_run();
        failed = std::exchange(allocations_until_failure, 0) == 0;
        SCOPED_TRACE("allocation " + std::to_string(nth));
        expect_silent();
    }
    EXPECT_GT(nth, 100);
}

SCENARIO(FaultSlow, EachAllocationOfStartUpFailsOnce, .speeds = kImmediate) {
    watch_allocations();
    allow_limit("ran out of memory");
    finish_run();
    long nth = 0;
    for (bool failed = true; failed;) {
        allocations_until_failure = ++nth;
        try {
            App app;  // which then closes the instance, even if the device fails
            app.open({.layers = {kLayerName}});
            app.run(app.graphics, [](auto) {});
        } catch (const std::runtime_error&) {
            EXPECT_EQ(allocations_until_failure, 0);
        }
        failed = std::exchange(allocations_until_failure, 0) == 0;
    }
    EXPECT_GT(nth, 10);
    expect_silent();
}
