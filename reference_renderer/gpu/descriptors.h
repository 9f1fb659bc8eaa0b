// The descriptor sets of one frame. Only the main thread allocates and writes them.
#pragma once

#include <array>

#include "gpu/barriers.h"

namespace renderer {

class DescriptorAllocator {
  public:
    static constexpr uint32_t kCapacity = 16;

    DescriptorAllocator(const Device& device, const std::string& owner) : device_(device), owner_(owner) {
        const std::array sizes{VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, kCapacity},
                               VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kCapacity},
                               VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, kCapacity}};
        pool_ = device.create(
            vkCreateDescriptorPool, vkDestroyDescriptorPool, VK_OBJECT_TYPE_DESCRIPTOR_POOL,
            {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, kCapacity, count_of(sizes), sizes.data()},
            owner);
    }

    VkDescriptorSet allocate(VkDescriptorSetLayout layout, const char* purpose) {
        const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool_.get(), 1,
                                               &layout};
        VkDescriptorSet set = VK_NULL_HANDLE;
        check(vkAllocateDescriptorSets(device_.handle(), &info, &set), "vkAllocateDescriptorSets");
        device_.set_name(VK_OBJECT_TYPE_DESCRIPTOR_SET, set, owner_ + " " + purpose);
        return set;
    }

  private:
    const Device& device_;
    std::string owner_;
    Owned<VkDescriptorPool> pool_;
};

inline void write_descriptor(const Device& device, VkDescriptorSet set, uint32_t binding, VkDescriptorType type,
                             const VkDescriptorBufferInfo& buffer) {
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, binding, 0, 1, type, nullptr, &buffer};
    vkUpdateDescriptorSets(device.handle(), 1, &write, 0, nullptr);
}

// Fills the binding's array, from its first element.
inline void write_descriptor(const Device& device, VkDescriptorSet set, uint32_t binding, VkSampler sampler,
                             const std::vector<const Image*>& images) {
    std::vector<VkDescriptorImageInfo> infos;
    infos.reserve(images.size());
    for (const Image* image : images) infos.push_back({sampler, image->view(), kSampled.layout});
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,    nullptr,     set, binding, 0, count_of(infos),
        VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, infos.data()};
    vkUpdateDescriptorSets(device.handle(), 1, &write, 0, nullptr);
}

}  // namespace renderer
