#pragma once

#include <array>
#include <memory>

#include "benchmarks/family.h"

namespace fencepost::bench {

inline constexpr uint32_t kFramesInFlight = 2;

// The command buffers of one queue's frames in flight. Each frame has a slot: a fence, and a pool for each thread.
class FrameRing {
  public:
    using Body = std::function<void(VkCommandBuffer commands, uint32_t index)>;

    // The items of `buffers` are a frame's command buffers.
    FrameRing(test::App& app, VkQueue queue, Shape buffers);

    uint64_t frame() const { return frame_; }
    // Of the frame being recorded. The device has finished the slot's last frame.
    uint32_t slot() const { return frame_ % kFramesInFlight; }

    // Records the thread's share of the frame's command buffers.
    void record(uint32_t thread, const Body& body) const;
    // Submits them all, in calls of so many, then waits for the next slot.
    void submit(uint32_t buffers_in_a_call = UINT32_MAX);

  private:
    struct Slot {
        VkFence fence = VK_NULL_HANDLE;
        std::vector<VkCommandPool> pools;
        std::vector<VkCommandBufferSubmitInfo> buffers;
    };

    test::App& app_;
    VkQueue queue_;
    Shape buffers_;
    std::array<Slot, kFramesInFlight> slots_;
    uint64_t frame_ = 0;
};

// The frame of a workload that has a `ring`, and a `record` for each of its command buffers.
template <typename Workload>
Frame frame_in_flight(test::App& app, Shape shape) {
    const auto workload = std::make_shared<Workload>(app, shape);
    return {[workload](uint32_t thread) {
                workload->ring.record(
                    thread, [&](VkCommandBuffer commands, uint32_t index) { workload->record(commands, index); });
            },
            [workload] { workload->ring.submit(); }};
}

}  // namespace fencepost::bench
