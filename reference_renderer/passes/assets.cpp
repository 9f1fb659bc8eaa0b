#include "passes/assets.h"

#include "gpu/barriers.h"
#include "gpu/commands.h"
#include "scene/procedural.h"

namespace renderer {
namespace {

constexpr VkSamplerCreateInfo kTextureSampler{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                              .magFilter = VK_FILTER_LINEAR,
                                              .minFilter = VK_FILTER_LINEAR,
                                              .mipmapMode = VK_SAMPLER_MIPMAP_MODE_NEAREST,
                                              .maxLod = VK_LOD_CLAMP_NONE};

// What lies outside the shadow map is lit.
constexpr VkSamplerCreateInfo kShadowSampler{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                             .magFilter = VK_FILTER_LINEAR,
                                             .minFilter = VK_FILTER_LINEAR,
                                             .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                             .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                             .compareEnable = VK_TRUE,
                                             .compareOp = VK_COMPARE_OP_LESS_OR_EQUAL,
                                             .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE};

// Startup is the one time that the main thread uses a queue, and waits for it to go idle. That wait makes the writes
// available and the next submit makes them visible, so only the change of layout needs a barrier after them.
void load(const Device& device, const Assets& assets) {
    CommandAllocator allocator(device, device.queues().graphics, "startup");
    VkCommandBuffer commands = allocator.begin("Load");
    const Image& placeholder = assets.placeholder;
    const VkClearColorValue grey{.float32 = {0.4F, 0.4F, 0.4F, 1}};
    vkCmdPipelineBarrier2(commands, Barriers().image(placeholder, kUnused, kCleared).info());
    vkCmdClearColorImage(commands, placeholder.handle(), kCleared.layout, &grey, 1, &placeholder.range());
    vkCmdPipelineBarrier2(commands, Barriers().image(placeholder, kCleared, kSampled.layout_only()).info());

    const auto fill = [&](const Buffer& buffer, const auto& items) {
        vkCmdUpdateBuffer(commands, buffer.handle(), 0, std::span(items).size_bytes(), items.data());
    };
    fill(assets.indices, mesh_indices());
    for (uint32_t mesh = 0; mesh < kMeshCount; ++mesh) fill(assets.meshes[mesh], mesh_vertices(mesh));

    Batch batch;
    batch.run(allocator.end(commands));
    batch.submit(device.queues().graphics, VK_NULL_HANDLE);
    check(vkQueueWaitIdle(device.queues().graphics.handle), "vkQueueWaitIdle");
}

}  // namespace

Assets::Assets(const Device& device)
    : pipelines(device),
      indices(device, kMeshIndices * sizeof(uint16_t),
              VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT, Placement::kDevice, "indices"),
      placeholder(device,
                  {"placeholder", {1, 1}, kColorFormat, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT}),
      texture_sampler(
          device.create(vkCreateSampler, vkDestroySampler, VK_OBJECT_TYPE_SAMPLER, kTextureSampler, "texture")),
      shadow_sampler(
          device.create(vkCreateSampler, vkDestroySampler, VK_OBJECT_TYPE_SAMPLER, kShadowSampler, "shadow")) {
    for (uint32_t mesh = 0; mesh < kMeshCount; ++mesh) {
        meshes.emplace_back(device, kMeshVertices * sizeof(Vertex),
                            VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                            Placement::kDevice, indexed("mesh", mesh));
    }
    load(device, *this);
}

}  // namespace renderer
