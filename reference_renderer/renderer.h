// The main thread's part: it decides what each frame draws, and hands the frame on.
#pragma once

#include "frame/frame.h"
#include "threads/submit_thread.h"
#include "threads/upload_thread.h"

namespace renderer {

class Renderer {
  public:
    // Sees each frame once the GPU has finished it, with the time that the main thread spent preparing it.
    using Observer = std::function<void(const Frame&, Clock::duration)>;

    Renderer(const Device& device, const Options& options, Observer observer = nullptr);
    ~Renderer();

    // Starts the next frame and gives it, while other threads still work on it. Without a window, the picture is copied
    // into readback, if given, by the time that finish() returns.
    const Frame& draw(VkExtent2D size, const Buffer* readback = nullptr);

    // Waits for every frame in flight.
    void finish();

  private:
    Frame& frame_for(uint64_t number) { return frames_[number % kFramesInFlight]; }
    void retire(const Frame& frame);
    void attach_resources(Frame& frame, VkExtent2D size);
    void hand_on(Frame& frame);

    const Device& device_;
    const Options& options_;
    Observer observer_;
    Scene scene_;
    TaskList next_list_;
    Assets assets_;
    DynamicData dynamic_;
    EventPool event_pool_;
    Owned<VkSemaphore> upload_timeline_;
    std::shared_ptr<const Targets> targets_;
    std::array<std::shared_ptr<const Image>, kMaterialCount> textures_;
    std::deque<Frame> frames_;
    std::array<Clock::duration, kFramesInFlight> preparing_{};
    uint64_t frames_started_ = 0;

    SubmitThread submit_thread_;
    UploadThread upload_thread_;
    std::deque<Stage<Frame*>> workers_;
};

}  // namespace renderer
