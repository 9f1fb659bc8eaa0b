#include "passes/pipelines.h"

#include <span>

#include "scene/procedural.h"
#include "shaders/confetti.frag.h"
#include "shaders/confetti.vert.h"
#include "shaders/cull.comp.h"
#include "shaders/drift.comp.h"
#include "shaders/object.frag.h"
#include "shaders/object.vert.h"
#include "shaders/object_constant_indices.frag.h"
#include "shaders/screen.vert.h"
#include "shaders/shadow.vert.h"
#include "shaders/sky.frag.h"
#include "shaders/tone_map.frag.h"

namespace renderer {
namespace {

using Code = std::span<const uint32_t>;

struct Shader {
    Shader(const Device& device, VkShaderStageFlagBits kind, Code code, const std::string& name)
        : module(device.create(
              vkCreateShaderModule, vkDestroyShaderModule, VK_OBJECT_TYPE_SHADER_MODULE,
              {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(), code.data()}, name)),
          stage{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, kind, module.get(), "main"} {}

    Owned<VkShaderModule> module;
    VkPipelineShaderStageCreateInfo stage;
};

struct Geometry {
    uint32_t instance_bytes;  // Of its one attribute, a vec4, or 0. A mesh needs none: its shaders fetch the vertices.
    VkCullModeFlags cull_mode;
    VkBool32 has_depth;
};

constexpr Geometry kMeshes{0, VK_CULL_MODE_BACK_BIT, VK_TRUE};
constexpr Geometry kFlakes{kFlakeBytes, VK_CULL_MODE_NONE, VK_TRUE};
constexpr Geometry kWholeScreen{};

struct DrawingProgram {
    const char* name;
    Code vertex;
    Code fragment;
    Geometry geometry;
    PassFormats formats;
};

Owned<VkDescriptorSetLayout> set_layout(const Device& device, const char* name,
                                        const std::vector<VkDescriptorSetLayoutBinding>& bindings) {
    return device.create(
        vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT,
        {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count_of(bindings), bindings.data()}, name);
}

Owned<VkPipelineLayout> pipeline_layout(const Device& device, const char* name,
                                        const std::vector<VkDescriptorSetLayout>& sets,
                                        const std::vector<VkPushConstantRange>& constants) {
    return device.create(vkCreatePipelineLayout, vkDestroyPipelineLayout, VK_OBJECT_TYPE_PIPELINE_LAYOUT,
                         {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, count_of(sets), sets.data(),
                          count_of(constants), constants.data()},
                         name);
}

template <typename Function, typename Info>
Owned<VkPipeline> create_pipeline(const Device& device, Function create, const Info& info, const char* name) {
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(create(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), "creating a pipeline");
    device.set_name(VK_OBJECT_TYPE_PIPELINE, pipeline, name);
    return {pipeline, {device.handle(), vkDestroyPipeline}};
}

Owned<VkPipeline> drawing_pipeline(const Device& device, VkPipelineLayout layout, const DrawingProgram& program) {
    std::vector<Shader> shaders;
    std::vector<VkPipelineShaderStageCreateInfo> stages{
        shaders.emplace_back(device, VK_SHADER_STAGE_VERTEX_BIT, program.vertex, program.name).stage};
    if (!program.fragment.empty()) {
        stages.push_back(
            shaders.emplace_back(device, VK_SHADER_STAGE_FRAGMENT_BIT, program.fragment, program.name).stage);
    }

    const Geometry& geometry = program.geometry;
    const VkVertexInputBindingDescription instances{0, geometry.instance_bytes, VK_VERTEX_INPUT_RATE_INSTANCE};
    const VkVertexInputAttributeDescription attribute{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 0};
    const uint32_t inputs = geometry.instance_bytes > 0 ? 1 : 0;
    const VkPipelineVertexInputStateCreateInfo input{.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                     .vertexBindingDescriptionCount = inputs,
                                                     .pVertexBindingDescriptions = &instances,
                                                     .vertexAttributeDescriptionCount = inputs,
                                                     .pVertexAttributeDescriptions = &attribute};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineViewportStateCreateInfo viewport{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .cullMode = geometry.cull_mode,
        .frontFace = VK_FRONT_FACE_COUNTER_CLOCKWISE,
        .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineDepthStencilStateCreateInfo depth{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = geometry.has_depth,
        .depthWriteEnable = geometry.has_depth,
        .depthCompareOp = VK_COMPARE_OP_LESS};
    const VkPipelineColorBlendAttachmentState opaque{.colorWriteMask =
                                                         VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT |
                                                         VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT};
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = program.formats.color_count(),
                                                    .pAttachments = &opaque};
    const std::array states{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const VkPipelineDynamicStateCreateInfo dynamic{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                   .dynamicStateCount = count_of(states),
                                                   .pDynamicStates = states.data()};
    const VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .colorAttachmentCount = program.formats.color_count(),
                                                  .pColorAttachmentFormats = &program.formats.color,
                                                  .depthAttachmentFormat = program.formats.depth};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .pNext = &rendering,
                                            .stageCount = count_of(stages),
                                            .pStages = stages.data(),
                                            .pVertexInputState = &input,
                                            .pInputAssemblyState = &assembly,
                                            .pViewportState = &viewport,
                                            .pRasterizationState = &raster,
                                            .pMultisampleState = &samples,
                                            .pDepthStencilState = &depth,
                                            .pColorBlendState = &blend,
                                            .pDynamicState = &dynamic,
                                            .layout = layout};
    return create_pipeline(device, vkCreateGraphicsPipelines, info, program.name);
}

Owned<VkPipeline> compute_pipeline(const Device& device, VkPipelineLayout layout, const char* name, Code code) {
    const Shader shader(device, VK_SHADER_STAGE_COMPUTE_BIT, code, name);
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = shader.stage, .layout = layout};
    return create_pipeline(device, vkCreateComputePipelines, info, name);
}

