// The benchmarks' shaders and pipelines.

#pragma once

#include <span>

#include "harness/app.h"

namespace fencepost::bench {

enum class Shader : uint8_t {
    MeshVertex,
    TintFragment,
    ObjectVertex,
    MaterialFragment,
    BindlessVertex,
    BindlessFragment,
    StepCompute,
    StoreCompute,
};

std::span<const uint32_t> code_of(Shader shader);

// What graphics pipelines draw into.
inline constexpr uint32_t kTargetSize = 16;
inline constexpr test::ImageOptions kColorTarget{
    .size = kTargetSize, .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT};
inline constexpr test::ImageOptions kDepthTarget{
    .format = VK_FORMAT_D16_UNORM, .size = kTargetSize, .usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};

VkPipelineLayout make_layout(test::App& app, VkDescriptorSetLayout set, const VkPushConstantRange& constants);

test::Pipeline make_compute_pipeline(test::App& app, VkPipelineLayout layout, Shader shader);

// For a render pass of one colour target, or without one for dynamic rendering into a colour and a depth target.
test::Pipeline make_graphics_pipeline(test::App& app, VkPipelineLayout layout, Shader vertex, Shader fragment,
                                      VkRenderPass render_pass = VK_NULL_HANDLE);

}  // namespace fencepost::bench
