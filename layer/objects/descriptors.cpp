#include "objects/descriptors.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "platform/pages.h"

namespace fencepost {

ObjectType target_type_of(VkDescriptorType type) {
    switch (type) {
        case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
        case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
        case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
            return ImageView::kType;
        case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
        case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
            return BufferView::kType;
        case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
        case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
        case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
        case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
            return Buffer::kType;
        case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
            return AccelerationStructure::kType;
        default:
            return ObjectType::None;
    }
}

bool is_writable(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER ||
           type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

const Binding* Bindings::find(uint32_t number) const {
    if (number < all.size() && all[number].number == number) return &all[number];
    const auto binding = std::ranges::lower_bound(all, number, {}, &Binding::number);
    return binding != all.end() && binding->number == number ? &*binding : nullptr;
}

const Bindings* BindingsStore::intern(std::vector<Binding> bindings) {
    Bindings layout{std::move(bindings)};
    std::ranges::sort(layout.all, {}, &Binding::number);
    uint64_t hash = 0;
    for (Binding& binding : layout.all) {
        binding.first_descriptor = layout.descriptors;
        binding.first_dynamic_offset = layout.dynamic_offsets;
        layout.descriptors = Interval<uint32_t>::of(layout.descriptors, binding.descriptors()).end;
        if (binding.dynamic()) layout.dynamic_offsets += binding.count;
        layout.any_updatable_in_use |= binding.updatable_in_use;
        layout.any_table |= binding.is_table() && binding.descriptors() > 0;
        hash = mix(mix(hash, uint64_t{binding.number} << 32 | binding.count), binding.type);
    }
    const Locked locked(lock_);
    const auto [first, last] = by_hash_.equal_range(hash);
    const auto same = std::find_if(first, last, [&](const auto& each) { return each.second.all == layout.all; });
    return &(same != last ? same : by_hash_.emplace(hash, std::move(layout)))->second;
}

DescriptorSet::~DescriptorSet() {
    for (Block* block = block_.load(); block != nullptr;) std::free(std::exchange(block, block->outgrown));
}

void DescriptorSet::lay_out(const SetLayout* set_layout, const DescriptorPool& pool, uint32_t variable_count) {
    const Bindings* layout = set_layout != nullptr ? set_layout->bindings : nullptr;
    bindings = layout;
    host_only = pool.host_only;
    dynamic_offsets = layout != nullptr ? layout->dynamic_offsets : 0;
    if (layout == nullptr) return;

    uint32_t count = layout->descriptors;
    if (!layout->all.empty() && layout->all.back().variable_count)
        count = std::min(count, layout->all.back().first_descriptor + variable_count);
    Block* block = block_.load(std::memory_order_relaxed);
    if (block != nullptr && block->capacity >= count) {
        const uint32_t written = block->written;
        for (uint32_t i = 0; i < written; ++i) block->descriptors()[i].set({});
        // Or a table that is allocated in every frame would in time leave its pages with every set.
        if (written / 4 > count) give_back_pages(block->descriptors(), written * sizeof(StoredDescriptor));
        block->written.store(0, std::memory_order_relaxed);
    } else if (count > 0) {
        // The pages of a large table that are never written cost nothing, since calloc does not touch them.
        const uint32_t capacity = block != nullptr ? std::max(count, 2 * block->capacity) : count;
        void* memory = std::calloc(1, sizeof(Block) + capacity * sizeof(StoredDescriptor));
        if (memory == nullptr) throw std::bad_alloc();
        block_.store(new (memory) Block{block, capacity, 0}, std::memory_order_release);
    }
    for (const auto& [index, sampler] : set_layout->immutable_samplers) write(index, {.sampler = sampler});

    if (!host_only && !layout->any_updatable_in_use) return;
    const uint32_t wanted = std::clamp(layout->descriptors, 1U, kMostParts);
    if (wanted > part_count) {
        parts = std::make_unique<Usage[]>(wanted);
        part_count = wanted;
    }
    for (uint32_t i = 0; i < part_count; ++i) parts[i].forget_history();
}

void DescriptorSet::write(uint32_t index, const Descriptor& descriptor) {
    Block* block = block_.load(std::memory_order_acquire);
    if (block == nullptr || index >= block->capacity) return;
    block->descriptors()[index].set(descriptor);
    uint32_t written = block->written.load(std::memory_order_relaxed);
    while (written <= index && !block->written.compare_exchange_weak(written, index + 1)) {
    }
}

}  // namespace fencepost
