// What a pipeline's blend state says about a draw's reads.

#include "script.h"

using namespace fencepost::test;

TWINS(Blend, PremultipliedOverStillReads, warning(kReadAfterWrite)) {
    const Image target = image();
    overwrite(target);
    sync(kTransferWrite, buggy ? kColorWrite : kColorUse);
    render({.color = {target.view, VK_ATTACHMENT_LOAD_OP_NONE_EXT}},
           [&] { draw({.blends = true, .destination_factor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA}); });
}

TWINS(Blend, RasterizationOrderWithAllElseDynamic, warning(kReadAfterWrite),
      .app = {
          .device_extensions = {"VK_EXT_extended_dynamic_state3", "VK_EXT_rasterization_order_attachment_access"}}) {
    const Image target = image(kInputImage);
    VkPipelineColorBlendStateCreateInfo blend{};
    const auto ask_for_order = [&](VkGraphicsPipelineCreateInfo& info) {
        blend = *info.pColorBlendState;
        blend.flags = buggy ? 0 : VK_PIPELINE_COLOR_BLEND_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_BIT_EXT;
        info.pColorBlendState = &blend;
    };
    render_pass({.attachments = {{target.view}}, .subpasses = {{.color = 0, .input = 0}}}, [&] {
        const VkColorComponentFlags mask = 0xf;
        proc<PFN_vkCmdSetColorWriteMaskEXT>("vkCmdSetColorWriteMaskEXT")(commands(), 0, 1, &mask);
        prepare_draw({.fragment = "load_input.frag",
                      .dynamic = {VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT},
                      .adjust = ask_for_order},
                     {input(target.view)});
        for (int count = 0; count < 2; ++count) vkCmdDraw(commands(), 3, 1, 0, 0);
    });
}
