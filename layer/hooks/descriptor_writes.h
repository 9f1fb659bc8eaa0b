#pragma once

#include <cstring>

#include "device/device.h"
#include "hooks/chain.h"

namespace fencepost::hooks {

// A run of descriptors, from a VkWriteDescriptorSet or from an entry of an update template.
struct DescriptorWrite {
    explicit DescriptorWrite(const VkWriteDescriptorSet& write)
        : binding(write.dstBinding),
          element(write.dstArrayElement),
          count(write.descriptorCount),
          type(write.descriptorType) {
        const ObjectType target = target_type_of(type);
        if (target == Buffer::kType) {
            point_at(write.pBufferInfo);
        } else if (target == BufferView::kType) {
            point_at(write.pTexelBufferView);
        } else if (target == ImageView::kType || type == VK_DESCRIPTOR_TYPE_SAMPLER) {
            point_at(write.pImageInfo);
        } else if (const auto* structures = find_chained<VkWriteDescriptorSetAccelerationStructureKHR>(
                       write.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR)) {
            point_at(structures->pAccelerationStructures);
        }
    }
    DescriptorWrite(const VkDescriptorUpdateTemplateEntry& entry, const void* data)
        : binding(entry.dstBinding),
          element(entry.dstArrayElement),
          count(entry.descriptorCount),
          type(entry.descriptorType),
          first_(data != nullptr ? static_cast<const std::byte*>(data) + entry.offset : nullptr),
          stride_(entry.stride) {}

    // Pins what it holds. The sampler of a binding with immutable ones is ignored, and so is left out.
    Descriptor descriptor(const Registry& objects, const Binding& into, uint32_t index) const {
        const ObjectType target = target_type_of(type);
        const auto pin = [&](ObjectType kind, Handle handle) {
            return Ref<>(handle ? objects.pin(kind, handle) : nullptr);
        };
        const auto sampler = [&](Handle handle) {
            return into.immutable_samplers ? Ref<>() : pin(ObjectType::Sampler, handle);
        };
        if (first_ == nullptr) return {};
        if (target == Buffer::kType) {
            const auto info = at<VkDescriptorBufferInfo>(index);
            return {pin(target, info.buffer), {}, ByteRange::of(info.offset, info.range), kAnyLayout, type};
        }
        if (target == ImageView::kType) {
            const auto info = at<VkDescriptorImageInfo>(index);
            return {pin(target, info.imageView),
                    type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ? sampler(info.sampler) : Ref<>(),
                    {},
                    info.imageLayout,
                    type};
        }
        if (type == VK_DESCRIPTOR_TYPE_SAMPLER) return {.sampler = sampler(at<uint64_t>(index)), .type = type};
        return {.target = target != ObjectType::None ? pin(target, at<uint64_t>(index)) : Ref<>(), .type = type};
    }

    uint32_t binding;
    uint32_t element;
    uint32_t count;
    VkDescriptorType type;

  private:
    template <typename T>
    void point_at(const T* elements) {
        first_ = reinterpret_cast<const std::byte*>(elements);
        stride_ = sizeof(T);
    }

    // A template's data need not be aligned.
    template <typename T>
    T at(uint32_t index) const {
        T value;
        std::memcpy(&value, first_ + index * stride_, sizeof(T));
        return value;
    }

    const std::byte* first_ = nullptr;
    size_t stride_ = 0;
};

// Steps through the descriptors of a layout. A run that is longer than its binding spills into the next.
class DescriptorCursor {
  public:
    DescriptorCursor(const Bindings* bindings, uint32_t binding, uint32_t element)
        : bindings_(bindings), binding_(bindings != nullptr ? bindings->find(binding) : nullptr), element_(element) {
        spill();
    }

    // Null beyond the last.
    const Binding* binding() const { return binding_; }
    uint32_t index() const { return binding_->first_descriptor + element_; }
    void next() {
        ++element_;
        spill();
    }

  private:
    void spill() {
        while (binding_ != nullptr && element_ >= binding_->count) {
            element_ -= binding_->count;
            binding_ = binding_ != &bindings_->all.back() ? binding_ + 1 : nullptr;
        }
    }

    const Bindings* bindings_;
    const Binding* binding_;
    uint32_t element_;
};

// What is in a table, a shader may reach by an index that the layer cannot know.
inline void open_to_shaders(const Descriptor& descriptor) {
    Resource* resource =
        is_writable(descriptor.type) && descriptor.target.alive() ? resource_of(*descriptor.target.object) : nullptr;
    if (resource != nullptr) resource->open(Route::Table);
}

}  // namespace fencepost::hooks
