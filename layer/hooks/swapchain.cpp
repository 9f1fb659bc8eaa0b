#include "engine/progress.h"
#include "engine/submission.h"
#include "generated/handlers.h"
#include "hooks/chain.h"
#include "hooks/resources.h"
#include "hooks/submits.h"
#include "hooks/waits.h"
#include "rules/fence.h"
#include "rules/image.h"
#include "rules/semaphore.h"

namespace fencepost::hooks {
namespace {

// Each present mode has a number of its own, which the general query need not bound.
uint32_t least_images_of(Call& call, const VkSwapchainCreateInfoKHR& info) {
    const auto query = next_of<PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR>(
        *call.device().instance_scope, Command::vkGetPhysicalDeviceSurfaceCapabilitiesKHR);
    if (query == nullptr || has_chained(info.pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODES_CREATE_INFO_EXT))
        return 1;
    VkSurfaceCapabilitiesKHR surface{};
    const Working working(call.check.thread, Working::For::Others);
    const tsan::InDriver in_driver;
    return query(call.device().gpu, info.surface, &surface) == VK_SUCCESS
               ? std::min(surface.minImageCount, info.minImageCount)
               : 1;
}

void describe(Call& call, const VkSwapchainCreateInfoKHR& info, VkSwapchainKHR handle) {
    const uint32_t least_images = least_images_of(call, info);
    call.with_locked<Swapchain>(handle, [&](Swapchain& swapchain) {
        swapchain.shared_present = info.presentMode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
                                   info.presentMode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR;
        swapchain.exclusive = info.imageSharingMode == VK_SHARING_MODE_EXCLUSIVE;
        swapchain.layers = info.imageArrayLayers;
        swapchain.extent = info.imageExtent;
        swapchain.least_images = least_images;
        swapchain.format = info.imageFormat;
        swapchain.image_usage = info.imageUsage;
        if (const auto* old = call.device().objects.pin<Swapchain>(info.oldSwapchain))
            swapchain.state.last_present = old->state.last_present;
    });
}

Swapchain::Slot& slot_of(Swapchain& swapchain, uint32_t index) {
    constexpr uint32_t kMostImages = 1024;
    if (index > kMostImages) reach(Cap::SwapchainImages);
    index = std::min(index, kMostImages);
    if (index >= swapchain.state.slots.size()) swapchain.state.slots.resize(index + 1);
    return swapchain.state.slots[index];
}

// A shared image is the application's all along, and of one that it has bound itself the layer sees only the alias.
void add_image(Batch& batch, const Swapchain& swapchain, const Swapchain::Slot& slot) {
    if (slot.image.pin() != nullptr && !swapchain.shared_present && !swapchain.has_other_images)
        batch.images.emplace_back(static_cast<Resource*>(slot.image.object));
}

void begin_acquire(Call& call, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore semaphore, VkFence fence) {
    call.with_locked<Semaphore>(semaphore, [&](Semaphore& live) { rules::check_acquire_semaphore(call.check, live); });
    call.with_locked<Fence>(
        fence, [&](Fence& live) { rules::check_fence_is_unsignaled(call.check, live, call.check.here()); });
    if (timeout == UINT64_MAX)
        call.with_locked<Swapchain>(swapchain, [&](Swapchain& live) { rules::check_acquire_limit(call.check, live); });
    begin_wait(call, {WaitKind::Acquire, 1, &swapchain}, timeout);
}

// Only now is it known which image's last present the signals follow.
void end_acquire(Call& call, VkResult result, VkSwapchainKHR handle, VkSemaphore semaphore, VkFence fence,
                 const uint32_t* index) {
    end_wait(call, {WaitKind::Acquire, 1, &handle}, result);
    if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) {
        call.with_locked<Fence>(fence, [&](Fence& live) {
            if (live.state.phase == Fence::Phase::Unsignaled) live.state.origin = call.check.here();
        });
        const Locked locked(call.device().lock);
        call.device().failed_acquire = call.check.here();
        return;
    }
    engine::Submission submission(call.check, nullptr, LaneKind::Acquire);
    if (!submission) return;
    Schedule& schedule = call.device().schedule;
    Batch& batch = submission.begin_batch();
    if (auto* swapchain = call.device().objects.pin<Swapchain>(handle)) {
        Swapchain::Slot& slot = slot_of(*swapchain, *index);
        slot.acquire = batch.origin;
        add_image(batch, *swapchain, slot);
        if (slot.last_present) {
            if (!schedule.is_held(slot.last_present)) batch.follows = slot.last_present;
            schedule.excuse(slot.last_present);
        }
    }
    submission.signal(semaphore, 0, kAllCommands);
    submission.signal_fence(fence);
    submission.end_batch();
}

const VkPresentIdKHR* present_ids_of(const VkPresentInfoKHR& info) {
    const auto* ids = find_chained<VkPresentIdKHR>(info.pNext, VK_STRUCTURE_TYPE_PRESENT_ID_KHR);
    if (ids == nullptr) ids = find_chained<VkPresentIdKHR>(info.pNext, newer::kPresentId2);
    return ids != nullptr && ids->pPresentIds != nullptr ? ids : nullptr;
}

void note_present(Schedule& schedule, Swapchain& swapchain, uint32_t index, uint64_t id, Point finish) {
    Swapchain::State& state = swapchain.state;
    state.last_present = slot_of(swapchain, index).last_present = finish;
    slot_of(swapchain, index).acquire = {};
    // The image of a shared-present swapchain is never acquired again, so nothing would ever show a present done.
    if (swapchain.shared_present) schedule.excuse(finish);
    auto& pending = state.pending_presents;
    while (!pending.empty() && schedule.host().covers(pending.begin()->second)) {
        state.finished_present_id = pending.begin()->first;
        pending.erase(pending.begin());
    }
    if (id != 0) pending[id] = finish;
}

void end_present_wait(Call& call, VkResult result, VkSwapchainKHR handle, uint64_t id) {
    end_wait(call, {WaitKind::Present, 1, &handle, &id}, result);
    if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) return;
    call.with_locked<Swapchain>(handle, [&](Swapchain& swapchain) {
        const auto& pending = swapchain.state.pending_presents;
        // The wait ends at the first present whose id is at least the one asked for.
        if (const auto present = pending.lower_bound(id);
            present != pending.end() && id > swapchain.state.finished_present_id) {
            engine::observe(call.check, present->second);
        }
    });
}

}  // namespace

