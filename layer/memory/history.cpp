#include "memory/history.h"

namespace fencepost {
namespace {

bool are_made_alike(const Image& first, const Image& second) {
    return first.shares_contents && second.shares_contents && first.memory_offset == second.memory_offset &&
           first.format == second.format && first.whole == second.whole && first.linear == second.linear &&
           first.extent.width == second.extent.width && first.extent.height == second.extent.height &&
           first.extent.depth == second.extent.depth;
}

}  // namespace

// Where the texels of an image lie is not known, so each part of it overlaps all that shares its memory.
std::optional<Alias> alias_between(const Resource& resource, const Region& region, Resource& other) {
    const auto* image = resource.type == Image::kType ? static_cast<const Image*>(&resource) : nullptr;
    const auto* other_image = other.type == Image::kType ? static_cast<const Image*>(&other) : nullptr;
    if (image != nullptr && other_image != nullptr && are_made_alike(*image, *other_image))
        return Alias{other, region, true, true, true};

    const ByteRange ours = image != nullptr ? resource.bytes_in_memory() : region.span.moved_by(resource.memory_offset);
    const ByteRange shared = ours.clipped_to(other.bytes_in_memory());
    if (shared.empty()) return std::nullopt;
    const bool any_linear = (image != nullptr && image->linear) || (other_image != nullptr && other_image->linear);
    Alias alias{other, other.whole, any_linear || (image == nullptr && other_image == nullptr), !any_linear,
                image != nullptr || shared == ours};
    if (other_image != nullptr) return alias;
    alias.region.span = {shared.begin - other.memory_offset, shared.end - other.memory_offset};
    if (const Stripes stripes = region.stripes)
        alias.region.stripes =
            stripes.moved_by(resource.memory_offset + stripes.period - other.memory_offset % stripes.period);
    return alias;
}

}  // namespace fencepost
