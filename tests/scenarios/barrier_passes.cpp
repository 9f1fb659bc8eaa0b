// barrier.*: attachments, subpasses and dynamic rendering.

#include "script.h"

using namespace fencepost::test;

namespace {

constexpr VkImageLayout kDepthReadOnly = VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL;

VkPipelineDepthStencilStateCreateInfo stencil_test(VkStencilOp on_pass, uint32_t write_mask) {
    const VkStencilOpState face{
        .passOp = on_pass, .compareOp = VK_COMPARE_OP_EQUAL, .compareMask = 0xff, .writeMask = write_mask};
    return {.stencilTestEnable = VK_TRUE, .front = face, .back = face};
}

}  // namespace

TWINS(Pass, LoadOfAnUpload, error(kReadAfterWrite)) {
    const Image target = image();
    overwrite(target);
    if (!buggy) sync(kTransferWrite, kColorUse);
    render({.color = {target.view}}, [&] { draw(); });
}

TWINS(Pass, CopyOfWhatWasStored, error(kReadAfterWrite)) {
    const Image target = image();
    render({.color = {target.view, kClear}}, [&] { draw(); });
    if (!buggy) sync(kColorWrite, kTransferRead);
    copy_out(target);
}

TWINS(Pass, LoadAfterAnotherPassesStore, warning(kReadAfterWrite)) {
    const Image target = image();
    render({.color = {target.view, kClear}});
    if (!buggy) sync(kColorWrite, kColorUse);
    render({.color = {target.view}});
}

TWINS(Pass, DepthBufferSharedByFramesInFlight, error(kWriteAfterWrite)) {
    const Image depth = image(kDepthImage);
    for (int frame = 0; frame < 4; ++frame) {
        if (!buggy) sync(kDepthStore, kDepthUse);
        render({.depth = {depth.view, kClear, kStoreAnything}});
        flush();
    }
}

TWINS(Pass, DepthIsLoadedEarly, error(kReadAfterWrite)) {
    const Image depth = image(kDepthImage);
    overwrite(depth, {.aspect = kDepth});
    sync(kTransferWrite, {buggy ? kLateTests : kEarlyTests, kDepthUse.access});
    render({.depth = {depth.view}}, [&] { draw({.depth_stencil = kDepthTest}); });
}

TWINS(Pass, DepthIsStoredLate, error(kReadAfterWrite)) {
    const Image depth = image(kDepthImage);
    render({.depth = {depth.view, kClear}}, [&] { draw({.depth_stencil = kDepthTest}); });
    sync({buggy ? kEarlyTests : kLateTests, kDepthStore.access}, kTransferRead);
    copy_out(depth, {.aspect = kDepth});
}

TWINS(Pass, DontCareLoadWrites, error(kWriteAfterRead)) {
    const Image target = image();
    copy_out(target);
    render({.color = {target.view, buggy ? kLoadAnything : kLoad, kStoreNothing}});
}

TWINS(Pass, DontCareStoreWrites, error(kWriteAfterRead)) {
    const Image target = image();
    copy_out(target);
    render({.color = {target.view, kLoad, buggy ? kStoreAnything : kStoreNothing}});
}

TWINS(Pass, StoreNoneAfterAWriteStillWrites, error(kWriteAfterWrite)) {
    const Image target = image();
    const VkClearAttachment black{kColor};
    const VkClearRect all{{{}, {16, 16}}, 0, 1};
    render({.color = {target.view, kLoad, kStoreNothing}}, [&] {
        if (buggy) vkCmdClearAttachments(commands(), 1, &black, 1, &all);
    });
    sync({kColorOutput}, {kTransfer});
    overwrite(target);
}

TWINS(Pass, SuspendedAndResumedIsOnePass, error(kWriteAfterWrite)) {
    const Attachment target{image().view, kClear};
    render({.color = target, .flags = buggy ? 0U : VkFlags{VK_RENDERING_SUSPENDING_BIT}}, [&] { draw(); });
    render({.color = target, .flags = buggy ? 0U : VkFlags{VK_RENDERING_RESUMING_BIT}}, [&] { draw(); });
}

