#include "benchmarks/resources.h"

#include <cstring>
#include <stdexcept>

namespace fencepost::bench {

using namespace test;

namespace {

VkDeviceMemory allocate(App& app, const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted,
                        const void* next = nullptr) {
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(app.physical_device, &properties);
    for (uint32_t type = 0; type < properties.memoryTypeCount; ++type) {
        if ((needs.memoryTypeBits >> type & 1) && (properties.memoryTypes[type].propertyFlags & wanted) == wanted) {
            return app.create(vkAllocateMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, needs.size, type});
        }
    }
    throw std::runtime_error("no suitable memory type");
}

}  // namespace

std::vector<Buffer> make_buffers(App& app, uint32_t count, VkBufferUsageFlags usage, bool mapped) {
    VkDeviceMemory memory = app.memory(count * kBufferSize);
    uint32_t* words = app.map(memory);
    std::memset(words, 0, count * kBufferSize);
    if (!mapped) vkUnmapMemory(app.device, memory);
    std::vector<Buffer> buffers;
    for (VkDeviceSize offset = 0; buffers.size() < count; offset += kBufferSize) {
        buffers.push_back(app.buffer({.size = kBufferSize, .usage = usage, .memory = memory, .offset = offset}));
        if (mapped) buffers.back().words = words + offset / sizeof(uint32_t);
    }
    return buffers;
}

std::vector<VkDescriptorSet> make_sets(App& app, VkDescriptorSetLayout layout, const std::vector<Buffer>& uniforms) {
    VkDescriptorPool pool = app.descriptor_pool(static_cast<uint32_t>(uniforms.size()));
    std::vector<VkDescriptorSet> sets;
    for (const Buffer& uniform : uniforms) {
        sets.push_back(app.descriptor_set(layout, pool));
        app.write(sets.back(), {.buffer = uniform});
    }
    return sets;
}

Buffer make_addressed_buffer(App& app, VkDeviceSize size) {
    Buffer buffer{.size = size};
    buffer.handle = app.create(
        vkCreateBuffer, {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                         .size = size,
                         .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT});
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(app.device, buffer, &needs);
    const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    buffer.memory =
        allocate(app, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, &flags);
    check(vkBindBufferMemory(app.device, buffer, buffer.memory, 0));
    buffer.words = app.map(buffer.memory);
    return buffer;
}

std::vector<Image> make_images(App& app, uint32_t count, const ImageOptions& options) {
    std::vector<Image> images(count);
    for (Image& image : images) {
        image.handle = app.create(vkCreateImage, {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                                  .imageType = VK_IMAGE_TYPE_2D,
                                                  .format = options.format,
                                                  .extent = {options.size, options.size, 1},
                                                  .mipLevels = options.levels,
                                                  .arrayLayers = 1,
                                                  .samples = VK_SAMPLE_COUNT_1_BIT,
                                                  .usage = options.usage});
    }
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(app.device, images.front(), &needs);
    const VkDeviceSize stride = (needs.size + needs.alignment - 1) / needs.alignment * needs.alignment;
    needs.size = stride * count;
    VkDeviceMemory memory = allocate(app, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    VkImageSubresourceRange range = kWholeImage;
    if (options.usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) range.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
    for (uint32_t index = 0; index < count; ++index) {
        Image& image = images[index];
        image.memory = memory;
        check(vkBindImageMemory(app.device, image, memory, index * stride));
        image.view = app.create(vkCreateImageView, {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                                    .image = image,
                                                    .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                                    .format = options.format,
                                                    .subresourceRange = range});
    }
    return images;
}

std::vector<Image> make_textures(App& app, uint32_t count) {
    constexpr VkImageUsageFlags kUsage =
        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    auto textures = make_images(app, count, {.size = kTextureSize, .levels = kTextureLevels, .usage = kUsage});
    app.run(app.graphics, [&](VkCommandBuffer commands) {
        const VkClearColorValue grey{{0.5F, 0.5F, 0.5F, 1}};
        for (const Image& texture : textures) {
            image_barriers(commands, {transition(texture, {}, kTransferTarget)});
            vkCmdClearColorImage(commands, texture, kTransferTarget.layout, &grey, 1, &kWholeImage);
            image_barriers(commands, {transition(texture, kTransferTarget, kSampled)});
        }
    });
    check(vkQueueWaitIdle(app.graphics));
    return textures;
}

void write_texture(App& app, VkDescriptorSet set, uint32_t binding, uint32_t element, VkSampler sampler,
                   const Image& texture) {
    const VkDescriptorImageInfo image{sampler, texture.view, kSampled.layout};
    const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,    nullptr, set, binding, element, 1,
                                     VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, &image};
    vkUpdateDescriptorSets(app.device, 1, &write, 0, nullptr);
}

VkImageMemoryBarrier2 transition(VkImage image, Use from, Use to, VkImageSubresourceRange range) {
    return {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
            .srcStageMask = from.stages,
            .srcAccessMask = from.access,
            .dstStageMask = to.stages,
            .dstAccessMask = to.access,
            .oldLayout = from.layout,
            .newLayout = to.layout,
            .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
            .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
            .image = image,
            .subresourceRange = range};
}

void image_barriers(VkCommandBuffer commands, std::initializer_list<VkImageMemoryBarrier2> barriers) {
    const VkDependencyInfo info{.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                .imageMemoryBarrierCount = static_cast<uint32_t>(barriers.size()),
                                .pImageMemoryBarriers = barriers.begin()};
    vkCmdPipelineBarrier2(commands, &info);
}

void memory_barrier(VkCommandBuffer commands, Use from, Use to) {
    const VkMemoryBarrier2 barrier{
        VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, from.stages, from.access, to.stages, to.access};
    const VkDependencyInfo info{VK_STRUCTURE_TYPE_DEPENDENCY_INFO, nullptr, 0, 1, &barrier};
    vkCmdPipelineBarrier2(commands, &info);
}

}  // namespace fencepost::bench
