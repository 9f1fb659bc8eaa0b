// Memory, buffers and images. Transfers between buffers move real bytes; images have no contents.

#include <cstring>

#include "driver/commands.h"
#include "driver/execution.h"
#include "driver/newer_vulkan.h"
#include "driver/system.h"

namespace fencepost::gpu {
namespace {

constexpr VkDeviceSize kAlignment = 256;
constexpr VkDeviceSize kLargestTexel = 16;

// The same pages twice: the host's view faults while it is not mapped, and the device's lasts while work needs it.
struct Memory : KeyedMutex {
    std::span<std::byte> device_view;
    std::span<std::byte> host_view;

    ~Memory() override {
        release(device_view);
        release(host_view);
    }

    static void release(std::span<std::byte>& view) {
        if (!view.empty()) unmap_view(view);
        view = {};
    }
};

struct Resource : Object {
    VkDeviceSize size = 0;
    VkDeviceSize row_pitch = 0;
    std::shared_ptr<Memory> memory;
    VkDeviceSize offset = 0;
};

std::span<std::byte> clamped(std::span<std::byte> bytes, VkDeviceSize offset, VkDeviceSize size) {
    if (offset >= bytes.size()) return {};
    return bytes.subspan(offset, std::min<VkDeviceSize>(size, bytes.size() - offset));
}

std::span<std::byte> contents(const Resource& buffer, VkDeviceSize offset, VkDeviceSize size) {
    if (!buffer.memory) return {};
    return clamped(clamped(buffer.memory->device_view, buffer.offset, buffer.size), offset, size);
}

void copy_bytes(std::span<const std::byte> from, std::span<std::byte> to) {
    if (!from.empty() && !to.empty()) std::memmove(to.data(), from.data(), std::min(from.size(), to.size()));
}

VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks*,
                         VkDeviceMemory* allocated) {
    const auto memory = std::make_shared<Memory>();
    const Views views = map_twice(info->allocationSize);
    memory->device_view = views.device;
    memory->host_view = views.host;
    if (memory->device_view.empty() || memory->host_view.empty()) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    set_accessible(views.host, false);
    *allocated = create<VkDeviceMemory>(device, memory);
    return VK_SUCCESS;
}

VkResult map_memory(VkDevice, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize, VkMemoryMapFlags, void** data) {
    const std::span view = get<Memory>(memory)->host_view;
    if (offset >= view.size() || !set_accessible(view, true)) return VK_ERROR_MEMORY_MAP_FAILED;
    *data = &view[offset];
    return VK_SUCCESS;
}

void unmap_memory(VkDevice, VkDeviceMemory memory) {
    const std::span view = get<Memory>(memory)->host_view;
    if (!view.empty()) set_accessible(view, false);
}

VkResult bind_memory(VkDevice, Handle auto handle, VkDeviceMemory memory, VkDeviceSize offset) {
    const auto resource = get<Resource>(handle);
    resource->memory = get<Memory>(memory);
    resource->offset = offset;
    return VK_SUCCESS;
}

template <typename Region>
void record_copy(VkCommandBuffer commands, VkBuffer source, VkBuffer destination, uint32_t count,
                 const Region* regions) {
    for (const Region& region : std::span(regions, count)) {
        record(commands, {.work = [from = get<Resource>(source), to = get<Resource>(destination), region] {
                   copy_bytes(contents(*from, region.srcOffset, region.size),
                              contents(*to, region.dstOffset, region.size));
               }});
    }
}

void record_fill(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, uint32_t word) {
    record(commands, {.work = [target = get<Resource>(buffer), offset, size, word] {
               const std::span bytes = contents(*target, offset, size);
               for (size_t at = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
                   std::memcpy(&bytes[at], &word, sizeof word);
               }
           }});
}

void record_update(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                   const void* data) {
    const auto* first = static_cast<const std::byte*>(data);
    record(commands, {.work = [target = get<Resource>(buffer), offset, bytes = std::vector(first, first + size)] {
               copy_bytes(bytes, contents(*target, offset, bytes.size()));
           }});
}

}  // namespace

