// Copies, fills, clears, blits and resolves. The templates take either version of a command's regions.
#include "generated/handlers.h"
#include "hooks/chain.h"
#include "hooks/recorder.h"
#include "hooks/regions.h"

namespace fencepost::hooks {
namespace {

constexpr ObjectType kBuffer = Buffer::kType;
constexpr ObjectType kImage = Image::kType;
// Beyond this many padded slices, the bytes of a copy are only bounded.
constexpr uint64_t kMostSlices = 64;

struct ImageIn {
    void access(Recorder& recorder, const Region& region, AccessType type) const {
        recorder.accesses(kImage, handle, region, type, {}, layout);
    }
    const Image* find(const Recorder& recorder) const { return recorder.device().objects.find<Image>(handle); }

    VkImage handle;
    VkImageLayout layout;
};

template <typename Copy>
void copy_buffer(Recorder& recorder, VkBuffer source, VkBuffer destination, uint32_t count, const Copy* copies) {
    for (const Copy& copy : array_of(copies, count)) {
        recorder.accesses(kBuffer, source, bytes_of(copy.srcOffset, copy.size), AccessType::CopyRead);
        recorder.accesses(kBuffer, destination, bytes_of(copy.dstOffset, copy.size), AccessType::CopyWrite);
    }
}

// As it lies in a buffer. All zero if that is not known.
TexelBlock block_of(const Image* image, VkImageAspectFlags aspect) {
    if (image == nullptr) return {};
    if (aspect == kStencilAspect) return {1, 1, 1, 1};
    const bool is_short = image->format == VK_FORMAT_D16_UNORM || image->format == VK_FORMAT_D16_UNORM_S8_UINT;
    return aspect == kDepthAspect ? TexelBlock{is_short ? 2U : 4U, 1, 1, 1} : texel_block(image->format);
}

uint64_t blocks(uint32_t texels, uint32_t block_size) { return (uint64_t{texels} + block_size - 1) / block_size; }

template <typename Copy>
void copy_image(Recorder& recorder, ImageIn source, ImageIn destination, uint32_t count, const Copy* copies,
                bool resolves = false) {
    const Image* from = source.find(recorder);
    const Image* to = destination.find(recorder);
    for (const Copy& copy : array_of(copies, count)) {
        // The extent is in the source's texels, which are not the destination's if only one is compressed.
        const TexelBlock from_block = block_of(from, copy.srcSubresource.aspectMask);
        const TexelBlock to_block = block_of(to, copy.dstSubresource.aspectMask);
        VkExtent3D extent = copy.extent;
        if (from_block.width != 0 && to_block.width != 0 && from_block.width != to_block.width) {
            extent.width = static_cast<uint32_t>(blocks(extent.width, from_block.width) * to_block.width);
            extent.height = static_cast<uint32_t>(blocks(extent.height, from_block.height) * to_block.height);
        }
        source.access(recorder, region_of(copy.srcSubresource, copy.srcOffset, copy.extent),
                      resolves ? AccessType::ResolveRead : AccessType::CopyRead);
        destination.access(recorder, region_of(copy.dstSubresource, copy.dstOffset, extent),
                           resolves ? AccessType::ResolveWrite : AccessType::CopyWrite);
    }
}

template <typename Blit>
void blit_image(Recorder& recorder, ImageIn source, ImageIn destination, uint32_t count, const Blit* blits) {
    const auto box = [](const VkImageSubresourceLayers& layers, const VkOffset3D& a, const VkOffset3D& b) {
        const auto length = [](int32_t from, int32_t to) {
            return static_cast<uint32_t>(std::abs(int64_t{to} - from));
        };
        return region_of(layers, {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)},
                         {length(a.x, b.x), length(a.y, b.y), length(a.z, b.z)});
    };
    for (const Blit& blit : array_of(blits, count)) {
        source.access(recorder, box(blit.srcSubresource, blit.srcOffsets[0], blit.srcOffsets[1]), AccessType::BlitRead);
        destination.access(recorder, box(blit.dstSubresource, blit.dstOffsets[0], blit.dstOffsets[1]),
                           AccessType::BlitWrite);
    }
}

// The buffer's side of a copy to or from an image.
template <typename Copy>
void access_texels(Recorder& recorder, VkBuffer buffer, const Image* image, const Copy& copy, AccessType type) {
    const TexelBlock block = block_of(image, copy.imageSubresource.aspectMask);
    if (block.bytes == 0) {
        if (is_write(type))
            recorder.accesses(kBuffer, buffer, bytes_of(copy.bufferOffset, VK_WHOLE_SIZE), type, Grade::excuse());
        recorder.accesses(kBuffer, buffer, bytes_of(copy.bufferOffset, 1), type);
        return;
    }
    const VkExtent3D& extent = copy.imageExtent;
    const uint64_t layers = region_of(copy.imageSubresource, {}, extent).span.clipped_to(image->whole.span).size();
    const uint64_t row = blocks(extent.width, block.width) * block.bytes;
    const uint64_t row_pitch = std::max(row, blocks(copy.bufferRowLength, block.width) * block.bytes);
    const uint64_t rows = blocks(extent.height, block.height);
    const uint64_t slice_pitch = std::max(rows, blocks(copy.bufferImageHeight, block.height)) * row_pitch;
    const uint64_t slices = blocks(extent.depth, block.depth) * layers;
    if (rows * slices == 0) return recorder.names(kBuffer, buffer);

    const auto access = [&](uint64_t first_slice, uint64_t count, Extent how) {
        const uint64_t start = copy.bufferOffset + first_slice * slice_pitch;
        Region bytes = bytes_of(start, (count - 1) * slice_pitch + (rows - 1) * row_pitch + row);
        if (row_pitch > row && rows * count > 1)
            bytes.stripes = Stripes{static_cast<uint32_t>(row_pitch), 0, static_cast<uint32_t>(row)}.moved_by(start);
        recorder.accesses(kBuffer, buffer, bytes, type, {.extent = how});
    };
    if (slice_pitch == rows * row_pitch) return access(0, slices, Extent::Exact);
    if (slices > kMostSlices) return access(0, slices, Extent::Somewhere);
    for (uint64_t slice = 0; slice < slices; ++slice) access(slice, 1, Extent::Exact);
}

template <typename Copy>
void copy_texels(Recorder& recorder, VkBuffer buffer, ImageIn image, bool to_image, uint32_t count,
                 const Copy* copies) {
    const Image* known = image.find(recorder);
    for (const Copy& copy : array_of(copies, count)) {
        const Region texels = region_of(copy.imageSubresource, copy.imageOffset, copy.imageExtent);
        if (!to_image) image.access(recorder, texels, AccessType::CopyRead);
        access_texels(recorder, buffer, known, copy, to_image ? AccessType::CopyRead : AccessType::CopyWrite);
        if (to_image) image.access(recorder, texels, AccessType::CopyWrite);
    }
}

void clear_image(Recorder& recorder, ImageIn image, uint32_t count, const VkImageSubresourceRange* ranges) {
    for (const VkImageSubresourceRange& range : array_of(ranges, count))
        image.access(recorder, region_of(range), AccessType::ClearWrite);
}

}  // namespace

