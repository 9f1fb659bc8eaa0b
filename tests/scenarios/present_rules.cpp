// semaphore.present-reuse, and what acquires, presents and swapchains prove.

#include "harness/scenario.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

namespace {

struct PresentedFrame {
    uint32_t image = 0;
    VkCommandBuffer commands = VK_NULL_HANDLE;
};

// Acquires an image and submits work that signals `rendered`, with all else new.
PresentedFrame render(App& app, VkSwapchainKHR chain, VkSemaphore rendered, VkFence done = VK_NULL_HANDLE) {
    VkSemaphore acquired = app.semaphore();
    const uint32_t image = app.acquire(chain, acquired);
    return {image, app.run(app.graphics, {}, {.waits = {{acquired}}, .signals = {{rendered}}, .fence = done})};
}

PresentedFrame show(App& app, VkSwapchainKHR chain, VkSemaphore rendered, Present how = {},
                    VkQueue queue = VK_NULL_HANDLE) {
    const PresentedFrame frame = render(app, chain, rendered);
    how.image = frame.image;
    how.waits = {rendered};
    app.present(queue ? queue : app.graphics, chain, how);
    return frame;
}

void acquire_and_wait(App& app, VkSwapchainKHR chain, uint32_t image) {
    VkFence acquired = app.fence();
    gpu::prefer_image(chain, image);
    EXPECT_EQ(app.acquire(chain, VK_NULL_HANDLE, acquired), image);
    app.wait(acquired);
}

SCENARIO(Present, OnlySubmitsAreNumbered) {
    const Swapchain chain = swapchain();
    for (int frame = 0; frame < 3; ++frame) show(*this, chain, semaphore());
    VkFence done = fence();
    submit(graphics, {.fence = done});
    reset(done);
    EXPECT_EQ(expect_error("fence.reset-in-use").sides.front().submit, 4U);
}

// The usual loop with two frames in flight. `pick` chooses the semaphore that a frame's present waits on.
void present_frames(App& app, const std::function<uint32_t(uint32_t slot, uint32_t image)>& pick, VkQueue presenter) {
    const Swapchain chain = app.swapchain();
    const VkSemaphore acquired[] = {app.semaphore(), app.semaphore()};
    const VkFence done[] = {app.fence(true), app.fence(true)};
    const VkCommandBuffer commands[] = {app.record(), app.record()};
    VkSemaphore rendered[3];
    for (uint32_t index = 0; index < 3; ++index) {
        rendered[index] = app.named(app.semaphore(), "rendered[" + std::to_string(index) + "]");
    }
    constexpr uint32_t kImageOrder[] = {0, 1, 2, 0, 1, 2, 2, 0, 0, 0, 1, 0, 2, 1};
    for (uint32_t frame = 0; frame < std::size(kImageOrder); ++frame) {
        const uint32_t slot = frame % 2;
        app.wait(done[slot]);
        app.reset(done[slot]);
        gpu::prefer_image(chain, kImageOrder[frame]);
        const uint32_t image = app.acquire(chain, acquired[slot]);
        VkSemaphore signal = rendered[pick(slot, image)];
        app.submit(app.graphics, {{app.rerecord(commands[slot])}, {{acquired[slot]}}, {{signal}}, done[slot]});
        app.present(presenter, chain, {image, {signal}});
    }
}

}  // namespace

SCENARIO(Present, SemaphoreReusedForAnotherImage, .apis = kBothApis) {
    const Swapchain chain = swapchain();
    VkSemaphore rendered = named(semaphore(), "rendered");
    VkFence done = fence();
    present(graphics, chain, {render(*this, chain, rendered, done).image, {rendered}});
    wait(done);
    render(*this, chain, rendered);
    finish_run();
    const LoggedFinding finding = expect_error("semaphore.present-reuse");
    EXPECT_NE(finding.message.find("rendered"), std::string::npos);
    EXPECT_NE(finding.message.find("present of frame 0"), std::string::npos);
    EXPECT_TRUE(finding.mentions(api == Api::Sync1 ? "00067" : "03868"));
    EXPECT_EQ(finding.frame, 1U);
    EXPECT_EQ(finding.sides.at(0).command, "vkQueuePresentKHR");
}

SCENARIO(Present, OneSemaphoreForEachFrameInFlight) {
    for (const bool own_queue : {false, true}) {
        present_frames(
            *this, [](uint32_t slot, uint32_t) { return slot; }, own_queue ? graphics2 : graphics);
        finish_run();
        expect_error("semaphore.present-reuse");
        restart();
    }
}

