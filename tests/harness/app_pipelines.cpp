// App: descriptors, pipelines and render passes.

#include <filesystem>
#include <fstream>

#include "harness/app.h"

namespace fencepost::test {
namespace {

VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, VkShaderModule module,
                                      const VkSpecializationInfo* constants = nullptr) {
    return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, kind, module, "main", constants};
}

}  // namespace

VkDescriptorSetLayout App::set_layout(const std::vector<Binding>& bindings) {
    std::vector<VkDescriptorSetLayoutBinding> entries;
    std::vector<VkDescriptorBindingFlags> flags;
    VkDescriptorSetLayoutCreateFlags layout_flags = 0;
    for (const Binding& binding : bindings) {
        entries.push_back({static_cast<uint32_t>(entries.size()), binding.type, binding.count, VK_SHADER_STAGE_ALL,
                           binding.immutable_sampler ? &binding.immutable_sampler : nullptr});
        flags.push_back(binding.flags);
        if (binding.flags & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT) {
            layout_flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
        }
    }
    const auto count = static_cast<uint32_t>(bindings.size());
    const VkDescriptorSetLayoutBindingFlagsCreateInfo flag_info{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, count, flags.data()};
    return create(vkCreateDescriptorSetLayout, {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &flag_info,
                                                layout_flags, count, entries.data()});
}

VkDescriptorPool App::descriptor_pool(uint32_t sets) {
    constexpr uint32_t kOfEachTypeInASet = 8;
    std::vector<VkDescriptorPoolSize> sizes;
    for (int type = VK_DESCRIPTOR_TYPE_SAMPLER; type <= VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT; ++type) {
        sizes.push_back({static_cast<VkDescriptorType>(type), sets * kOfEachTypeInASet});
    }
    return create(vkCreateDescriptorPool,
                  {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr,
                   VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT | VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
                   sets, static_cast<uint32_t>(sizes.size()), sizes.data()});
}

VkDescriptorSet App::descriptor_set(VkDescriptorSetLayout layout, VkDescriptorPool pool) {
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                           pool ? pool : descriptor_pool(), 1, &layout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    check(vkAllocateDescriptorSets(device, &info, &set));
    return set;
}

void App::write(VkDescriptorSet set, const DescriptorWrite& what) {
    const VkDescriptorBufferInfo buffer{what.buffer, what.offset, what.range};
    const VkDescriptorImageInfo image{what.sampler, what.view, what.layout};
    const VkWriteDescriptorSet info{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    nullptr,
                                    set,
                                    what.binding,
                                    what.element,
                                    1,
                                    what.type,
                                    what.buffer ? nullptr : &image,
                                    what.buffer ? &buffer : nullptr};
    vkUpdateDescriptorSets(device, 1, &info, 0, nullptr);
}

std::vector<uint32_t> spirv(std::string_view file) {
    const std::string path = FENCEPOST_SHADER_DIR "/" + std::string(file) + ".spv";
    const size_t size = std::filesystem::file_size(path);
    std::vector<uint32_t> code(size / sizeof(uint32_t));
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char*>(code.data()), static_cast<std::streamsize>(size));
    return code;
}

VkShaderModule App::shader(std::string_view file) {
    const std::vector code = spirv(file);
    return create(vkCreateShaderModule, {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                         code.size() * sizeof(uint32_t), code.data()});
}

VkPipelineLayout App::pipeline_layout(const std::vector<VkDescriptorSetLayout>& sets) {
    return create(vkCreatePipelineLayout, {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0,
                                           static_cast<uint32_t>(sets.size()), sets.data(), 1, &kPushConstants});
}

Pipeline App::compute_pipeline(std::string_view file, const std::vector<VkDescriptorSetLayout>& sets,
                               const VkSpecializationInfo* constants) {
    Pipeline result{.layout = pipeline_layout(sets)};
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0,
                                           stage(VK_SHADER_STAGE_COMPUTE_BIT, shader(file), constants), result.layout};
    check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &result.handle));
    own(result.handle);
    return result;
}

Pipeline App::graphics_pipeline(const RenderTarget& target, const std::vector<VkDescriptorSetLayout>& sets,
                                std::string_view fragment, std::string_view vertex) {
    return graphics_pipeline({.sets = sets,
                              .fragment = fragment,
                              .vertex = vertex,
                              .render_pass = target.render_pass,
                              .extent = target.extent});
}

