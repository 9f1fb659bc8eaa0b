// What well-known samples and libraries do, beside the nearest fault.

#include "hang_support.h"
#include "script.h"

namespace gpu = fencepost::gpu;
using namespace fencepost::test;

namespace {

void draw_blended(Script& script, VkBlendFactor source, VkBlendFactor destination) {
    const VkPipelineColorBlendAttachmentState attachment{.blendEnable = VK_TRUE,
                                                         .srcColorBlendFactor = source,
                                                         .dstColorBlendFactor = destination,
                                                         .colorWriteMask = 0xf};
    VkPipelineColorBlendStateCreateInfo blend{};
    script.draw({.adjust = [&](VkGraphicsPipelineCreateInfo& info) {
        blend = *info.pColorBlendState;
        blend.pAttachments = &attachment;
        info.pColorBlendState = &blend;
    }});
}

}  // namespace

// Dear ImGui draws each of its viewports so, starting with an opaque background.
TWINS(Sample, AnOpaqueWindowCoversWhatWasNotLoaded, warning(kUndefinedRead)) {
    render_pass({{{.view = image().view, .load = kLoadAnything, .initial_layout = kUndefined}}}, [&] {
        draw_blended(*this, VK_BLEND_FACTOR_SRC_ALPHA,
                     buggy ? VK_BLEND_FACTOR_ONE : VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA);
    });
}

TWINS(Sample, OnlyAPassThatLoadsExpectsSomethingUnderItsOverlay, warning(kUndefinedRead)) {
    const struct {
        const char* name;
        VkBlendFactor source;
        VkBlendFactor destination;
    } blends[] = {
        {"alpha", VK_BLEND_FACTOR_SRC_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA},
        {"inverse alpha", VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA, VK_BLEND_FACTOR_SRC_ALPHA},
        {"screen", VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR},
        {"constant", VK_BLEND_FACTOR_CONSTANT_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA},
    };
    FOR_EACH_CASE(blend, blends) {
        const Image target = image();
        transition(target, kUndefined, kGeneral);
        render({.color = {target.view, buggy ? kLoad : kLoadAnything}},
               [&] { draw_blended(*this, blend.source, blend.destination); });
        verify();
    }
}

// The compute chapter of Khronos's tutorial does this when its window is resized.
SCENARIO(Sample, WaitForTheFenceOfAFailedAcquire, .settings = kImpatient, .speeds = kImmediate) {
    VkSwapchainKHR chain = swapchain();
    VkFence acquired = fence();
    acquire(chain, VK_NULL_HANDLE, acquired);
    wait(acquired);
    reset(acquired);
    gpu::make_out_of_date(chain);
    uint32_t index = 0;
    ASSERT_EQ(vkAcquireNextImageKHR(device, chain, 0, VK_NULL_HANDLE, acquired, &index), VK_ERROR_OUT_OF_DATE_KHR);
    const auto stuck = spawn("render", [&] { wait(acquired); });
    const LoggedFinding found = await_finding("hang.stall");
    gpu::signal_externally(acquired);
    EXPECT_TRUE(has_link(found, "vkAcquireNextImageKHR") && says(found, "only if it gave an image"));
    EXPECT_FALSE(has_link(found, "vkResetFences"));
}

SCENARIO(SampleLegal, TheFenceOfAFailedAcquireServesTheNext) {
    VkSwapchainKHR chain = swapchain();
    VkFence acquired = fence();
    gpu::make_out_of_date(chain);
    uint32_t index = 0;
    ASSERT_EQ(vkAcquireNextImageKHR(device, chain, 0, VK_NULL_HANDLE, acquired, &index), VK_ERROR_OUT_OF_DATE_KHR);
    acquire(swapchain(), VK_NULL_HANDLE, acquired);
    wait(acquired);
}

// SDL's GPU API binds empty sets, and Dear ImGui one that holds only a sampler.
TWINS(Sample, ASetWithNoResourceLeavesAdviceOn, note("advice.barrier-unneeded"), .settings = {{"advice", "on"}}) {
    overwrite(buffer());
    if (buggy) sync(kEverything, kEverything);
    render_elsewhere([&] { draw(); });
    finish();
    finish_run();
    ASSERT_EQ(findings().size(), buggy ? 1U : 0U);
}
