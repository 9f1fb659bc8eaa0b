#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <span>
#include <string_view>
#include <unordered_map>

#include "../../layer/platform/win32_vulkan.h"

// How each part of the driver declares the commands that it implements.
namespace fencepost::gpu {

// Keyed by the core name, which also serves the KHR and EXT aliases.
using Implementations = std::unordered_map<std::string_view, PFN_vkVoidFunction>;

template <typename Function>
struct Slot {
    PFN_vkVoidFunction& target;
    Slot& operator=(Function function) {
        target = reinterpret_cast<PFN_vkVoidFunction>(function);
        return *this;
    }
};

// COMMAND(vkName) = function or lambda, checked against the command's signature.
#define COMMAND(name) (Slot<PFN_##name>{table[#name]})
#define NEWER_COMMAND(name, Function) (Slot<Function>{table[#name]})

void add_physical_device_commands(Implementations& table);
void add_queue_commands(Implementations& table);
void add_sync_commands(Implementations& table);
void add_recording_commands(Implementations& table);
void add_memory_commands(Implementations& table);
void add_swapchain_commands(Implementations& table);
void add_win32_commands(Implementations& table);

// The device that does nothing, for benchmarks.
void add_null_commands(Implementations& table);
uint64_t null_device_handle();

// Shared by both kinds of device.
VkMemoryRequirements memory_requirements(VkDeviceSize size);
VkDeviceSize image_size(const VkImageCreateInfo& info);

// `SizeOf` is a stateless function object that takes a buffer or an image.
template <typename SizeOf>
void add_requirement_commands(Implementations& table, SizeOf) {
    const auto first_version = [](VkDevice, auto resource, VkMemoryRequirements* output) {
        *output = memory_requirements(SizeOf()(resource));
    };
    COMMAND(vkGetBufferMemoryRequirements) = first_version;
    COMMAND(vkGetImageMemoryRequirements) = first_version;
    COMMAND(vkGetBufferMemoryRequirements2) = [](VkDevice, auto info, VkMemoryRequirements2* output) {
        output->memoryRequirements = memory_requirements(SizeOf()(info->buffer));
    };
    COMMAND(vkGetImageMemoryRequirements2) = [](VkDevice, auto info, VkMemoryRequirements2* output) {
        output->memoryRequirements = memory_requirements(SizeOf()(info->image));
    };
}

template <typename Struct>
const Struct* find_in_chain(const void* next, VkStructureType type) {
    const auto* link = static_cast<const VkBaseInStructure*>(next);
    while (link && link->sType != type) link = link->pNext;
    return reinterpret_cast<const Struct*>(link);
}

template <typename Struct>
Struct* find_in_chain(void* next, VkStructureType type) {
    return const_cast<Struct*>(find_in_chain<Struct>(static_cast<const void*>(next), type));
}

// Vulkan's two-call protocol. `part` picks the member to fill where the output is an extensible struct.
template <typename Items, typename Output, typename Part = std::identity>
VkResult enumerate(const Items& items, uint32_t* count, Output* output, Part part = {}) {
    const auto available = static_cast<uint32_t>(std::size(items));
    *count = output ? std::min(*count, available) : available;
    for (uint32_t i = 0; output && i < *count; ++i) std::invoke(part, output[i]) = std::data(items)[i];
    return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

}  // namespace fencepost::gpu
