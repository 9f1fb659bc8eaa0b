// The frame on the graphics queue. Brackets are split barriers, with other work inside them.
//
//     copy models [ mipmap new textures ] shadow [ sky, confetti ] lighting, output
#include "passes/graphics_passes.h"

#include "passes/render_pass.h"

namespace renderer {
namespace {

// The batch being built. It moves on to a new command buffer wherever the workers' primaries must come in between.
class Sequence {
  public:
    Sequence(Frame& frame, Batch& batch) : frame_(frame), batch_(batch) {}

    VkCommandBuffer begin(const char* label) {
        end();
        open_ = frame_.graphics_commands.begin(label);
        return open_;
    }

    void end() {
        if (open_) batch_.run(frame_.graphics_commands.end(std::exchange(open_, VK_NULL_HANDLE)));
    }

    void add_worker_pass(Pass pass) {
        std::vector<VkCommandBuffer> recorded;
        for (const Share& share : frame_.shares) recorded.push_back(share.passes[pass]);
        if (frame_.options.recording == Recording::kPrimary) {
            end();
            for (VkCommandBuffer commands : recorded) batch_.run(commands);
        } else {
            worker_pass(frame_, pass).begin(open_, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
            vkCmdExecuteCommands(open_, count_of(recorded), recorded.data());
            vkCmdEndRendering(open_);
        }
    }

  private:
    Frame& frame_;
    Batch& batch_;
    VkCommandBuffer open_ = VK_NULL_HANDLE;
};

// Each target's last use in the frame before comes first. That is what lets frames in flight share them.
void prepare_images(VkCommandBuffer commands, const Frame& frame) {
    const Use last_color_use{kColorTarget.stages | kTransferRead.stages, kColorTarget.access};
    Barriers barriers;
    barriers.image(frame.assets.shadow_map, kSampled.discarded(), kDepthTarget)
        .image(frame.targets->color, last_color_use, kColorTarget)
        .image(frame.targets->depth, kDepthTarget.discarded(), kDepthTarget);
    for (const Upload& upload : frame.arrivals) {
        const Image& texture = *upload.texture;
        upload.handover.acquire(barriers, texture);
        barriers.image(texture.handle(), color_levels(1, texture.range().levelCount - 1), kUnused, kTransferWrite);
    }
    barriers.record(commands);
}

// A transfer queue cannot blit, so this is done here. It leaves every level ready to be read by a transfer.
void make_mipmaps(VkCommandBuffer commands, const Image& texture) {
    const auto level_of = [&](uint32_t level) {
        return ColorLevel{texture.handle(), {texture.extent().width >> level, texture.extent().height >> level}, level};
    };
    for (uint32_t level = 1; level < texture.range().levelCount; ++level) {
        blit(commands, level_of(level - 1), level_of(level));
        Barriers().image(texture.handle(), color_levels(level), kTransferWrite, kTransferRead).record(commands);
    }
}

// Neither needs the shadow map.
void draw_sky_and_confetti(VkCommandBuffer commands, const Frame& frame) {
    const RenderPass sky = sky_pass(frame);
    sky.begin(commands, 0);
    sky.bind(commands, frame);
    vkCmdDraw(commands, 3, 1, 0, 0);

    VkBuffer confetti = frame.confetti_draw.handle();
    const VkDeviceSize instances = sizeof(VkDrawIndirectCommand);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, frame.assets.pipelines.confetti.get());
    vkCmdBindVertexBuffers(commands, 0, 1, &confetti, &instances);
    vkCmdDrawIndirect(commands, confetti, 0, 1, 0);
    vkCmdEndRendering(commands);
}

void prepare_lighting(VkCommandBuffer commands, const Frame& frame) {
    Barriers barriers;
    barriers.image(frame.targets->color, kColorTarget, kColorTarget)
        .image(frame.targets->depth, kDepthTarget, kDepthTarget);
    for (const Upload& upload : frame.arrivals) barriers.image(*upload.texture, kTransferRead, kSampled);
    barriers.record(commands);
}

// The barrier's first stage is the one at which the batch waits for the image to be available.
void copy_to_screen(VkCommandBuffer commands, const Image& color, const ColorLevel& screen) {
    Barriers()
        .image(color, kColorTarget, kTransferRead)
        .image(screen.image, color_levels(0), {kTransferWrite.stages}, kTransferWrite)
        .record(commands);
    blit(commands, {color.handle(), color.extent()}, screen);
    Barriers().image(screen.image, color_levels(0), kTransferWrite, kPresented).record(commands);
}

// A fence alone does not make the GPU's writes visible to the host. The last barrier does.
void copy_to_host(VkCommandBuffer commands, const Image& color, const Buffer& readback) {
    Barriers().image(color, kColorTarget, kTransferRead).record(commands);
    const VkBufferImageCopy region = color.packed_copy();
    vkCmdCopyImageToBuffer(commands, color.handle(), kTransferRead.layout, readback.handle(), 1, &region);
    Barriers().buffer(readback.whole(), kTransferWrite, kHostRead).record(commands);
}

}  // namespace

void record_graphics_passes(Frame& frame, const ColorLevel* screen, const std::optional<SplitBarrier>& leaked,
                            Batch& batch) {
    std::vector<const SplitBarrier*> inputs;
    for (const Share& share : frame.shares) {
        if (share.model_copy) batch.run(share.model_copy);
        if (share.models_copied) inputs.push_back(&*share.models_copied);
    }
    if (leaked) inputs.push_back(&*leaked);  // BREAK: an event cannot be waited on from another queue.

    Sequence sequence(frame, batch);
    VkCommandBuffer commands = sequence.begin("Prepare");
    if (frame.timestamps) {
        vkCmdResetQueryPool(commands, frame.timestamps.get(), 0, 2);
        vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, frame.timestamps.get(), 0);
    }
    prepare_images(commands, frame);
    for (const Upload& upload : frame.arrivals) make_mipmaps(commands, *upload.texture);
    for (const SplitBarrier* input : inputs) input->wait(commands);
    sequence.add_worker_pass(kShadowPass);

    commands = sequence.begin("Sky");
    const SplitBarrier shadow_drawn(frame.graphics_events.next("shadow drawn"),
                                    Barriers().image(frame.assets.shadow_map, kDepthTarget, kSampled));
    shadow_drawn.set(commands);
    draw_sky_and_confetti(commands, frame);
    shadow_drawn.wait(commands);
    prepare_lighting(commands, frame);
    sequence.add_worker_pass(kLightingPass);

    commands = sequence.begin("Output");
    for (const SplitBarrier* input : inputs) input->reset(commands);
    if (!planted(Break::kEventLeftSet)) shadow_drawn.reset(commands);  // BREAK: a wait does not consume the event.
    if (screen) copy_to_screen(commands, frame.targets->color, *screen);
    if (frame.readback) copy_to_host(commands, frame.targets->color, *frame.readback);
    if (frame.timestamps) {
        vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, frame.timestamps.get(), 1);
    }
    sequence.end();
}

}  // namespace renderer