SCENARIO(Present, ALaterSubmitsFenceDoesNotCoverIt) {
    VkSemaphore rendered = semaphore();
    show(*this, swapchain(), rendered);
    VkFence later = fence();
    run(graphics, {}, {.fence = later});
    wait(later);
    run(graphics, {}, {.signals = {{rendered}}});
    expect_error("semaphore.present-reuse");
}

SCENARIO(Present, IdleOnAnotherQueueDoesNotCoverIt) {
    VkSemaphore rendered = semaphore();
    show(*this, swapchain(), rendered, {}, graphics2);
    vkQueueWaitIdle(graphics);
    run(graphics, {}, {.signals = {{rendered}}});
    expect_error("semaphore.present-reuse");
}

SCENARIO(Present, WaitingForAnEarlierPresentDoesNotCoverIt) {
    const Swapchain chain = swapchain();
    VkSemaphore rendered = semaphore();
    show(*this, chain, semaphore(), {.id = 1});
    show(*this, chain, rendered, {.id = 2});
    proc<PFN_vkWaitForPresentKHR>("vkWaitForPresentKHR")(device, chain, 1, UINT64_MAX);
    run(graphics, {}, {.signals = {{rendered}}});
    expect_error("semaphore.present-reuse");
}

SCENARIO(Present, ReturningProvesNothing) {
    rerecord(show(*this, swapchain(), semaphore()).commands);
    expect_error("command-buffer.reset-in-use");
}

SCENARIO(Present, AnAcquireProvesNothingUntilItSignals) {
    const Swapchain chain = swapchain({.images = 1});
    const PresentedFrame frame = show(*this, chain, semaphore());
    acquire(chain, semaphore());
    rerecord(frame.commands);
    expect_error("command-buffer.reset-in-use");
}

SCENARIO(Present, AcquiringAnotherImageProvesNothing) {
    const Swapchain chain = swapchain();
    const PresentedFrame frame = show(*this, chain, semaphore());
    acquire_and_wait(*this, chain, frame.image + 1);
    rerecord(frame.commands);
    expect_error("command-buffer.reset-in-use");
}

SCENARIO(Present, ItsFenceDoesNotCoverWorkThatItDidNotAwait) {
    const Swapchain chain = swapchain();
    VkSemaphore rendered = semaphore();
    VkFence shown = fence();
    const PresentedFrame frame = render(*this, chain, rendered);
    VkCommandBuffer unrelated = run(graphics, {});
    present(graphics, chain, {frame.image, {rendered}, shown});
    wait(shown);
    rerecord(unrelated);
    expect_error("command-buffer.reset-in-use");
}

SCENARIO(Present, ItsFenceIsResetTooEarly) {
    VkFence shown = fence();
    show(*this, swapchain(), semaphore(), {.fence = shown});
    reset(shown);
    expect_error("fence.reset-in-use");
}

SCENARIO(Present, AFailedOneStillConsumesItsSemaphore) {
    for (const VkResult failure : {VK_ERROR_OUT_OF_DATE_KHR, VK_ERROR_SURFACE_LOST_KHR}) {
        VkSemaphore rendered = semaphore();
        gpu::fail_call("vkQueuePresentKHR", failure);
        show(*this, swapchain(), rendered);
        run(graphics, {}, {.waits = {{rendered}}});
        expect_error("semaphore.wait-without-signal");
        restart();
    }
}

SCENARIO(PresentLegal, OneSemaphoreForEachImage, .apis = kBothApis) {
    for (VkQueue presenter : {graphics, graphics2}) {
        present_frames(
            *this, [](uint32_t, uint32_t image) { return image; }, presenter);
    }
}

