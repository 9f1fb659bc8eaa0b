// barrier.*: what one access may stand for or excuse in a history, and what it may not.

#include "script.h"

using namespace fencepost::test;

namespace {

constexpr VkAttachmentLoadOp kLoadNothing = VK_ATTACHMENT_LOAD_OP_NONE_EXT;
constexpr VkPipelineDepthStencilStateCreateInfo kDepthWrite{
    .depthTestEnable = VK_TRUE, .depthWriteEnable = VK_TRUE, .depthCompareOp = VK_COMPARE_OP_LESS};

void sync_by_region(Script& script, Scope source, Scope destination) {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, static_cast<VkFlags>(source.access),
                                 static_cast<VkFlags>(destination.access)};
    vkCmdPipelineBarrier(script.commands(), static_cast<VkFlags>(source.stages),
                         static_cast<VkFlags>(destination.stages), VK_DEPENDENCY_BY_REGION_BIT, 1, &memory, 0, nullptr,
                         0, nullptr);
}

// From the graphics queue to the compute queue, where the script goes on.
void hand_over(Script& script, Barrier of, Scope source, Scope destination) {
    of.from = script.graphics;
    of.to = script.compute;
    VkSemaphore released = script.semaphore();
    script.sync(source, {kBottom}, of);
    script.flush({.signals = {{released}}}, script.compute);
    script.sync({kTop}, destination, of);
    script.flush({.waits = {{released}}});
}

}  // namespace

TWINS(StandIn, AReadDoesNotHideAnEarlierOneFromItsOwnCommand, error(kWriteAfterRead)) {
    const Buffer arena = buffer();
    run_shader("read_slice.comp", {storage(arena)}, {0});
    sync({buggy ? kTransfer : kCompute}, {kCompute});
    run_shader("increment.comp", {storage(arena)});
}

TWINS(StandIn, AnInputReadDoesNotHideAnEarlierOneFromItsOwnDraw, warning(kWriteAfterRead)) {
    const Image target = image(kInputImage);
    render_pass({{{target.view}}, {{0, {kFragment}, 0, {kColorOutput}}}, {{.color = 0, .input = 0}}}, [&] {
        const VkPipelineColorBlendAttachmentState masked{};
        VkPipelineColorBlendStateCreateInfo blend{};
        const auto write_nothing = [&](VkGraphicsPipelineCreateInfo& info) {
            blend = *info.pColorBlendState;
            blend.pAttachments = &masked;
            info.pColorBlendState = &blend;
        };
        draw({.fragment = "load_input.frag", .adjust = write_nothing}, {input(target.view)});
        if (!buggy) sync_by_region(*this, {kFragment}, {kColorOutput});
        draw({.fragment = "load_input.frag"}, {input(target.view)});
    });
}

TWINS(StandIn, OneFeedbackDrawIsNotTheNext, warning(kReadAfterWrite)) {
    const Image target = image(kInputImage);
    render_pass({{{target.view}}, {{0, kColorWrite, 0, kInputRead}}, {{.color = 0, .input = 0}}}, [&] {
        draw({.fragment = "load_input.frag"}, {input(target.view)});
        if (!buggy) sync_by_region(*this, kColorWrite, kInputRead);
        vkCmdDraw(commands(), 3, 1, 0, 0);
    });
}

TWINS(StandIn, ALoadDoesNotHideAnEarlierPassesLoad, warning(kWriteAfterRead)) {
    const Attachment target{image().view, kLoad, kStoreNothing};
    render({.color = target});
    if (!buggy) sync({kColorOutput}, {kColorOutput});
    render({.color = target}, [&] { draw(); });
}

TWINS(StandIn, ADepthTestDoesNotHideAnEarlierPassesTest, warning(kWriteAfterRead)) {
    const Attachment depth{image(kDepthImage).view, kLoadNothing, kStoreNothing};
    render({.depth = depth}, [&] { draw({.depth_stencil = kDepthTest}); });
    if (!buggy) sync({kDepthUse.stages}, {kDepthUse.stages});
    render({.depth = depth}, [&] {
        draw({.depth_stencil = kDepthTest});
        draw({.depth_stencil = kDepthWrite});
    });
}

TWINS(StandIn, AnInputReadOrdersTheStoreOfALaterSubpass, error(kWriteAfterWrite)) {
    const Image target = image(kInputImage);
    overwrite(target);
    render_pass(
        {{{target.view, kLoadNothing}}, {{kOutside, kTransferWrite, 0, kInputRead}}, {{.input = 0}, {.input = 0}}},
        [&] {
            if (!buggy) draw({.fragment = "load_input.frag"}, {input(target.view)});
            next_subpass();
        });
}

