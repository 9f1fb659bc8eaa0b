// Mapping, flushing and invalidating.

#include "engine/mapped_memory.h"

#include "engine/read_backs.h"
#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"

namespace fencepost::hooks {
namespace {

void map(Call& call, VkDeviceMemory handle, ByteRange bytes, VkMemoryMapFlags flags, void** mapping) {
    // The one flag there is lets the application choose the address.
    call.with_locked<Memory>(
        handle, [&](Memory& memory) { engine::map_memory(call.check, memory, bytes, *mapping, flags != 0); });
}

template <typename Work>
void for_each_range(Call& call, VkResult result, uint32_t count, const VkMappedMemoryRange* ranges, Work work) {
    for (const VkMappedMemoryRange& range : array_of(ranges, result == VK_SUCCESS ? count : 0)) {
        call.with_locked<Memory>(
            range.memory, [&](Memory& memory) { work(call.check, memory, ByteRange::of(range.offset, range.size)); });
    }
}

}  // namespace

void after_vkMapMemory(Call& call, VkResult result, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                       VkMemoryMapFlags flags, void** mapping) {
    if (result == VK_SUCCESS) map(call, memory, ByteRange::of(offset, size), flags, mapping);
}

void after_vkMapMemory2(Call& call, VkResult result, const VkMemoryMapInfoKHR* info, void** mapping) {
    if (result == VK_SUCCESS) map(call, info->memory, ByteRange::of(info->offset, info->size), info->flags, mapping);
}

void before_vkUnmapMemory(Call& call, VkDeviceMemory handle) {
    call.with_locked<Memory>(handle, [&](Memory& memory) { engine::unmap_memory(call.check, memory); });
}

void before_vkUnmapMemory2(Call& call, const VkMemoryUnmapInfoKHR* info) { before_vkUnmapMemory(call, info->memory); }

void after_vkFlushMappedMemoryRanges(Call& call, VkResult result, uint32_t count, const VkMappedMemoryRange* ranges) {
    const Device& device = call.device();
    // Many programs flush every write, whatever the memory.
    if ((device.mappable_memory_types & ~device.coherent_memory_types) != 0)
        for_each_range(call, result, count, ranges, engine::flush_memory);
}

void after_vkInvalidateMappedMemoryRanges(Call& call, VkResult result, uint32_t count,
                                          const VkMappedMemoryRange* ranges) {
    for_each_range(call, result, count, ranges, engine::invalidate_memory);
}

}  // namespace fencepost::hooks
