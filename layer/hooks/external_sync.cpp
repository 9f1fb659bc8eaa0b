// Fences and semaphores whose payloads others can see.

#include "engine/host_sync.h"
#include "generated/handlers.h"
#include "hooks/call.h"

namespace fencepost::hooks {

void after_vkGetSemaphoreFdKHR(Call& call, VkResult result, const VkSemaphoreGetFdInfoKHR* info, int*) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Semaphore>(info->semaphore, [&](Semaphore& semaphore) {
        engine::export_payload(call.check, semaphore,
                               info->handleType == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT);
    });
}

void after_vkImportSemaphoreFdKHR(Call& call, VkResult result, const VkImportSemaphoreFdInfoKHR* info) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Semaphore>(info->semaphore, [&](Semaphore& semaphore) {
        engine::import_payload(call.check, semaphore, (info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT) != 0);
    });
}

// The driver signals this semaphore when it sees fit.
void before_vkLatencySleepNV(Call& call, VkSwapchainKHR, const VkLatencySleepInfoNV* info) {
    call.with_locked<Semaphore>(info->signalSemaphore,
                                [&](Semaphore& semaphore) { engine::share(call.check, semaphore); });
}

void after_vkGetFenceFdKHR(Call& call, VkResult result, const VkFenceGetFdInfoKHR* info, int*) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Fence>(info->fence, [&](Fence& fence) {
        engine::export_payload(call.check, fence, info->handleType == VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT);
    });
}

void after_vkImportFenceFdKHR(Call& call, VkResult result, const VkImportFenceFdInfoKHR* info) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Fence>(info->fence, [&](Fence& fence) {
        engine::import_payload(fence, (info->flags & VK_FENCE_IMPORT_TEMPORARY_BIT) != 0);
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
