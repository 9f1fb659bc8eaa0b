#include "passes/cull_pass.h"

#include <bit>

namespace renderer {
namespace {

constexpr uint32_t kGroupSize = 64;  // As in shaders/confetti.glsl.
constexpr VkDrawIndirectCommand kNoFlakes{.vertexCount = 3};

void dispatch(VkCommandBuffer commands, VkPipeline pipeline, const ConfettiJob& job) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdDispatch(commands, (job.flake_count + kGroupSize - 1) / kGroupSize, 1, 1);
}

}  // namespace

// The event stays on this queue. The draw reaches the graphics queue behind a semaphore.
VkCommandBuffer record_cull_pass(Frame& frame) {
    const Pipelines& pipelines = frame.assets.pipelines;
    VkPipelineLayout layout = pipelines.confetti_layout.get();
    const ConfettiJob job{std::bit_cast<decltype(ConfettiJob::camera)>(frame.list.view.camera), frame.list.time,
                          frame.flake_count};

    VkCommandBuffer commands = frame.compute_commands.begin("Cull");
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &frame.confetti_set, 0, nullptr);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof job, &job);

    vkCmdUpdateBuffer(commands, frame.confetti_draw.handle(), 0, sizeof kNoFlakes, &kNoFlakes);
    SplitBarrier emptied(frame.compute_events.next("draw emptied"),
                         Barriers().buffer(frame.confetti_draw.whole(), kCleared, kComputeStorage));
    emptied.set(commands);
    dispatch(commands, pipelines.drift.get(), job);
    emptied.wait(commands);
    vkCmdPipelineBarrier2(commands, Barriers().buffer(frame.flakes.whole(), kComputeStorage, kComputeStorage).info());
    dispatch(commands, pipelines.cull.get(), job);
    emptied.reset(commands);
    return frame.compute_commands.end(commands);
}

}  // namespace renderer
