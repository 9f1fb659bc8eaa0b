// image.undefined-read

#include "script.h"

using namespace fencepost::test;

TWINS(Undefined, EveryReadOfAnImageThatWasNeverWritten, warning(kUndefinedRead)) {
    const struct {
        const char* name;
        std::function<void(const Image&)> make;
    } reads[] = {
        {"copy", [&](const Image& picture) { copy_out(picture); }},
        {"blit", [&](const Image& picture) { blit(picture, image()); }},
        {"sample", [&](const Image& picture) { run_shader("sample.comp", {sampled(*this, picture.view)}); }},
        {"load",
         [&](const Image& picture) {
             run_shader("read_tile.comp", {storage_image(picture.view)}, {0, 0});
         }},
        {"blend", [&](const Image& picture) { render({.color = {picture.view}}, [&] { draw({.blends = true}); }); }},
    };
    FOR_EACH_CASE(read, reads) {
        read.make(image({.written = !buggy}));
        verify();
    }
}

TWINS(Undefined, ResolveOfAnImageThatWasNeverWritten, warning(kUndefinedRead)) {
    const Image samples = image(kMultisampledImage);
    if (!buggy) clear(commands(), samples);
    sync(kTransferWrite, kTransferRead);
    resolve(samples, image());
}

TWINS(Undefined, TakenFromUndefined, warning(kUndefinedRead)) {
    const Image picture = image();
    named(picture.handle, "history");
    overwrite(picture);
    transition(picture, buggy ? kUndefined : kGeneral, kSource);
    copy_out(picture, {kSource});
    if (!buggy) return;
    const LoggedFinding found = verify();
    expect_mentions(found, {"history"});
    side_of(found, api == Api::Sync1 ? "vkCmdPipelineBarrier" : "vkCmdPipelineBarrier2");
    side_of(found, "vkCmdCopyImageToBuffer");
}

TWINS(Undefined, StoredWithDontCareInAnEarlierFrame, warning(kUndefinedRead)) {
    const Image target = image();
    render({.color = {target.view, kClear, buggy ? kStoreAnything : kStore}}, [&] { draw(); });
    finish();
    run_shader("sample.comp", {sampled(*this, target.view)});
    if (!buggy) return;
    EXPECT_EQ(side_of(verify(), "vkCmdEndRendering").role, "discard");
}

TWINS(Undefined, AliasedOver, warning(kUndefinedRead)) {
    const Image first = image();
    const Image second = image({.layout = kUndefined, .memory = buggy ? first.memory : VK_NULL_HANDLE});
    transition(second, kUndefined, kGeneral);
    overwrite(second);
    transition(first, buggy ? kUndefined : kGeneral, kSource);
    copy_out(first, {kSource});
}

TWINS(Undefined, AnAliasLosesItsLayoutToo, error(kLayoutMismatch)) {
    const Image first = image();
    const Image second = image({.format = VK_FORMAT_R32_UINT, .layout = kUndefined, .memory = first.memory});
    transition(second, kUndefined, kGeneral);
    overwrite(second);
    transition(first, buggy ? kGeneral : kUndefined, kDestination);
    overwrite(first, {kDestination});
}

LEGAL(Undefined, IdenticalAliasesShareContentsAndLayout) {
    const Image first = image({.layout = kUndefined, .flags = VK_IMAGE_CREATE_ALIAS_BIT});
    const Image second = image({.layout = kUndefined, .flags = VK_IMAGE_CREATE_ALIAS_BIT, .memory = first.memory});
    transition(first, kUndefined, kGeneral);
    overwrite(first);
    sync(kTransferWrite, kTransferRead);
    copy_out(second);
}

TWINS(Undefined, DepthTestAgainstWhatWasNotLoaded, warning(kUndefinedRead)) {
    render({.depth = {image(kDepthImage).view, buggy ? kLoadAnything : kClear}},
           [&] { draw({.depth_stencil = {.depthTestEnable = VK_TRUE, .depthCompareOp = VK_COMPARE_OP_LESS}}); });
}

TWINS(Undefined, ACompositorMayCoverItAll, warning(kUndefinedRead)) {
    const Image target = image({.written = false});
    render({.color = {target.view}}, [&] {
        draw({.blends = true, .destination_factor = buggy ? VK_BLEND_FACTOR_ONE : VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA});
    });
}

TWINS(Undefined, LoadedAndThenDrawnOver, warning(kUndefinedRead)) {
    const Image target = image({.written = false});
    render({.color = {target.view}}, [&] {
        if (!buggy) draw();
        draw({.blends = true});
    });
    sync(kColorWrite, kTransferRead);
    if (!buggy) copy_out(target);
}

TWINS(Undefined, APossibleWriteExcuses, warning(kUndefinedRead)) {
    const Image picture = image({.written = false});
    run_shader("maybe_write_image.comp", {storage_image(buggy ? image().view : picture.view)});
    sync(kComputeWrite, kTransferRead);
    copy_out(picture);
}

TWINS(Undefined, PartlyFilledAtlas, warning(kUndefinedRead)) {
    const Image atlas = image({.layers = 2, .written = false});
    overwrite(atlas, {.area = {{}, {4, 4}}});
    sync(kTransferWrite, kEverything);
    run_shader("sample.comp", {sampled(*this, view_of(*this, atlas, {kColor, 0, 1, buggy ? 1U : 0U, 1}))});
    copy_out(atlas);
}

LEGAL(Undefined, ResolvedBeforeADontCareStore) {
    const Image resolved = image({.written = false});
    render({.color = {image(kMultisampledImage).view, kClear, kStoreAnything, kGeneral, resolved.view}});
    sync(kColorWrite, kTransferRead);
    copy_out(resolved);
}

LEGAL(Undefined, ReadAsAnInputBeforeADontCareStore) {
    const Image albedo = image(kInputImage);
    const Attachment transient{
        .view = albedo.view, .load = kLoadAnything, .store = kStoreAnything, .initial_layout = kUndefined};
    render_pass(
        {{transient, {image().view}}, {{0, kColorWrite, 1, kInputRead}}, {{.color = 0}, {.color = 1, .input = 0}}},
        [&] {
            draw();
            next_subpass();
            draw({.fragment = "load_input.frag"}, {{.type = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .view = albedo.view}});
        });
}

LEGAL(Undefined, Preinitialized) {
    VkDeviceMemory texels = memory(4096);
    const Image picture =
        image({.tiling = VK_IMAGE_TILING_LINEAR, .layout = VK_IMAGE_LAYOUT_PREINITIALIZED, .memory = texels});
    map(texels)[0] = 1;
    transition(picture, VK_IMAGE_LAYOUT_PREINITIALIZED, kSource);
    copy_out(picture, {kSource});
}

LEGAL(Undefined, LinearImageThatTheHostWritesThroughAMapping) {
    VkDeviceMemory texels = memory(4096);
    const Image picture = image({.tiling = VK_IMAGE_TILING_LINEAR, .layout = kUndefined, .memory = texels});
    transition(picture, kUndefined, kGeneral);
    finish();
    map(texels)[0] = 1;
    copy_out(picture);
}

LEGAL(Undefined, ExternalImageThatAnotherApiMayHaveWritten) {
    const VkExternalMemoryImageCreateInfo shared{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr,
                                                 VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    const Image picture = image({.layout = kUndefined, .next = &shared});
    transition(picture, kUndefined, kGeneral);
    finish();
    copy_out(picture);
}
