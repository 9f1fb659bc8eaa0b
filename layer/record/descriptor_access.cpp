#include "record/descriptor_access.h"

namespace fencepost {
namespace {

using shaders::Footprint;
using shaders::Touch;

Region texels_of(const ImageView& view, const Image& image, const Footprint& footprint) {
    Region region = view.region;
    // Coordinates are those of a level, and without an exact footprint it is not known which.
    if (!footprint.exact && region.mips.size() > 1) return region;
    region.mips.end = region.mips.begin + 1;
    region.x = footprint.x;
    region.y = footprint.y;
    if (image.volume) {
        region.z = Interval<uint16_t>::of(footprint.z.begin, footprint.z.size()).inside(region.z);
    } else {
        region.span = ByteRange::of(footprint.z.begin, footprint.z.size()).inside(region.span);
    }
    image.open_edges(region);
    return region;
}

}  // namespace

AccessType type_of(VkDescriptorType descriptor, uint32_t stage, Touch touch) {
    switch (descriptor) {
        case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
            return AccessType::InputAttachmentRead;
        case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
        case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
            return shader_access(stage, ShaderAccess::Uniform);
        case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
            return shader_access(stage, ShaderAccess::Structure);
        default:
            if (!is_writable(descriptor)) return shader_access(stage, ShaderAccess::Sampled);
            const bool writes = touch == Touch::Write || touch == Touch::AtomicWrite;
            return shader_access(stage, writes ? ShaderAccess::StorageWrite : ShaderAccess::StorageRead);
    }
}

Grade grade_of(const Footprint& footprint) {
    return {footprint.certainty, footprint.exact ? Extent::Exact : Extent::Somewhere, footprint.doubt};
}

DescriptorAccess::DescriptorAccess(const Descriptor& descriptor, uint32_t dynamic_offset, const Footprint& footprint,
                                   uint32_t stage, Touch touch, std::optional<uint32_t> deferring_family)
    : type(type_of(descriptor.type, stage, touch)),
      grade(grade_of(footprint)),
      layout(descriptor.layout),
      atomic(touch == Touch::AtomicRead || touch == Touch::AtomicWrite) {
    if (!descriptor.target.alive()) return;
    Object& target = *descriptor.target.object;
    resource = resource_of(target);
    if (resource == nullptr) return;
    is_deferred = deferring_family && resource->type == Image::kType && !is_write(type) &&
                  resource->quiet.get().allows_read(layout, *deferring_family);
    if (is_deferred) return;
    if (target.type == Buffer::kType) {
        const ByteRange window = descriptor.bytes.moved_by(dynamic_offset).clipped_to(resource->whole.span);
        region.span = footprint.bytes.inside(window);
        if (footprint.stripes) region.stripes = footprint.stripes.moved_by(window.begin);
    } else if (target.type == BufferView::kType) {
        const auto& view = static_cast<const BufferView&>(target);
        region = view.region;
        if (view.texel_bytes == 0) grade.extent = Extent::Somewhere;
        if (view.texel_bytes != 0)
            region.span = ByteRange::of(uint64_t{footprint.x.begin} * view.texel_bytes,
                                        uint64_t{footprint.x.size()} * view.texel_bytes)
                              .inside(region.span);
    } else if (target.type == AccelerationStructure::kType) {
        // A structure is one thing to its users, so a ray needs all of it.
        grade.extent = Extent::Exact;
        region = static_cast<const View&>(target).region;
    } else if (type == AccessType::InputAttachmentRead) {
        // Like the draw's own use of its attachments, it is taken to cover the render area.
        region = static_cast<const View&>(target).region;
        grade.extent = Extent::Exact;
    } else {
        const auto& view = static_cast<const ImageView&>(target);
        const auto& image = static_cast<const Image&>(*resource);
        // The texels of a storage view of a compressed image are its blocks.
        const bool counts_blocks = is_writable(descriptor.type) && texel_block(image.format).width > 1;
        region = counts_blocks ? view.region : texels_of(view, image, footprint);
        if (counts_blocks) grade.extent = Extent::Somewhere;
    }
    if (region.empty()) resource = nullptr;
}

std::optional<std::array<uint64_t, 3>> size_of_target(const Descriptor& descriptor) {
    const Resource* resource = descriptor.target.alive() ? resource_of(*descriptor.target.object) : nullptr;
    if (resource == nullptr) return std::nullopt;
    const Object& target = *descriptor.target.object;
    if (target.type == Buffer::kType) return {{descriptor.bytes.clipped_to(resource->whole.span).size()}};
    const Region& region = static_cast<const View&>(target).region;
    if (target.type == BufferView::kType) {
        const uint32_t texel_bytes = static_cast<const BufferView&>(target).texel_bytes;
        if (texel_bytes == 0) return std::nullopt;
        return {{region.span.size() / texel_bytes}};
    }
    if (target.type != ImageView::kType) return std::nullopt;
    const auto& image = static_cast<const Image&>(*resource);
    const auto at_level = [&](uint32_t size) { return std::max(size >> region.mips.begin % 32, 1U); };
    const auto slices = region.z.clipped_to(Interval<uint16_t>::of(0, at_level(image.extent.depth)));
    return {{at_level(image.extent.width), at_level(image.extent.height),
             image.volume ? slices.size() : region.span.size()}};
}

}  // namespace fencepost
