// Objects and memory that work uses without naming them in a command.

#include "acceleration_structure.h"

using namespace fencepost::test;

namespace {

constexpr const char* kQueueRace = "memory.cross-queue-race";

// Gives each plane memory of its own.
std::vector<VkDeviceMemory> bind_planes(App& app, VkImage image) {
    std::vector<VkDeviceMemory> memories;
    for (const auto aspect : {VK_IMAGE_ASPECT_PLANE_0_BIT, VK_IMAGE_ASPECT_PLANE_1_BIT}) {
        const VkBindImagePlaneMemoryInfo plane{VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO, nullptr, aspect};
        const VkBindImageMemoryInfo info{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, &plane, image,
                                         memories.emplace_back(app.memory(4096))};
        check(vkBindImageMemory2(app.device, 1, &info));
    }
    return memories;
}

}  // namespace

TWINS(IndirectUse, BufferOfABoundSetDestroyedBeforeTheSubmit, error(kInvalidated)) {
    const Buffer data = buffer();
    named(data.handle, "lights");
    run_shader(buggy ? "read_storage.comp" : "nothing.comp", {storage(data)});
    destroy(data.handle);
    if (buggy) expect_mentions(verify(), {"lights", "vkDestroyBuffer"});
}

TWINS(IndirectUse, PrimaryResetBeforeTheSubmit, error(kInvalidated)) {
    for (const bool whole_pool : {false, true}) {
        restart();
        VkCommandPool pool = command_pool();
        VkCommandBuffer frame = record([&](auto c) { fill(c, buffer()); }, {.pool = pool});
        check(whole_pool ? vkResetCommandPool(device, pool, 0) : vkResetCommandBuffer(frame, 0));
        if (!buggy) rerecord(frame);
        submit(graphics, frame);
        const LoggedFinding found = verify();
        if (buggy) expect_mentions(found, {api == Api::Sync1 ? "00070" : "03874"});
    }
}

TWINS(IndirectUse, SecondaryResetBeforeItIsExecuted, error(kInvalidated)) {
    VkCommandBuffer inner = record({}, {.secondary = true});
    vkResetCommandBuffer(inner, 0);
    if (!buggy) rerecord(inner, {}, {.secondary = true});
    vkCmdExecuteCommands(commands(), 1, &inner);
}

TWINS(IndirectUse, ImmutableSampler, error(kDestroyed)) {
    VkSampler linear = sampler();
    VkDescriptorSetLayout layout =
        set_layout({{.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .immutable_sampler = linear}});
    VkDescriptorSet set = descriptor_set(layout);
    const DescriptorWrite with_ignored_sampler = sampled(*this, image().view);
    write(set, with_ignored_sampler);
    dispatch(commands(), compute_pipeline("sample.comp", {layout}), {set});
    flush();
    destroy(buggy ? linear : with_ignored_sampler.sampler);
}

TWINS(IndirectUse, PushedSampler, error(kDestroyed)) {
    const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_ALL};
    const Pipeline pipeline = compute_pipeline(
        "sample.comp",
        {create(vkCreateDescriptorSetLayout, {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                                              VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 1, &binding})});
    const VkDescriptorImageInfo texture{sampler(), image().view, kGeneral};
    const VkWriteDescriptorSet descriptor{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                          .descriptorCount = 1,
                                          .descriptorType = binding.descriptorType,
                                          .pImageInfo = &texture};
    proc<PFN_vkCmdPushDescriptorSetKHR>("vkCmdPushDescriptorSetKHR")(commands(), pipeline.bind_point, pipeline.layout,
                                                                     0, 1, &descriptor);
    dispatch(commands(), pipeline);
    flush();
    if (!buggy) finish();
    destroy(texture.sampler);
}

TWINS(IndirectUse, AccelerationStructureUnderItsBuild, error(kDestroyed), .app = kAccelerationStructures) {
    const AccelerationStructure scene(*this);
    scene.build();
    flush();
    if (!buggy) finish();
    scene.destroy();
}

