// Swapchain images between an acquire and a present, and swapchain.acquire-limit.

#include "script.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

namespace {

constexpr const char* kAcquireLimit = "swapchain.acquire-limit";
constexpr VkImageLayout kPresentable = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;

struct Frame {
    Frame(Script& owner, const Swapchain& of) : script(owner), chain(of) {}

    void paint(VkPipelineStageFlags after = kTransfer, VkImageLayout leave_in = kPresentable) const {
        script.transition(image, kUndefined, kDestination, {after}, kTransferWrite);
        script.overwrite(image, {kDestination});
        script.transition(image, kDestination, leave_in, kTransferWrite, {kBottom});
    }
    void submit() const { script.flush({.waits = {{acquired, 0, kTransfer}}, .signals = {{painted}}}); }
    void present() const { script.present(script.graphics, chain, {index, {painted}}); }

    Script& script;
    const Swapchain& chain;
    VkSemaphore acquired = script.semaphore();
    VkSemaphore painted = script.semaphore();
    uint32_t index = script.acquire(chain, acquired);
    VkImage image = chain.images[index];
};

// Three images, of which the presentation engine needs one to make progress.
Swapchain two_images_held(App& app) {
    gpu::set_min_image_count(2);
    Swapchain chain = app.swapchain();
    app.acquire(chain, app.semaphore());
    app.acquire(chain, app.semaphore());
    return chain;
}

void acquire_without_timeout(App& app, VkSwapchainKHR chain) {
    uint32_t index = 0;
    check(vkAcquireNextImageKHR(app.device, chain, UINT64_MAX, app.semaphore(), VK_NULL_HANDLE, &index));
}

}  // namespace

TWINS(SwapchainImage, FirstTransitionMustChainFromTheWait, error(kWriteAfterRead)) {
    const Swapchain chain = swapchain({.presentable = false});
    for (int i = 0; i < 8; ++i) {
        const Frame frame(*this, chain);
        frame.paint(buggy ? kTop : kTransfer);
        frame.submit();
        frame.present();
    }
    if (buggy) side_of(verify(), "vkAcquireNextImageKHR");
}

TWINS(SwapchainImage, UsedBeforeTheAcquiresWait, error(kWriteAfterRead)) {
    const Swapchain chain = swapchain({.presentable = false});
    const Frame frame(*this, chain);
    frame.paint();
    if (buggy) flush();
    frame.submit();
    frame.present();
}

TWINS(SwapchainImage, UsedBeforeTheAcquiresFence, error(kWriteAfterRead)) {
    const Swapchain chain = swapchain({.presentable = false});
    VkFence acquired = fence();
    VkImage picture = chain.images[acquire(chain, VK_NULL_HANDLE, acquired)];
    if (!buggy) wait(acquired);
    transition(picture, kUndefined, kDestination, {kTop}, kTransferWrite);
    flush();
    wait(acquired);
}

TWINS(SwapchainImage, RenderPassWithNoWayInFromTheWaitsStage, error(kWriteAfterRead)) {
    const Swapchain chain = swapchain({.presentable = false});
    const Frame frame(*this, chain);
    RenderPass pass{{{.view = view_of(*this, frame.image, kWholeImage),
                      .load = kClear,
                      .layout = kColorLayout,
                      .initial_layout = kUndefined,
                      .final_layout = kPresentable}}};
    if (!buggy) pass.dependencies = {{VK_SUBPASS_EXTERNAL, {kColorOutput}, 0, kColorWrite}};
    render_pass(pass, [&] { draw(); });
    flush({.waits = {{frame.acquired, 0, kColorOutput}}, .signals = {{frame.painted}}});
    frame.present();
}

TWINS(SwapchainImage, PresentThatWaitsForNothing, error(kReadAfterWrite)) {
    const Swapchain chain = swapchain({.presentable = false});
    const Frame frame(*this, chain);
    frame.paint();
    frame.submit();
    if (!buggy) finish();
    present(graphics, chain, {frame.index});
    if (buggy) side_of(verify(), "vkQueuePresentKHR");
}