void record_vkCmdCopyBuffer(Recorder& recorder, VkBuffer source, VkBuffer destination, uint32_t count,
                            const VkBufferCopy* copies) {
    copy_buffer(recorder, source, destination, count, copies);
}

void record_vkCmdCopyBuffer2(Recorder& recorder, const VkCopyBufferInfo2* info) {
    copy_buffer(recorder, info->srcBuffer, info->dstBuffer, info->regionCount, info->pRegions);
}

void record_vkCmdCopyImage(Recorder& recorder, VkImage source, VkImageLayout from, VkImage destination,
                           VkImageLayout to, uint32_t count, const VkImageCopy* copies) {
    copy_image(recorder, {source, from}, {destination, to}, count, copies);
}

void record_vkCmdCopyImage2(Recorder& recorder, const VkCopyImageInfo2* info) {
    copy_image(recorder, {info->srcImage, info->srcImageLayout}, {info->dstImage, info->dstImageLayout},
               info->regionCount, info->pRegions);
}

void record_vkCmdResolveImage(Recorder& recorder, VkImage source, VkImageLayout from, VkImage destination,
                              VkImageLayout to, uint32_t count, const VkImageResolve* resolves) {
    copy_image(recorder, {source, from}, {destination, to}, count, resolves, true);
}

void record_vkCmdResolveImage2(Recorder& recorder, const VkResolveImageInfo2* info) {
    copy_image(recorder, {info->srcImage, info->srcImageLayout}, {info->dstImage, info->dstImageLayout},
               info->regionCount, info->pRegions, true);
}

void record_vkCmdBlitImage(Recorder& recorder, VkImage source, VkImageLayout from, VkImage destination,
                           VkImageLayout to, uint32_t count, const VkImageBlit* blits, VkFilter) {
    blit_image(recorder, {source, from}, {destination, to}, count, blits);
}