TWINS(IndirectUse, BuffersOfAnAccelerationStructureUnderItsBuild, error(kDestroyed), .app = kAccelerationStructures) {
    const struct {
        const char* name;
        Buffer AccelerationStructure::*member;
    } buffers[] = {{"store", &AccelerationStructure::store},
                   {"boxes", &AccelerationStructure::boxes},
                   {"scratch", &AccelerationStructure::scratch}};
    FOR_EACH_CASE(each, buffers) {
        const AccelerationStructure scene(*this);
        scene.build();
        flush();
        if (!buggy) finish();
        destroy((scene.*each.member).handle);
        verify();
        scene.destroy();
    }
}

TWINS(IndirectUse, MemoryOfEachPlane, error(kDestroyed)) {
    for (const size_t plane : {0, 1}) {
        restart();
        VkImage video = create(vkCreateImage, {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                               .flags = VK_IMAGE_CREATE_DISJOINT_BIT,
                                               .imageType = VK_IMAGE_TYPE_2D,
                                               .format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM,
                                               .extent = {16, 16, 1},
                                               .mipLevels = 1,
                                               .arrayLayers = 1,
                                               .samples = VK_SAMPLE_COUNT_1_BIT,
                                               .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT});
        const std::vector memories = bind_planes(*this, video);
        transition(video, kUndefined, kGeneral);
        overwrite(video, {.aspect = VK_IMAGE_ASPECT_PLANE_0_BIT});
        overwrite(video, {.aspect = VK_IMAGE_ASPECT_PLANE_1_BIT, .area = {{}, {8, 8}}});
        flush();
        if (!buggy) finish();
        destroy(memories[plane]);
        verify();
    }
}

TWINS(IndirectUse, StencilThroughADepthOnlyView, error(kQueueRace)) {
    const Image depth = image(kDepthStencilImage);
    render({.depth = {depth.view, kClear}, .stencil = buggy});
    flush({}, graphics2);
    copy_out(depth, {.aspect = kStencil});
}

TWINS(IndirectUse, TransitionsOfASubpass, error(kQueueRace)) {
    const Image target = image();
    copy_out(target);
    flush({}, graphics2);
    render_pass(
        {{{target.view, kLoad, kStoreNothing, buggy ? kColorLayout : kGeneral, VK_NULL_HANDLE, kGeneral, kGeneral}}});
}

TWINS(IndirectUse, BytesOfAQueryCopy, error(kQueueRace)) {
    const Buffer results = buffer();
    VkQueryPool clock = query_pool(2);
    for (const uint32_t query : {0, 1})
        vkCmdWriteTimestamp(commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, query);
    vkCmdCopyQueryPoolResults(commands(), clock, 0, 2, results, 0, 16,
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    flush({}, graphics2);
    overwrite(results, buggy ? 20 : 24, 4);
}

TWINS(IndirectUse, CubeMapThatIsNeverHandedOver, error("transfer.missing")) {
    constexpr uint32_t kLevels = 10;
    const Image sky = image({.size = 1U << (kLevels - 1), .levels = kLevels, .layers = 6, .layout = kUndefined});
    const Barrier move{.image = sky, .from = transfer, .to = graphics};
    constexpr VkRect2D kOneTexel{{}, {1, 1}};
    flush({}, transfer);
    for (uint32_t face = 0; face < 6; ++face) {
        for (uint32_t level = 0; level < kLevels; ++level) {
            barrier(commands(), {.image = sky, .old_layout = kUndefined, .range = {kColor, level, 1, face, 1}});
            overwrite(sky, {.level = level, .layer = face, .area = kOneTexel});
        }
    }
    if (!buggy) barrier(commands(), move);
    finish();
    if (!buggy) barrier(commands(), move);
    copy_out(sky, {.area = kOneTexel});
}

TWINS(IndirectUse, ImageThatTheHostCouldCopyToIsNeverHandedOver, error("transfer.missing")) {
    const Image picture = image();
    const Barrier move{.image = picture, .from = transfer, .to = graphics};
    flush({}, transfer);
    overwrite(picture);
    if (!buggy) barrier(commands(), move);
    finish();
    if (!buggy) barrier(commands(), move);
    copy_out(picture);
}