TWINS(Pass, ResumedInASecondaryAndThenCopied, error(kReadAfterWrite)) {
    const Image target = image();
    render({.color = {target.view, kClear}, .flags = VK_RENDERING_SUSPENDING_BIT}, [&] { draw(); });
    in_secondary([&] {
        render({.color = {target.view, kClear}, .flags = VK_RENDERING_RESUMING_BIT}, [&] { draw(); });
    });
    if (!buggy) sync(kColorWrite, kTransferRead);
    copy_out(target);
}

TWINS(Pass, RasterizationOrderCoversOnlyAttachments, warning(kWriteAfterWrite)) {
    const Buffer shared = buffer();
    const VkClearAttachment black{kColor};
    const VkClearRect all{{{}, {16, 16}}, 0, 1};
    render_elsewhere([&] {
        draw({.fragment = "write_storage.frag"}, {storage(shared)});
        vkCmdClearAttachments(commands(), 1, &black, 1, &all);
        draw({.blends = true});
        draw({.fragment = "write_storage.frag"}, {storage(buggy ? shared : buffer())});
    });
}

TWINS(Pass, DrawInASecondaryCountsInPlace, error(kReadAfterWrite)) {
    const RenderTarget target = render_target();
    const Buffer vertices = buffer();
    const VkDeviceSize start = 0;
    VkCommandBuffer inner = record(
        [&](auto c) {
            bind(c, graphics_pipeline(target));
            vkCmdBindVertexBuffers(c, 0, 1, &vertices.handle, &start);
            vkCmdDraw(c, 3, 1, 0, 0);
        },
        {.inside = &target});
    overwrite(vertices);
    if (!buggy) sync(kTransferWrite, kVertexRead);
    begin_pass(commands(), target, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(commands(), 1, &inner);
    vkCmdEndRenderPass(commands());
}

TWINS(Pass, CopyOfAResolvedImage, error(kReadAfterWrite)) {
    const Image resolved = image();
    render({.color = {image(kMultisampledImage).view, kClear, kStoreAnything, kGeneral, resolved.view}});
    sync(buggy ? kTransferWrite : kColorWrite, kTransferRead);
    copy_out(resolved);
}

TWINS(Pass, DepthResolvesInTheColourStage, error(kReadAfterWrite)) {
    ImageOptions multisampled = kDepthImage;
    multisampled.samples = VK_SAMPLE_COUNT_4_BIT;
    const Image resolved = image(kDepthImage);
    render({.depth = {image(multisampled).view, kClear, kStoreAnything, kGeneral, resolved.view}});
    sync(buggy ? kDepthStore : kColorWrite, kTransferRead);
    copy_out(resolved, {.aspect = kDepth});
}

LEGAL(Pass, ReadOnlyDepthIsTestedAndSampled) {
    for (const VkAttachmentStoreOp store : {kStoreNothing, kStore}) {
        ImageOptions options = kDepthImage;
        options.layout = kDepthReadOnly;
        const Image depth = image(options);
        DescriptorWrite texture = sampled(*this, depth.view);
        texture.layout = kDepthReadOnly;
        render({.color = {image().view}, .depth = {depth.view, kLoad, store, kDepthReadOnly}},
               [&] { draw({.fragment = "sample.frag", .depth_stencil = kDepthTest}, {texture}); });
    }
}

TWINS(Pass, StoreWritesEvenInAReadOnlyLayout, error(kReadAfterWrite)) {
    ImageOptions options = kDepthImage;
    options.layout = kDepthReadOnly;
    const Image depth = image(options);
    DescriptorWrite texture = sampled(*this, depth.view);
    texture.layout = kDepthReadOnly;
    render({.depth = {depth.view, kLoad, buggy ? kStore : kStoreNothing, kDepthReadOnly}},
           [&] { draw({.depth_stencil = kDepthTest}); });
    run_shader("sample.comp", {texture});
}

TWINS(Pass, TestsWriteOnlyIfTheirStateSaysSo, warning(kWriteAfterRead)) {
    const VkBool32 writes = buggy ? VK_TRUE : VK_FALSE;
    const uint32_t mask = buggy ? 0xff : 0;
    const VkStencilOp on_pass = buggy ? VK_STENCIL_OP_REPLACE : VK_STENCIL_OP_KEEP;
    constexpr VkStencilFaceFlags kFaces = VK_STENCIL_FACE_FRONT_AND_BACK;
    // Where the state is dynamic, the pipeline says the opposite.
    const struct {
        const char* name;
        VkImageAspectFlags aspect;
        VkPipelineDepthStencilStateCreateInfo state;
        std::vector<VkDynamicState> dynamic;
        Commands set;
    } cases[] = {
        {"depth write",
         kDepth,
         {.depthTestEnable = VK_TRUE, .depthWriteEnable = writes, .depthCompareOp = VK_COMPARE_OP_LESS}},
        {"depth test",
         kDepth,
         {.depthTestEnable = writes, .depthWriteEnable = VK_TRUE, .depthCompareOp = VK_COMPARE_OP_LESS}},
        {"stencil operation", kStencil, stencil_test(on_pass, 0xff)},
        {"stencil mask", kStencil, stencil_test(VK_STENCIL_OP_REPLACE, mask)},
        {"dynamic depth write",
         kDepth,
         {.depthTestEnable = VK_TRUE, .depthWriteEnable = writes ^ VK_TRUE, .depthCompareOp = VK_COMPARE_OP_LESS},
         {VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE},
         [&](auto c) { vkCmdSetDepthWriteEnable(c, writes); }},
        {"dynamic stencil operation",
         kStencil,
         stencil_test(buggy ? VK_STENCIL_OP_KEEP : VK_STENCIL_OP_REPLACE, 0xff),
         {VK_DYNAMIC_STATE_STENCIL_OP},
         [&](auto c) {
             vkCmdSetStencilOp(c, kFaces, VK_STENCIL_OP_KEEP, on_pass, VK_STENCIL_OP_KEEP, VK_COMPARE_OP_EQUAL);
         }},
        {"dynamic stencil mask",
         kStencil,
         stencil_test(VK_STENCIL_OP_REPLACE, mask ^ 0xff),
         {VK_DYNAMIC_STATE_STENCIL_WRITE_MASK},
         [&](auto c) { vkCmdSetStencilWriteMask(c, kFaces, mask); }},
    };
    FOR_EACH_CASE(each, cases) {
        const Image depth = image(kDepthStencilImage);
        copy_out(depth, {.aspect = each.aspect});
        render({.depth = {depth.view, kLoad, kStoreNothing}, .stencil = true}, [&] {
            prepare_draw({.depth_stencil = each.state, .dynamic = each.dynamic});
            if (each.set) each.set(commands());
            vkCmdDraw(commands(), 3, 1, 0, 0);
        });
        verify();
    }
}

TWINS(Pass, MultiviewRendersToTheLayersOfItsMask, error(kReadAfterWrite)) {
    const Image eyes = image({.layers = 3});
    render({.color = {eyes.view, kClear}, .view_mask = 0b110}, [&] { draw(); });
    copy_out(eyes, {.layer = buggy ? 2U : 0U});
}

TWINS(Subpass, InputAttachmentOfTheOneBefore, warning(kReadAfterWrite)) {
    const Image albedo = image(kInputImage);
    RenderPass deferred{
        {{albedo.view, kClear, kStoreAnything}, {image().view}}, {}, {{.color = 0}, {.color = 1, .input = 0}}};
    deferred.dependencies = {{0, kColorWrite, 1, buggy ? kFragmentRead : kInputRead}};
    render_pass(deferred, [&] {
        draw();
        next_subpass();
        draw({.fragment = "load_input.frag"}, {input(albedo.view)});
    });
}

TWINS(Subpass, ADependencyCoversOnlyItsTwoSubpasses, warning(kReadAfterWrite)) {
    const Buffer data = buffer();
    render_pass({{{image().view}}, {{buggy ? 1U : 0U, kFragmentWrite, 2, kFragmentRead}}, {{}, {}, {.color = 0}}}, [&] {
        draw({.fragment = "write_storage.frag"}, {storage(data)});
        next_subpass();
        next_subpass();
        draw({.fragment = "read_storage.frag"}, {storage(data)});
    });
}

TWINS(Subpass, DependenciesChain, warning(kReadAfterWrite)) {
    const Buffer data = buffer();
    RenderPass pass{{{image().view}}, {{1, {kFragment}, 2, kFragmentRead}}, {{}, {}, {.color = 0}}};
    if (!buggy) pass.dependencies.push_back({0, kFragmentWrite, 1, {kFragment}});
    render_pass(pass, [&] {
        draw({.fragment = "write_storage.frag"}, {storage(data)});
        next_subpass();
        next_subpass();
        draw({.fragment = "read_storage.frag"}, {storage(data)});
    });
}

TWINS(Subpass, ABarrierInsideCoversOnlyItsSubpass, warning(kReadAfterWrite)) {
    const Buffer data = buffer();
    const auto produce = [&] { draw({.fragment = "write_storage.frag"}, {storage(data)}); };
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                 VK_ACCESS_SHADER_READ_BIT};
    if (buggy) render_elsewhere(produce);
    render_pass({{{image().view}}, {{0, kFragmentWrite, 0, kFragmentRead}}}, [&] {
        if (!buggy) produce();
        vkCmdPipelineBarrier(commands(), kFragment, kFragment, VK_DEPENDENCY_BY_REGION_BIT, 1, &memory, 0, nullptr, 0,
                             nullptr);
        draw({.fragment = "read_storage.frag"}, {storage(data)});
    });
}

