// Memory, buffers, images and their views.

#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "hooks/regions.h"
#include "rules/mapped_memory.h"

namespace fencepost::hooks {
namespace {

// Usages whose writes the layer can follow to the byte, or that write nothing.
constexpr VkFlags64 kCopyUsages = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
constexpr VkFlags64 kFollowedBufferUsages =
    kCopyUsages | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
    VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
    VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
    VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT | VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT |
    VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT;
constexpr VkFlags64 kReadOnlyUsages = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                      VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                                      VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
constexpr VkFlags kAttachmentUsages =
    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT |
    VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT |
    VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT | VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR;

template <typename T>
T* bind(Call& call, Handle handle, VkDeviceMemory memory, VkDeviceSize offset) {
    T* resource = call.find<T>(handle);
    if (resource == nullptr) return nullptr;
    resource->backing = call.find<Memory>(memory);
    resource->memory_offset = offset;
    return resource;
}

void bind_buffer(Call& call, VkBuffer handle, VkDeviceMemory memory, VkDeviceSize offset) {
    const Buffer* buffer = bind<Buffer>(call, handle, memory, offset);
    auto* backing = buffer != nullptr ? static_cast<Memory*>(buffer->backing.object) : nullptr;
    if (backing == nullptr) return;
    if (buffer->feeds_draws && !backing->feeds_draws) backing->feeds_draws = true;
    // Without coherence, the device's writes show whenever the host's cache lets go of the old bytes.
    if (buffer->written_unseen || (!backing->coherent && buffer->device_writable))
        backing->add_unseen(buffer->bytes_in_memory());
}

void note_size(Call& call, VkImage handle, VkDeviceSize size) {
    if (auto* image = call.find<Image>(handle)) image->memory_size = size;
}

void map(Call& call, VkResult result, VkDeviceMemory handle, VkDeviceSize offset, VkDeviceSize size,
         void* const* mapping) {
    if (result != VK_SUCCESS) return;
    call.with_locked<Memory>(
        handle, [&](Memory& memory) { rules::map_memory(call.check, memory, ByteRange::of(offset, size), *mapping); });
}

}  // namespace

void after_vkAllocateMemory(Call& call, VkResult result, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks*,
                            VkDeviceMemory* handle) {
    auto* memory = result == VK_SUCCESS ? call.find<Memory>(*handle) : nullptr;
    if (memory == nullptr) return;
    const auto* exported =
        find_chained<VkExportMemoryAllocateInfo>(info->pNext, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
    memory->size = info->allocationSize;
    memory->coherent = (call.device().coherent_memory_types >> info->memoryTypeIndex % 32 & 1) != 0;
    memory->external = (exported != nullptr && exported->handleTypes != 0) ||
                       has_chained(info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR) ||
                       has_chained(info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
}

void after_vkMapMemory(Call& call, VkResult result, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                       VkMemoryMapFlags, void** mapping) {
    map(call, result, memory, offset, size, mapping);
}

void after_vkMapMemory2(Call& call, VkResult result, const VkMemoryMapInfoKHR* info, void** mapping) {
    map(call, result, info->memory, info->offset, info->size, mapping);
}

void before_vkUnmapMemory(Call& call, VkDeviceMemory handle) {
    call.with_locked<Memory>(handle, [&](Memory& memory) { rules::unmap_memory(call.check, memory); });
}

void before_vkUnmapMemory2(Call& call, const VkMemoryUnmapInfoKHR* info) { before_vkUnmapMemory(call, info->memory); }

void after_vkCreateBuffer(Call& call, VkResult result, const VkBufferCreateInfo* info, const VkAllocationCallbacks*,
                          VkBuffer* handle) {
    auto* buffer = result == VK_SUCCESS ? call.find<Buffer>(*handle) : nullptr;
    if (buffer == nullptr) return;
    const auto* usage2 = find_chained<newer::BufferUsageFlags2>(info->pNext);
    const VkFlags64 usage = usage2 != nullptr ? usage2->usage : info->usage;
    buffer->whole = bytes_of(0, info->size);
    buffer->exclusive = info->sharingMode == VK_SHARING_MODE_EXCLUSIVE;
    buffer->needs_transfers = !call.device().has_maintenance9;
    buffer->device_writable = (usage & ~kReadOnlyUsages) != 0;
    buffer->feeds_draws = (usage & ~kCopyUsages) != 0;
    buffer->written_unseen =
        (usage & ~kFollowedBufferUsages) != 0 || (info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) != 0;
}

void after_vkCreateImage(Call& call, VkResult result, const VkImageCreateInfo* info, const VkAllocationCallbacks*,
                         VkImage* handle) {
    auto* image = result == VK_SUCCESS ? call.find<Image>(*handle) : nullptr;
    if (image == nullptr) return;
    image->whole = region_of({0xFFFF, 0, info->mipLevels, 0, info->arrayLayers});
    image->format = info->format;
    image->volume = info->imageType == VK_IMAGE_TYPE_3D;
    // Under maintenance9, a barrier's layers are slices of such a volume.
    const bool sliced = call.device().has_maintenance9 && (info->flags & VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT) != 0;
    image->inexact = sliced || (info->flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT) != 0;
    image->exclusive = info->sharingMode == VK_SHARING_MODE_EXCLUSIVE;
    image->needs_transfers = !call.device().has_maintenance9 ||
                             (info->tiling == VK_IMAGE_TILING_OPTIMAL && (info->usage & kAttachmentUsages) != 0);
    image->written_unseen = (info->usage & newer::kImageUsageHostTransfer) != 0 || image->inexact ||
                            (info->flags & VK_IMAGE_CREATE_ALIAS_BIT) != 0;
}

void after_vkBindBufferMemory(Call& call, VkResult result, VkBuffer buffer, VkDeviceMemory memory,
                              VkDeviceSize offset) {
    if (result == VK_SUCCESS) bind_buffer(call, buffer, memory, offset);
}

void after_vkBindBufferMemory2(Call& call, VkResult result, uint32_t count, const VkBindBufferMemoryInfo* infos) {
    for (const auto& info : array_of(infos, result == VK_SUCCESS ? count : 0))
        bind_buffer(call, info.buffer, info.memory, info.memoryOffset);
}

void after_vkBindImageMemory(Call& call, VkResult result, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
    if (result == VK_SUCCESS) bind<Image>(call, image, memory, offset);
}

void after_vkBindImageMemory2(Call& call, VkResult result, uint32_t count, const VkBindImageMemoryInfo* infos) {
    for (const auto& info : array_of(infos, result == VK_SUCCESS ? count : 0))
        bind<Image>(call, info.image, info.memory, info.memoryOffset);
}

void after_vkGetImageMemoryRequirements(Call& call, VkImage image, VkMemoryRequirements* requirements) {
    note_size(call, image, requirements->size);
}

void after_vkGetImageMemoryRequirements2(Call& call, const VkImageMemoryRequirementsInfo2* info,
                                         VkMemoryRequirements2* requirements) {
    if (info->pNext == nullptr) note_size(call, info->image, requirements->memoryRequirements.size);
}

void after_vkCreateBufferView(Call& call, VkResult result, const VkBufferViewCreateInfo* info,
                              const VkAllocationCallbacks*, VkBufferView* handle) {
    auto* view = result == VK_SUCCESS ? call.find<BufferView>(*handle) : nullptr;
    if (view == nullptr) return;
    view->resource = call.find<Buffer>(info->buffer);
    view->region = bytes_of(info->offset, info->range);
}

void after_vkCreateImageView(Call& call, VkResult result, const VkImageViewCreateInfo* info,
                             const VkAllocationCallbacks*, VkImageView* handle) {
    auto* view = result == VK_SUCCESS ? call.find<ImageView>(*handle) : nullptr;
    if (view == nullptr) return;
    auto* image = call.find<Image>(info->image);
    view->resource = image;
    view->region = region_of(info->subresourceRange);
    // The layers of a flat view of a volume are slices of it.
    view->exact = image == nullptr || !image->volume || info->viewType == VK_IMAGE_VIEW_TYPE_3D;
    if (!view->exact) view->region.span = {};
}

}  // namespace fencepost::hooks