// The layer asks this itself, and only a command with a hook has its next function looked up.
void before_vkGetPhysicalDeviceSurfaceCapabilitiesKHR(Call&, VkSurfaceKHR, VkSurfaceCapabilitiesKHR*) {}

void after_vkCreateSwapchainKHR(Call& call, VkResult result, const VkSwapchainCreateInfoKHR* info,
                                const VkAllocationCallbacks*, VkSwapchainKHR* handle) {
    if (result == VK_SUCCESS) describe(call, *info, *handle);
}

void after_vkCreateSharedSwapchainsKHR(Call& call, VkResult result, uint32_t count,
                                       const VkSwapchainCreateInfoKHR* infos, const VkAllocationCallbacks*,
                                       VkSwapchainKHR* handles) {
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; ++i) describe(call, infos[i], handles[i]);
}

void after_vkGetSwapchainImagesKHR(Call& call, VkResult result, VkSwapchainKHR handle, uint32_t* count,
                                   VkImage* images) {
    if (result < 0) return;
    call.with_locked<Swapchain>(handle, [&](Swapchain& swapchain) {
        swapchain.state.knows_all_images |= result == VK_SUCCESS;
        for (uint32_t i = 0; i < *count; ++i) {
            Swapchain::Slot& slot = slot_of(swapchain, i);
            auto* image =
                images != nullptr && !slot.image ? static_cast<Image*>(call.created(Image::kType, images[i])) : nullptr;
            if (image == nullptr) continue;
            describe_image(
                call.device(), *image,
                {.imageType = VK_IMAGE_TYPE_2D,
                 .format = swapchain.format,
                 .extent = {swapchain.extent.width, swapchain.extent.height, 1},
                 .mipLevels = 1,
                 .arrayLayers = swapchain.layers,
                 .usage = swapchain.image_usage,
                 .sharingMode = swapchain.exclusive ? VK_SHARING_MODE_EXCLUSIVE : VK_SHARING_MODE_CONCURRENT});
            image->backing = Ref<>(&swapchain);
            slot.image = image;
        }
    });
}

void before_vkAcquireNextImageKHR(Call& call, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore semaphore,
                                  VkFence fence, uint32_t*) {
    begin_acquire(call, swapchain, timeout, semaphore, fence);
}

void after_vkAcquireNextImageKHR(Call& call, VkResult result, VkSwapchainKHR swapchain, uint64_t, VkSemaphore semaphore,
                                 VkFence fence, uint32_t* index) {
    end_acquire(call, result, swapchain, semaphore, fence, index);
}

