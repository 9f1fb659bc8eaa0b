// Mistakes in what the host's threads share, with each other and with frames in flight.
#include <map>
#include <mutex>

#include "breaks/planting.h"

namespace renderer::breaks {
namespace {

// A command buffer for each thread is not enough: recording uses its pool too. Here the workers of a frame all take
// theirs from one pool. None of them can reset that, so the main thread does, along with the frame's graphics pool.
// The shared pool is that of the first worker to ask.
VkCommandPool shared_pool(VkCommandPool of_frame) {
    static std::mutex mutex;
    static std::map<std::string, VkCommandPool> pools;
    const std::string name = name_of(of_frame);
    const std::lock_guard lock(mutex);
    return pools.emplace(name.substr(0, name.find(' ')), of_frame).first->second;
}

VkResult allocate_from_shared_pool(VkDevice device, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* buffers) {
    VkCommandBufferAllocateInfo shared = *info;
    if (is(info->commandPool, "worker")) shared.commandPool = shared_pool(info->commandPool);
    return vulkan.vkAllocateCommandBuffers(device, &shared, buffers);
}

VkResult reset_shared_pool(VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags) {
    if (is(pool, "worker")) return VK_SUCCESS;
    if (is(pool, "graphics")) check(vulkan.vkResetCommandPool(device, shared_pool(pool), flags), "vkResetCommandPool");
    return vulkan.vkResetCommandPool(device, pool, flags);
}

// "It is three frames old, so it must be done."
VkResult skip_fence_wait(VkDevice, uint32_t, const VkFence*, VkBool32, uint64_t) { return VK_SUCCESS; }

// A count left from when a frame had one fence.
VkResult reset_one_fence(VkDevice device, uint32_t, const VkFence* fences) {
    return vulkan.vkResetFences(device, 1, fences);
}

// Submitted is not finished.
void free_staging_early(Renderer& renderer, VkExtent2D size, const Buffer* readback) {
    const Frame& frame = renderer.draw(size, readback);
    frame.submitted->wait();
    for (Upload& upload : const_cast<Frame&>(frame).arrivals) upload.staging = nullptr;
}

// The picture is read once its copy is submitted, with no wait for the fence.
void read_back_early(Renderer& renderer, VkExtent2D size, const Buffer* readback) {
    renderer.draw(size, readback).submitted->wait();
    if (readback) readback->read();
}

std::array<const Frame*, kFramesInFlight> slots{};

// Off by one. The GPU still has that slot.
void write_next_frames_set(Renderer& renderer, VkExtent2D size, const Buffer* readback) {
    const Frame& frame = renderer.draw(size, readback);
    slots[frame.slot] = &frame;
    if (const Frame* next = slots[(frame.slot + 1) % kFramesInFlight]) next->write_images();
}

// Three frames in flight, and one copy of the view: every set names the first slice, and every frame writes it.
void describe_first_slice(VkDevice device, uint32_t count, const VkWriteDescriptorSet* original, uint32_t copy_count,
                          const VkCopyDescriptorSet* copies) {
    VkWriteDescriptorSet write = *original;
    VkDescriptorBufferInfo slice{};
    if (write.descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) {
        slice = {write.pBufferInfo->buffer, 0, write.pBufferInfo->range};
        write.pBufferInfo = &slice;
    }
    vulkan.vkUpdateDescriptorSets(device, count, &write, copy_count, copies);
}

void write_first_slice(Renderer& renderer, VkExtent2D size, const Buffer* readback) {
    const Frame& frame = renderer.draw(size, readback);
    slots[frame.slot] = &frame;
    slots[0]->view.write(0, frame.list.view);
}

// The main thread waits for a frame while it holds a lock that the frame's workers need.
std::mutex recording_mutex;

VkResult begin_under_lock(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
    const std::lock_guard lock(recording_mutex);
    return vulkan.vkBeginCommandBuffer(commands, info);
}

void wait_under_lock(Renderer& renderer, VkExtent2D size, const Buffer* readback) {
    const std::lock_guard lock(recording_mutex);
    renderer.draw(size, readback).wait();
}

}  // namespace

std::vector<Break> host_breaks() {
    return {
        {"shared-command-pool", "thread.race", kTwoWorkers, kEndangersGpu,
         [] {
             vkAllocateCommandBuffers = allocate_from_shared_pool;
             vkResetCommandPool = reset_shared_pool;
         }},
        {"no-fence-wait", "command-buffer.reset-in-use", kAnyDevice, kEndangersGpu,
         [] { vkWaitForFences = skip_fence_wait; }},
        {"fence-not-reset", "fence.submit-signaled", kAnyDevice, kEndangersGpu,
         [] { vkResetFences = reset_one_fence; }},
        {"early-free", "lifetime.destroyed-in-use", kAnyDevice, kEndangersGpu, nullptr, free_staging_early},
        {"early-read-back", "memory.host-read-in-flight", kHeadless, kSparesGpu, nullptr, read_back_early},
        {"wrong-frame-sets", "descriptor.update-in-use", kAnyDevice, kEndangersGpu, nullptr, write_next_frames_set},
        {"single-buffered", "memory.host-write-in-flight", kAnyDevice, kSparesGpu,
         [] { vkUpdateDescriptorSets = describe_first_slice; }, write_first_slice},
        {"wait-under-lock", "hang.stall", kAnyDevice, kSparesGpu, [] { vkBeginCommandBuffer = begin_under_lock; },
         wait_under_lock},
    };
}

}  // namespace renderer::breaks
