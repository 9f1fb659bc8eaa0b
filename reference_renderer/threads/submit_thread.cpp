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
    const uint64_t culled = frame->number + 1;
    Batch compute;
    compute.run(record_cull_pass(*frame));
    compute.signal(cull_timeline_.get(), culled);
    compute.submit(queues.compute, frame->compute_fence.get());

    const std::optional<Swapchain::Acquired> screen =
        swapchain_ ? swapchain_->acquire(frame->targets->picture().extent(), frame->image_available.get())
                   : std::nullopt;

    Batch graphics;
    graphics.wait(cull_timeline_.get(), culled, kConfettiDrawStages);
    if (!frame->arrivals.empty()) {
        const Upload& latest = frame->arrivals.back();
        graphics.wait(upload_timeline_, latest.ticket, latest.handover.wait_stages());
    }
    if (screen) {
        graphics.wait(frame->image_available.get(), 0, kBlitWrite.stages);
        graphics.signal(screen->drawn, 0);
    }

    wait_for(*frame->recorded);
    record_graphics_passes(*frame, screen ? &screen->image : nullptr, graphics);
    graphics.submit(queues.graphics, frame->graphics_fence.get());

    if (screen) {
        swapchain_->present(*screen);
    } else {
        const VkDebugUtilsLabelEXT end = debug_label("frame_end");  // With no present, tools count frames by this.
        vkQueueInsertDebugUtilsLabelEXT(queues.graphics.handle, &end);
    }
    frame->submit_returned = Clock::now();
    frame->submitted->count_down();
}

}  // namespace renderer
