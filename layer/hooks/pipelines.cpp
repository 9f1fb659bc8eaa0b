#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "objects/pipeline.h"

namespace fencepost::hooks {
namespace {

// The code is only copied here. It is parsed if a rule ever needs to know what it accesses.
std::shared_ptr<ShaderCode> copy_code(const VkShaderModuleCreateInfo& info) {
    auto code = std::make_shared<ShaderCode>();
    if (info.pCode != nullptr) code->words.assign(info.pCode, info.pCode + info.codeSize / sizeof(uint32_t));
    return code;
}

void add_stage(Call& call, Pipeline& pipeline, const VkPipelineShaderStageCreateInfo& info) {
    const auto* module = call.find<ShaderModule>(info.module);
    const auto* inline_code =
        find_chained<VkShaderModuleCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    pipeline.stages.push_back({module != nullptr        ? module->code
                               : inline_code != nullptr ? copy_code(*inline_code)
                                                        : nullptr,
                               info.pName, info.stage});
}

bool is_dynamic(const VkGraphicsPipelineCreateInfo& info, VkDynamicState state) {
    if (info.pDynamicState == nullptr) return false;
    const auto states = array_of(info.pDynamicState->pDynamicStates, info.pDynamicState->dynamicStateCount);
    return std::ranges::find(states, state) != states.end();
}

void add_vertex_input(Pipeline& pipeline, const VkPipelineVertexInputStateCreateInfo& input) {
    for (const auto& each : array_of(input.pVertexAttributeDescriptions, input.vertexAttributeDescriptionCount)) {
        pipeline.vertex_attributes.push_back(
            {each.location, each.binding, ByteRange::of(each.offset, texel_block(each.format).bytes)});
    }
    for (const auto& binding : array_of(input.pVertexBindingDescriptions, input.vertexBindingDescriptionCount)) {
        const bool per_instance = binding.inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
        const bool may_have_divisor = per_instance && input.pNext != nullptr;
        if (!may_have_divisor) pipeline.vertex_bindings.push_back({binding.binding, binding.stride, per_instance});
    }
}

void describe(Call& call, Pipeline& pipeline, const VkGraphicsPipelineCreateInfo& info) {
    // With libraries or shader groups, some members are ignored and may be garbage, so such a pipeline stays unknown.
    if ((info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0 ||
        has_chained(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR) ||
        has_chained(info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT) ||
        has_chained(info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV)) {
        return;
    }
    const bool discards = !is_dynamic(info, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE) &&
                          info.pRasterizationState != nullptr &&
                          info.pRasterizationState->rasterizerDiscardEnable == VK_TRUE;
    bool has_vertex_stage = false;
    for (const auto& stage : array_of(info.pStages, info.stageCount)) {
        has_vertex_stage |= stage.stage == VK_SHADER_STAGE_VERTEX_BIT;
        if (!discards || stage.stage != VK_SHADER_STAGE_FRAGMENT_BIT) add_stage(call, pipeline, stage);
    }
    if (!has_vertex_stage || info.pVertexInputState == nullptr || is_dynamic(info, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT))
        return;
    pipeline.dynamic_strides = is_dynamic(info, VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);
    add_vertex_input(pipeline, *info.pVertexInputState);
}

}  // namespace

void after_vkCreateShaderModule(Call& call, VkResult result, const VkShaderModuleCreateInfo* info,
                                const VkAllocationCallbacks*, VkShaderModule* handle) {
    auto* module = result == VK_SUCCESS ? call.find<ShaderModule>(*handle) : nullptr;
    if (module != nullptr) module->code = copy_code(*info);
}

void after_vkCreatePipelineCache(Call& call, VkResult result, const VkPipelineCacheCreateInfo* info,
                                 const VkAllocationCallbacks*, VkPipelineCache* handle) {
    auto* cache = result == VK_SUCCESS ? call.find<PipelineCache>(*handle) : nullptr;
    if (cache != nullptr) cache->flags = info->flags;
}

void after_vkCreateGraphicsPipelines(Call& call, VkResult, VkPipelineCache, uint32_t count,
                                     const VkGraphicsPipelineCreateInfo* infos, const VkAllocationCallbacks*,
                                     VkPipeline* handles) {
    for (uint32_t i = 0; i < count; ++i) {
        if (auto* pipeline = call.find<Pipeline>(handles[i])) describe(call, *pipeline, infos[i]);
    }
}

void after_vkCreateComputePipelines(Call& call, VkResult, VkPipelineCache, uint32_t count,
                                    const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks*,
                                    VkPipeline* handles) {
    for (uint32_t i = 0; i < count; ++i) {
        if (auto* pipeline = call.find<Pipeline>(handles[i])) add_stage(call, *pipeline, infos[i].stage);
    }
}

}  // namespace fencepost::hooks
