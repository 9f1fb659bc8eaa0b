// Shaders and pipelines. Their code is only copied here, and parsed when a recording first binds them.
#include <cstring>

#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "hooks/draw_state.h"

namespace fencepost::hooks {
namespace {

using namespace draw_state;

constexpr VkFlags kVertexInputPart = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
constexpr VkFlags kPreRasterizationPart = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
constexpr VkFlags kFragmentPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
constexpr VkFlags kOutputPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;

std::shared_ptr<const shaders::Code> copy_code(const void* code, size_t bytes) {
    return std::make_shared<const shaders::Code>(
        array_of(static_cast<const uint32_t*>(code), bytes / sizeof(uint32_t)));
}

shaders::StageSource stage_source(std::shared_ptr<const shaders::Code> code, const char* name,
                                  VkShaderStageFlagBits stage, const VkSpecializationInfo* constants) {
    shaders::StageSource source{std::move(code), name != nullptr ? name : "", stage};
    if (constants == nullptr || constants->pData == nullptr) return source;
    for (const VkSpecializationMapEntry& entry : array_of(constants->pMapEntries, constants->mapEntryCount)) {
        if (entry.size > sizeof(uint64_t) || entry.offset + entry.size > constants->dataSize) continue;
        source.constants.push_back({entry.constantID});
        std::memcpy(&source.constants.back().bits, static_cast<const std::byte*>(constants->pData) + entry.offset,
                    entry.size);
    }
    return source;
}

// A pipeline that is made from binaries ignores its modules and their code, which may then point anywhere.
void add_stages(Call& call, PipelineSource& source, const void* chain,
                std::span<const VkPipelineShaderStageCreateInfo> stages, VkShaderStageFlags wanted) {
    const auto* binaries = find_chained<newer::PipelineBinaryInfo>(chain);
    source.complete &= binaries == nullptr || binaries->count == 0;
    for (const VkPipelineShaderStageCreateInfo& info : source.complete ? stages : stages.first(0)) {
        if ((info.stage & wanted) == 0) continue;
        const auto* module = call.find<ShaderModule>(info.module);
        const auto* given =
            find_chained<VkShaderModuleCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        source.stages.push_back(stage_source(module != nullptr  ? module->code
                                             : given != nullptr ? copy_code(given->pCode, given->codeSize)
                                                                : nullptr,
                                             info.pName, info.stage, info.pSpecializationInfo));
    }
}

void add_libraries(Call& call, PipelineSource& source, const VkPipelineLibraryCreateInfoKHR* libraries) {
    for (VkPipeline handle : libraries != nullptr ? array_of(libraries->pLibraries, libraries->libraryCount)
                                                  : std::span<const VkPipeline>()) {
        auto* library = call.find<Pipeline>(handle);
        const PipelineSource part = library != nullptr ? library->source() : PipelineSource{};
        source.stages.insert(source.stages.end(), part.stages.begin(), part.stages.end());
        source.attributes.insert(source.attributes.end(), part.attributes.begin(), part.attributes.end());
        source.state |= part.state;
        source.dynamic_state |= part.dynamic_state;
        source.complete &= part.complete;
    }
}

uint64_t bits_of(VkDynamicState state) {
    switch (state) {
        case VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT:
            return kColorMask * kEachSlot;
        case VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT:
            return kColorEnabled * kEachSlot;
        // A dynamic equation is not followed, so such blending never counts.
        case VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT:
        case VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT:
            return (kBlends | kBlendReads) * kEachSlot;
        case VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE:
            return kDepthTest;
        case VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE:
            return kDepthWrite;
        case VK_DYNAMIC_STATE_DEPTH_COMPARE_OP:
            return kDepthCompares;
        case VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE:
            return kStencilTest;
        case VK_DYNAMIC_STATE_STENCIL_OP:
            return kStencilChanges * 3;
        case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK:
            return kStencilMask * 3;
        case VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE:
            return kDiscards;
        case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE:
            return kVertexStrides;
        case VK_DYNAMIC_STATE_VERTEX_INPUT_EXT:
            return kVertexInput;
        default:
            return 0;
    }
}

void add_vertex_input(PipelineSource& source, const VkPipelineVertexInputStateCreateInfo& input) {
    const auto bindings = array_of(input.pVertexBindingDescriptions, input.vertexBindingDescriptionCount);
    for (const auto& each : array_of(input.pVertexAttributeDescriptions, input.vertexAttributeDescriptionCount)) {
        const auto binding = std::ranges::find(bindings, each.binding, &VkVertexInputBindingDescription::binding);
        if (binding == bindings.end()) continue;
        source.attributes.push_back({ByteRange::of(each.offset, texel_block(each.format).bytes), each.location,
                                     each.binding, binding->stride, binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE,
                                     input.pNext != nullptr});
    }
}

uint64_t depth_state(const VkPipelineDepthStencilStateCreateInfo& info) {
    const auto face = [](const VkStencilOpState& state) {
        return bit_if(changes_stencil(state.failOp, state.passOp, state.depthFailOp), kStencilChanges) |
               bit_if(state.writeMask != 0, kStencilMask);
    };
    return bit_if(info.depthTestEnable, kDepthTest) | bit_if(info.depthWriteEnable, kDepthWrite) |
           bit_if(compares(info.depthCompareOp), kDepthCompares) | bit_if(info.stencilTestEnable, kStencilTest) |
           face(info.front) | face(info.back) << 1;
}

bool reads_destination(const VkPipelineColorBlendAttachmentState& blend) {
    return blend.blendEnable != VK_FALSE && blend.dstColorBlendFactor != VK_BLEND_FACTOR_ZERO;
}

// Compositors draw even opaque content with premultiplied "over", where an alpha of 1 leaves nothing of what was there.
bool depends_on_destination(const VkPipelineColorBlendAttachmentState& blend) {
    const bool is_premultiplied_over = blend.srcColorBlendFactor == VK_BLEND_FACTOR_ONE &&
                                       blend.dstColorBlendFactor == VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
    return reads_destination(blend) && !is_premultiplied_over;
}

// Additive blending always shows what was there. Any other factor is zero for some fragment or constant.
bool may_cover(const VkPipelineColorBlendAttachmentState& blend) {
    return blend.dstColorBlendFactor != VK_BLEND_FACTOR_ONE;
}

uint64_t color_state(const VkPipelineColorBlendStateCreateInfo& info) {
    const auto* enables = find_chained<VkPipelineColorWriteCreateInfoEXT>(
        info.pNext, VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT);
    uint64_t state = 0;
    for (uint32_t slot = 0; slot < kColorSlots; ++slot) {
        const bool is_enabled =
            enables == nullptr || slot >= enables->attachmentCount || enables->pColorWriteEnables[slot] != VK_FALSE;
        state |= bit_if(is_enabled, kColorEnabled << slot);
        if (slot >= info.attachmentCount || info.pAttachments == nullptr) continue;
        const VkPipelineColorBlendAttachmentState& each = info.pAttachments[slot];
        state |= bit_if(reads_destination(each), kBlendReads << slot);
        state |= bit_if(each.colorWriteMask != 0, kColorMask << slot) |
                 bit_if(depends_on_destination(each), kBlends << slot) | bit_if(may_cover(each), kMayCover << slot);
    }
    return state;
}

// Which kinds of attachment the pipeline is for. The state of any other is ignored, and may point anywhere.
std::pair<bool, bool> has_color_and_depth(Call& call, const VkGraphicsPipelineCreateInfo& info, VkFlags parts) {
    if (info.renderPass == VK_NULL_HANDLE) {
        const auto* formats =
            find_chained<VkPipelineRenderingCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
        if ((parts & kOutputPart) == 0) return {false, true};
        return {formats != nullptr && formats->colorAttachmentCount > 0,
                formats != nullptr && (formats->depthAttachmentFormat != VK_FORMAT_UNDEFINED ||
                                       formats->stencilAttachmentFormat != VK_FORMAT_UNDEFINED)};
    }
    auto* pass = call.find<RenderPass>(info.renderPass);
    const auto description = pass != nullptr ? pass->description() : nullptr;
    if (!description || info.subpass >= description->subpasses.size()) return {};
    const auto has = [&](AttachmentRole role) {
        return std::ranges::count(description->subpasses[info.subpass].references, role,
                                  &PassDescription::Reference::role) != 0;
    };
    return {has(AttachmentRole::Color), has(AttachmentRole::DepthStencil)};
}

// Which parts of a whole pipeline its create info describes itself.
VkFlags parts_of(const VkGraphicsPipelineCreateInfo& info, const VkPipelineLibraryCreateInfoKHR* libraries) {
    if (const auto* named = find_chained<VkGraphicsPipelineLibraryCreateInfoEXT>(
            info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT))
        return named->flags;
    const auto* flags2 = find_chained<newer::PipelineCreateFlags2>(info.pNext);
    const bool is_library =
        ((flags2 != nullptr ? flags2->flags : info.flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
    return is_library || (libraries != nullptr && libraries->libraryCount > 0)
               ? 0
               : kVertexInputPart | kPreRasterizationPart | kFragmentPart | kOutputPart;
}

PipelineSource describe(Call& call, const VkGraphicsPipelineCreateInfo& info) {
    PipelineSource source{
        .complete = !has_chained(info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV)};
    if (!source.complete) return source;
    const auto* libraries =
        find_chained<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    add_libraries(call, source, libraries);
    VkFlags parts = parts_of(info, libraries);
    if (parts == 0) return source;
    if (const auto* dynamic = info.pDynamicState) {
        for (const VkDynamicState state : array_of(dynamic->pDynamicStates, dynamic->dynamicStateCount))
            source.dynamic_state |= bits_of(state);
    }
    if ((parts & kPreRasterizationPart) != 0 && (source.dynamic_state & kDiscards) == 0 &&
        info.pRasterizationState != nullptr)
        source.state |= bit_if(info.pRasterizationState->rasterizerDiscardEnable, kDiscards);
    if ((source.state & kDiscards) != 0) parts &= ~(kFragmentPart | kOutputPart);

    const VkShaderStageFlags wanted =
        ((parts & kFragmentPart) != 0 ? VK_SHADER_STAGE_FRAGMENT_BIT : 0) |
        ((parts & kPreRasterizationPart) != 0 ? ~VkShaderStageFlags{VK_SHADER_STAGE_FRAGMENT_BIT} : 0);
    if (wanted != 0) add_stages(call, source, info.pNext, array_of(info.pStages, info.stageCount), wanted);
    if (!source.complete) return source;
    const bool has_mesh =
        std::ranges::count(source.stages, VK_SHADER_STAGE_MESH_BIT_EXT, &shaders::StageSource::stage) != 0;
    if ((parts & kVertexInputPart) != 0 && !has_mesh && (source.dynamic_state & kVertexInput) == 0 &&
        info.pVertexInputState != nullptr)
        add_vertex_input(source, *info.pVertexInputState);

    source.state |= bit_if(chain_remaps_colors(info.pNext), kRemapsColors);
    const auto [has_color, has_depth] =
        (parts & (kFragmentPart | kOutputPart)) != 0 ? has_color_and_depth(call, info, parts) : std::pair(false, false);
    const auto is_static = [&](uint64_t bits) { return (source.dynamic_state & bits) != bits; };
    if ((parts & kFragmentPart) != 0 && has_depth &&
        is_static(kDepthTest | kDepthWrite | kDepthCompares | kStencilTest | kStencilChanges | kStencilMask) &&
        info.pDepthStencilState != nullptr) {
        source.state |= depth_state(*info.pDepthStencilState);
    } else if ((parts & kFragmentPart) != 0 && has_depth) {
        source.state |= kStencilMask * 3;
    }
    if ((parts & kOutputPart) != 0 && has_color && is_static(kColorMask | kBlends) &&
        info.pColorBlendState != nullptr) {
        source.state |= color_state(*info.pColorBlendState);
    } else if ((parts & kOutputPart) != 0) {
        source.state |= kColorEnabled * kEachSlot;
    }
    // Their flags, which ask for rasterization order, are never dynamic.
    const auto has_flags = [](const auto* state) { return state != nullptr && state->flags != 0; };
    if (((parts & kFragmentPart) != 0 && has_depth && has_flags(info.pDepthStencilState)) ||
        ((parts & kOutputPart) != 0 && has_color && has_flags(info.pColorBlendState)))
        call.device().orders_input_attachments = true;
    return source;
}

PipelineSource describe(Call& call, const VkComputePipelineCreateInfo& info) {
    PipelineSource source{.complete = true};
    add_stages(call, source, info.pNext, {&info.stage, 1}, VK_SHADER_STAGE_ALL);
    return source;
}

PipelineSource describe(Call& call, const VkRayTracingPipelineCreateInfoKHR& info) {
    PipelineSource source{.complete = true};
    add_libraries(call, source, info.pLibraryInfo);
    add_stages(call, source, info.pNext, array_of(info.pStages, info.stageCount), VK_SHADER_STAGE_ALL);
    return source;
}

template <typename Info>
void describe_each(Call& call, uint32_t count, const Info* infos, const VkPipeline* handles) {
    for (uint32_t i = 0; i < count; ++i) {
        if (auto* pipeline = call.find<Pipeline>(handles[i])) pipeline->describe(describe(call, infos[i]));
    }
}

// The pipelines of a deferred creation exist once it has finished, and its arguments stay valid until then.
void finish_deferred(Call& call, VkDeferredOperationKHR handle) {
    auto* operation = call.find<DeferredOperation>(handle);
    const DeferredOperation::Pipelines made = operation != nullptr ? operation->take() : DeferredOperation::Pipelines{};
    for (uint32_t i = 0; i < made.sources.size(); ++i) {
        if (auto* pipeline = static_cast<Pipeline*>(call.created(Pipeline::kType, made.handles[i])))
            pipeline->describe(PipelineSource(made.sources[i]));
    }
}

}  // namespace

void after_vkCreateShaderModule(Call& call, VkResult result, const VkShaderModuleCreateInfo* info,
                                const VkAllocationCallbacks*, VkShaderModule* handle) {
    if (auto* module = result == VK_SUCCESS ? call.find<ShaderModule>(*handle) : nullptr)
        module->code = copy_code(info->pCode, info->codeSize);
}

void after_vkCreateShadersEXT(Call& call, VkResult, uint32_t count, const VkShaderCreateInfoEXT* infos,
                              const VkAllocationCallbacks*, VkShaderEXT* handles) {
    for (uint32_t i = 0; i < count; ++i) {
        auto* shader = call.find<ShaderObject>(handles[i]);
        if (shader == nullptr) continue;
        const VkShaderCreateInfoEXT& info = infos[i];
        auto code =
            static_cast<int32_t>(info.codeType) == newer::kSpirvCode ? copy_code(info.pCode, info.codeSize) : nullptr;
        // Colour writes are enabled unless a feature makes that dynamic too.
        shader->describe({.stages = {stage_source(std::move(code), info.pName, info.stage, info.pSpecializationInfo)},
                          .state = kColorEnabled * kEachSlot,
                          .dynamic_state = ~(kColorEnabled * kEachSlot),
                          .complete = true});
    }
}

void after_vkCreatePipelineCache(Call& call, VkResult result, const VkPipelineCacheCreateInfo* info,
                                 const VkAllocationCallbacks*, VkPipelineCache* handle) {
    if (auto* cache = result == VK_SUCCESS ? call.find<PipelineCache>(*handle) : nullptr) cache->flags = info->flags;
}

void after_vkCreateGraphicsPipelines(Call& call, VkResult, VkPipelineCache, uint32_t count,
                                     const VkGraphicsPipelineCreateInfo* infos, const VkAllocationCallbacks*,
                                     VkPipeline* handles) {
    describe_each(call, count, infos, handles);
}

void after_vkCreateComputePipelines(Call& call, VkResult, VkPipelineCache, uint32_t count,
                                    const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks*,
                                    VkPipeline* handles) {
    describe_each(call, count, infos, handles);
}

void after_vkCreateRayTracingPipelinesKHR(Call& call, VkResult result, VkDeferredOperationKHR deferred, VkPipelineCache,
                                          uint32_t count, const VkRayTracingPipelineCreateInfoKHR* infos,
                                          const VkAllocationCallbacks*, VkPipeline* handles) {
    if (result != VK_OPERATION_DEFERRED_KHR) return describe_each(call, count, infos, handles);
    DeferredOperation::Pipelines pending{.handles = handles};
    for (const auto& info : array_of(infos, count)) pending.sources.push_back(describe(call, info));
    if (auto* operation = call.find<DeferredOperation>(deferred)) operation->put(std::move(pending));
}

void after_vkDeferredOperationJoinKHR(Call& call, VkResult result, VkDeferredOperationKHR operation) {
    if (result == VK_SUCCESS) finish_deferred(call, operation);
}

void after_vkGetDeferredOperationResultKHR(Call& call, VkResult result, VkDeferredOperationKHR operation) {
    if (result == VK_SUCCESS) finish_deferred(call, operation);
}

}  // namespace fencepost::hooks
