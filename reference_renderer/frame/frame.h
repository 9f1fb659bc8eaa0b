// One of the frames in flight. It has no lock, because it belongs to one stage at a time:
//
//     main thread --> workers (each its own Share) --> submit thread --> GPU --fences--> main thread
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <optional>

#include "frame/dynamic_data.h"
#include "frame/targets.h"
#include "frame/upload.h"
#include "gpu/descriptors.h"
#include "gpu/events.h"
#include "gpu/split_barrier.h"
#include "passes/assets.h"
#include "scene/procedural.h"
#include "threads/latch.h"

namespace renderer {

using Clock = std::chrono::steady_clock;

// The two passes that the workers record.
enum Pass : uint8_t { kShadowPass, kLightingPass };
constexpr std::array kPasses{kShadowPass, kLightingPass};

// All that one worker uses and produces in one frame. Aligned so that no two workers write to one cache line.
struct alignas(64) Share {
    Share(const Device& device, EventPool& event_pool, const std::string& owner)
        : commands(device, device.queues().graphics, owner), events(device, event_pool, owner) {}

    // By the worker itself, so that its pools never change hands and the resets run in parallel.
    void recycle() {
        commands.recycle();
        events.recycle();
    }

    CommandAllocator commands;
    EventAllocator events;

    VkCommandBuffer model_copy = VK_NULL_HANDLE;  // Null, like the barrier, if the share has no tasks.
    std::optional<SplitBarrier> models_copied;
    std::array<VkCommandBuffer, kPasses.size()> passes{};
    Clock::time_point finished;
    std::atomic<uint32_t> draws_recorded = 0;  // Read by whoever explains a slow fence.
};

struct Frame {
    Frame(const Device& device, const Assets& assets, const DynamicData& dynamic, EventPool& event_pool,
          const Options& options, uint32_t slot);

    // Waits until both queues are done with this frame. A timeout is not an error: it is logged, and the wait goes on.
    void wait() const;

    // After wait(): frees or resets all that the last use left behind, except in the shares.
    void recycle();

    // After wait(), and before recording starts: points this frame's set at its targets, and fills its texture table.
    // Each frame in flight has its own table, so none is ever written while in use, and none needs update-after-bind.
    void write_images() const;

    // After wait(): the milliseconds from the end of the graphics queue's earlier work to the end of this frame's.
    // Nothing unless the frame is being timed.
    std::optional<double> gpu_milliseconds() const;

    const Device& device;
    const Assets& assets;
    const Options& options;
    const uint32_t slot;
    const std::string name;

    // Set by the main thread.
    uint64_t number = 0;
    TaskList list;
    const Buffer* readback = nullptr;
    std::vector<Upload> arrivals;
    Clock::time_point started;

    // Deferred deletion. A frame holds on to what it draws with, so a replaced texture or a resized target dies when
    // the last frame that used it is recycled.
    std::shared_ptr<const Targets> targets;
    std::array<std::shared_ptr<const Image>, kMaterialCount> textures;

    // Written by the main thread and the workers, read by the GPU.
    const MappedSlice view;
    const MappedSlice model_staging;

    // On the GPU.
    const uint32_t flake_count;
    Buffer models;
    Buffer flakes;
    Buffer confetti_draw;  // An indirect draw, then its instances.
    DescriptorAllocator descriptors;
    VkDescriptorSet draw_set;
    VkDescriptorSet confetti_set;

    std::deque<Share> shares;
    std::optional<Latch> recorded;  // Opens when every worker has finished.

    // Used by the submit thread.
    CommandAllocator graphics_commands;
    CommandAllocator compute_commands;
    EventAllocator graphics_events;
    EventAllocator compute_events;
    Owned<VkSemaphore> image_available;
    Owned<VkQueryPool> timestamps;  // Null unless the frame is being timed.
    Owned<VkFence> graphics_fence;
    Owned<VkFence> compute_fence;
    Clock::time_point submit_returned;
    std::optional<Latch> submitted;  // Until this opens, the fences are the submit thread's.
};

}  // namespace renderer
