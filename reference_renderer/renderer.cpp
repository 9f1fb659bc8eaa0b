#include "renderer.h"

#include "passes/worker_share.h"

namespace renderer {

Renderer::Renderer(const Device& device, const Options& options, Observer observer)
    : device_(device),
      options_(options),
      observer_(std::move(observer)),
      scene_(options.objects),
      assets_(device),
      dynamic_(device, options.objects),
      event_pool_(device),
      upload_timeline_(device.create_semaphore(VK_SEMAPHORE_TYPE_TIMELINE, "uploaded")),
      submit_thread_(device, upload_timeline_.get()),
      upload_thread_(device, upload_timeline_.get(), submit_thread_) {
    for (uint32_t slot = 0; slot < kFramesInFlight; ++slot) {
        frames_.emplace_back(device, assets_, dynamic_, event_pool_, options, slot);
    }
    for (uint32_t worker = 0; worker < options.threads; ++worker) {
        workers_.emplace_back(worker_name(worker), [worker](Frame* frame) {
            record_share(*frame, worker);
            frame->recorded->count_down();
        });
    }
}

// vkDeviceWaitIdle uses every queue, so their threads stop first, each before the one that it sends to.
Renderer::~Renderer() {
    workers_.clear();
    upload_thread_.finish();
    submit_thread_.finish();
    vkDeviceWaitIdle(device_.handle());
}

const Frame& Renderer::draw(VkExtent2D size, const Buffer* readback) {
    const uint64_t number = frames_started_++;
    Frame& frame = frame_for(number);

    // The stages overlap: while this frame is prepared, the one before is recorded and the one before that submitted.
    const Clock::time_point update_began = Clock::now();
    scene_.update(number, static_cast<float>(size.width) / static_cast<float>(size.height), next_list_);
    const Clock::duration updating = Clock::now() - update_began;

    // No lock is held across any of the waits. After this one, the fences of this slot are ours again.
    if (number >= 2) wait_for(*frame_for(number - 2).submitted);
    if (number >= kFramesInFlight) retire(frame);

    const Clock::time_point recycling_began = Clock::now();
    frame.recycle();
    frame.number = number;
    frame.readback = readback;
    std::swap(frame.list, next_list_);
    frame.view.write(0, frame.list.view);
    attach_resources(frame, size);
    preparing_[frame.slot] = updating + (Clock::now() - recycling_began);
    if (number >= 1) wait_for(*frame_for(number - 1).recorded);
    hand_on(frame);
    return frame;
}

void Renderer::finish() {
    for (uint64_t number = frames_started_ - std::min<uint64_t>(frames_started_, kFramesInFlight);
         number < frames_started_; ++number) {
        frame_for(number).submitted->wait();
        retire(frame_for(number));
    }
}

void Renderer::retire(const Frame& frame) {
    frame.wait();
    if (observer_) observer_(frame, preparing_[frame.slot]);
}

void Renderer::attach_resources(Frame& frame, VkExtent2D size) {
    if (!targets_ || targets_->picture().extent().width != size.width ||
        targets_->picture().extent().height != size.height) {
        targets_ = std::make_shared<const Targets>(device_, size);
    }
    frame.targets = targets_;

    const bool live = options_.window || options_.benchmark;
    frame.arrivals = live ? upload_thread_.take_finished() : upload_thread_.take_due(frame.number);
    for (const Upload& upload : frame.arrivals) textures_[upload.material] = upload.texture;
    frame.textures = textures_;
    frame.write_images();
}

void Renderer::hand_on(Frame& frame) {
    frame.started = Clock::now();
    for (Stage<Frame*>& worker : workers_) worker.send(&frame);
    submit_thread_.send(frame);
    upload_thread_.request_for(frame.number);
}

}  // namespace renderer
