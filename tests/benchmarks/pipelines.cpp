#include "benchmarks/pipelines.h"

namespace fencepost::bench {

using namespace test;

namespace {

VkPipelineShaderStageCreateInfo stage(App& app, VkShaderStageFlagBits kind, Shader shader) {
    const auto code = code_of(shader);
    VkShaderModule module = app.create(vkCreateShaderModule, {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                                              code.size_bytes(), code.data()});
    return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, kind, module, "main"};
}

}  // namespace

std::span<const uint32_t> code_of(Shader shader) {
    // In the order of the enumeration.
    static const std::vector<uint32_t> kCode[] = {
        {
#include "mesh.vert.inc"
        },
        {
#include "tint.frag.inc"
        },
        {
#include "object.vert.inc"
        },
        {
#include "material.frag.inc"
        },
        {
#include "bindless.vert.inc"
        },
        {
#include "bindless.frag.inc"
        },
        {
#include "step.comp.inc"
        },
        {
#include "store.comp.inc"
        },
    };
    return kCode[static_cast<size_t>(shader)];
}

VkPipelineLayout make_layout(App& app, VkDescriptorSetLayout set, const VkPushConstantRange& constants) {
    return app.create(vkCreatePipelineLayout,
                      {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &constants});
}

Pipeline make_compute_pipeline(App& app, VkPipelineLayout layout, Shader shader) {
    Pipeline result{.layout = layout};
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0,
                                           stage(app, VK_SHADER_STAGE_COMPUTE_BIT, shader), layout};
    check(vkCreateComputePipelines(app.device, VK_NULL_HANDLE, 1, &info, nullptr, &result.handle));
    app.own(result.handle);
    return result;
}

Pipeline make_graphics_pipeline(App& app, VkPipelineLayout layout, Shader vertex, Shader fragment,
                                VkRenderPass render_pass) {
    const VkPipelineShaderStageCreateInfo stages[] = {stage(app, VK_SHADER_STAGE_VERTEX_BIT, vertex),
                                                      stage(app, VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
    const VkVertexInputBindingDescription binding{0, 4 * sizeof(float)};
    const VkVertexInputAttributeDescription attribute{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT};
    const VkPipelineVertexInputStateCreateInfo input{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, 1, &binding, 1, &attribute};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkViewport viewport{0, 0, kTargetSize, kTargetSize, 0, 1};
    const VkRect2D scissor{{}, {kTargetSize, kTargetSize}};
    const VkPipelineViewportStateCreateInfo viewports{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineDepthStencilStateCreateInfo depth{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                      nullptr,
                                                      0,
                                                      VK_TRUE,
                                                      VK_TRUE,
                                                      VK_COMPARE_OP_GREATER};
    const VkPipelineColorBlendAttachmentState attachment{.colorWriteMask = 0xf};
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = 1,
                                                    .pAttachments = &attachment};
    const VkPipelineRenderingCreateInfo formats{
        VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, 1, &kColorTarget.format, kDepthTarget.format};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .pNext = render_pass ? nullptr : &formats,
                                            .stageCount = 2,
                                            .pStages = stages,
                                            .pVertexInputState = &input,
                                            .pInputAssemblyState = &assembly,
                                            .pViewportState = &viewports,
                                            .pRasterizationState = &raster,
                                            .pMultisampleState = &samples,
                                            .pDepthStencilState = render_pass ? nullptr : &depth,
                                            .pColorBlendState = &blend,
                                            .layout = layout,
                                            .renderPass = render_pass};
    Pipeline result{.layout = layout, .bind_point = VK_PIPELINE_BIND_POINT_GRAPHICS};
    check(vkCreateGraphicsPipelines(app.device, VK_NULL_HANDLE, 1, &info, nullptr, &result.handle));
    app.own(result.handle);
    return result;
}

}  // namespace fencepost::bench