VkMemoryRequirements memory_requirements(VkDeviceSize size) {
    return {(size + kAlignment - 1) / kAlignment * kAlignment, kAlignment, 0b1111};
}

VkDeviceSize image_size(const VkImageCreateInfo& info) {
    const VkDeviceSize mip_chain = info.mipLevels > 1 ? 2 : 1;
    return kLargestTexel * info.extent.width * info.extent.height * info.extent.depth * info.arrayLayers * mip_chain;
}

void add_memory_commands(Implementations& table) {
    COMMAND(vkAllocateMemory) = allocate_memory;
    COMMAND(vkFreeMemory) = [](VkDevice, VkDeviceMemory memory, const VkAllocationCallbacks*) {
        Memory::release(get<Memory>(memory)->host_view);
        remove_object(value_of(memory));
    };
    COMMAND(vkMapMemory) = map_memory;
    COMMAND(vkUnmapMemory) = unmap_memory;
    NEWER_COMMAND(vkMapMemory2, newer::MapMemory2) = [](VkDevice device, const newer::MemoryMapInfo* info,
                                                        void** data) {
        return map_memory(device, info->memory, info->offset, info->size, info->flags, data);
    };
    NEWER_COMMAND(vkUnmapMemory2, newer::UnmapMemory2) = [](VkDevice device, const newer::MemoryUnmapInfo* info) {
        unmap_memory(device, info->memory);
        return VK_SUCCESS;
    };

    COMMAND(vkCreateBuffer) = [](VkDevice device, const VkBufferCreateInfo* info, auto, VkBuffer* created) {
        const auto buffer = std::make_shared<Resource>();
        buffer->size = info->size;
        *created = create<VkBuffer>(device, buffer);
        return VK_SUCCESS;
    };
    COMMAND(vkCreateImage) = [](VkDevice device, const VkImageCreateInfo* info, auto, VkImage* created) {
        const auto image = std::make_shared<Resource>();
        image->size = image_size(*info);
        image->row_pitch = kLargestTexel * info->extent.width;
        *created = create<VkImage>(device, image);
        return VK_SUCCESS;
    };
    COMMAND(vkGetImageSubresourceLayout) = [](VkDevice, VkImage handle, auto, VkSubresourceLayout* layout) {
        const auto image = get<Resource>(handle);
        *layout = {.size = image->size, .rowPitch = image->row_pitch};
    };
    COMMAND(vkGetBufferDeviceAddress) = [](VkDevice, const VkBufferDeviceAddressInfo* info) {
        return reinterpret_cast<VkDeviceAddress>(contents(*get<Resource>(info->buffer), 0, VK_WHOLE_SIZE).data());
    };

    add_requirement_commands(table, [](auto resource) { return get<Resource>(resource)->size; });
    COMMAND(vkGetDeviceBufferMemoryRequirements) = [](VkDevice, auto info, VkMemoryRequirements2* output) {
        output->memoryRequirements = memory_requirements(info->pCreateInfo->size);
    };
    COMMAND(vkGetDeviceImageMemoryRequirements) = [](VkDevice, auto info, VkMemoryRequirements2* output) {
        output->memoryRequirements = memory_requirements(image_size(*info->pCreateInfo));
    };
    COMMAND(vkBindBufferMemory) = bind_memory;
    COMMAND(vkBindBufferMemory2) = [](VkDevice device, uint32_t count, const VkBindBufferMemoryInfo* binds) {
        for (const auto& bind : std::span(binds, count))
            bind_memory(device, bind.buffer, bind.memory, bind.memoryOffset);
        return VK_SUCCESS;
    };

    COMMAND(vkCmdCopyBuffer) = record_copy<VkBufferCopy>;
    COMMAND(vkCmdCopyBuffer2) = [](VkCommandBuffer commands, const VkCopyBufferInfo2* info) {
        record_copy(commands, info->srcBuffer, info->dstBuffer, info->regionCount, info->pRegions);
    };
    COMMAND(vkCmdFillBuffer) = record_fill;
    COMMAND(vkCmdUpdateBuffer) = record_update;
}

}  // namespace fencepost::gpu