TWINS(Subpass, AnExternalDependencyIsAGlobalBarrier, error(kReadAfterWrite)) {
    const Buffer vertices = buffer();
    overwrite(vertices);
    render_pass({{{image().view}}, {{kOutside, kTransferWrite, 0, buggy ? kColorUse : kVertexRead}}}, [&] {
        prepare_draw();
        bind_vertices(vertices);
        vkCmdDraw(commands(), 3, 1, 0, 0);
    });
}

TWINS(Subpass, TheImpliedWayInWaitsForNothing, error(kWriteAfterRead)) {
    const Image target = image();
    RenderPass pass{{{.view = target.view, .load = kClear, .initial_layout = kUndefined}}};
    if (!buggy) pass.dependencies = {{kOutside, {kTransfer}, 0, kColorWrite}};
    copy_out(target);
    render_pass(pass);
}

TWINS(Subpass, TheImpliedWayOutShowsNothing, error(kReadAfterWrite)) {
    const Image target = image();
    RenderPass pass{{{.view = target.view, .load = kClear, .final_layout = kSource}}};
    if (!buggy) pass.dependencies = {{0, kColorWrite, kOutside, kTransferRead}};
    render_pass(pass);
    copy_out(target, {kSource});
}

LEGAL(Subpass, ABarrierFromAllCommandsReachesTheImpliedWayOut) {
    const Image target = image();
    render_pass({{{.view = target.view, .load = kClear, .initial_layout = kUndefined, .final_layout = kSource}}});
    sync({kAllCommands}, kTransferRead);
    copy_out(target, {kSource});
}

