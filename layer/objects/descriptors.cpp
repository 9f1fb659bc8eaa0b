#include "objects/descriptors.h"

#include <algorithm>

namespace fencepost {
namespace {

constexpr uint32_t kLongestKeptArray = 64;

}  // namespace

ObjectType resource_type_of(VkDescriptorType type) {
    switch (type) {
        case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
        case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
        case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
            return ObjectType::ImageView;
        case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
        case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
            return ObjectType::BufferView;
        case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
        case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
        case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
        case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
            return ObjectType::Buffer;
        default:
            return ObjectType::None;
    }
}

bool is_writable(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER ||
           type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

Bindings::Bindings(std::vector<Binding> unordered) : all(std::move(unordered)) {
    std::ranges::sort(all, {}, &Binding::number);
    for (Binding& binding : all) {
        const bool holds_handles =
            resource_type_of(binding.type) != ObjectType::None || binding.type == VK_DESCRIPTOR_TYPE_SAMPLER;
        if (holds_handles && !binding.updatable_in_use && !binding.partially_bound &&
            binding.count <= kLongestKeptArray) {
            binding.first_descriptor = kept_descriptors;
            kept_descriptors += binding.count;
            any_kept_writable |= is_writable(binding.type);
        }
        binding.first_dynamic_offset = dynamic_offsets;
        if (binding.dynamic()) dynamic_offsets += binding.count;
        binding.first_element = elements;
        elements += binding.count;
        any_updatable_in_use |= binding.updatable_in_use;
    }
}

const Binding* Bindings::find(uint32_t number) const {
    if (number < all.size() && all[number].number == number) return &all[number];
    const auto binding = std::ranges::lower_bound(all, number, {}, &Binding::number);
    return binding != all.end() && binding->number == number ? &*binding : nullptr;
}

void DescriptorSet::lay_out(const SetLayout* set_layout, const DescriptorPool& pool) {
    const Bindings* layout = set_layout != nullptr ? set_layout->bindings.get() : nullptr;
    // Most sets reuse the memory of one with the same layout, and so spare its shared reference count.
    if (bindings.get() != layout) bindings = layout != nullptr ? set_layout->bindings : nullptr;
    host_only = pool.host_only;
    writable = layout != nullptr && layout->any_kept_writable;
    dynamic_offsets = layout != nullptr ? layout->dynamic_offsets : 0;
    descriptors.assign(layout != nullptr ? layout->kept_descriptors : 0, Descriptor{});
    if (layout == nullptr || !(host_only || layout->any_updatable_in_use)) return;
    const uint32_t wanted = std::clamp(layout->elements, 1U, kMostParts);
    if (wanted > part_count) {
        parts = std::make_unique<Usage[]>(wanted);
        part_count = wanted;
    }
    for (uint32_t i = 0; i < part_count; ++i) parts[i].forget_history();
}

}  // namespace fencepost