TWINS(SwapchainImage, PresentThatWaitsForAnEarlierSubmit, error(kReadAfterWrite)) {
    const Swapchain chain = swapchain({.presentable = false});
    const Frame frame(*this, chain);
    if (buggy) frame.submit();
    frame.paint();
    if (!buggy) frame.submit();
    flush();
    frame.present();
}

TWINS(SwapchainImage, SignalThatDoesNotCoverTheLastTransition, error(kReadAfterWrite), .apis = kSync2) {
    const Swapchain chain = swapchain({.presentable = false});
    const Frame frame(*this, chain);
    transition(frame.image, kUndefined, kPresentable, {kTransfer}, {buggy ? kCompute : kTransfer});
    flush({.waits = {{frame.acquired}}, .signals = {{frame.painted, 0, kTransfer}}});
    frame.present();
}

LEGAL(SwapchainImage, PresentedOnAnotherQueue) {
    const Swapchain chain = swapchain({.presentable = false});
    for (int i = 0; i < 8; ++i) {
        const Frame frame(*this, chain);
        frame.paint();
        frame.submit();
        present(graphics2, chain, {frame.index, {frame.painted}});
    }
}

TWINS(SwapchainImage, PresentedInTheWrongLayout, error(kLayoutMismatch)) {
    const Swapchain chain = swapchain({.presentable = false});
    for (int i = 0; i < 8; ++i) {
        const Frame frame(*this, chain);
        frame.paint(kTransfer, buggy ? kGeneral : kPresentable);
        frame.submit();
        frame.present();
    }
    if (buggy) expect_mentions(verify(), {"01430"});
}

TWINS(SwapchainImage, KeepsItsLayoutAndContentsOncePresented, error(kLayoutMismatch)) {
    const Swapchain chain = swapchain({.images = 1, .presentable = false});
    const Frame first(*this, chain);
    first.paint();
    first.submit();
    first.present();
    const Frame second(*this, chain);
    transition(second.image, buggy ? kDestination : kPresentable, kSource, {kTransfer}, kTransferRead);
    copy_out(second.image, {kSource});
    second.submit();
}

TWINS(AcquireLimit, AThirdImageWithNoTimeout, error(kAcquireLimit)) {
    const Swapchain chain = two_images_held(*this);
    if (!buggy) acquire(chain, semaphore());
    if (!buggy) return;
    acquire_without_timeout(*this, chain);
    expect_mentions(verify(), {"07783"});
}

BUGGY(AcquireLimit, ByTheSecondVersionOfTheCall, error(kAcquireLimit)) {
    const VkAcquireNextImageInfoKHR info{VK_STRUCTURE_TYPE_ACQUIRE_NEXT_IMAGE_INFO_KHR,
                                         nullptr,
                                         two_images_held(*this),
                                         UINT64_MAX,
                                         semaphore(),
                                         VK_NULL_HANDLE,
                                         1};
    uint32_t index = 0;
    check(vkAcquireNextImage2KHR(device, &info, &index));
    expect_mentions(verify(), {"07784"});
}

LEGAL(AcquireLimit, AsManyAsTheSurfaceCanSpare) {
    const Swapchain chain = swapchain();
    for (size_t i = 0; i < chain.images.size(); ++i) acquire_without_timeout(*this, chain);
}

LEGAL(AcquireLimit, AfterAnImageIsPresentedOrReleased) {
    gpu::set_min_image_count(2);
    for (const bool presented : {true, false}) {
        const Swapchain chain = swapchain();
        VkFence acquired = fence();
        const uint32_t index = acquire(chain, VK_NULL_HANDLE, acquired);
        wait(acquired);
        acquire_without_timeout(*this, chain);
        const VkReleaseSwapchainImagesInfoEXT info{VK_STRUCTURE_TYPE_RELEASE_SWAPCHAIN_IMAGES_INFO_EXT, nullptr, chain,
                                                   1, &index};
        check(presented ? present(graphics, chain, {index})
                        : proc<PFN_vkReleaseSwapchainImagesEXT>("vkReleaseSwapchainImagesEXT")(device, &info));
        acquire_without_timeout(*this, chain);
    }
}
