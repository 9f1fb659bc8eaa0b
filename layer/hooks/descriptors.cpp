#include "engine/destruction.h"
#include "engine/host_changes.h"
#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "hooks/descriptor_writes.h"
#include "hooks/newer_commands.h"

namespace fencepost::hooks {
namespace {

// `next_descriptor` gives each new descriptor in turn, from its binding and its place in the run.
template <typename Source>
void update(Call& call, Handle handle, uint32_t first_binding, uint32_t first_element, uint32_t count,
            VkDescriptorType type, Source next_descriptor) {
    auto* set = call.find<DescriptorSet>(handle);
    if (set == nullptr) return;
    const Ref<> target(set);
    DescriptorCursor cursor(set->bindings, first_binding, first_element);
    // An inline block's count is of bytes, which hold no handles.
    const bool is_inline = type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    if (is_inline) count = std::min(count, 1U);
    const Binding* checked = nullptr;
    for (uint32_t i = 0; i < count && cursor.binding() != nullptr; ++i, cursor.next()) {
        const Binding& binding = *cursor.binding();
        const bool by_descriptor = binding.updatable_in_use || set->host_only;
        if (std::exchange(checked, &binding) != &binding) {
            if (by_descriptor) {
                call.claims.read(*set);
            } else {
                if (!call.claims.write(*set)) return;
                engine::update_set(call.check, *set);
            }
            // A thread that this one has raced may have freed it.
            if (!target.alive()) return;
        }
        if (is_inline) return;
        const uint32_t index = cursor.index();
        if (by_descriptor && i < DescriptorSet::kMostParts)
            call.claims.write({*set, set->usage_of_part(index), index + 1});
        if (binding.updatable_in_use) engine::update_table_entry(call.check, *set, index);
        Descriptor descriptor = next_descriptor(binding, i);
        if (binding.immutable_samplers) descriptor.sampler = set->at(index).sampler;
        if (binding.is_table()) open_to_shaders(descriptor);
        set->write(index, descriptor);
    }
}

void write(Call& call, Handle set, const DescriptorWrite& run) {
    update(call, set, run.binding, run.element, run.count, run.type,
           [&](const Binding& binding, uint32_t i) { return run.descriptor(call.device().objects, binding, i); });
}

void copy(Call& call, const VkCopyDescriptorSet& run) {
    auto* source = call.find<DescriptorSet>(run.srcSet);
    DescriptorCursor from(source != nullptr ? source->bindings.get() : nullptr, run.srcBinding, run.srcArrayElement);
    if (from.binding() == nullptr) return;
    // Other threads may be updating other descriptors of such a source, which a read of the set allows.
    call.claims.read(*source);
    update(call, run.dstSet, run.dstBinding, run.dstArrayElement, run.descriptorCount, from.binding()->type,
           [&](const Binding&, uint32_t) {
               const Descriptor descriptor = from.binding() != nullptr ? source->at(from.index()) : Descriptor{};
               from.next();
               return descriptor;
           });
}

bool takes_samplers(const VkDescriptorSetLayoutBinding& binding) {
    return binding.descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER ||
           binding.descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

void open_for_writing(Call& call, VkImageView view) {
    open_to_shaders({.target = call.find<ImageView>(view), .type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE});
}

}  // namespace

void after_vkCreateDescriptorSetLayout(Call& call, VkResult result, const VkDescriptorSetLayoutCreateInfo* info,
                                       const VkAllocationCallbacks*, VkDescriptorSetLayout* handle) {
    auto* layout = result == VK_SUCCESS ? call.find<SetLayout>(*handle) : nullptr;
    if (layout == nullptr) return;
    const auto* flags = find_chained<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
        info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    std::vector<Binding> bindings;
    for (uint32_t i = 0; i < info->bindingCount; ++i) {
        const VkDescriptorSetLayoutBinding& binding = info->pBindings[i];
        const VkFlags its_flags = flags != nullptr && i < flags->bindingCount ? flags->pBindingFlags[i] : 0;
        bindings.push_back({
            .number = binding.binding,
            .type = binding.descriptorType,
            .count = binding.descriptorCount,
            .updatable_in_use = (its_flags & (VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
                                              VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT)) != 0,
            .partially_bound = (its_flags & VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT) != 0,
            .variable_count = (its_flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0,
            .immutable_samplers = takes_samplers(binding) && binding.pImmutableSamplers != nullptr,
        });
    }
    layout->bindings = call.device().set_layouts.intern(std::move(bindings));
    layout->is_pushed = (info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR) != 0;
    layout->immutable_samplers.clear();
    for (const VkDescriptorSetLayoutBinding& binding : array_of(info->pBindings, info->bindingCount)) {
        uint32_t index = layout->bindings->find(binding.binding)->first_descriptor;
        for (VkSampler sampler :
             array_of(takes_samplers(binding) ? binding.pImmutableSamplers : nullptr, binding.descriptorCount))
            layout->immutable_samplers.push_back({index++, call.device().objects.pin(ObjectType::Sampler, sampler)});
    }
}

void after_vkCreatePipelineLayout(Call& call, VkResult result, const VkPipelineLayoutCreateInfo* info,
                                  const VkAllocationCallbacks*, VkPipelineLayout* handle) {
    auto* layout = result == VK_SUCCESS ? call.find<PipelineLayout>(*handle) : nullptr;
    if (layout == nullptr) return;
    layout->pushed = nullptr;
    layout->immutable_samplers.clear();
    for (VkDescriptorSetLayout each : array_of(info->pSetLayouts, info->setLayoutCount)) {
        const auto* set = call.find<SetLayout>(each);
        if (set == nullptr || !set->is_pushed) continue;
        layout->pushed = set->bindings;
        layout->immutable_samplers = set->immutable_samplers;
    }
}

void after_vkCreateDescriptorPool(Call& call, VkResult result, const VkDescriptorPoolCreateInfo* info,
                                  const VkAllocationCallbacks*, VkDescriptorPool* handle) {
    auto* pool = result == VK_SUCCESS ? call.find<DescriptorPool>(*handle) : nullptr;
    if (pool != nullptr) pool->host_only = (info->flags & VK_DESCRIPTOR_POOL_CREATE_HOST_ONLY_BIT_EXT) != 0;
}

void after_vkAllocateDescriptorSets(Call& call, VkResult result, const VkDescriptorSetAllocateInfo* info,
                                    VkDescriptorSet* handles) {
    auto* pool = call.find<DescriptorPool>(info->descriptorPool);
    const auto* counts = find_chained<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
        info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->descriptorSetCount; ++i) {
        auto* set = call.find<DescriptorSet>(handles[i]);
        if (set == nullptr) continue;
        if (pool == nullptr) {
            set->muted = true;
            continue;
        }
        const auto* layout = call.find<SetLayout>(info->pSetLayouts[i]);
        set->lay_out(layout, *pool,
                     counts != nullptr && i < counts->descriptorSetCount ? counts->pDescriptorCounts[i] : 0);
        const Locked locked(pool->lock);
        pool->adopt_locked(*set);
    }
}

void before_vkResetDescriptorPool(Call& call, VkDescriptorPool handle, VkDescriptorPoolResetFlags) {
    if (auto* pool = call.find<DescriptorPool>(handle)) engine::destroy_children(call.check, call.claims, *pool);
}

void before_vkUpdateDescriptorSets(Call& call, uint32_t write_count, const VkWriteDescriptorSet* writes,
                                   uint32_t copy_count, const VkCopyDescriptorSet* copies) {
    for (const VkWriteDescriptorSet& each : array_of(writes, write_count))
        write(call, each.dstSet, DescriptorWrite(each));
    for (const VkCopyDescriptorSet& each : array_of(copies, copy_count)) copy(call, each);
}

void after_vkCreateDescriptorUpdateTemplate(Call& call, VkResult result,
                                            const VkDescriptorUpdateTemplateCreateInfo* info,
                                            const VkAllocationCallbacks*, VkDescriptorUpdateTemplate* handle) {
    auto* update = result == VK_SUCCESS ? call.find<UpdateTemplate>(*handle) : nullptr;
    if (update == nullptr) return;
    update->entries.assign(info->pDescriptorUpdateEntries,
                           info->pDescriptorUpdateEntries + info->descriptorUpdateEntryCount);
    if (info->templateType != VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET)
        update->bind_point = bind_point_of(info->pipelineBindPoint);
}

void before_vkUpdateDescriptorSetWithTemplate(Call& call, VkDescriptorSet set, VkDescriptorUpdateTemplate handle,
                                              const void* data) {
    const auto* update = call.find<UpdateTemplate>(handle);
    if (update == nullptr) return stand_down_memory_rules(call.check, "two live update templates with one handle");
    for (const auto& entry : update->entries) write(call, set, DescriptorWrite(entry, data));
}

// What a descriptor buffer holds is not known, so it is like a table. Buffers get there by their address.
void before_vkGetDescriptorEXT(Call& call, const VkDescriptorGetInfoEXT* info, size_t, void*) {
    if (info->type != VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || info->data.pStorageImage == nullptr) return;
    open_for_writing(call, info->data.pStorageImage->imageView);
}

// These hand a view to a CUDA kernel, as DLSS does, or to the optical flow engine.
void before_vkGetImageViewHandleNVX(Call& call, const VkImageViewHandleInfoNVX* info) {
    open_to_shaders({.target = call.find<ImageView>(info->imageView), .type = info->descriptorType});
}

void before_vkGetImageViewHandle64NVX(Call& call, const VkImageViewHandleInfoNVX* info) {
    before_vkGetImageViewHandleNVX(call, info);
}

void before_vkGetImageViewAddressNVX(Call& call, VkImageView view, VkImageViewAddressPropertiesNVX*) {
    open_for_writing(call, view);
}

void before_vkBindOpticalFlowSessionImageNV(Call& call, VkOpticalFlowSessionNV, VkOpticalFlowSessionBindingPointNV,
                                            VkImageView view, VkImageLayout) {
    open_for_writing(call, view);
}

}  // namespace fencepost::hooks
