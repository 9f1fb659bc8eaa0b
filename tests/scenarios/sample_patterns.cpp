// What well-known samples and libraries do, beside the nearest fault.

#include "script.h"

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
