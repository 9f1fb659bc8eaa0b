// Copies, fills, clears, blits and resolves. The templates take either version of a command's regions.

#include <cstdlib>

#include "generated/handlers.h"
#include "hooks/chain.h"
#include "hooks/recorder.h"
#include "hooks/regions.h"

namespace fencepost::hooks {
namespace {

constexpr ObjectType kBuffer = Buffer::kType;
constexpr ObjectType kImage = Image::kType;

template <typename Copy>
void copy_buffer(Recorder& recorder, VkBuffer source, VkBuffer destination, uint32_t count, const Copy* copies) {
    for (const Copy& copy : array_of(copies, count)) {
        recorder.accesses(kBuffer, source, bytes_of(copy.srcOffset, copy.size), AccessKind::Read);
        recorder.accesses(kBuffer, destination, bytes_of(copy.dstOffset, copy.size), AccessKind::Write);
    }
}

TexelBlock block_of(const Recorder& recorder, VkImage handle) {
    const auto* image = recorder.device().objects.find<Image>(handle);
    return image != nullptr ? texel_block(image->format) : TexelBlock{};
}

uint64_t blocks(uint32_t texels, uint32_t block_size) { return (uint64_t{texels} + block_size - 1) / block_size; }

template <typename Copy>
void copy_image(Recorder& recorder, VkImage source, VkImage destination, uint32_t count, const Copy* copies) {
    // The extent is in the source's texels, which are not the destination's if only one is compressed.
    const TexelBlock from = block_of(recorder, source);
    const TexelBlock to = block_of(recorder, destination);
    const bool same_texels = from.width == to.width && from.height == to.height;
    for (const Copy& copy : array_of(copies, count)) {
        recorder.accesses(kImage, source, region_of(copy.srcSubresource, copy.srcOffset, copy.extent),
                          AccessKind::Read);
        recorder.accesses(
            kImage, destination,
            region_of(copy.dstSubresource, copy.dstOffset, same_texels ? copy.extent : VkExtent3D{1, 1, 1}),
            AccessKind::Write);
    }
}

template <typename Blit>
void blit_image(Recorder& recorder, VkImage source, VkImage destination, uint32_t count, const Blit* blits) {
    const auto box = [](const VkImageSubresourceLayers& layers, const VkOffset3D& a, const VkOffset3D& b) {
        const auto length = [](int32_t from, int32_t to) {
            return static_cast<uint32_t>(std::abs(int64_t{to} - from));
        };
        return region_of(layers, {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)},
                         {length(a.x, b.x), length(a.y, b.y), length(a.z, b.z)});
    };
    for (const Blit& blit : array_of(blits, count)) {
        recorder.accesses(kImage, source, box(blit.srcSubresource, blit.srcOffsets[0], blit.srcOffsets[1]),
                          AccessKind::Read);
        recorder.accesses(kImage, destination, box(blit.dstSubresource, blit.dstOffsets[0], blit.dstOffsets[1]),
                          AccessKind::Write);
    }
}

// The buffer's side of a copy to or from an image. Where rows are padded, or their size is not known, only the first
// bytes are certain.
template <typename Copy>
void access_texels(Recorder& recorder, VkBuffer buffer, const TexelBlock& block, const Copy& copy, AccessKind kind) {
    const VkExtent3D& extent = copy.imageExtent;
    const uint32_t layers = copy.imageSubresource.layerCount;
    const bool packed = block.bytes != 0 && layers != VK_REMAINING_ARRAY_LAYERS &&
                        copy.bufferRowLength <= extent.width && copy.bufferImageHeight <= extent.height;
    uint64_t size = block.bytes != 0 ? blocks(extent.width, block.width) * block.bytes : 1;
    if (packed) size *= blocks(extent.height, block.height) * blocks(extent.depth, block.depth) * layers;
    if (!packed) recorder.accesses(kBuffer, buffer, bytes_of(copy.bufferOffset, VK_WHOLE_SIZE), kind, Grade::Possible);
    recorder.accesses(kBuffer, buffer, bytes_of(copy.bufferOffset, size), kind);
}

template <typename Copy>
void copy_texels(Recorder& recorder, VkBuffer buffer, VkImage image, bool to_image, uint32_t count,
                 const Copy* copies) {
    const TexelBlock block = block_of(recorder, image);
    for (const Copy& copy : array_of(copies, count)) {
        access_texels(recorder, buffer, block, copy, to_image ? AccessKind::Read : AccessKind::Write);
        recorder.accesses(kImage, image, region_of(copy.imageSubresource, copy.imageOffset, copy.imageExtent),
                          to_image ? AccessKind::Write : AccessKind::Read);
    }
}

void clear_image(Recorder& recorder, VkImage image, uint32_t count, const VkImageSubresourceRange* ranges) {
    for (const VkImageSubresourceRange& range : array_of(ranges, count))
        recorder.accesses(kImage, image, region_of(range), AccessKind::Write);
}

}  // namespace