Code lighting_shader(const Device& device) {
    return device.indexes_textures() ? Code(object_frag) : Code(object_constant_indices_frag);
}

}  // namespace

Pipelines::Pipelines(const Device& device)
    : draw_set(
          set_layout(device, "draw",
                     {{kViewBinding, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, kDrawStages},
                      {kShadowMapBinding, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_FRAGMENT_BIT},
                      {kRadianceBinding, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_FRAGMENT_BIT},
                      {kTextureTableBinding, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, kMaterialCount,
                       VK_SHADER_STAGE_FRAGMENT_BIT}})),
      confetti_set(set_layout(device, "confetti",
                              {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                               {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}})),
      draw_layout(pipeline_layout(device, "draw", {draw_set.get()}, {{kDrawStages, 0, sizeof(DrawnObject)}})),
      confetti_layout(pipeline_layout(device, "confetti", {confetti_set.get()},
                                      {{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(ConfettiJob)}})),
      shadow(drawing_pipeline(device, draw_layout.get(), {"shadow", shadow_vert, {}, kMeshes, kShadowFormats})),
      sky(drawing_pipeline(device, draw_layout.get(), {"sky", screen_vert, sky_frag, kWholeScreen, kSceneFormats})),
      confetti(drawing_pipeline(device, draw_layout.get(),
                                {"confetti", confetti_vert, confetti_frag, kFlakes, kSceneFormats})),
      lighting(drawing_pipeline(device, draw_layout.get(),
                                {"lighting", object_vert, lighting_shader(device), kMeshes, kSceneFormats})),
      tone_map(drawing_pipeline(device, draw_layout.get(),
                                {"tone map", screen_vert, tone_map_frag, kWholeScreen, kPictureFormats})),
      drift(compute_pipeline(device, confetti_layout.get(), "drift", drift_comp)),
      cull(compute_pipeline(device, confetti_layout.get(), "cull", cull_comp)) {}

}  // namespace renderer
