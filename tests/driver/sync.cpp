// Fences, semaphores and events as the host sees them, and their file descriptors.

#include "driver/commands.h"
#include "driver/control.h"
#include "driver/execution.h"
#include "driver/system.h"

namespace fencepost::gpu {
namespace {

struct Exports {
    std::map<int, std::shared_ptr<Counter>> by_descriptor;
};

VkResult export_payload(std::shared_ptr<Counter> payload, int* fd) {
    *fd = open_descriptor();
    if (*fd < 0) return VK_ERROR_TOO_MANY_OBJECTS;
    immortal<Exports>().by_descriptor[*fd] = std::move(payload);
    return VK_SUCCESS;
}

// A sync file is a new payload that is signaled once `waits` have passed.
VkResult export_sync_file(Steps waits, int* fd) {
    const auto payload = std::make_shared<Counter>();
    payload->signals_submitted = 1;
    waits.push_back({Step::Kind::Increment, payload});
    enqueue(std::move(waits));
    return export_payload(payload, fd);
}

VkResult import_payload(Sync& sync, int fd, bool temporary) {
    auto payload = std::make_shared<Counter>();
    if (fd == -1) {
        payload->value = payload->signals_submitted = 1;
    } else {
        const auto exported = immortal<Exports>().by_descriptor.extract(fd);
        if (!exported) return VK_ERROR_INVALID_EXTERNAL_HANDLE;
        payload = exported.mapped();
        close_descriptor(fd);
    }
    (temporary ? sync.temporary : sync.permanent) = payload;
    return VK_SUCCESS;
}

VkResult get_fence_fd(VkDevice, const VkFenceGetFdInfoKHR* info, int* fd) {
    const auto fence = get<Sync>(info->fence);
    if (info->handleType != VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT) return export_payload(fence->payload(), fd);
    const Step wait{Step::Kind::Wait, fence->payload(), 1};
    fence->temporary = nullptr;
    fence->permanent = std::make_shared<Counter>();
    return export_sync_file({wait}, fd);
}

VkResult get_semaphore_fd(VkDevice, const VkSemaphoreGetFdInfoKHR* info, int* fd) {
    if (info->handleType != VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT) {
        return export_payload(get<Sync>(info->semaphore)->payload(), fd);
    }
    Steps wait;
    add_wait(wait, info->semaphore);
    return export_sync_file(std::move(wait), fd);
}

VkResult create_fence(VkDevice device, const VkFenceCreateInfo* info, const VkAllocationCallbacks*, VkFence* created) {
    const auto fence = std::make_shared<Sync>();
    fence->permanent->value = info->flags & VK_FENCE_CREATE_SIGNALED_BIT;
    *created = create<VkFence>(device, fence);
    return VK_SUCCESS;
}

VkResult reset_fences(VkDevice, uint32_t count, const VkFence* fences) {
    for (VkFence handle : std::span(fences, count)) {
        const auto fence = get<Sync>(handle);
        fence->temporary = nullptr;
        fence->permanent->value = 0;
        fence->permanent->polls = 0;
    }
    return VK_SUCCESS;
}

VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all, uint64_t timeout) {
    std::vector<Target> targets;
    for (VkFence fence : std::span(fences, count)) targets.push_back({get<Sync>(fence)->payload(), 1});
    return wait_for_counters(device, targets, all, timeout);
}

VkResult create_semaphore(VkDevice device, const VkSemaphoreCreateInfo* info, const VkAllocationCallbacks*,
                          VkSemaphore* created) {
    const auto semaphore = std::make_shared<Sync>();
    const auto* type =
        find_in_chain<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    if (type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE) {
        semaphore->timeline = true;
        semaphore->permanent->value = type->initialValue;
    }
    const auto* exported =
        find_in_chain<VkExportSemaphoreCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO);
    semaphore->timeline |= exported && (exported->handleTypes & VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D12_FENCE_BIT);
    *created = create<VkSemaphore>(device, semaphore);
    return VK_SUCCESS;
}

VkResult wait_semaphores(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
    std::vector<Target> targets(info->semaphoreCount);
    for (uint32_t i = 0; i < info->semaphoreCount; ++i) {
        targets[i] = {get<Sync>(info->pSemaphores[i])->payload(), info->pValues[i]};
    }
    return wait_for_counters(device, targets, !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT), timeout);
}