TWINS(Subpass, AWayInThatHidesTheTransitionFromTheLoad, error(kReadAfterWrite)) {
    const Image target = image();
    render_pass({{{.view = target.view, .layout = kColorLayout, .initial_layout = kGeneral}},
                 {{kOutside, {kTop}, 0, buggy ? kColorWrite : kColorUse}}});
}

TWINS(Subpass, StoreNoneThenOrderingOnlyTheDrawsRead, warning(kWriteAfterRead)) {
    const Image albedo = image(kInputImage);
    render_pass({{{albedo.view, kLoad, kStoreNothing}, {image().view}}, {}, {{.color = 1, .input = 0}}},
                [&] { draw({.fragment = "load_input.frag"}, {input(albedo.view)}); });
    sync({buggy ? kVertex : kFragment}, {kTransfer});
    overwrite(albedo);
}

TWINS(Subpass, TheFirstTransitionWaitsOnlyForTheWayIn, error(kWriteAfterRead)) {
    const Image target = image();
    RenderPass pass{{{.view = target.view, .load = kClear, .initial_layout = kUndefined}},
                    {{kOutside, {kTransfer}, buggy ? 0U : 1U, kColorWrite}, {0, kColorWrite, 1, kColorWrite}},
                    {{}, {.color = 0}}};
    copy_out(target);
    render_pass(pass, [&] { next_subpass(); });
}