TWINS(StandIn, AClearFollowsASampledReadForTheWholePass, error(kWriteAfterRead)) {
    const Image picture = image({.levels = 2});
    VkImageView top = create(vkCreateImageView, {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                                 .image = picture,
                                                 .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                                 .format = ImageOptions{}.format,
                                                 .subresourceRange = {kColor, 0, 1, 0, 1}});
    run_shader("sample.comp", {sampled(*this, buggy ? top : picture.view)});
    render_pass(
        {{{top, kClear}}, {{kOutside, {buggy ? kTransfer : kCompute}, 0, kColorWrite}}, {{.color = 0}, {.color = 0}}},
        [&] {
            next_subpass();
            draw();
        });
}

TWINS(StandIn, ASubpassDependencyHoldsBackNoSignal, error(kWriteAfterRead), .apis = kSync2) {
    const Buffer vertices = buffer();
    render_pass({{{image().view}}, {{0, {kColorOutput}, 1, {kAllCommands}}}, {{.color = 0}, {}}}, [&] {
        prepare_draw();
        bind_vertices(vertices);
        vkCmdDraw(commands(), 3, 1, 0, 0);
        next_subpass();
    });
    VkSemaphore drawn = semaphore();
    flush({.signals = {{drawn, 0, buggy ? 0 : kColorOutput}}});
    overwrite(vertices);
    flush({.waits = {{drawn}}});
}

TWINS(StandIn, ASubpassDependencyWaitsForNoSemaphore, error(kReadAfterWrite), .apis = kSync2) {
    const Buffer vertices = buffer();
    VkSemaphore filled = semaphore();
    overwrite(vertices);
    flush({.signals = {{filled}}});
    render_pass({{{image().view}}, {{0, {kAllCommands}, 1, {kAllCommands}}}, {{}, {.color = 0}}}, [&] {
        next_subpass();
        prepare_draw();
        bind_vertices(vertices);
        vkCmdDraw(commands(), 3, 1, 0, 0);
    });
    flush({.waits = {{filled, 0, buggy ? 0 : kFragment}}});
}

TWINS(StandIn, WhatASubpassSeesIsNotVisibleThroughOtherChains, warning(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, {kVertex});
    render_pass({{{image().view}}, {{kOutside, {kVertex}, 0, kFragmentRead}}});
    sync({buggy ? kVertex : kFragment}, {kVertex});
    render_elsewhere([&] { draw({.fragment = "read_storage.frag"}, {storage(data)}); });
}

TWINS(StandIn, ALoadTakesOverItsPartOfALargerWrite, error(kWriteAfterWrite)) {
    const Image picture = image({.layers = 2, .usage = kInputImage.usage});
    const VkClearColorValue black{};
    vkCmdClearColorImage(commands(), picture, kGeneral, &black, 1, &kWholeImage);
    sync(kTransferWrite, kColorUse);
    render_pass({{{.view = picture.view,
                   .load = buggy ? kLoadNothing : kLoad,
                   .store = kStoreNothing,
                   .final_layout = kSampled}},
                 {{0, {kFragment}, kOutside, {kBottom}}},
                 {{.input = 0}}},
                [&] {
                    if (!buggy) draw({.fragment = "load_input.frag"}, {input(picture.view)});
                });
}

TWINS(StandIn, ABlendReadsWhereNoLoadDoes, warning(kReadAfterWrite)) {
    const Image target = image();
    overwrite(target);
    sync(kTransferWrite, buggy ? kColorWrite : kColorUse);
    render({.color = {target.view, kLoadNothing}}, [&] { draw({.blends = true}); });
}

TWINS(StandIn, AReadOfOtherBytesExcusesNoLackOfVisibility, warning(kWriteAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data, 0, 64);
    sync(kTransferWrite, kTransferRead);
    copy_out(data, buggy ? 64 : 0, 64);
    sync({kTransfer}, {kTransfer});
    overwrite(data);
}

TWINS(StandIn, AReadBeforeBothWritesExcusesNoLackOfVisibility, warning(kWriteAfterWrite)) {
    const Buffer arena = buffer();
    run_shader("read_anywhere.comp", {storage(arena)});
    sync({kCompute}, {kTransfer});
    overwrite(arena, 0, 64);
    sync(kTransferWrite, buggy ? kTransferRead : kTransferWrite);
    overwrite(arena, 0, 64);
}

