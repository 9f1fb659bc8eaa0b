// The note that each cap gives. The legal twin stays just within it.

#include <algorithm>

#include "script.h"

using namespace fencepost::test;

namespace {

constexpr const char* kLimit = "layer.limit";
const std::vector<Api> kOneApi{Api::Sync1};

void bind_vertices_at(App& app, VkCommandBuffer commands, uint32_t binding) {
    VkBuffer vertices = app.buffer();
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(commands, binding, 1, &vertices, &offset);
}

size_t count_of_rule(const std::vector<LoggedFinding>& findings, std::string_view rule) {
    return std::ranges::count(findings, rule, &LoggedFinding::rule);
}

}  // namespace

#define CAP(name) TWINS(Cap, name, note(kLimit), .apis = kOneApi)
#define EXPECT_CAP(words) \
    if (buggy) expect_mentions(verify(), {words})

CAP(BoundSets) {
    VkDescriptorSetLayout layout = set_layout();
    VkDescriptorSet set = descriptor_set(layout);
    vkCmdBindDescriptorSets(commands(), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_layout(std::vector(33, layout)),
                            buggy ? 32 : 31, 1, &set, 0, nullptr);
    EXPECT_CAP("a set beyond the 32nd");
}

CAP(PushedDescriptors) {
    pushed("read_storage.comp", Grade::Exact, 16, buggy ? 65 : 64)
        .record(*this, commands(), buffer({.size = kUsedBufferSize}));
    EXPECT_CAP("more than 64 descriptors");
}

CAP(DynamicOffsets) {
    const uint32_t count = buggy ? 256 : 255;
    VkDescriptorSetLayout layout = set_layout({{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 0, count}});
    bind(commands(), compute_pipeline("nothing.comp", {layout}), {descriptor_set(layout)},
         std::vector<uint32_t>(count));
    EXPECT_CAP("255 dynamic offsets");
}

CAP(VertexBindings) {
    bind_vertices_at(*this, commands(), buggy ? 32 : 31);
    EXPECT_CAP("32 vertex bindings");
}

CAP(LongPush) {
    const std::vector<uint32_t> words(buggy ? 1025 : 1024);
    push(commands(), compute_pipeline(), words);
    EXPECT_CAP("4,096 bytes");
}

CAP(LatePush) {
    const uint32_t word = 0;
    vkCmdPushConstants(commands(), pipeline_layout({}), VK_SHADER_STAGE_ALL, buggy ? 4096 : 4092, sizeof word, &word);
    EXPECT_CAP("4,096 bytes");
}

CAP(ColorAttachments) {
    std::vector<VkRenderingAttachmentInfo> colors(buggy ? 9 : 8, {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO});
    colors.back().imageView = image().view;
    colors.back().imageLayout = kGeneral;
    const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = {{}, {16, 16}},
                               .layerCount = 1,
                               .colorAttachmentCount = static_cast<uint32_t>(colors.size()),
                               .pColorAttachments = colors.data()};
    const VkClearAttachment last{kColor, info.colorAttachmentCount - 1};
    const VkClearRect area{info.renderArea, 0, 1};
    vkCmdBeginRendering(commands(), &info);
    vkCmdClearAttachments(commands(), 1, &last, 1, &area);
    vkCmdEndRendering(commands());
    EXPECT_CAP("8 colour attachments");
}

CAP(StripeRounds) {
    const uint32_t count = buggy ? 600 : 100;
    const Buffer results = buffer({.size = VkDeviceSize{count} * 4104});
    VkQueryPool pool = query_pool(count);
    vkCmdCopyQueryPoolResults(commands(), pool, 0, count, results, 0, 4096, 0);
    vkCmdCopyQueryPoolResults(commands(), pool, 0, count, results, 4, 4104, 0);
    EXPECT_CAP("strides differ");
}

CAP(RecordsMetByAnInexactAccess) {
    const Buffer arena = buffer({.size = 1024});
    for (VkDeviceSize piece = 0; piece < (buggy ? 65U : 63U); ++piece) overwrite(arena, 8 * piece, 4);
    sync(kTransferWrite, kComputeRead);
    run_shader("read_anywhere.comp", {storage(arena)});
    EXPECT_CAP("more than 64 unfinished");
}

CAP(UnfinishedChangesOfAnEvent) {
    VkEvent flag = event();
    for (int pair = 0; pair < (buggy ? 129 : 128); ++pair) {
        set_event(commands(), flag);
        barrier(commands());
        reset_event(commands(), flag);
        barrier(commands());
    }
    EXPECT_CAP("256 unfinished sets and resets");
}

CAP(BatchesThatAnotherApiMayHaveLetGo) {
    VkSemaphore theirs = exported_timeline(*this);
    VkSemaphore ours = exported_timeline(*this);
    for (uint64_t value = 1; value <= (buggy ? 1025U : 1024U); ++value)
        flush({.waits = {{theirs, 1}}, .signals = {{ours, value}}});
    fencepost::gpu::signal_externally(theirs, 1);
    EXPECT_CAP("1,024 batches");
}

SCENARIO(Cap, TheNoteComesFromTheDeviceThatReachedIt, .speeds = kImmediate) {
    App other({.layers = {kLayerName}});
    VkCommandBuffer commands = record([&](auto c) { bind_vertices_at(*this, c, 32); });
    other.run(other.graphics, {});
    other.close();
    EXPECT_TRUE(findings().empty());
    submit(graphics, commands);
    expect_note(kLimit);
}

SCENARIO(Cap, EndsAdviceOnlyOnTheDeviceThatReachedIt, .settings = {{"advice", "on"}}, .speeds = kLate) {
    const auto waste_a_barrier = [](App& app, VkCommandBuffer commands) {
        app.fill(commands, app.buffer());
        app.barrier(commands);
        app.fill(commands, app.buffer());
    };
    App other({.layers = {kLayerName}});
    VkCommandBuffer commands = record([&](auto c) {
        bind_vertices_at(*this, c, 32);
        waste_a_barrier(*this, c);
    });
    other.run(other.graphics, [&](auto c) { waste_a_barrier(other, c); });
    submit(graphics, commands);
    finish_run();
    EXPECT_EQ(count_of_rule(findings(), "advice.barrier-unneeded"), 0U);
    EXPECT_NE(sandbox->text_log().find("No advice is given"), std::string::npos);
    other.close();
    EXPECT_EQ(count_of_rule(findings(), "advice.barrier-unneeded"), 1U);
}
