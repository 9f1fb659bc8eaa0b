#pragma once

#include "device/device.h"
#include "objects/descriptors.h"

namespace fencepost::hooks {

// Whatever a shader could reach through a table whose contents are not kept may be written at any time.
inline void mark_written_unseen(const Device& device, VkDescriptorType type, Handle handle) {
    Object* object = device.objects.find(resource_type_of(type), handle);
    if (object != nullptr && is_view(object->type)) object = static_cast<View*>(object)->resource.object;
    auto* resource = static_cast<Resource*>(object);
    if (resource == nullptr || resource->written_unseen) return;
    resource->written_unseen = true;
    if (resource->backing.alive() && resource->backing.object->type == Memory::kType)
        static_cast<Memory*>(resource->backing.object)->add_unseen(resource->bytes_in_memory());
}

// A run of descriptors, from a VkWriteDescriptorSet or from an entry of an update template.
struct DescriptorWrite {
    explicit DescriptorWrite(const VkWriteDescriptorSet& write)
        : binding(write.dstBinding),
          element(write.dstArrayElement),
          count(write.descriptorCount),
          type(write.descriptorType) {
        const ObjectType held = resource_type_of(type);
        if (held == ObjectType::Buffer) {
            point_at(write.pBufferInfo);
        } else if (held == ObjectType::BufferView) {
            point_at(write.pTexelBufferView);
        } else if (held == ObjectType::ImageView || type == VK_DESCRIPTOR_TYPE_SAMPLER) {
            point_at(write.pImageInfo);
        }
    }

    DescriptorWrite(const VkDescriptorUpdateTemplateEntry& entry, const void* data)
        : binding(entry.dstBinding),
          element(entry.dstArrayElement),
          count(entry.descriptorCount),
          type(entry.descriptorType),
          first_(static_cast<const std::byte*>(data) + entry.offset),
          stride_(entry.stride) {}

    Descriptor descriptor(uint32_t index) const {
        if (first_ == nullptr) return {};
        switch (resource_type_of(type)) {
            case ObjectType::Buffer: {
                const auto info = at<VkDescriptorBufferInfo>(index);
                return {Handle(info.buffer), {}, info.offset, info.range};
            }
            case ObjectType::BufferView:
                return {Handle(at<VkBufferView>(index))};
            case ObjectType::ImageView: {
                const auto info = at<VkDescriptorImageInfo>(index);
                return {Handle(info.imageView),
                        type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ? Handle(info.sampler) : Handle()};
            }
            default:
                return {{}, type == VK_DESCRIPTOR_TYPE_SAMPLER ? Handle(at<VkSampler>(index)) : Handle()};
        }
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
        __builtin_memcpy(&value, first_ + index * stride_, sizeof(T));
        return value;
    }

    const std::byte* first_ = nullptr;
    size_t stride_ = 0;
};

}  // namespace fencepost::hooks
