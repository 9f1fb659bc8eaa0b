#include "api/stages.h"

#include <array>
#include <bit>
#include <span>

namespace fencepost {
namespace {

constexpr Stages kIndirect = VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT;
constexpr Stages kEarlyTests = VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT;
constexpr Stages kFragment = VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;
constexpr Stages kLateTests = VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT;
constexpr Stages kColorOutput = VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;
constexpr Stages kShadingRate = VK_PIPELINE_STAGE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR;
constexpr Stages kDensity = VK_PIPELINE_STAGE_2_FRAGMENT_DENSITY_PROCESS_BIT_EXT;
constexpr Stages kTask = VK_PIPELINE_STAGE_2_TASK_SHADER_BIT_EXT;
constexpr Stages kMesh = VK_PIPELINE_STAGE_2_MESH_SHADER_BIT_EXT;

// Each pipeline's stages in logical order.
constexpr std::array kPrimitivePipeline{kIndirect,
                                        VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT,
                                        VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT,
                                        VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT,
                                        VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT,
                                        VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT,
                                        VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT,
                                        VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT,
                                        kShadingRate,
                                        kEarlyTests,
                                        kFragment,
                                        kLateTests,
                                        kColorOutput};
constexpr std::array kMeshPipeline{kIndirect,   kTask,     kMesh,      kShadingRate,
                                   kEarlyTests, kFragment, kLateTests, kColorOutput};
constexpr std::array kDensityPipeline{kDensity, kEarlyTests, kFragment, kLateTests, kColorOutput};
constexpr std::array kComputePipeline{kIndirect, VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT};
constexpr std::array kRayTracingPipeline{kIndirect, VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR};
constexpr std::array<std::span<const Stages>, 5> kPipelines{kPrimitivePipeline, kMeshPipeline, kDensityPipeline,
                                                            kComputePipeline, kRayTracingPipeline};

constexpr Stages union_of(std::span<const Stages> stages) {
    Stages all = 0;
    for (const Stages stage : stages) all |= stage;
    return all;
}

struct Group {
    Stages name;
    Stages members;
};
constexpr std::array<Group, 4> kGroups{{
    {VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT, union_of(kPrimitivePipeline) | union_of(kMeshPipeline) | kDensity |
                                               VK_PIPELINE_STAGE_2_CONDITIONAL_RENDERING_BIT_EXT},
    {VK_PIPELINE_STAGE_2_VERTEX_INPUT_BIT,
     VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT | VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT},
    {VK_PIPELINE_STAGE_2_PRE_RASTERIZATION_SHADERS_BIT, VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT |
                                                            VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT |
                                                            VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT |
                                                            VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT | kTask | kMesh},
    {VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT, VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_BLIT_BIT |
                                               VK_PIPELINE_STAGE_2_RESOLVE_BIT | VK_PIPELINE_STAGE_2_CLEAR_BIT |
                                               VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_COPY_BIT_KHR},
}};

constexpr Stages spell_out(Stages mask) {
    Stages named = mask & ~(VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT);
    for (const Group& group : kGroups) {
        if ((mask & group.name) != 0) named = (named & ~group.name) | group.members;
    }
    return named;
}

constexpr Stages widen(Stages mask, bool to_later) {
    const Stages named = spell_out(mask);
    Stages scope = named;
    for (const auto pipeline : kPipelines) {
        bool reached = false;
        for (size_t i = 0; i < pipeline.size(); ++i) {
            const Stages stage = pipeline[to_later ? i : pipeline.size() - 1 - i];
            reached |= (named & stage) != 0;
            if (reached) scope |= stage;
        }
    }
    return scope;
}

using ScopeOfEachBit = std::array<Stages, 64>;

constexpr ScopeOfEachBit scopes(bool to_later, Stages everything) {
    ScopeOfEachBit all{};
    for (size_t bit = 0; bit < all.size(); ++bit) {
        const Stages stage = Stages{1} << bit;
        all[bit] = (stage & (kAllCommands | everything)) != 0 ? kEveryDeviceStage : widen(stage, to_later);
    }
    return all;
}

constexpr ScopeOfEachBit kSourceScopes = scopes(false, VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT);
constexpr ScopeOfEachBit kDestinationScopes = scopes(true, VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT);

Stages look_up(const ScopeOfEachBit& table, Stages mask) {
    Stages scope = 0;
    for (; mask != 0; mask &= mask - 1) scope |= table[std::countr_zero(mask)];
    return scope;
}

}  // namespace

Stages named_stages(Stages mask) { return spell_out(mask) & ~kHostStage; }
Stages source_scope(Stages mask) { return look_up(kSourceScopes, mask); }
Stages destination_scope(Stages mask) { return look_up(kDestinationScopes, mask); }

}  // namespace fencepost
