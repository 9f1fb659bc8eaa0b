#include "passes/pipelines.h"

#include <cstddef>
#include <span>

#include "scene/procedural.h"
#include "shaders/confetti.frag.h"
#include "shaders/confetti.vert.h"
#include "shaders/cull.comp.h"
#include "shaders/drift.comp.h"
#include "shaders/object.frag.h"
#include "shaders/object.vert.h"
#include "shaders/shadow.vert.h"
#include "shaders/sky.frag.h"
#include "shaders/sky.vert.h"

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
    VkVertexInputBindingDescription binding;
    std::array<VkVertexInputAttributeDescription, 3> attributes;
    VkCullModeFlags cull_mode;
    VkBool32 has_depth;
};

constexpr Geometry kMeshes{{0, sizeof(Vertex), VK_VERTEX_INPUT_RATE_VERTEX},
                           {{{0, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, position)},
                             {1, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, normal)},
                             {2, 0, VK_FORMAT_R32G32_SFLOAT, offsetof(Vertex, uv)}}},
                           VK_CULL_MODE_BACK_BIT,
                           VK_TRUE};
constexpr Geometry kFlakes{{0, kFlakeBytes, VK_VERTEX_INPUT_RATE_INSTANCE},
                           {{{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 0}}},
                           VK_CULL_MODE_NONE,
                           VK_TRUE};
constexpr Geometry kWholeScreen{};

struct DrawingProgram {
    const char* name;
    Code vertex;
    Code fragment;
    Geometry geometry;
    uint32_t attributes_used;
    PassFormats formats;
};

Owned<VkDescriptorSetLayout> set_layout(const Device& device, const char* name, VkShaderStageFlags stages,
                                        std::initializer_list<VkDescriptorType> types) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const VkDescriptorType type : types) bindings.push_back({count_of(bindings), type, 1, stages});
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
    const VkPipelineVertexInputStateCreateInfo input{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = program.attributes_used > 0 ? 1U : 0U,
        .pVertexBindingDescriptions = &geometry.binding,
        .vertexAttributeDescriptionCount = program.attributes_used,
        .pVertexAttributeDescriptions = geometry.attributes.data()};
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

}  // namespace

Pipelines::Pipelines(const Device& device)
    : view_set(set_layout(device, "view", VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT,
                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER})),
      object_set(set_layout(device, "object", VK_SHADER_STAGE_VERTEX_BIT, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC})),
      material_set(
          set_layout(device, "material", VK_SHADER_STAGE_FRAGMENT_BIT, {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER})),
      confetti_set(set_layout(device, "confetti", VK_SHADER_STAGE_COMPUTE_BIT,
                              {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER})),
      draw_layout(pipeline_layout(device, "draw", {view_set.get(), object_set.get(), material_set.get()}, {})),
      confetti_layout(pipeline_layout(device, "confetti", {confetti_set.get()},
                                      {{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(ConfettiJob)}})),
      shadow(drawing_pipeline(device, draw_layout.get(), {"shadow", shadow_vert, {}, kMeshes, 1, kShadowFormats})),
      sky(drawing_pipeline(device, draw_layout.get(), {"sky", sky_vert, sky_frag, kWholeScreen, 0, kSceneFormats})),
      confetti(drawing_pipeline(device, draw_layout.get(),
                                {"confetti", confetti_vert, confetti_frag, kFlakes, 1, kSceneFormats})),
      lighting(drawing_pipeline(device, draw_layout.get(),
                                {"lighting", object_vert, object_frag, kMeshes, 3, kSceneFormats})),
      drift(compute_pipeline(device, confetti_layout.get(), "drift", drift_comp)),
      cull(compute_pipeline(device, confetti_layout.get(), "cull", cull_comp)) {}

}  // namespace renderer
