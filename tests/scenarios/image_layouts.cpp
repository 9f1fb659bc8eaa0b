// image.layout-mismatch

#include "script.h"

using namespace fencepost::test;

namespace {

DescriptorWrite sampled_in(App& app, VkImageView view, VkImageLayout layout) {
    DescriptorWrite texture = sampled(app, view);
    texture.layout = layout;
    return texture;
}

}  // namespace

TWINS(Layout, OfABarrier, error(kLayoutMismatch)) {
    const Image picture = image({.layout = kDestination});
    named(picture.handle, "albedo");
    transition(picture, buggy ? kSource : kDestination, kSampled);
    if (buggy) expect_mentions(verify(), {"albedo", "TRANSFER_SRC_OPTIMAL", "TRANSFER_DST_OPTIMAL", "01197"});
}

TWINS(Layout, AtTheStartOfARenderPass, error(kLayoutMismatch)) {
    render_pass({{{.view = image().view, .initial_layout = buggy ? kColorLayout : kGeneral}}});
    if (buggy) expect_mentions(verify(), {"00900"});
}

TWINS(Layout, OfADynamicAttachment, error(kLayoutMismatch)) {
    render({.color = {.view = image().view, .layout = buggy ? kColorLayout : kGeneral}});
    if (buggy) expect_mentions(verify(), {"09592"});
}

TWINS(Layout, OfACopy, error(kLayoutMismatch)) {
    const Image picture = image();
    transition(picture, kGeneral, kSource);
    copy_out(picture, {buggy ? kGeneral : kSource});
    if (buggy) side_of(verify(), api == Api::Sync1 ? "vkCmdPipelineBarrier" : "vkCmdPipelineBarrier2");
}

TWINS(Layout, OfAnImageThatWasNeverTransitioned, error(kLayoutMismatch)) {
    const Image picture = image({.layout = kUndefined});
    if (!buggy) transition(picture, kUndefined, kDestination);
    overwrite(picture, {kDestination});
}

TWINS(Layout, OfADescriptor, error(kLayoutMismatch)) {
    run_shader("sample.comp", {sampled_in(*this, image().view, buggy ? kSampled : kGeneral)});
    if (buggy) expect_mentions(verify(), {"09600"});
}

TWINS(Layout, OfAFragmentShadersDescriptor, warning(kLayoutMismatch)) {
    render_elsewhere(
        [&] { draw({.fragment = "sample.frag"}, {sampled_in(*this, image().view, buggy ? kSampled : kGeneral)}); });
}

TWINS(Layout, OfATableEntry, error(kLayoutMismatch)) {
    const Table textures = table({sampled(*this, image().view), sampled_in(*this, image().view, kSampled)});
    run_shader_on(textures, "sample_any_entry.comp");
    run_shader_on(textures, "sample_entry.comp", buggy ? 1 : 0);
}

TWINS(Layout, LeftByARenderPass, error(kLayoutMismatch)) {
    const Image target = image();
    render_pass({{{.view = target.view, .final_layout = kSource}}});
    finish();
    copy_out(target, {buggy ? kGeneral : kSource});
}

TWINS(Layout, OfOneLevelAmongSeveral, error(kLayoutMismatch)) {
    const Image picture = image({.levels = 3});
    sync(kEverything, kEverything,
         {.image = picture, .new_layout = kSource, .range = {kColor, 0, buggy ? 2U : 3U, 0, 1}});
    transition(picture, kSource, kSampled);
}

BUGGY(Layout, TheNamedOneIsAdopted, error(kLayoutMismatch)) {
    const Image picture = image();
    copy_out(picture, {kSource});
    transition(picture, kSource, kSampled);
    run_shader("sample.comp", {sampled_in(*this, picture.view, kSampled)});
}

TWINS(Layout, AtTheSecondSubmitOfOneRecording, error(kLayoutMismatch)) {
    const Image picture = image();
    VkCommandBuffer frame = record([&](auto c) {
        barrier(c, {.image = picture, .old_layout = buggy ? kGeneral : kUndefined, .new_layout = kSampled});
    });
    for (int i = 0; i < 2; ++i) {
        submit(graphics, frame);
        finish();
    }
}

TWINS(Layout, FollowsSubmissionOrder, error(kLayoutMismatch)) {
    const Image picture = image();
    VkCommandBuffer second =
        record([&](auto c) { barrier(c, {.image = picture, .old_layout = kSource, .new_layout = kGeneral}); });
    VkCommandBuffer first = record([&](auto c) { barrier(c, {.image = picture, .new_layout = kSource}); });
    submit(graphics, {.commands = {buggy ? second : first, buggy ? first : second}});
}

LEGAL(Layout, FollowsATimelineAndNotTheOrderOfCalls) {
    const Image picture = image();
    VkSemaphore changed = timeline();
    copy_out(picture, {kSource});
    flush({.waits = {{changed, 1}}}, graphics2);
    transition(picture, kGeneral, kSource);
    flush({.signals = {{changed, 1}}});
}

LEGAL(Layout, EqualOldAndNewNameNone, .apis = kSync2) {
    const Image picture = image();
    transition(picture, kSampled, kSampled);
    transition(picture, kUndefined, kUndefined);
    copy_out(picture);
}

LEGAL(Layout, GenericOnesStandForTheirSpecificForms, .apis = kSync2) {
    const Image target = image({.layout = VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL});
    render({.color = {.view = target.view, .layout = kColorLayout}});
    transition(target, kColorLayout, kSampled);
    run_shader("sample.comp", {sampled_in(*this, target.view, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL)});

    ImageOptions options = kDepthImage;
    options.layout = VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL;
    render({.depth = {.view = image(options).view, .layout = VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL}});
}

TWINS(Layout, OfAViewsOwnAspect, error(kLayoutMismatch)) {
    const Image picture = image(kDepthStencilImage);
    sync(kEverything, kEverything,
         {.image = picture, .new_layout = kDestination, .range = {buggy ? kDepth : kStencil, 0, 1, 0, 1}});
    run_shader("sample.comp", {sampled(*this, picture.view)});
}

LEGAL(Layout, TheAcquireRepeatsTheReleasesOldOne) {
    const Image picture = image();
    const Barrier move{.image = picture, .from = graphics, .to = compute, .new_layout = kSource};
    barrier(commands(), move);
    finish();
    flush({}, compute);
    barrier(commands(), move);
    copy_out(picture, {kSource});
}

TWINS(Layout, OfAnExternalImageIsUnknown, error(kLayoutMismatch)) {
    const VkExternalMemoryImageCreateInfo shared{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr,
                                                 VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    const Image picture = image({.layout = kUndefined, .next = buggy ? nullptr : &shared});
    transition(picture, kGeneral, kSource);
    if (!buggy) copy_out(picture, {kSource});
}

TWINS(Layout, OnUnorderedQueuesIsOnlyARace, error("memory.cross-queue-race")) {
    const Image picture = image();
    VkSemaphore read = timeline();
    transition(picture, kGeneral, kSampled);
    flush({.waits = {{read, buggy ? 0U : 1U}}}, graphics2);
    copy_out(picture);
    flush({.signals = {{read, 1}}});
}
