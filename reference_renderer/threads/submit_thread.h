#pragma once

#include <variant>

#include "frame/frame.h"
#include "gpu/swapchain.h"
#include "threads/stage.h"

namespace renderer {

// The only thread that uses the graphics and compute queues and the swapchain, so none of them needs a lock.
class SubmitThread {
  public:
    SubmitThread(const Device& device, VkSemaphore upload_timeline);

    void send(Frame& frame) { stage_.send(&frame); }

    // For a thread that has work for the GPU but no queue of its own.
    void send(Batch batch) { stage_.send(std::move(batch)); }

    void finish() { stage_.finish(); }

  private:
    using Work = std::variant<Frame*, Batch>;

    void submit(Frame* frame);
    void submit(const Batch& batch) const;

    const Device& device_;
    VkSemaphore upload_timeline_;
    Owned<VkSemaphore> cull_timeline_;
    std::optional<Swapchain> swapchain_;
    Stage<Work> stage_;
};

}  // namespace renderer
