#include "passes/cull_pass.h"

#include <bit>

namespace renderer {
namespace {

SplitBarrier clear_draws(VkCommandBuffer commands, Frame& frame, Pass pass) {
    vkCmdFillBuffer(commands, frame.draws[pass].handle(), 0, VK_WHOLE_SIZE, 0);
    SplitBarrier cleared(
        frame.compute_events.next(pass == kShadowPass ? "shadow draws cleared" : "lighting draws cleared"),
        Barriers().buffer(frame.draws[pass].whole(), kTransferWrite, kComputeWrite));
    cleared.set(commands);
    return cleared;
}

void cull(VkCommandBuffer commands, const Frame& frame, Pass pass) {
    const View& view = frame.list.view;
    const CullJob job{std::bit_cast<decltype(CullJob::frustum)>(pass == kShadowPass ? view.light : view.camera),
                      count_of(frame.list.tasks), kMeshIndices};
    VkPipelineLayout layout = frame.assets.pipelines.cull_layout.get();
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &frame.cull_sets[pass], 0, nullptr);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof job, &job);
    vkCmdDispatch(commands, (job.object_count + kCullGroupSize - 1) / kCullGroupSize, 1, 1);
}

}  // namespace

// Each dispatch waits for its own clear only, so the second clear can run beside the first dispatch.
// The events stay on this queue. The draws reach the graphics queue behind a semaphore.
CullCommands record_cull_pass(Frame& frame) {
    VkCommandBuffer commands = frame.compute_commands.begin("Cull");
    const PerPass<SplitBarrier> cleared{clear_draws(commands, frame, kShadowPass),
                                        clear_draws(commands, frame, kLightingPass)};
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, frame.assets.pipelines.cull.get());
    for (const Pass pass : kPasses) {
        cleared[pass].wait(commands);
        cull(commands, frame, pass);
    }
    cleared[kShadowPass].reset(commands);
    // BREAK: leaves the event for the graphics queue to wait on and reset.
    if (planted(Break::kEventAcrossQueues)) return {frame.compute_commands.end(commands), cleared[kLightingPass]};
    cleared[kLightingPass].reset(commands);
    return {frame.compute_commands.end(commands)};
}

}  // namespace renderer
