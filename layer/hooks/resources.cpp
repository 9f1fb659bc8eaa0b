// Memory, buffers, images and their views.
#include "hooks/resources.h"

#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "hooks/external.h"
#include "hooks/regions.h"
#include "memory/contents.h"
#include "memory/quiet.h"
#include "rules/host_image.h"

namespace fencepost::hooks {
namespace {

constexpr VkFlags64 kReadOnlyUsages = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                      VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                                      VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
constexpr VkFlags kAttachmentUsages =
    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT |
    VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT |
    VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT | VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR;
// Those whose writes the layer follows; not video, for one.
constexpr VkFlags kFollowedImageUsages =
    kAttachmentUsages | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT |
    VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_FRAGMENT_DENSITY_MAP_BIT_EXT | newer::kImageUsageHostTransfer;

// Destroying what another object depends on must take the device lock, so it is pinned as it is attached.
template <typename T>
Ref<> support(Call& call, Handle handle) {
    return handle ? call.device().objects.pin<T>(handle) : nullptr;
}

void bind_buffer(Call& call, VkBuffer handle, VkDeviceMemory memory, VkDeviceSize offset) {
    auto* buffer = call.find<Buffer>(handle);
    if (buffer == nullptr) return;
    buffer->memory_offset = offset;
    buffer->backing = support<Memory>(call, memory);
}

void bind_image(Call& call, VkImage handle, VkDeviceMemory memory, VkDeviceSize offset, const void* chain) {
    auto* image = call.find<Image>(handle);
    if (image == nullptr) return;
    const auto* plane = find_chained<VkBindImagePlaneMemoryInfo>(chain, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO);
    if (plane != nullptr && plane->planeAspect != VK_IMAGE_ASPECT_PLANE_0_BIT) {
        image->later_planes[plane->planeAspect == VK_IMAGE_ASPECT_PLANE_1_BIT ? 0 : 1] = support<Memory>(call, memory);
        return;
    }
    const auto* shown =
        find_chained<VkBindImageMemorySwapchainInfoKHR>(chain, VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR);
    if (auto* swapchain = shown != nullptr ? call.device().objects.pin<Swapchain>(shown->swapchain) : nullptr) {
        swapchain->has_other_images = true;
        image->initial_layout = kAnyLayout;
        image->follows_contents = false;
        return;
    }
    image->memory_offset = offset;
    image->backing = support<Memory>(call, memory);
    if (image->memory_size != 0 || image->disjoint) return;
    VkMemoryRequirements needs{};
    const Working working(call.check.thread, Working::For::Others);
    const tsan::InDriver in_driver;
    next_of<PFN_vkGetImageMemoryRequirements>(call.device(), Command::vkGetImageMemoryRequirements)(
        call.device().handle, handle, &needs);
    image->memory_size = needs.size;
}

void note_size(Call& call, VkImage handle, VkDeviceSize size) {
    if (auto* image = call.find<Image>(handle)) image->memory_size = size;
}

template <typename T>
T* describe_view(Call& call, Handle handle, const Ref<>& resource, const Region& region) {
    auto* view = call.find<T>(handle);
    if (view == nullptr) return nullptr;
    view->resource = resource;
    view->region = resource ? region.clipped_to(static_cast<const Resource*>(resource.object)->whole) : region;
    return view;
}

using HostUse = rules::HostImageUse::Kind;

// `change` gets the subresources that the call names.
template <typename Change>
void use_on_host(Call& call, VkImage handle, rules::HostImageUse use, Change change) {
    call.with_locked<Image>(handle, [&](Image& image) {
        use.region = use.region.clipped_to(image.whole);
        image.open_edges(use.region);
        if (use.region.empty()) return;
        const Region part = use.region.whole_subresources();
        History& history = history_of(call.device(), image);
        if (use.kind != HostUse::Read) prepare_to_write(call.device(), image);
        if (!image.sparse) rules::check_not_in_flight(call.check, image, use);
        if (rules::check_layout(call.check, image, use)) {
            // One wrong name is not blamed on the calls that follow.
            prepare_to_write(call.device(), image);
            history.layouts.update(part, [](const LayoutRecord&) { return Fate::Cut; });
        }
        change(image, part);
    });
}

void read_on_host(Call& call, VkImage image, const Region& texels, VkImageLayout layout, std::string_view vuid) {
    use_on_host(call, image, {HostUse::Read, texels, layout, vuid}, [](Image&, const Region&) {});
}

void write_on_host(Call& call, VkImage image, const Region& texels, VkImageLayout layout, std::string_view vuid) {
    use_on_host(call, image, {HostUse::Write, texels, layout, vuid}, forget_contents);
}

}  // namespace

void describe_image(const Device& device, Image& image, const VkImageCreateInfo& info) {
    const auto has_flag = [&](VkImageCreateFlags flag) { return (info.flags & flag) != 0; };
    const uint16_t aspects = aspects_of(info.format);
    image.whole = region_of({0, 0, info.mipLevels, 0, info.arrayLayers});
    image.whole.aspects = aspects != 0 ? aspects : kColorAspect | kPlaneAspects;
    image.format = info.format;
    image.extent = info.extent;
    image.traits = {image.traits.created_by, uint64_t{info.extent.width} << 32 | info.extent.height, info.usage,
                    info.format};
    image.volume = info.imageType == VK_IMAGE_TYPE_3D;
    image.linear = info.tiling != VK_IMAGE_TILING_OPTIMAL;
    image.disjoint = has_flag(VK_IMAGE_CREATE_DISJOINT_BIT);
    image.shares_contents = has_flag(VK_IMAGE_CREATE_ALIAS_BIT);
    // Under maintenance9 a barrier can name some slices of a volume, which are not followed apart.
    image.sparse = has_flag(VK_IMAGE_CREATE_SPARSE_BINDING_BIT) ||
                   (device.has_maintenance9 && image.volume && has_flag(VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT));
    image.exclusive = info.sharingMode == VK_SHARING_MODE_EXCLUSIVE;
    image.needs_transfers = !device.has_maintenance9 || (!image.linear && (info.usage & kAttachmentUsages) != 0);
    const bool is_followed = aspects != 0 && !image.sparse && !image.shares_contents && !is_external_image(info.pNext);
    image.initial_layout = is_followed ? info.initialLayout : kAnyLayout;
    image.follows_contents =
        image.initial_layout == kUndefinedLayout && !image.linear && (info.usage & ~kFollowedImageUsages) == 0;
}

void after_vkAllocateMemory(Call& call, VkResult result, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks*,
                            VkDeviceMemory* handle) {
    auto* memory = result == VK_SUCCESS ? call.find<Memory>(*handle) : nullptr;
    if (memory == nullptr) return;
    memory->size = info->allocationSize;
    memory->mappable = (call.device().mappable_memory_types >> info->memoryTypeIndex % 32 & 1) != 0;
    memory->traits.size = info->allocationSize;
    memory->coherent = (call.device().coherent_memory_types >> info->memoryTypeIndex % 32 & 1) != 0;
    memory->external = is_external_memory(info->pNext);
}

void after_vkCreateBuffer(Call& call, VkResult result, const VkBufferCreateInfo* info, const VkAllocationCallbacks*,
                          VkBuffer* handle) {
    auto* buffer = result == VK_SUCCESS ? call.find<Buffer>(*handle) : nullptr;
    if (buffer == nullptr) return;
    const auto* usage2 = find_chained<newer::BufferUsageFlags2>(info->pNext);
    const VkFlags64 usage = usage2 != nullptr ? usage2->usage : info->usage;
    buffer->whole = bytes_of(0, info->size);
    buffer->traits = {buffer->traits.created_by, info->size, static_cast<uint32_t>(usage)};
    buffer->exclusive = info->sharingMode == VK_SHARING_MODE_EXCLUSIVE;
    buffer->needs_transfers = !call.device().has_maintenance9;
    buffer->sparse = (info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) != 0;
    buffer->device_writable = (usage & ~kReadOnlyUsages) != 0;
    buffer->only_receives = usage == VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    buffer->address = 0;
}

void after_vkGetBufferDeviceAddress(Call& call, VkDeviceAddress address, const VkBufferDeviceAddressInfo* info) {
    auto* buffer = call.find<Buffer>(info->buffer);
    if (buffer == nullptr || address == 0 || buffer->address == address) return;
    buffer->address = address;
    buffer->open(Route::Address);
    call.device().addresses.add(buffer->whole.span.moved_by(address), *buffer);
}

void after_vkCreateImage(Call& call, VkResult result, const VkImageCreateInfo* info, const VkAllocationCallbacks*,
                         VkImage* handle) {
    if (auto* image = result == VK_SUCCESS ? call.find<Image>(*handle) : nullptr)
        describe_image(call.device(), *image, *info);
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
    if (result == VK_SUCCESS) bind_image(call, image, memory, offset, nullptr);
}

void after_vkBindImageMemory2(Call& call, VkResult result, uint32_t count, const VkBindImageMemoryInfo* infos) {
    for (const auto& info : array_of(infos, result == VK_SUCCESS ? count : 0))
        bind_image(call, info.image, info.memory, info.memoryOffset, info.pNext);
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
    if (result != VK_SUCCESS) return;
    if (auto* view = describe_view<BufferView>(call, *handle, support<Buffer>(call, info->buffer),
                                               bytes_of(info->offset, info->range)))
        view->texel_bytes = texel_block(info->format).bytes;
}

void after_vkCreateImageView(Call& call, VkResult result, const VkImageViewCreateInfo* info,
                             const VkAllocationCallbacks*, VkImageView* handle) {
    if (result != VK_SUCCESS) return;
    const Ref<> image = support<Image>(call, info->image);
    Region region = region_of(info->subresourceRange);
    const bool is_flat =
        image && static_cast<const Image*>(image.object)->volume && info->viewType != VK_IMAGE_VIEW_TYPE_3D;
    if (is_flat) {
        region.z = Interval<uint16_t>::of(region.span.begin, region.span.size());
        region.span = {};
    }
    const auto* sliced = find_chained<newer::ImageViewSlices>(info->pNext);
    if (sliced != nullptr) region.z = Interval<uint16_t>::of(sliced->first, sliced->count);
    if (auto* view = describe_view<ImageView>(call, *handle, image, region)) view->layers_are_slices = is_flat;
}

void after_vkCreateAccelerationStructureKHR(Call& call, VkResult result,
                                            const VkAccelerationStructureCreateInfoKHR* info,
                                            const VkAllocationCallbacks*, VkAccelerationStructureKHR* handle) {
    if (result == VK_SUCCESS)
        describe_view<AccelerationStructure>(call, *handle, support<Buffer>(call, info->buffer),
                                             bytes_of(info->offset, info->size));
}

void after_vkTransitionImageLayout(Call& call, VkResult result, uint32_t count,
                                   const VkHostImageLayoutTransitionInfoEXT* transitions) {
    for (const auto& each : array_of(transitions, result == VK_SUCCESS ? count : 0)) {
        const rules::HostImageUse use{HostUse::Transition, region_of(each.subresourceRange), each.oldLayout,
                                      "VkHostImageLayoutTransitionInfo-oldLayout-09229"};
        use_on_host(call, each.image, use, [&](Image& image, const Region& part) {
            const Origin origin = call.check.here();
            set_layout(image, part, each.newLayout, origin);
            if (each.oldLayout == VK_IMAGE_LAYOUT_UNDEFINED)
                discard_contents(image, part, ContentRecord::State::Transitioned, origin);
        });
    }
}

void after_vkCopyMemoryToImage(Call& call, VkResult, const VkCopyMemoryToImageInfoEXT* info) {
    for (const auto& each : array_of(info->pRegions, info->regionCount))
        write_on_host(call, info->dstImage, region_of(each.imageSubresource, each.imageOffset, each.imageExtent),
                      info->dstImageLayout, "VkCopyMemoryToImageInfo-dstImageLayout-09059");
}

void after_vkCopyImageToMemory(Call& call, VkResult, const VkCopyImageToMemoryInfoEXT* info) {
    for (const auto& each : array_of(info->pRegions, info->regionCount))
        read_on_host(call, info->srcImage, region_of(each.imageSubresource, each.imageOffset, each.imageExtent),
                     info->srcImageLayout, "VkCopyImageToMemoryInfo-srcImageLayout-09064");
}

// The two images have the same creation parameters, so the extent means the same in both.
void after_vkCopyImageToImage(Call& call, VkResult, const VkCopyImageToImageInfoEXT* info) {
    for (const auto& each : array_of(info->pRegions, info->regionCount)) {
        read_on_host(call, info->srcImage, region_of(each.srcSubresource, each.srcOffset, each.extent),
                     info->srcImageLayout, "VkCopyImageToImageInfo-srcImageLayout-09070");
        write_on_host(call, info->dstImage, region_of(each.dstSubresource, each.dstOffset, each.extent),
                      info->dstImageLayout, "VkCopyImageToImageInfo-dstImageLayout-09071");
    }
}

}  // namespace fencepost::hooks
