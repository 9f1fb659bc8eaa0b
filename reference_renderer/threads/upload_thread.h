#pragma once

#include "frame/upload.h"
#include "threads/submit_thread.h"

namespace renderer {

// Paints textures and copies them to the GPU while frames go on. It owns the transfer queue, if there is one.
// The public functions are for the main thread.
class UploadThread {
  public:
    UploadThread(const Device& device, VkSemaphore timeline, SubmitThread& submit_thread);

    // Asks for the texture, if any, that this frame starts to load.
    void request_for(uint64_t frame);

    // For live frames: whatever the GPU has finished copying. It never waits.
    std::vector<Upload> take_finished();

    // For repeatable frames: whatever is due at this frame. It waits for the upload thread, but not for the GPU.
    std::vector<Upload> take_due(uint64_t frame);

    void finish() { stage_.finish(); }

  private:
    void upload(uint64_t ticket);

    const Device& device_;
    VkSemaphore timeline_;
    SubmitThread& submit_thread_;
    uint64_t last_ticket_ = 0;
    Channel<Upload> sent_;
    Stage<uint64_t> stage_;
};

}  // namespace renderer