TWINS(Subpass, AStoreInALaterSubpassHasItsOwnWayIn, error(kWriteAfterRead)) {
    const Image target = image();
    RenderPass pass{{{target.view, kLoad, kStoreAnything}}, {}, {{.color = 0}, {.color = 0}}};
    if (!buggy) pass.dependencies = {{kOutside, {kTransfer}, 1, {kColorOutput}}};
    copy_out(target);
    render_pass(pass, [&] { next_subpass(); });
}

TWINS(Subpass, AResolveFollowsOnlyTheDrawsOfItsOwnSubpass, warning(kReadAfterWrite)) {
    RenderPass pass{{{.view = image(kMultisampledImage).view, .load = kClear, .samples = VK_SAMPLE_COUNT_4_BIT},
                     {image().view, kLoadAnything}},
                    {{0, kColorWrite, 1, buggy ? kColorWrite : kColorUse}},
                    {{.color = 0}, {.color = 0, .resolve = 1}}};
    const VkPipelineMultisampleStateCreateInfo four{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr,
                                                    0, VK_SAMPLE_COUNT_4_BIT};
    render_pass(pass, [&] {
        draw({.adjust = [&](VkGraphicsPipelineCreateInfo& info) { info.pMultisampleState = &four; }});
        next_subpass();
    });
}

TWINS(Pass, AStaticStencilMaskCountsBesideDynamicTests, warning(kWriteAfterRead)) {
    const Image depth = image(kDepthStencilImage);
    copy_out(depth, {.aspect = kStencil});
    render({.depth = {depth.view, kLoad, kStoreNothing}, .stencil = true}, [&] {
        prepare_draw({.depth_stencil = stencil_test(VK_STENCIL_OP_KEEP, buggy ? 0xff : 0),
                      .dynamic = {VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE,
                                  VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE, VK_DYNAMIC_STATE_STENCIL_OP}});
        vkCmdSetDepthTestEnable(commands(), VK_FALSE);
        vkCmdSetDepthWriteEnable(commands(), VK_FALSE);
        vkCmdSetStencilTestEnable(commands(), VK_TRUE);
        vkCmdSetStencilOp(commands(), VK_STENCIL_FACE_FRONT_AND_BACK, VK_STENCIL_OP_KEEP, VK_STENCIL_OP_REPLACE,
                          VK_STENCIL_OP_KEEP, VK_COMPARE_OP_EQUAL);
        vkCmdDraw(commands(), 3, 1, 0, 0);
    });
}

TWINS(Pass, RemappedOutputsMayMissTheAttachment, warning(kWriteAfterRead)) {
    constexpr auto kRenderingAttachmentLocationInfo = static_cast<VkStructureType>(1000232001);
    const uint32_t unused = VK_ATTACHMENT_UNUSED;
    struct {
        VkStructureType type;
        const void* next;
        uint32_t count;
        const uint32_t* locations;
    } remap{kRenderingAttachmentLocationInfo, nullptr, 1, &unused};
    const auto adjust = [&](VkGraphicsPipelineCreateInfo& info) {
        if (!buggy) remap.next = std::exchange(info.pNext, &remap);
    };
    const Image target = image();
    copy_out(target);
    render({.color = {target.view, kLoad, kStoreNothing}}, [&] { draw({.adjust = adjust}); });
}

TWINS(Subpass, EachReaderOfAnInputNeedsItsOwnDependency, warning(kReadAfterWrite)) {
    const Image albedo = image(kInputImage);
    RenderPass pass{
        {{albedo.view, kClear, kStoreNothing, kColorLayout, {}, kUndefined, kSampled}, {image().view}},
        {{0, kColorWrite, 1, kInputRead},
         {0, kColorWrite, 2,
          buggy ? kColorWrite : Scope{kFragment | kColorOutput, kInputRead.access | kColorWrite.access}}},
        {{.color = 0}, {.input = 0, .input_layout = kSampled}, {.color = 1, .input = 0, .input_layout = kSampled}}};
    DescriptorWrite drawn = input(albedo.view);
    drawn.layout = kSampled;
    render_pass(pass, [&] {
        next_subpass();
        next_subpass();
        draw({.fragment = "load_input.frag"}, {drawn});
    });
}