void signal_from_host(VkSemaphore handle, uint64_t value) {
    const auto semaphore = get<Sync>(handle);
    Counter& payload = *semaphore->payload();
    payload.value = semaphore->timeline ? std::max(payload.value, value) : payload.value + 1;
    ++payload.signals_submitted;
    host_changed_state();
}

template <uint64_t Value>
VkResult store_event(VkDevice, VkEvent event) {
    get<Counter>(event)->value = Value;
    host_changed_state();
    return VK_SUCCESS;
}

}  // namespace

void add_wait(Steps& steps, VkSemaphore semaphore, uint64_t value) {
    const auto state = get<Sync>(semaphore);
    const std::shared_ptr payload = state->payload();
    state->temporary = nullptr;
    if (state->timeline) {
        steps.push_back({Step::Kind::Wait, payload, value});
    } else if (payload->waits_submitted < payload->signals_submitted || blocks_for_real()) {
        steps.push_back({Step::Kind::Wait, payload, ++payload->waits_submitted});
    }
}

void add_signal(Steps& steps, VkSemaphore semaphore, uint64_t value) {
    if (!semaphore) return;
    const auto state = get<Sync>(semaphore);
    const uint64_t ordinal = ++state->payload()->signals_submitted;
    steps.push_back(state->timeline ? Step{Step::Kind::Raise, state->payload(), value}
                                    : Step{Step::Kind::Increment, state->payload(), ordinal});
}

void add_signal(Steps& steps, VkFence fence) {
    if (fence) steps.push_back({Step::Kind::Store, get<Sync>(fence)->payload(), 1});
}

void signal_externally(VkSemaphore semaphore, uint64_t value) {
    const std::lock_guard lock(driver_mutex());
    signal_from_host(semaphore, value);
}

void signal_externally(VkFence fence) {
    const std::lock_guard lock(driver_mutex());
    get<Sync>(fence)->payload()->value = 1;
    host_changed_state();
}

void add_sync_commands(Implementations& table) {
    COMMAND(vkCreateFence) = create_fence;
    COMMAND(vkResetFences) = reset_fences;
    COMMAND(vkWaitForFences) = wait_for_fences;
    COMMAND(vkGetFenceStatus) = [](VkDevice device, VkFence fence) {
        const VkResult result = wait_for_fences(device, 1, &fence, VK_TRUE, 0);
        return result == VK_TIMEOUT ? VK_NOT_READY : result;
    };
    COMMAND(vkGetFenceFdKHR) = get_fence_fd;
    COMMAND(vkImportFenceFdKHR) = [](VkDevice, const VkImportFenceFdInfoKHR* info) {
        return import_payload(*get<Sync>(info->fence), info->fd, info->flags & VK_FENCE_IMPORT_TEMPORARY_BIT);
    };

    COMMAND(vkCreateSemaphore) = create_semaphore;
    COMMAND(vkWaitSemaphores) = wait_semaphores;
    COMMAND(vkSignalSemaphore) = [](VkDevice, const VkSemaphoreSignalInfo* info) {
        signal_from_host(info->semaphore, info->value);
        return VK_SUCCESS;
    };
    COMMAND(vkGetSemaphoreCounterValue) = [](VkDevice device, VkSemaphore semaphore, uint64_t* value) {
        const std::shared_ptr payload = get<Sync>(semaphore)->payload();
        poll(*payload, payload->value + 1);
        *value = payload->value;
        return is_lost(device) ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    };
    COMMAND(vkGetSemaphoreFdKHR) = get_semaphore_fd;
    COMMAND(vkImportSemaphoreFdKHR) = [](VkDevice, const VkImportSemaphoreFdInfoKHR* info) {
        return import_payload(*get<Sync>(info->semaphore), info->fd, info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT);
    };

    COMMAND(vkCreateEvent) = [](VkDevice device, auto, auto, VkEvent* event) {
        *event = create<VkEvent>(device, std::make_shared<Counter>());
        return VK_SUCCESS;
    };
    COMMAND(vkSetEvent) = store_event<1>;
    COMMAND(vkResetEvent) = store_event<0>;
    COMMAND(vkGetEventStatus) = [](VkDevice device, VkEvent event) {
        if (is_lost(device)) return VK_ERROR_DEVICE_LOST;
        const auto state = get<Counter>(event);
        poll(*state, 0);
        return state->value ? VK_EVENT_SET : VK_EVENT_RESET;
    };
}

}  // namespace fencepost::gpu