SCENARIO(PresentLegal, EachProofFreesTheSemaphoreAndTheWorkBehindIt) {
    const std::function<void(VkSwapchainKHR, VkFence)> proofs[] = {
        [&](auto, auto shown) { wait(shown); },
        [&](auto, auto) { vkQueueWaitIdle(graphics2); },
        [&](auto, auto) { vkDeviceWaitIdle(device); },
        [&](auto chain, auto) { acquire_and_wait(*this, chain, 0); },
        [&](auto chain, auto) { proc<PFN_vkWaitForPresentKHR>("vkWaitForPresentKHR")(device, chain, 7, UINT64_MAX); },
        [&](auto chain, auto) { proc<PFN_vkWaitForPresentKHR>("vkWaitForPresentKHR")(device, chain, 6, UINT64_MAX); },
        [&](auto chain, auto) { acquire_and_wait(*this, chain, show(*this, chain, semaphore(), {}, graphics2).image); },
    };
    for (const auto& proof : proofs) {
        const Swapchain chain = swapchain();
        VkSemaphore rendered = semaphore();
        VkFence shown = fence();
        const PresentedFrame frame = show(*this, chain, rendered, {.fence = shown, .id = 7}, graphics2);
        proof(chain, shown);
        rerecord(frame.commands);
        run(compute, {}, {.signals = {{rendered}}});
    }
}

SCENARIO(PresentLegal, DestroyedAfterIdle) {
    const Swapchain chain = swapchain();
    VkSemaphore rendered = semaphore();
    VkFence shown = fence();
    show(*this, chain, rendered, {.fence = shown});
    vkQueueWaitIdle(graphics);
    destroy(rendered);
    destroy(shown);
    destroy(chain.handle);
}

SCENARIO(PresentLegal, SemaphoreDestroyedAfterLaterWorkOnItsQueue) {
    VkSemaphore rendered = semaphore();
    VkFence later = fence();
    show(*this, swapchain(), rendered);
    submit(graphics, {.fence = later});
    wait(later);
    destroy(rendered);
}

SCENARIO(Present, SemaphoreDestroyedAfterOnlyItsOwnFrame) {
    const Swapchain chain = swapchain();
    VkSemaphore rendered = semaphore();
    VkFence done = fence();
    present(graphics, chain, {render(*this, chain, rendered, done).image, {rendered}});
    wait(done);
    destroy(rendered);
    expect_error("lifetime.destroyed-in-use");
}

SCENARIO(PresentLegal, AcquireSemaphoresRotateOnceTheirImageComesBack) {
    const Swapchain chain = swapchain({.images = 1});
    VkSemaphore acquired = semaphore();
    present(graphics, chain, {acquire(chain, acquired), {acquired}});
    acquire_and_wait(*this, chain, 0);
    present(graphics, chain, {0});
    acquire(chain, acquired);
    run(graphics, {}, {.waits = {{acquired}}});
}

SCENARIO(PresentLegal, TheReplacingSwapchainProvesTheOldOnesPresents) {
    const Swapchain old = swapchain();
    VkSemaphore rendered = semaphore();
    const PresentedFrame frame = render(*this, old, rendered);
    gpu::make_out_of_date(old);
    EXPECT_EQ(present(graphics, old, {frame.image, {rendered}}), VK_ERROR_OUT_OF_DATE_KHR);
    const Swapchain fresh = swapchain({.surface = old.surface, .old = old});
    acquire_and_wait(*this, fresh, show(*this, fresh, semaphore()).image);
    run(graphics, {}, {.signals = {{rendered}}});
    destroy(old.handle);
}

SCENARIO(PresentLegal, ReusedAfterItsSwapchainWasDestroyed) {
    const Swapchain old = swapchain();
    VkSemaphore rendered = semaphore();
    VkFence done = fence();
    present(graphics, old, {render(*this, old, rendered, done).image, {rendered}});
    wait(done);
    const Swapchain fresh = swapchain({.surface = old.surface, .old = old});
    destroy(old.handle);
    show(*this, fresh, rendered);
}

SCENARIO(PresentLegal, SharedImageIsAcquiredOnce) {
    for (const auto mode : {VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR, VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR}) {
        const Swapchain chain = swapchain({.mode = mode});
        acquire_and_wait(*this, chain, 0);
        run(graphics, [&](auto commands) {
            barrier(commands, {.image = chain.images[0],
                               .old_layout = VK_IMAGE_LAYOUT_UNDEFINED,
                               .new_layout = VK_IMAGE_LAYOUT_SHARED_PRESENT_KHR});
        });
        const VkSemaphore rendered[] = {semaphore(), semaphore()};
        for (int frame = 0; frame < 6; ++frame) {
            run(graphics, {}, {.signals = {{rendered[frame % 2]}}});
            present(graphics, chain, {0, {rendered[frame % 2]}});
        }
    }
}