void before_vkAcquireNextImage2KHR(Call& call, const VkAcquireNextImageInfoKHR* info, uint32_t*) {
    begin_acquire(call, info->swapchain, info->timeout, info->semaphore, info->fence);
}

void after_vkAcquireNextImage2KHR(Call& call, VkResult result, const VkAcquireNextImageInfoKHR* info, uint32_t* index) {
    end_acquire(call, result, info->swapchain, info->semaphore, info->fence, index);
}

void after_vkReleaseSwapchainImagesEXT(Call& call, VkResult result, const VkReleaseSwapchainImagesInfoEXT* info) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Swapchain>(info->swapchain, [&](Swapchain& swapchain) {
        for (const uint32_t index : array_of(info->pImageIndices, info->imageIndexCount))
            slot_of(swapchain, index).acquire = {};
    });
}

void before_vkQueuePresentKHR(Call& call, const VkPresentInfoKHR* info) {
    begin_wait(call, {WaitKind::Present, info->swapchainCount, info->pSwapchains}, UINT64_MAX);
    engine::Submission submission(call.check, call.find<Queue>(call.subject), LaneKind::Present);
    if (!submission) return;
    Device& device = call.device();
    Batch& batch = submission.begin_batch();
    for (VkSemaphore semaphore : array_of(info->pWaitSemaphores, info->waitSemaphoreCount))
        submission.wait(semaphore, 0, kAllCommands);
    if (const auto* fences = find_chained<VkSwapchainPresentFenceInfoEXT>(
            info->pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_EXT)) {
        for (VkFence fence : array_of(fences->pFences, fences->swapchainCount)) submission.signal_fence(fence);
    }
    // A swapchain's presents stay in order, even from another queue or after it has been replaced.
    const auto* first = info->swapchainCount > 0 ? device.objects.pin<Swapchain>(info->pSwapchains[0]) : nullptr;
    if (first != nullptr && first->state.last_present.lane != batch.lane()) batch.follows = first->state.last_present;
    for (uint32_t i = 0; i < info->swapchainCount; ++i) {
        if (auto* swapchain = device.objects.pin<Swapchain>(info->pSwapchains[i]))
            add_image(batch, *swapchain, slot_of(*swapchain, info->pImageIndices[i]));
    }
    const Point finish = submission.end_batch();

    const VkPresentIdKHR* ids = present_ids_of(*info);
    for (uint32_t i = 0; i < info->swapchainCount; ++i) {
        auto* swapchain = device.objects.pin<Swapchain>(info->pSwapchains[i]);
        if (swapchain != nullptr)
            note_present(device.schedule, *swapchain, info->pImageIndices[i], ids != nullptr ? ids->pPresentIds[i] : 0,
                         finish);
    }
    // An application that marks its own frame boundaries may present more than once in a frame.
    if (has_chained(info->pNext, newer::FrameBoundary::kType)) return follow_frame_boundary(call, info->pNext);
    device.frame.add(1);
}

void after_vkQueuePresentKHR(Call& call, VkResult result, const VkPresentInfoKHR* info) {
    end_wait(call, {WaitKind::Present, info->swapchainCount, info->pSwapchains}, result);
    // With these the present is still queued, and takes its semaphores.
    const bool is_queued = result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_ERROR_SURFACE_LOST_KHR ||
                           result == VK_ERROR_FULL_SCREEN_EXCLUSIVE_MODE_LOST_EXT ||
                           result == newer::kPresentTimingQueueFull;
    if (!is_queued) withdraw_if_refused(call, result);
}

void before_vkWaitForPresentKHR(Call& call, VkSwapchainKHR swapchain, uint64_t id, uint64_t timeout) {
    begin_wait(call, {WaitKind::Present, 1, &swapchain, &id}, timeout);
}

void after_vkWaitForPresentKHR(Call& call, VkResult result, VkSwapchainKHR swapchain, uint64_t id, uint64_t) {
    end_present_wait(call, result, swapchain, id);
}

void before_vkWaitForPresent2KHR(Call& call, VkSwapchainKHR swapchain, const VkPresentWait2InfoKHR* info) {
    before_vkWaitForPresentKHR(call, swapchain, info->presentId, info->timeout);
}

void after_vkWaitForPresent2KHR(Call& call, VkResult result, VkSwapchainKHR swapchain,
                                const VkPresentWait2InfoKHR* info) {
    end_present_wait(call, result, swapchain, info->presentId);
}

}  // namespace fencepost::hooks
