#include "threads/submit_thread.h"

#include "passes/cull_pass.h"
#include "passes/graphics_passes.h"

namespace renderer {

SubmitThread::SubmitThread(const Device& device, VkSemaphore upload_timeline)
    : device_(device),
      upload_timeline_(upload_timeline),
      cull_timeline_(device.create_semaphore(VK_SEMAPHORE_TYPE_TIMELINE, "culled")),
      stage_("submit", [this](Work& work) { std::visit([this](auto& item) { submit(item); }, work); }) {
    if (device.surface()) swapchain_.emplace(device);
}

void SubmitThread::submit(const Batch& batch) const { batch.submit(device_.queues().graphics, VK_NULL_HANDLE); }

void SubmitThread::submit(Frame* frame) {
    const Queues& queues = device_.queues();

    // Culling needs nothing from the workers, so the GPU starts on it while they record.
    const CullCommands cull = record_cull_pass(*frame);

    uint64_t culled = frame->number + 1;
    if (planted(Break::kTimelinePerSlot)) culled = frame->slot + 1;  // BREAK: a timeline can only rise.
    Batch compute;
    compute.run(cull.commands);
    compute.signal(cull_timeline_.get(), culled);
    compute.submit(queues.compute, frame->compute_fence.get());

    const std::optional<Swapchain::Acquired> screen =
        swapchain_ ? swapchain_->acquire(frame->targets->color.extent(), frame->image_available.get()) : std::nullopt;

    if (planted(Break::kStaleCullWait)) culled = frame->number;  // BREAK: that is the previous frame's value.
    Batch graphics;
    graphics.wait(cull_timeline_.get(), culled, VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT | kGeometry.stages);
    if (!frame->arrivals.empty()) {
        graphics.wait(upload_timeline_, frame->arrivals.back().ticket, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
    }
    if (screen) {
        graphics.wait(frame->image_available.get(), 0, kTransferWrite.stages);
        graphics.signal(screen->drawn, 0);
    }

    wait_for(*frame->recorded);
    record_graphics_passes(*frame, screen ? &screen->image : nullptr, cull.leaked, graphics);
    graphics.submit(queues.graphics, frame->graphics_fence.get());
    if (planted(Break::kEarlyFree)) {  // BREAK: submitted is not finished.
        for (Upload& upload : frame->arrivals) upload.staging = nullptr;
    }

    if (screen) {
        swapchain_->present(*screen);
    } else {
        device_.insert_label(queues.graphics, "frame_end");  // With no present, tools count frames by this.
    }
    frame->submit_returned = Clock::now();
    frame->submitted->count_down();
}

}  // namespace renderer