void record_vkCmdCopyBuffer(Recorder& recorder, VkBuffer source, VkBuffer destination, uint32_t count,
                            const VkBufferCopy* copies) {
    copy_buffer(recorder, source, destination, count, copies);
}

void record_vkCmdCopyBuffer2(Recorder& recorder, const VkCopyBufferInfo2* info) {
    copy_buffer(recorder, info->srcBuffer, info->dstBuffer, info->regionCount, info->pRegions);
}

void record_vkCmdCopyImage(Recorder& recorder, VkImage source, VkImageLayout, VkImage destination, VkImageLayout,
                           uint32_t count, const VkImageCopy* copies) {
    copy_image(recorder, source, destination, count, copies);
}

void record_vkCmdCopyImage2(Recorder& recorder, const VkCopyImageInfo2* info) {
    copy_image(recorder, info->srcImage, info->dstImage, info->regionCount, info->pRegions);
}

void record_vkCmdResolveImage(Recorder& recorder, VkImage source, VkImageLayout, VkImage destination, VkImageLayout,
                              uint32_t count, const VkImageResolve* resolves) {
    copy_image(recorder, source, destination, count, resolves);
}

void record_vkCmdResolveImage2(Recorder& recorder, const VkResolveImageInfo2* info) {
    copy_image(recorder, info->srcImage, info->dstImage, info->regionCount, info->pRegions);
}

void record_vkCmdBlitImage(Recorder& recorder, VkImage source, VkImageLayout, VkImage destination, VkImageLayout,
                           uint32_t count, const VkImageBlit* blits, VkFilter) {
    blit_image(recorder, source, destination, count, blits);
}

void record_vkCmdBlitImage2(Recorder& recorder, const VkBlitImageInfo2* info) {
    blit_image(recorder, info->srcImage, info->dstImage, info->regionCount, info->pRegions);
}

void record_vkCmdCopyBufferToImage(Recorder& recorder, VkBuffer buffer, VkImage image, VkImageLayout, uint32_t count,
                                   const VkBufferImageCopy* copies) {
    copy_texels(recorder, buffer, image, true, count, copies);
}

void record_vkCmdCopyBufferToImage2(Recorder& recorder, const VkCopyBufferToImageInfo2* info) {
    copy_texels(recorder, info->srcBuffer, info->dstImage, true, info->regionCount, info->pRegions);
}

void record_vkCmdCopyImageToBuffer(Recorder& recorder, VkImage image, VkImageLayout, VkBuffer buffer, uint32_t count,
                                   const VkBufferImageCopy* copies) {
    copy_texels(recorder, buffer, image, false, count, copies);
}

void record_vkCmdCopyImageToBuffer2(Recorder& recorder, const VkCopyImageToBufferInfo2* info) {
    copy_texels(recorder, info->dstBuffer, info->srcImage, false, info->regionCount, info->pRegions);
}

void record_vkCmdUpdateBuffer(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                              const void*) {
    recorder.accesses(kBuffer, buffer, bytes_of(offset, size), AccessKind::Write);
}

void record_vkCmdFillBuffer(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, uint32_t) {
    recorder.accesses(kBuffer, buffer, bytes_of(offset, size), AccessKind::Write);
}

void record_vkCmdClearColorImage(Recorder& recorder, VkImage image, VkImageLayout, const VkClearColorValue*,
                                 uint32_t count, const VkImageSubresourceRange* ranges) {
    clear_image(recorder, image, count, ranges);
}

void record_vkCmdClearDepthStencilImage(Recorder& recorder, VkImage image, VkImageLayout,
                                        const VkClearDepthStencilValue*, uint32_t count,
                                        const VkImageSubresourceRange* ranges) {
    clear_image(recorder, image, count, ranges);
}

}  // namespace fencepost::hooks