SCENARIO(PresentLegal, RetriedAfterRunningOutOfMemory) {
    const Swapchain chain = swapchain();
    VkSemaphore rendered = semaphore();
    const Present what{render(*this, chain, rendered).image, {rendered}, fence()};
    gpu::fail_call("vkQueuePresentKHR", VK_ERROR_OUT_OF_HOST_MEMORY);
    EXPECT_EQ(present(graphics, chain, what), VK_ERROR_OUT_OF_HOST_MEMORY);
    EXPECT_EQ(present(graphics, chain, what), VK_SUCCESS);
}

SCENARIO(PresentLegal, TwoSwapchainsInOneCall) {
    const VkSwapchainKHR chains[] = {swapchain({.images = 1}), swapchain({.images = 1})};
    VkSemaphore rendered = semaphore();
    const VkFence shown[] = {fence(), fence()};
    for (int frame = 0; frame < 3; ++frame) {
        const VkSemaphore acquired[] = {semaphore(), semaphore()};
        const uint32_t images[] = {acquire(chains[0], acquired[0]), acquire(chains[1], acquired[1])};
        run(graphics, {}, {.waits = {{acquired[0]}, {acquired[1]}}, .signals = {{rendered}}});
        const VkSwapchainPresentFenceInfoEXT fences{VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_EXT, nullptr, 2,
                                                    shown};
        const VkPresentInfoKHR info{
            VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, frame == 2 ? &fences : nullptr, 1, &rendered, 2, chains, images};
        check(vkQueuePresentKHR(graphics, &info));
    }
    wait(shown[1]);
    destroy(rendered);
}

SCENARIO(PresentLegal, PresentWait2, .app = {.device_extensions = {"VK_KHR_present_id2", "VK_KHR_present_wait2"}}) {
    const Swapchain chain = swapchain();
    VkSemaphore rendered = semaphore();
    const PresentedFrame frame = render(*this, chain, rendered);
    const uint64_t id = 3;
    const VkPresentIdKHR ids{fencepost::newer::kPresentId2, nullptr, 1, &id};
    const VkPresentInfoKHR info{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, &ids, 1, &rendered, 1, &chain.handle, &frame.image};
    check(vkQueuePresentKHR(graphics, &info));
    const fencepost::newer::PresentWait2Info until{.presentId = id};
    check(proc<fencepost::newer::WaitForPresent2>("vkWaitForPresent2KHR")(device, chain, &until));
    rerecord(frame.commands);
    destroy(rendered);
}

SCENARIO(PresentLegal, TheFenceOfAnOutOfDatePresentStillCounts) {
    const Swapchain chain = swapchain();
    VkSemaphore rendered = semaphore();
    VkFence shown = fence();
    const PresentedFrame frame = render(*this, chain, rendered);
    gpu::make_out_of_date(chain);
    EXPECT_EQ(present(graphics, chain, {frame.image, {rendered}, shown}), VK_ERROR_OUT_OF_DATE_KHR);
    wait(shown);
    reset(shown);
    destroy(rendered);
    rerecord(frame.commands);
}

SCENARIO(PresentLegal, ASuboptimalAcquireIsDrainedAndItsImageReleased) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    gpu::fail_call("vkAcquireNextImageKHR", VK_SUBOPTIMAL_KHR);
    const uint32_t image = acquire(chain, acquired);
    submit(graphics, {.waits = {{acquired}}});
    vkQueueWaitIdle(graphics);
    const VkReleaseSwapchainImagesInfoEXT info{VK_STRUCTURE_TYPE_RELEASE_SWAPCHAIN_IMAGES_INFO_EXT, nullptr, chain, 1,
                                               &image};
    check(proc<PFN_vkReleaseSwapchainImagesEXT>("vkReleaseSwapchainImagesEXT")(device, &info));
    acquire(swapchain({.surface = chain.surface, .old = chain}), acquired);
}

SCENARIO(Present, ASuboptimalAcquireIsTreatedAsFailed) {
    const Swapchain old = swapchain();
    VkSemaphore acquired = semaphore();
    gpu::fail_call("vkAcquireNextImageKHR", VK_SUBOPTIMAL_KHR);
    acquire(old, acquired);
    vkDeviceWaitIdle(device);
    acquire(swapchain({.surface = old.surface, .old = old}), acquired);
    run(graphics, {}, {.waits = {{acquired}}});
    finish_run();
    EXPECT_TRUE(expect_error("semaphore.double-signal").mentions("VK_SUBOPTIMAL_KHR"));
}
