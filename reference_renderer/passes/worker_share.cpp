#include "passes/worker_share.h"

#include "passes/render_pass.h"

namespace renderer {
namespace {

struct Run {
    size_t begin;
    size_t end;
};

// Starts a split barrier that the submit thread finishes, once it has recorded other work to run beside the copy.
void copy_models(const Frame& frame, Share& share, Run run) {
    for (size_t index = run.begin; index < run.end; ++index) {
        frame.model_staging.write(index * kModelBytes, frame.list.tasks[index].model());
    }
    const VkDeviceSize offset = run.begin * kModelBytes;
    const VkBufferCopy copy{frame.model_staging.range.offset + offset, offset, (run.end - run.begin) * kModelBytes};

    VkCommandBuffer commands = share.commands.begin("Copy models");
    vkCmdCopyBuffer(commands, frame.model_staging.range.buffer, frame.models.handle(), 1, &copy);
    share.models_copied.emplace(
        share.events.next("models copied"),
        Barriers().buffer({frame.models.handle(), offset, copy.size}, kCopyWrite, kVertexShaderRead));
    share.models_copied->set(commands);
    share.model_copy = share.commands.end(commands);
}

// Nothing is bound for a draw. It pushes two addresses, and an index into the texture table.
void draw(VkCommandBuffer commands, const Frame& frame, Share& share, Pass pass, Run run) {
    const Assets& assets = frame.assets;
    vkCmdBindIndexBuffer(commands, assets.indices.handle(), 0, VK_INDEX_TYPE_UINT16);
    const uint32_t indices = frame.options.one_triangle_draws ? 3 : kMeshIndices;
    uint32_t draws = share.draws_recorded;
    for (size_t index = run.begin; index < run.end; ++index) {
        const Task& task = frame.list.tasks[index];
        if (pass == kLightingPass && !task.in_view) continue;
        const DrawnObject object{.mesh = assets.meshes[task.mesh].address(),
                                 .model = frame.models.address() + index * kModelBytes,
                                 .material = task.material};
        vkCmdPushConstants(commands, assets.pipelines.draw_layout.get(), kDrawStages, 0, sizeof object, &object);
        vkCmdDrawIndexed(commands, indices, 1, 0, 0, 0);
        share.draws_recorded.store(++draws, std::memory_order_relaxed);
    }
}

// In primary mode each worker resumes the render pass that the one before it suspended, so they add up to one pass.
VkCommandBuffer begin_primary(Frame& frame, uint32_t worker, const RenderPass& pass) {
    VkRenderingFlags flags = 0;
    if (worker > 0) flags |= VK_RENDERING_RESUMING_BIT;
    if (worker + 1 < frame.shares.size()) flags |= VK_RENDERING_SUSPENDING_BIT;
    VkCommandBuffer commands = frame.shares[worker].commands.begin(pass.label);
    pass.begin(commands, flags);
    return commands;
}

VkCommandBuffer begin_secondary(Share& share, const RenderPass& pass) {
    const VkCommandBufferInheritanceRenderingInfo inside{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
        .colorAttachmentCount = pass.formats.color_count(),
        .pColorAttachmentFormats = &pass.formats.color,
        .depthAttachmentFormat = pass.formats.depth,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    return share.commands.begin(pass.label, &inside);
}

}  // namespace

void record_share(Frame& frame, uint32_t worker) {
    Share& share = frame.shares[worker];
    share.recycle();
    const size_t tasks = frame.list.tasks.size();
    const Run run{tasks * worker / frame.shares.size(), tasks * (worker + 1) / frame.shares.size()};
    if (run.begin < run.end) copy_models(frame, share, run);

    const bool primary = frame.options.recording == Recording::kPrimary;
    for (const Pass pass : kPasses) {
        const RenderPass render_pass = worker_pass(frame, pass);
        VkCommandBuffer commands =
            primary ? begin_primary(frame, worker, render_pass) : begin_secondary(share, render_pass);
        render_pass.bind(commands, frame);
        draw(commands, frame, share, pass, run);
        if (primary) vkCmdEndRendering(commands);
        share.passes[pass] = share.commands.end(commands);
    }
    share.finished = Clock::now();
}

}  // namespace renderer
