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

// For VkSubmitInfo and VkBindSparseInfo, whose values are in chained structs.
template <typename Info>
void add_semaphores(Call& call, engine::Submission& submission, const Info& info, const VkPipelineStageFlags* stages) {
    static constexpr VkTimelineSemaphoreSubmitInfo kNoValues{};
    const auto* chained =
        find_chained<VkTimelineSemaphoreSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    const VkTimelineSemaphoreSubmitInfo& values = chained != nullptr ? *chained : kNoValues;
    const auto* direct3d =
        find_chained<VkD3D12FenceSubmitInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_D3D12_FENCE_SUBMIT_INFO_KHR);
    const auto takes_direct3d_value = [&](VkSemaphore handle) {
        const Semaphore* semaphore = direct3d != nullptr ? call.find<Semaphore>(handle) : nullptr;
        return semaphore != nullptr && (semaphore->is_direct3d_fence || chained == nullptr);
    };
    for (uint32_t i = 0; i < info.waitSemaphoreCount; ++i) {
        const uint64_t value = takes_direct3d_value(info.pWaitSemaphores[i])
                                   ? value_at(direct3d->pWaitSemaphoreValues, direct3d->waitSemaphoreValuesCount, i)
                                   : value_at(values.pWaitSemaphoreValues, values.waitSemaphoreValueCount, i);
        submission.wait(info.pWaitSemaphores[i], value, stages != nullptr ? stages[i] : kAllCommands);
    }
    for (uint32_t i = 0; i < info.signalSemaphoreCount; ++i) {
        const uint64_t value = takes_direct3d_value(info.pSignalSemaphores[i])
                                   ? value_at(direct3d->pSignalSemaphoreValues, direct3d->signalSemaphoreValuesCount, i)
                                   : value_at(values.pSignalSemaphoreValues, values.signalSemaphoreValueCount, i);
        submission.signal(info.pSignalSemaphores[i], value, kAllCommands);
    }
}

// The NV struct has the same layout.
const VkWin32KeyedMutexAcquireReleaseInfoKHR* keyed_mutexes_of(const void* chain) {
    using Info = VkWin32KeyedMutexAcquireReleaseInfoKHR;
    const auto* found = find_chained<Info>(chain, VK_STRUCTURE_TYPE_WIN32_KEYED_MUTEX_ACQUIRE_RELEASE_INFO_KHR);
    return found != nullptr ? found
                            : find_chained<Info>(chain, VK_STRUCTURE_TYPE_WIN32_KEYED_MUTEX_ACQUIRE_RELEASE_INFO_NV);
}

void add_keyed_mutexes(engine::Submission& submission, const void* chain) {
    const auto* mutexes = keyed_mutexes_of(chain);
    if (mutexes != nullptr && mutexes->acquireCount > 0) submission.acquire_keyed_mutex();
    if (mutexes != nullptr && mutexes->releaseCount > 0) submission.release_keyed_mutex();
}

void fill_batch(Call& call, engine::Submission& submission, const VkSubmitInfo& info) {
    add_semaphores(call, submission, info, info.pWaitDstStageMask);
    add_keyed_mutexes(submission, info.pNext);
    for (VkCommandBuffer each : array_of(info.pCommandBuffers, info.commandBufferCount)) submission.execute(each);
}

void fill_batch(Call& call, engine::Submission& submission, const VkBindSparseInfo& info) {
    add_semaphores(call, submission, info, nullptr);
}

void fill_batch(Call&, engine::Submission& submission, const VkSubmitInfo2& info) {
    add_keyed_mutexes(submission, info.pNext);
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
        if (i < count) fill_batch(call, submission, infos[i]);
        if (i + 1 >= count) submission.signal_fence(fence);
        submission.end_batch();
        if (i < count) follow_frame_boundary(call, infos[i].pNext);
    }
}

template <typename Info>
void end_submit(Call& call, VkResult result, std::span<const Info> infos) {
    withdraw_if_refused(call, result);
    if (std::ranges::none_of(infos, [](const Info& info) { return keyed_mutexes_of(info.pNext) != nullptr; })) return;
    // Drivers give this for a keyed mutex that stays taken, although the specification does not list it.
    if (result == VK_TIMEOUT) engine::withdraw_submission(call.check);
    engine::close_submission(call.check);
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
void after_vkQueueSubmit(Call& call, VkResult result, uint32_t count, const VkSubmitInfo* infos, VkFence) {
    end_submit(call, result, array_of(infos, count));
}

void before_vkQueueSubmit2(Call& call, uint32_t count, const VkSubmitInfo2* infos, VkFence fence) {
    submit(call, LaneKind::Commands, count, infos, fence);
}
void after_vkQueueSubmit2(Call& call, VkResult result, uint32_t count, const VkSubmitInfo2* infos, VkFence) {
    end_submit(call, result, array_of(infos, count));
}

void before_vkQueueBindSparse(Call& call, uint32_t count, const VkBindSparseInfo* infos, VkFence fence) {
    submit(call, LaneKind::Sparse, count, infos, fence);
}
void after_vkQueueBindSparse(Call& call, VkResult result, uint32_t, const VkBindSparseInfo*, VkFence) {
    withdraw_if_refused(call, result);
}

}  // namespace fencepost::hooks
