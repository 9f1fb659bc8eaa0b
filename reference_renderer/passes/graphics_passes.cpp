// The frame on the graphics queue. Brackets are split barriers, with other work inside them.
//
//     copy models [ mipmap new textures ] shadow [ sky, confetti ] lighting, tone map, output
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

// How the picture leaves a frame.
const Use& output_use(const Frame& frame) { return frame.options.window ? kBlitRead : kCopyRead; }

// Each target waits for the last use of its memory in the frame before. That is what lets frames in flight share them.
// For the shadow map, that use is the picture's.
void prepare_targets(VkCommandBuffer commands, const Frame& frame) {
    Barriers barriers;
    barriers.image(frame.targets->shadow_map(), output_use(frame).discarded(), kDepthTarget)
        .image(frame.targets->radiance, kSampled.discarded(), kColorTarget)
        .image(frame.targets->depth, kDepthTarget.discarded(), kDepthTarget);
    vkCmdPipelineBarrier2(commands, barriers.info());
}

uint32_t last_level(const Image& texture) { return texture.range().levelCount - 1; }

// A transfer queue cannot blit, so this is done here. The last level is never a source, so it stays as it was written.
void make_mipmaps(VkCommandBuffer commands, const Upload& upload) {
    const Image& texture = *upload.texture;
    Barriers arrived;
    arrived.image(texture.handle(), color_levels(1, last_level(texture)), kUnused, kBlitWrite);
    upload.handover.acquire(arrived, texture);
    vkCmdPipelineBarrier2(commands, arrived.info());

    const auto level_of = [&](uint32_t level) {
        return ColorLevel{texture.handle(), {texture.extent().width >> level, texture.extent().height >> level}, level};
    };
    blit(commands, level_of(0), level_of(1));
    for (uint32_t level = 1; level < last_level(texture); ++level) {
        Barriers written;
        written.image(texture.handle(), color_levels(level), kBlitWrite, kBlitRead);
        vkCmdPipelineBarrier2(commands, written.info());
        blit(commands, level_of(level), level_of(level + 1));
    }
}

// This comes as late as it can, so that the passes before lighting do not wait for the blits.
void finish_mipmaps(VkCommandBuffer commands, const Image& texture) {
    Barriers barriers;
    barriers.image(texture.handle(), color_levels(0, last_level(texture)), kBlitRead, kSampled)
        .image(texture.handle(), color_levels(last_level(texture)), kBlitWrite, kSampled);
    vkCmdPipelineBarrier2(commands, barriers.info());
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

// Two render passes are not ordered, even on the same attachments in the same layouts.
void prepare_lighting(VkCommandBuffer commands, const Frame& frame) {
    Barriers barriers;
    barriers.image(frame.targets->radiance, kColorTarget, kColorTarget)
        .image(frame.targets->depth, kDepthTarget, kDepthTarget);
    vkCmdPipelineBarrier2(commands, barriers.info());
}

// The picture takes over the shadow map's memory, so it waits for the lighting pass to stop sampling that.
void tone_map(VkCommandBuffer commands, const Frame& frame) {
    const Image& picture = frame.targets->picture();
    Barriers barriers;
    barriers.image(frame.targets->radiance, kColorTarget, kSampled).image(picture, kSampled.discarded(), kColorTarget);
    vkCmdPipelineBarrier2(commands, barriers.info());

    const RenderPass pass = tone_map_pass(frame);
    pass.begin(commands, 0);
    pass.bind(commands, frame);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);

    // Also in a frame that nobody copies: the next frame's shadow map chains onto this barrier.
    vkCmdPipelineBarrier2(commands, Barriers().image(picture, kColorTarget, output_use(frame)).info());
}

// The first barrier starts at the stage where the batch waits for the image, so that its transition follows the wait.
void copy_to_screen(VkCommandBuffer commands, const Image& picture, const ColorLevel& screen) {
    const Use acquired{kBlitWrite.stages};
    vkCmdPipelineBarrier2(commands, Barriers().image(screen.image, color_levels(0), acquired, kBlitWrite).info());
    blit(commands, {picture.handle(), picture.extent()}, screen);
    vkCmdPipelineBarrier2(commands, Barriers().image(screen.image, color_levels(0), kBlitWrite, kPresented).info());
}

// A fence alone does not make the GPU's writes visible to the host. The barrier does.
void copy_to_host(VkCommandBuffer commands, const Image& picture, const Buffer& readback) {
    const VkBufferImageCopy region = picture.packed_copy();
    vkCmdCopyImageToBuffer(commands, picture.handle(), kCopyRead.layout, readback.handle(), 1, &region);
    vkCmdPipelineBarrier2(commands, Barriers().buffer(readback.whole(), kCopyWrite, kHostRead).info());
}

}  // namespace

void record_graphics_passes(Frame& frame, const ColorLevel* screen, Batch& batch) {
    std::vector<SplitBarrier*> inputs;
    for (Share& share : frame.shares) {
        if (share.model_copy) batch.run(share.model_copy);
        if (share.models_copied) inputs.push_back(&*share.models_copied);
    }

    Sequence sequence(frame, batch);
    VkCommandBuffer commands = sequence.begin("Prepare");
    if (frame.timestamps) {
        vkCmdResetQueryPool(commands, frame.timestamps.get(), 0, 2);
        vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, frame.timestamps.get(), 0);
    }
    prepare_targets(commands, frame);
    for (const Upload& upload : frame.arrivals) make_mipmaps(commands, upload);
    for (SplitBarrier* input : inputs) input->wait(commands);
    sequence.add_worker_pass(kShadowPass);

    commands = sequence.begin("Sky");
    SplitBarrier shadow_drawn(frame.graphics_events.next("shadow drawn"),
                              Barriers().image(frame.targets->shadow_map(), kDepthTarget, kSampled));
    shadow_drawn.set(commands);
    draw_sky_and_confetti(commands, frame);
    shadow_drawn.wait(commands);
    for (const Upload& upload : frame.arrivals) finish_mipmaps(commands, *upload.texture);
    prepare_lighting(commands, frame);
    sequence.add_worker_pass(kLightingPass);

    commands = sequence.begin("Output");
    for (const SplitBarrier* input : inputs) input->reset(commands);
    shadow_drawn.reset(commands);
    tone_map(commands, frame);
    if (screen) copy_to_screen(commands, frame.targets->picture(), *screen);
    if (frame.readback) copy_to_host(commands, frame.targets->picture(), *frame.readback);
    if (frame.timestamps) {
        vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, frame.timestamps.get(), 1);
    }
    sequence.end();
}

}  // namespace renderer
