// Win32 handles and keyed mutexes, which are offered on every system. A handle is a number, and needs no closing.

#include "driver/commands.h"
#include "driver/control.h"
#include "driver/execution.h"

namespace fencepost::gpu {
namespace {

struct Win32Handles {
    std::vector<std::shared_ptr<Counter>> payloads;
};

VkResult make_handle(std::shared_ptr<Counter> payload, HANDLE* handle) {
    auto& payloads = immortal<Win32Handles>().payloads;
    payloads.push_back(std::move(payload));
    *handle = reinterpret_cast<HANDLE>(payloads.size());  // NOLINT(performance-no-int-to-ptr)
    return VK_SUCCESS;
}

VkResult import_handle(Sync& sync, HANDLE handle, bool temporary) {
    const auto& payloads = immortal<Win32Handles>().payloads;
    const size_t index = reinterpret_cast<size_t>(handle) - 1;
    if (index >= payloads.size()) return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    (temporary ? sync.temporary : sync.permanent) = payloads[index];
    return VK_SUCCESS;
}

// Counts the releases with this key. A new mutex is free for key 0.
std::shared_ptr<Counter> releases_of(VkDeviceMemory memory, uint64_t key) {
    std::shared_ptr<Counter>& releases = get<KeyedMutex>(memory)->releases[key];
    if (!releases) {
        releases = std::make_shared<Counter>();
        releases->value = key == 0 ? 1 : 0;
    }
    return releases;
}

// The NV struct has the same layout.
VkWin32KeyedMutexAcquireReleaseInfoKHR keyed_mutexes(const void* chain) {
    for (const VkStructureType type : {VK_STRUCTURE_TYPE_WIN32_KEYED_MUTEX_ACQUIRE_RELEASE_INFO_KHR,
                                       VK_STRUCTURE_TYPE_WIN32_KEYED_MUTEX_ACQUIRE_RELEASE_INFO_NV}) {
        if (const auto* info = find_in_chain<VkWin32KeyedMutexAcquireReleaseInfoKHR>(chain, type)) return *info;
    }
    return {};
}

}  // namespace

void add_mutex_acquires(Steps& steps, const void* chain) {
    const auto info = keyed_mutexes(chain);
    for (uint32_t i = 0; i < info.acquireCount; ++i) {
        const auto releases = releases_of(info.pAcquireSyncs[i], info.pAcquireKeys[i]);
        steps.push_back({Step::Kind::Wait, releases, ++releases->waits_submitted});
    }
}

void add_mutex_releases(Steps& steps, const void* chain) {
    const auto info = keyed_mutexes(chain);
    for (uint32_t i = 0; i < info.releaseCount; ++i)
        steps.push_back({Step::Kind::Increment, releases_of(info.pReleaseSyncs[i], info.pReleaseKeys[i])});
}

void* foreign_handle() {
    const std::lock_guard lock(driver_mutex());
    HANDLE handle = nullptr;
    make_handle(std::make_shared<Counter>(), &handle);
    return handle;
}

bool await_externally(VkSemaphore semaphore, uint64_t value) {
    const std::lock_guard lock(driver_mutex());
    return demand(*get<Sync>(semaphore)->payload(), value);
}

bool acquire_externally(VkDeviceMemory memory, uint64_t key) {
    const std::lock_guard lock(driver_mutex());
    const auto releases = releases_of(memory, key);
    if (!demand(*releases, releases->waits_submitted + 1)) return false;
    ++releases->waits_submitted;
    return true;
}

void release_externally(VkDeviceMemory memory, uint64_t key) {
    const std::lock_guard lock(driver_mutex());
    ++releases_of(memory, key)->value;
    host_changed_state();
}

void add_win32_commands(Implementations& table) {
    COMMAND(vkGetFenceWin32HandleKHR) = [](VkDevice, const VkFenceGetWin32HandleInfoKHR* info, HANDLE* handle) {
        return make_handle(get<Sync>(info->fence)->payload(), handle);
    };
    COMMAND(vkImportFenceWin32HandleKHR) = [](VkDevice, const VkImportFenceWin32HandleInfoKHR* info) {
        return import_handle(*get<Sync>(info->fence), info->handle, info->flags & VK_FENCE_IMPORT_TEMPORARY_BIT);
    };
    COMMAND(vkGetSemaphoreWin32HandleKHR) = [](VkDevice, const VkSemaphoreGetWin32HandleInfoKHR* info, HANDLE* handle) {
        return make_handle(get<Sync>(info->semaphore)->payload(), handle);
    };
    COMMAND(vkImportSemaphoreWin32HandleKHR) = [](VkDevice, const VkImportSemaphoreWin32HandleInfoKHR* info) {
        const auto semaphore = get<Sync>(info->semaphore);
        const VkResult result =
            import_handle(*semaphore, info->handle, info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT);
        semaphore->timeline |=
            result == VK_SUCCESS && info->handleType == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D12_FENCE_BIT;
        return result;
    };
    COMMAND(vkGetMemoryWin32HandleKHR) = [](VkDevice, auto, HANDLE* handle) {
        return make_handle(std::make_shared<Counter>(), handle);
    };
    COMMAND(vkGetMemoryWin32HandleNV) = [](VkDevice, auto, auto, HANDLE* handle) {
        return make_handle(std::make_shared<Counter>(), handle);
    };
    COMMAND(vkGetMemoryWin32HandlePropertiesKHR) = [](VkDevice, auto, auto, VkMemoryWin32HandlePropertiesKHR* output) {
        output->memoryTypeBits = memory_requirements(0).memoryTypeBits;
        return VK_SUCCESS;
    };
    COMMAND(vkGetPhysicalDeviceWin32PresentationSupportKHR) = [](auto, auto) { return VkBool32{VK_TRUE}; };
}

}  // namespace fencepost::gpu