void record_vkCmdBlitImage2(Recorder& recorder, const VkBlitImageInfo2* info) {
    blit_image(recorder, {info->srcImage, info->srcImageLayout}, {info->dstImage, info->dstImageLayout},
               info->regionCount, info->pRegions);
}

void record_vkCmdCopyBufferToImage(Recorder& recorder, VkBuffer buffer, VkImage image, VkImageLayout layout,
                                   uint32_t count, const VkBufferImageCopy* copies) {
    copy_texels(recorder, buffer, {image, layout}, true, count, copies);
}

void record_vkCmdCopyBufferToImage2(Recorder& recorder, const VkCopyBufferToImageInfo2* info) {
    copy_texels(recorder, info->srcBuffer, {info->dstImage, info->dstImageLayout}, true, info->regionCount,
                info->pRegions);
}

void record_vkCmdCopyImageToBuffer(Recorder& recorder, VkImage image, VkImageLayout layout, VkBuffer buffer,
                                   uint32_t count, const VkBufferImageCopy* copies) {
    copy_texels(recorder, buffer, {image, layout}, false, count, copies);
}

void record_vkCmdCopyImageToBuffer2(Recorder& recorder, const VkCopyImageToBufferInfo2* info) {
    copy_texels(recorder, info->dstBuffer, {info->srcImage, info->srcImageLayout}, false, info->regionCount,
                info->pRegions);
}

void record_vkCmdUpdateBuffer(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                              const void*) {
    recorder.accesses(kBuffer, buffer, bytes_of(offset, size), AccessType::FillWrite);
}

void record_vkCmdFillBuffer(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, uint32_t) {
    recorder.accesses(kBuffer, buffer, bytes_of(offset, size), AccessType::FillWrite);
}

// In any other stage the write has no type that a history can hold, so it only excuses.
void record_vkCmdWriteBufferMarker2AMD(Recorder& recorder, VkPipelineStageFlags2 stage, VkBuffer buffer,
                                       VkDeviceSize offset, uint32_t) {
    const Region marker = bytes_of(offset, sizeof(uint32_t));
    if (stage == VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT) {
        recorder.accesses(kBuffer, buffer, marker, AccessType::FillWrite);
    } else {
        recorder.accesses(kBuffer, buffer, marker, AccessType::UnknownWrite, Grade::excuse());
    }
}

void record_vkCmdWriteBufferMarkerAMD(Recorder& recorder, VkPipelineStageFlagBits stage, VkBuffer buffer,
                                      VkDeviceSize offset, uint32_t marker) {
    record_vkCmdWriteBufferMarker2AMD(recorder, stage, buffer, offset, marker);
}

void record_vkCmdClearColorImage(Recorder& recorder, VkImage image, VkImageLayout layout, const VkClearColorValue*,
                                 uint32_t count, const VkImageSubresourceRange* ranges) {
    clear_image(recorder, {image, layout}, count, ranges);
}

void record_vkCmdClearDepthStencilImage(Recorder& recorder, VkImage image, VkImageLayout layout,
                                        const VkClearDepthStencilValue*, uint32_t count,
                                        const VkImageSubresourceRange* ranges) {
    clear_image(recorder, {image, layout}, count, ranges);
}

void record_vkCmdCopyQueryPoolResults(Recorder& recorder, VkQueryPool handle, uint32_t, uint32_t count, VkBuffer buffer,
                                      VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
    recorder.names(QueryPool::kType, handle);
    const auto* pool = recorder.device().objects.find<QueryPool>(handle);
    const uint32_t known = pool != nullptr ? pool->values_per_query : 0;
    if (count == 0) return recorder.names(kBuffer, buffer);
    if (known == 0)
        recorder.accesses(kBuffer, buffer, bytes_of(offset, VK_WHOLE_SIZE), AccessType::CopyWrite, Grade::excuse());
    const uint32_t values = std::max(known, 1U) + ((flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0 ? 1 : 0);
    const uint32_t size = values * ((flags & VK_QUERY_RESULT_64_BIT) != 0 ? 8 : 4);
    Region bytes = bytes_of(offset, (count - 1) * stride + size);
    if (count > 1 && stride > size) bytes.stripes = Stripes{static_cast<uint32_t>(stride), 0, size}.moved_by(offset);
    recorder.accesses(kBuffer, buffer, bytes, AccessType::CopyWrite);
}

}  // namespace fencepost::hooks
