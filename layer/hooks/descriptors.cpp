#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "hooks/descriptor_writes.h"
#include "hooks/newer_commands.h"
#include "rules/descriptor.h"
#include "rules/lifetime.h"

namespace fencepost::hooks {
namespace {

// Steps through a set's descriptors. A run that is longer than its binding spills into the next.
class Cursor {
  public:
    Cursor(DescriptorSet* set, uint32_t binding, uint32_t element) : set_(set), element_(element) {
        if (set != nullptr && set->bindings) binding_ = set->bindings->find(binding);
        spill();
    }

    const Binding* binding() const { return binding_; }
    uint32_t element() const { return element_; }
    Descriptor* kept() const {
        return binding_ != nullptr && binding_->kept() ? &set_->descriptors[binding_->first_descriptor + element_]
                                                       : nullptr;
    }

    void next() {
        ++element_;
        spill();
    }

  private:
    void spill() {
        while (binding_ != nullptr && element_ >= binding_->count) {
            element_ -= binding_->count;
            binding_ = binding_ != &set_->bindings->all.back() ? binding_ + 1 : nullptr;
        }
    }

    DescriptorSet* set_;
    const Binding* binding_ = nullptr;
    uint32_t element_;
};

// `next_descriptor` gives each new descriptor in turn.
template <typename Source>
void update(Call& call, Handle handle, uint32_t first_binding, uint32_t first_element, uint32_t count,
            VkDescriptorType type, Source next_descriptor) {
    auto* set = call.find<DescriptorSet>(handle);
    const Ref<> target(set);
    Cursor cursor(set, first_binding, first_element);
    // An inline block's count is of bytes, which hold no handles.
    if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) count = std::min(count, 1U);
    const Binding* checked = nullptr;
    for (uint32_t i = 0; i < count; ++i, cursor.next()) {
        const Binding* binding = cursor.binding();
        const bool by_descriptor = binding != nullptr && (binding->updatable_in_use || set->host_only);
        if (binding != nullptr && std::exchange(checked, binding) != binding) {
            if (by_descriptor) {
                call.claims.read(*set);
            } else {
                if (!call.claims.write(*set)) return;
                rules::update_set(call.check, *set);
            }
            // A thread that this one has raced may have freed it.
            if (!target.alive()) return;
        }
        if (by_descriptor && i < DescriptorSet::kMostParts) {
            const uint32_t element = binding->first_element + cursor.element();
            call.claims.write({*set, set->usage_of_part(element), element + 1});
        }
        const Descriptor descriptor = next_descriptor(i);
        if (Descriptor* kept = cursor.kept()) {
            *kept = descriptor;
            if (binding->immutable_samplers) kept->sampler = Handle();
        } else if (is_writable(type)) {
            mark_written_unseen(call.device(), type, descriptor.resource);
        }
    }
}

void write(Call& call, Handle set, const DescriptorWrite& run) {
    update(call, set, run.binding, run.element, run.count, run.type, [&](uint32_t i) { return run.descriptor(i); });
}

void copy(Call& call, const VkCopyDescriptorSet& run) {
    auto* source = call.find<DescriptorSet>(run.srcSet);
    Cursor from(source, run.srcBinding, run.srcArrayElement);
    if (from.binding() == nullptr) return;
    // Other threads may be updating other descriptors of such a source, which a read of the set allows.
    call.claims.read(*source);
    update(call, run.dstSet, run.dstBinding, run.dstArrayElement, run.descriptorCount, from.binding()->type,
           [&](uint32_t) {
               const Descriptor* kept = from.kept();
               from.next();
               return kept != nullptr ? *kept : Descriptor{};
           });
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
            .immutable_samplers = binding.pImmutableSamplers != nullptr,
        });
    }
    const bool pushed = (info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR) != 0;
    if (pushed && std::ranges::any_of(bindings, &Binding::partially_bound)) call.device().pushes_partially_bound = true;
    layout->bindings = std::make_shared<const Bindings>(std::move(bindings));
}

void after_vkCreateDescriptorPool(Call& call, VkResult result, const VkDescriptorPoolCreateInfo* info,
                                  const VkAllocationCallbacks*, VkDescriptorPool* handle) {
    auto* pool = result == VK_SUCCESS ? call.find<DescriptorPool>(*handle) : nullptr;
    if (pool != nullptr) pool->host_only = (info->flags & VK_DESCRIPTOR_POOL_CREATE_HOST_ONLY_BIT_EXT) != 0;
}

void after_vkAllocateDescriptorSets(Call& call, VkResult result, const VkDescriptorSetAllocateInfo* info,
                                    VkDescriptorSet* handles) {
    auto* pool = call.find<DescriptorPool>(info->descriptorPool);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->descriptorSetCount; ++i) {
        auto* set = call.find<DescriptorSet>(handles[i]);
        if (set == nullptr) continue;
        if (pool == nullptr) {
            set->muted = true;
            continue;
        }
        const auto* layout = call.find<SetLayout>(info->pSetLayouts[i]);
        set->lay_out(layout, *pool);
        const Locked locked(pool->lock);
        pool->adopt_locked(*set);
    }
}

void before_vkResetDescriptorPool(Call& call, VkDescriptorPool handle, VkDescriptorPoolResetFlags) {
    if (auto* pool = call.find<DescriptorPool>(handle)) rules::destroy_children(call.check, call.claims, *pool);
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

void before_vkGetDescriptorEXT(Call& call, const VkDescriptorGetInfoEXT*, size_t, void*) {
    stand_down_memory_rules(call.check, "descriptor buffers");
}

}  // namespace fencepost::hooks
