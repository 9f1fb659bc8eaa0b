// Fences, semaphores and memory whose payloads others can see.

#include "hooks/external.h"

#include "engine/host_sync.h"
#include "generated/handlers.h"
#include "hooks/chain.h"

namespace fencepost::hooks {
namespace {

template <typename Info>
bool has_handle_types(const void* chain, VkStructureType type, VkFlags wanted = ~VkFlags{0}) {
    const auto* info = find_chained<Info>(chain, type);
    return info != nullptr && (info->handleTypes & wanted) != 0;
}

// Another process can open such an object by its name, with no export that the layer sees.
template <typename Info>
bool has_public_name(const void* chain, VkStructureType type) {
    const auto* info = find_chained<Info>(chain, type);
    return info != nullptr && info->name != nullptr;
}

}  // namespace

bool is_external_image(const void* chain) {
    return has_handle_types<VkExternalMemoryImageCreateInfo>(chain,
                                                             VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO) ||
           has_handle_types<VkExternalMemoryImageCreateInfoNV>(chain,
                                                               VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO_NV);
}

bool is_external_memory(const void* chain) {
    return has_handle_types<VkExportMemoryAllocateInfo>(chain, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO) ||
           has_handle_types<VkExportMemoryAllocateInfoNV>(chain, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO_NV) ||
           has_chained(chain, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR) ||
           has_chained(chain, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT) ||
           has_chained(chain, VK_STRUCTURE_TYPE_IMPORT_MEMORY_WIN32_HANDLE_INFO_KHR) ||
           has_chained(chain, VK_STRUCTURE_TYPE_IMPORT_MEMORY_WIN32_HANDLE_INFO_NV);
}

void share_from_creation(Call& call, VkSemaphore handle, const void* chain) {
    if (has_handle_types<VkExportSemaphoreCreateInfo>(chain, VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
                                                      VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D12_FENCE_BIT))
        call.with_locked<Semaphore>(handle,
                                    [&](Semaphore& semaphore) { engine::make_direct3d_fence(call.check, semaphore); });
    if (has_public_name<VkExportSemaphoreWin32HandleInfoKHR>(chain,
                                                             VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_WIN32_HANDLE_INFO_KHR))
        call.with_locked<Semaphore>(handle, [&](Semaphore& semaphore) { engine::share(call.check, semaphore); });
}

void share_from_creation(Call& call, VkFence handle, const void* chain) {
    if (has_public_name<VkExportFenceWin32HandleInfoKHR>(chain, VK_STRUCTURE_TYPE_EXPORT_FENCE_WIN32_HANDLE_INFO_KHR))
        call.with_locked<Fence>(handle, [](Fence& fence) { fence.state.shared = true; });
}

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

void after_vkGetSemaphoreWin32HandleKHR(Call& call, VkResult result, const VkSemaphoreGetWin32HandleInfoKHR* info,
                                        HANDLE*) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Semaphore>(info->semaphore, [&](Semaphore& semaphore) { engine::share(call.check, semaphore); });
}

void after_vkImportSemaphoreWin32HandleKHR(Call& call, VkResult result,
                                           const VkImportSemaphoreWin32HandleInfoKHR* info) {
    if (result != VK_SUCCESS) return;
    const bool temporary = (info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT) != 0;
    call.with_locked<Semaphore>(info->semaphore, [&](Semaphore& semaphore) {
        engine::import_payload(call.check, semaphore, temporary);
        if (!temporary && info->handleType == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D12_FENCE_BIT)
            engine::make_direct3d_fence(call.check, semaphore);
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

void after_vkGetFenceWin32HandleKHR(Call& call, VkResult result, const VkFenceGetWin32HandleInfoKHR* info, HANDLE*) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Fence>(info->fence, [&](Fence& fence) { engine::export_payload(call.check, fence, false); });
}

void after_vkImportFenceWin32HandleKHR(Call& call, VkResult result, const VkImportFenceWin32HandleInfoKHR* info) {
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