namespace {

// Each of two subpasses draws to its own attachment, which ends as the source of a copy.
RenderPass pass_over_two(VkImageView first, VkImageView second, VkAttachmentDescriptionFlags flags) {
    const auto attachment = [&](VkImageView view) {
        return Attachment{view, kClear, kStore, kColorLayout, {}, kUndefined, kSource, VK_SAMPLE_COUNT_1_BIT, flags};
    };
    return {{attachment(first), attachment(second)},
            {{0, kColorWrite, 1, kColorWrite}, {1, kColorWrite, kOutside, kTransferRead}},
            {{.color = 0}, {.color = 1}}};
}

constexpr VkAttachmentDescriptionFlags kMayAlias = VK_ATTACHMENT_DESCRIPTION_MAY_ALIAS_BIT;

}  // namespace

TWINS(Subpass, OneViewAsTwoAttachments, error(kWriteAfterWrite)) {
    const Image target = image();
    RenderPass pass = pass_over_two(target.view, target.view, kMayAlias);
    if (buggy) pass.dependencies.erase(pass.dependencies.begin());
    render_pass(pass, [&] { next_subpass(); });
    copy_out(target, {kSource});
}

TWINS(Subpass, AttachmentsInOneMemory, error(kWriteAfterWrite)) {
    const Image first = image();
    const Image second = image({.layout = kUndefined, .memory = first.memory});
    RenderPass pass = pass_over_two(first.view, second.view, kMayAlias);
    if (buggy) pass.dependencies.erase(pass.dependencies.begin());
    render_pass(pass, [&] { next_subpass(); });
    copy_out(second, {kSource});
}

TWINS(Subpass, TheLastAliasGivesTheFinalLayout, error(kLayoutMismatch)) {
    const Image target = image();
    RenderPass pass = pass_over_two(target.view, target.view, kMayAlias);
    pass.attachments[0].final_layout = kGeneral;
    render_pass(pass, [&] { next_subpass(); });
    copy_out(target, {buggy ? kGeneral : kSource});
}

TWINS(Subpass, AttachmentsThatOnlyMayAliasKeepTheirFinalLayouts, error(kLayoutMismatch)) {
    const Image first = image();
    render_pass(pass_over_two(first.view, image().view, kMayAlias), [&] { next_subpass(); });
    sync(kEverything, kEverything);
    copy_out(first, {buggy ? kGeneral : kSource});
}

TWINS(Subpass, SlicesOfOneVolume, error(kReadAfterWrite)) {
    VkImage volume = create(vkCreateImage, {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                            .flags = VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT,
                                            .imageType = VK_IMAGE_TYPE_3D,
                                            .format = ImageOptions{}.format,
                                            .extent = {16, 16, 2},
                                            .mipLevels = 1,
                                            .arrayLayers = 1,
                                            .samples = VK_SAMPLE_COUNT_1_BIT,
                                            .usage = ImageOptions{}.usage});
    check(vkBindImageMemory(device, volume, image({.size = 64, .layout = kUndefined}).memory, 0));
    const auto slice = [&](uint32_t index) {
        return create(vkCreateImageView, {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                          .image = volume,
                                          .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                          .format = ImageOptions{}.format,
                                          .subresourceRange = {kColor, 0, 1, index, 1}});
    };
    RenderPass pass = pass_over_two(slice(0), slice(1), 0);
    for (Attachment& each : pass.attachments) each.initial_layout = kGeneral;
    pass.dependencies.push_back({kOutside, kEverything, 0, kColorWrite});
    if (buggy) pass.dependencies[1].destination = kComputeRead;
    transition(volume, kUndefined, kGeneral);
    render_pass(pass, [&] { next_subpass(); });
    copy_out(volume, {kSource});
}

TWINS(Subpass, OnlyABarrierFollowsTheTransitionOfAnUnusedAttachment, error(kReadAfterWrite)) {
    const Image unused = image();
    render_pass({{{image().view}, {unused.view, kLoad, kStore, kGeneral, {}, kGeneral, kSource}}});
    if (!buggy) sync({kAllCommands}, kTransferRead);
    copy_out(unused, {kSource});
    if (!buggy) return;
    EXPECT_TRUE(verify().fix.starts_with("Record a barrier"));
}
