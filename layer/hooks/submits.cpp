// Queues, and the calls that hand work to them.

#include "hooks/submits.h"

#include "engine/submission.h"
#include "generated/handlers.h"
#include "hooks/chain.h"

namespace fencepost::hooks {
namespace {

void register_queue(Call& call, VkQueue handle, uint32_t family, uint32_t index, VkDeviceQueueCreateFlags flags) {
    Device& device = call.device();
    const Locked locked(device.lock);
    if (handle == VK_NULL_HANDLE || call.find<Queue>(handle) != nullptr) return;
    device.queues.reserve(device.queues.size() + 1);
    auto* queue = static_cast<Queue*>(call.created(Queue::kType, handle));
    queue->family = family;
    queue->index = index;
    queue->internally_synchronized = (flags & newer::kQueueInternallySynchronized) != 0;
    device.queues.push_back(queue);
}

uint64_t value_at(const uint64_t* values, uint32_t count, uint32_t index) {
    return values != nullptr && index < count ? values[index] : 0;
}

// For VkSubmitInfo and VkBindSparseInfo, whose timeline values are in a chained struct.
template <typename Info>
void add_semaphores(engine::Submission& submission, const Info& info, const VkPipelineStageFlags* stages) {
    static constexpr VkTimelineSemaphoreSubmitInfo kNoValues{};
    const auto* chained =
        find_chained<VkTimelineSemaphoreSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    const VkTimelineSemaphoreSubmitInfo& values = chained != nullptr ? *chained : kNoValues;
    for (uint32_t i = 0; i < info.waitSemaphoreCount; ++i) {
        submission.wait(info.pWaitSemaphores[i],
                        value_at(values.pWaitSemaphoreValues, values.waitSemaphoreValueCount, i),
                        stages != nullptr ? stages[i] : kAllCommands);
    }
    for (uint32_t i = 0; i < info.signalSemaphoreCount; ++i) {
        submission.signal(info.pSignalSemaphores[i],
                          value_at(values.pSignalSemaphoreValues, values.signalSemaphoreValueCount, i), kAllCommands);
    }
}

void fill_batch(engine::Submission& submission, const VkSubmitInfo& info) {
    add_semaphores(submission, info, info.pWaitDstStageMask);
    for (VkCommandBuffer each : array_of(info.pCommandBuffers, info.commandBufferCount)) submission.execute(each);
}

void fill_batch(engine::Submission& submission, const VkBindSparseInfo& info) {
    add_semaphores(submission, info, nullptr);
}

void fill_batch(engine::Submission& submission, const VkSubmitInfo2& info) {
    const auto signal_all = [&](std::span<const VkSemaphoreSubmitInfo> signals) {
        for (const auto& each : signals) submission.signal(each.semaphore, each.value, each.stageMask);
    };
    for (const auto& each : array_of(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount))
        submission.wait(each.semaphore, each.value, each.stageMask);
    for (const auto& each : array_of(info.pCommandBufferInfos, info.commandBufferInfoCount)) {
        submission.execute(each.commandBuffer);
        if (const auto* stripes = find_chained<newer::StripeSubmitInfo>(each.pNext))
            signal_all(array_of(stripes->semaphores, stripes->count));
    }
    signal_all(array_of(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount));
}

template <typename Info>
void submit(Call& call, LaneKind kind, uint32_t count, const Info* infos, VkFence fence) {
    engine::Submission submission(call.check, call.find<Queue>(call.subject), kind);
    if (!submission) return;
    // A fence with no batch still follows all that is on the queue.
    for (uint32_t i = 0; i < std::max(count, fence != VK_NULL_HANDLE ? 1U : 0U); ++i) {
        submission.begin_batch();
        if (i < count) fill_batch(submission, infos[i]);
        if (i + 1 >= count) submission.signal_fence(fence);
        submission.end_batch();
        if (i < count) follow_frame_boundary(call, infos[i].pNext);
    }
}

}  // namespace

void follow_frame_boundary(Call& call, const void* chain) {
    const auto* boundary = find_chained<newer::FrameBoundary>(chain);
    if (boundary != nullptr && (boundary->flags & newer::kFrameEnd) != 0) call.device().frame.add(1);
}

void withdraw_if_refused(Call& call, VkResult result) {
    if (result < 0 && result != VK_ERROR_DEVICE_LOST) engine::withdraw_submission(call.check);
}

void after_vkGetDeviceQueue(Call& call, uint32_t family, uint32_t index, VkQueue* queue) {
    register_queue(call, *queue, family, index, 0);
}

void after_vkGetDeviceQueue2(Call& call, const VkDeviceQueueInfo2* info, VkQueue* queue) {
    register_queue(call, *queue, info->queueFamilyIndex, info->queueIndex, info->flags);
}

void before_vkQueueSubmit(Call& call, uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
    submit(call, LaneKind::Commands, count, infos, fence);
}
void after_vkQueueSubmit(Call& call, VkResult result, uint32_t, const VkSubmitInfo*, VkFence) {
    withdraw_if_refused(call, result);
}

void before_vkQueueSubmit2(Call& call, uint32_t count, const VkSubmitInfo2* infos, VkFence fence) {
    submit(call, LaneKind::Commands, count, infos, fence);
}
void after_vkQueueSubmit2(Call& call, VkResult result, uint32_t, const VkSubmitInfo2*, VkFence) {
    withdraw_if_refused(call, result);
}

void before_vkQueueBindSparse(Call& call, uint32_t count, const VkBindSparseInfo* infos, VkFence fence) {
    submit(call, LaneKind::Sparse, count, infos, fence);
}
void after_vkQueueBindSparse(Call& call, VkResult result, uint32_t, const VkBindSparseInfo*, VkFence) {
    withdraw_if_refused(call, result);
}

}  // namespace fencepost::hooks