Pipeline App::graphics_pipeline(const GraphicsOptions& options) {
    Pipeline result{.layout = pipeline_layout(options.sets), .bind_point = VK_PIPELINE_BIND_POINT_GRAPHICS};
    const auto first_stage =
        options.vertex.ends_with(".mesh") ? VK_SHADER_STAGE_MESH_BIT_EXT : VK_SHADER_STAGE_VERTEX_BIT;
    const VkPipelineShaderStageCreateInfo stages[] = {stage(first_stage, shader(options.vertex)),
                                                      stage(VK_SHADER_STAGE_FRAGMENT_BIT, shader(options.fragment))};
    const VkVertexInputBindingDescription binding{0, 4 * sizeof(float)};
    const VkVertexInputAttributeDescription attribute{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT};
    const VkPipelineVertexInputStateCreateInfo input{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, 1, &binding, 1, &attribute};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkViewport viewport{0, 0, static_cast<float>(options.extent.width), static_cast<float>(options.extent.height),
                              0, 1};
    const VkRect2D scissor{{}, options.extent};
    const VkPipelineViewportStateCreateInfo viewports{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineColorBlendAttachmentState attachment{.blendEnable = options.blends,
                                                         .srcColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                                         .dstColorBlendFactor = options.destination_factor,
                                                         .colorWriteMask = 0xf};
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = options.colors,
                                                    .pAttachments = &attachment};
    VkPipelineDepthStencilStateCreateInfo depth_stencil = options.depth_stencil;
    depth_stencil.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO;
    const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
                                                   static_cast<uint32_t>(options.dynamic.size()),
                                                   options.dynamic.data()};
    const VkFormat color_format = ImageOptions{}.format;
    const bool has_stencil = options.depth_format >= VK_FORMAT_S8_UINT;
    const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  nullptr,
                                                  options.view_mask,
                                                  options.colors,
                                                  &color_format,
                                                  options.depth_format,
                                                  has_stencil ? options.depth_format : VK_FORMAT_UNDEFINED};
    VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                      .pNext = options.render_pass ? nullptr : &rendering,
                                      .stageCount = 2,
                                      .pStages = stages,
                                      .pVertexInputState = &input,
                                      .pInputAssemblyState = &assembly,
                                      .pViewportState = &viewports,
                                      .pRasterizationState = &raster,
                                      .pMultisampleState = &samples,
                                      .pDepthStencilState = &depth_stencil,
                                      .pColorBlendState = &blend,
                                      .pDynamicState = options.dynamic.empty() ? nullptr : &dynamic,
                                      .layout = result.layout,
                                      .renderPass = options.render_pass,
                                      .subpass = options.subpass};
    if (options.adjust) options.adjust(info);
    check(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &result.handle));
    own(result.handle);
    return result;
}

RenderTarget App::render_target() {
    const ImageOptions options{.layout = VK_IMAGE_LAYOUT_UNDEFINED};
    RenderTarget target{.image = image(options), .extent = {options.size, options.size}};
    const VkAttachmentDescription attachment{.format = options.format,
                                             .samples = VK_SAMPLE_COUNT_1_BIT,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                             .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                             .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                             .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                             .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_GENERAL};
    const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
    target.render_pass = create(vkCreateRenderPass,
                                {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass});
    target.framebuffer =
        create(vkCreateFramebuffer, {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, target.render_pass, 1,
                                     &target.image.view, options.size, options.size, 1});
    return target;
}

void App::begin_pass(VkCommandBuffer commands, const RenderTarget& target, VkSubpassContents contents) {
    const VkClearValue black{};
    const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                     nullptr,
                                     target.render_pass,
                                     target.framebuffer,
                                     {{}, target.extent},
                                     1,
                                     &black};
    vkCmdBeginRenderPass(commands, &info, contents);
}

void App::bind(VkCommandBuffer commands, const Pipeline& pipeline, const std::vector<VkDescriptorSet>& sets,
               const std::vector<uint32_t>& dynamic_offsets) {
    vkCmdBindPipeline(commands, pipeline.bind_point, pipeline);
    if (sets.empty()) return;
    vkCmdBindDescriptorSets(commands, pipeline.bind_point, pipeline.layout, 0, static_cast<uint32_t>(sets.size()),
                            sets.data(), static_cast<uint32_t>(dynamic_offsets.size()), dynamic_offsets.data());
}

void App::push(VkCommandBuffer commands, const Pipeline& pipeline, const std::vector<uint32_t>& words) {
    vkCmdPushConstants(commands, pipeline.layout, kPushConstants.stageFlags, 0,
                       static_cast<uint32_t>(words.size() * sizeof(uint32_t)), words.data());
}

void App::dispatch(VkCommandBuffer commands, const Pipeline& pipeline, const std::vector<VkDescriptorSet>& sets,
                   const std::vector<uint32_t>& dynamic_offsets) {
    bind(commands, pipeline, sets, dynamic_offsets);
    vkCmdDispatch(commands, 1, 1, 1);
}

}  // namespace fencepost::test
