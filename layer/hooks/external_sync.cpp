// Fences and semaphores whose payloads others can see.

#include "engine/progress.h"
#include "generated/handlers.h"
#include "hooks/call.h"
#include "rules/mapped_memory.h"
#include "rules/semaphore.h"

namespace fencepost::hooks {
namespace {

// Whatever signals it may from now on be watched by means that the layer cannot see.
void share(Call& call, Semaphore& semaphore) {
    if (std::exchange(semaphore.shared, true)) return;
    std::vector<Point> signals{semaphore.binary.current.origin.at};
    for (const BinarySignal& held : semaphore.binary.held) signals.push_back(held.origin.at);
    for (const TimelineSignal& released : semaphore.timeline.signals) signals.push_back(released.at);
    for (const auto& [value, at] : semaphore.timeline.held) signals.push_back(at);
    for (const Point signal : signals) rules::excuse(call.check, signal);
    if (call.device().schedule.is_held_by_another_api()) rules::drop_snapshots(call.device());
}

}  // namespace

void after_vkGetSemaphoreFdKHR(Call& call, VkResult result, const VkSemaphoreGetFdInfoKHR* info, int*) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Semaphore>(info->semaphore, [&](Semaphore& semaphore) {
        if (info->handleType == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT)
            return rules::export_binary_signal(call.check, semaphore);
        share(call, semaphore);
    });
}

void after_vkImportSemaphoreFdKHR(Call& call, VkResult result, const VkImportSemaphoreFdInfoKHR* info) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Semaphore>(info->semaphore, [&](Semaphore& semaphore) {
        semaphore.binary.borrowed = (info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT) != 0;
        if (semaphore.binary.borrowed) return;
        share(call, semaphore);
        // The new payload has a value of its own.
        semaphore.timeline.reached = 0;
        semaphore.seen_value = 0;
    });
}

// The driver signals this semaphore when it sees fit.
void before_vkLatencySleepNV(Call& call, VkSwapchainKHR, const VkLatencySleepInfoNV* info) {
    call.with_locked<Semaphore>(info->signalSemaphore, [&](Semaphore& semaphore) { share(call, semaphore); });
}

void after_vkGetFenceFdKHR(Call& call, VkResult result, const VkFenceGetFdInfoKHR* info, int*) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Fence>(info->fence, [&](Fence& fence) {
        rules::excuse(call.check, fence.state.signal);
        if (info->handleType != VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT) {
            fence.state.shared = true;
            return;
        }
        // Exporting a sync fd resets the fence.
        fence.state.phase = Fence::Phase::Unsignaled;
        fence.state.origin = call.check.here();
        fence.state.borrowed = false;
    });
}

void after_vkImportFenceFdKHR(Call& call, VkResult result, const VkImportFenceFdInfoKHR* info) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Fence>(info->fence, [&](Fence& fence) {
        fence.state.borrowed = (info->flags & VK_FENCE_IMPORT_TEMPORARY_BIT) != 0;
        fence.state.shared |= !fence.state.borrowed;
    });
}

// The display signals these fences, which therefore have no submit.
void after_vkRegisterDeviceEventEXT(Call& call, VkResult result, const VkDeviceEventInfoEXT*,
                                    const VkAllocationCallbacks*, VkFence* handle) {
    if (result == VK_SUCCESS) call.with_locked<Fence>(*handle, [](Fence& fence) { fence.state.shared = true; });
}

void after_vkRegisterDisplayEventEXT(Call& call, VkResult result, VkDisplayKHR, const VkDisplayEventInfoEXT*,
                                     const VkAllocationCallbacks* allocator, VkFence* handle) {
    after_vkRegisterDeviceEventEXT(call, result, nullptr, allocator, handle);
}

}  // namespace fencepost::hooks