TWINS(StandIn, AnInexactReadExcusesMoreWritesThanItIsComparedWith, warning(kWriteAfterWrite)) {
    allow_limit("compared with only part");
    const Buffer arena = buffer({.size = 1024});
    for (VkDeviceSize offset = 0; offset < arena.size; offset += 8) overwrite(arena, offset, 4);
    sync(kTransferWrite, kComputeRead);
    if (!buggy) run_shader("read_anywhere.comp", {storage(arena)});
    sync({kCompute}, {kTransfer});
    overwrite(arena);
}

TWINS(StandIn, ARepeatedBarrierOnAnArenaCoversWhatIsNew, error(kReadAfterWrite)) {
    const Buffer arena = buffer({.size = 1024});
    for (VkDeviceSize offset = 0; offset < 512; offset += 8) overwrite(arena, offset, 4);
    sync(kTransferWrite, kTransferRead, {.buffer = arena});
    run_shader("write_slice.comp", {storage(arena)}, {192});
    if (buggy) sync(kTransferWrite, kTransferRead, {.buffer = arena});
    sync(buggy ? kTransferWrite : kComputeWrite, kTransferRead, {.buffer = arena});
    copy_out(arena, 0, 1024);
}

TWINS(StandIn, ManyLayersAreJoinedOnlyIfAllAreAlike, error(kLayoutMismatch)) {
    constexpr uint32_t kLayers = 40;
    const Image atlas = image({.layers = kLayers});
    for (uint32_t layer = 0; layer < kLayers; ++layer) {
        sync(kEverything, kEverything,
             {.image = atlas,
              .new_layout = buggy && layer == kLayers - 1 ? kSource : kSampled,
              .range = {kColor, 0, 1, layer, 1}});
    }
    DescriptorWrite texture = sampled(*this, atlas.view);
    texture.layout = kSampled;
    run_shader("sample_layers.comp", {texture});
}

TWINS(StandIn, ASignalMakesNothingVisibleOnItsOwnQueue, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, buggy ? Scope{kTransfer} : kTransferRead);
    flush({.signals = {{timeline(), 1}}});
    copy_out(data);
}

TWINS(StandIn, ATransitionJoinsABarrierToADependencyThatWaitsForNothing, error(kReadAfterWrite)) {
    const Buffer vertices = buffer();
    overwrite(vertices);
    sync(kTransferWrite, {kAllCommands});
    const Scope used{kVertexRead.stages | kColorOutput, kVertexRead.access | kColorUse.access};
    render_pass({{{.view = image().view, .load = kClear, .initial_layout = buggy ? kGeneral : kUndefined}},
                 {{kOutside, {kTop}, 0, used}}},
                [&] {
                    prepare_draw();
                    bind_vertices(vertices);
                    vkCmdDraw(commands(), 3, 1, 0, 0);
                });
}

TWINS(StandIn, AFixCoversThePartsOfAWriteThatABarrierLeftOut, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, buggy ? kComputeRead : kTransferRead, {.buffer = data, .size = buggy ? 64U : 256U});
    copy_out(data);
    if (buggy) expect_mentions(verify(), {"the two meet in bytes 0 to 255"});
}

TWINS(Handover, AReleaseWritesWhatItNames, error(kWriteAfterRead)) {
    const Buffer data = buffer();
    copy_out(data);
    hand_over(*this, {.buffer = data}, {buggy ? kTop : kTransfer}, kEverything);
    if (buggy) expect_mentions(verify(), {"can release"});
}

TWINS(Handover, AnAcquireWritesWhatItNames, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    hand_over(*this, {.buffer = data}, kTransferWrite, buggy ? kComputeRead : kTransferRead);
    copy_out(data);
}

TWINS(Handover, ATransitionDoesNotFollowAnAcquireByItself, error(kWriteAfterWrite)) {
    const Image picture = image();
    hand_over(*this, {.image = picture}, kEverything, {kTransfer});
    transition(picture, kGeneral, kSource, {buggy ? kTop : kTransfer});
}

TWINS(Handover, AReleaseDoesNotFollowAnAcquireByItself, error(kWriteAfterWrite)) {
    const Buffer data = buffer();
    hand_over(*this, {.buffer = data}, kEverything, {kTransfer});
    sync({buggy ? kTop : kTransfer}, {kBottom}, {.buffer = data, .from = compute, .to = graphics});
}
