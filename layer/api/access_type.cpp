#include "api/access_type.h"

#include <bit>

namespace fencepost {
namespace {

#define STAGE(name) VK_PIPELINE_STAGE_2_##name
#define ACCESS(name) VK_ACCESS_2_##name

constexpr Stages kTests = STAGE(EARLY_FRAGMENT_TESTS_BIT) | STAGE(LATE_FRAGMENT_TESTS_BIT);
constexpr Stages kBuild = STAGE(ACCELERATION_STRUCTURE_BUILD_BIT_KHR);
constexpr Stages kStructureCopy = kBuild | STAGE(ACCELERATION_STRUCTURE_COPY_BIT_KHR);

// In the order of the first eight shader stage bits; every ray tracing stage is the ninth.
constexpr std::array<Stages, kShaderStages> kShaderStageBits{STAGE(VERTEX_SHADER_BIT),
                                                             STAGE(TESSELLATION_CONTROL_SHADER_BIT),
                                                             STAGE(TESSELLATION_EVALUATION_SHADER_BIT),
                                                             STAGE(GEOMETRY_SHADER_BIT),
                                                             STAGE(FRAGMENT_SHADER_BIT),
                                                             STAGE(COMPUTE_SHADER_BIT),
                                                             STAGE(TASK_SHADER_BIT_EXT),
                                                             STAGE(MESH_SHADER_BIT_EXT),
                                                             STAGE(RAY_TRACING_SHADER_BIT_KHR)};

constexpr std::array<AccessTypeFacts, kAccessTypes> list_types() {
    using enum AccessType;
    std::array<AccessTypeFacts, kAccessTypes> all{};
    const auto read = [&](AccessType type, Stages stages, VkAccessFlags2 access) {
        all[static_cast<size_t>(type)] = {stages, access, false};
    };
    const auto write = [&](AccessType type, Stages stages, VkAccessFlags2 access) {
        all[static_cast<size_t>(type)] = {stages, access, true};
    };
    read(IndirectRead, STAGE(DRAW_INDIRECT_BIT), ACCESS(INDIRECT_COMMAND_READ_BIT));
    read(IndexRead, STAGE(INDEX_INPUT_BIT), ACCESS(INDEX_READ_BIT));
    read(VertexRead, STAGE(VERTEX_ATTRIBUTE_INPUT_BIT), ACCESS(VERTEX_ATTRIBUTE_READ_BIT));
    read(InputAttachmentRead, STAGE(FRAGMENT_SHADER_BIT), ACCESS(INPUT_ATTACHMENT_READ_BIT));
    read(ColorRead, STAGE(COLOR_ATTACHMENT_OUTPUT_BIT), ACCESS(COLOR_ATTACHMENT_READ_BIT));
    write(ColorWrite, STAGE(COLOR_ATTACHMENT_OUTPUT_BIT), ACCESS(COLOR_ATTACHMENT_WRITE_BIT));
    read(DepthLoadRead, STAGE(EARLY_FRAGMENT_TESTS_BIT), ACCESS(DEPTH_STENCIL_ATTACHMENT_READ_BIT));
    write(DepthLoadWrite, STAGE(EARLY_FRAGMENT_TESTS_BIT), ACCESS(DEPTH_STENCIL_ATTACHMENT_WRITE_BIT));
    read(DepthTestRead, kTests, ACCESS(DEPTH_STENCIL_ATTACHMENT_READ_BIT));
    write(DepthTestWrite, kTests, ACCESS(DEPTH_STENCIL_ATTACHMENT_WRITE_BIT));
    write(DepthStoreWrite, STAGE(LATE_FRAGMENT_TESTS_BIT), ACCESS(DEPTH_STENCIL_ATTACHMENT_WRITE_BIT));
    read(ShadingRateRead, STAGE(FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR),
         ACCESS(FRAGMENT_SHADING_RATE_ATTACHMENT_READ_BIT_KHR));
    read(DensityMapRead, STAGE(FRAGMENT_DENSITY_PROCESS_BIT_EXT), ACCESS(FRAGMENT_DENSITY_MAP_READ_BIT_EXT));
    read(CopyRead, STAGE(COPY_BIT), ACCESS(TRANSFER_READ_BIT));
    write(CopyWrite, STAGE(COPY_BIT), ACCESS(TRANSFER_WRITE_BIT));
    read(BlitRead, STAGE(BLIT_BIT), ACCESS(TRANSFER_READ_BIT));
    write(BlitWrite, STAGE(BLIT_BIT), ACCESS(TRANSFER_WRITE_BIT));
    read(ResolveRead, STAGE(RESOLVE_BIT), ACCESS(TRANSFER_READ_BIT));
    write(ResolveWrite, STAGE(RESOLVE_BIT), ACCESS(TRANSFER_WRITE_BIT));
    write(ClearWrite, STAGE(CLEAR_BIT), ACCESS(TRANSFER_WRITE_BIT));
    write(FillWrite, STAGE(CLEAR_BIT), ACCESS(TRANSFER_WRITE_BIT));
    read(ConditionRead, STAGE(CONDITIONAL_RENDERING_BIT_EXT), ACCESS(CONDITIONAL_RENDERING_READ_BIT_EXT));
    write(FeedbackWrite, STAGE(TRANSFORM_FEEDBACK_BIT_EXT), ACCESS(TRANSFORM_FEEDBACK_WRITE_BIT_EXT));
    read(FeedbackCounterRead, STAGE(TRANSFORM_FEEDBACK_BIT_EXT), ACCESS(TRANSFORM_FEEDBACK_COUNTER_READ_BIT_EXT));
    write(FeedbackCounterWrite, STAGE(TRANSFORM_FEEDBACK_BIT_EXT), ACCESS(TRANSFORM_FEEDBACK_COUNTER_WRITE_BIT_EXT));
    read(DrawCounterRead, STAGE(DRAW_INDIRECT_BIT), ACCESS(INDIRECT_COMMAND_READ_BIT));
    read(BuildInputRead, kBuild, ACCESS(SHADER_READ_BIT));
    read(BuildRead, kBuild, ACCESS(ACCELERATION_STRUCTURE_READ_BIT_KHR));
    write(BuildWrite, kBuild, ACCESS(ACCELERATION_STRUCTURE_WRITE_BIT_KHR));
    read(StructureCopyRead, kStructureCopy, ACCESS(ACCELERATION_STRUCTURE_READ_BIT_KHR));
    write(StructureCopyWrite, kStructureCopy, ACCESS(ACCELERATION_STRUCTURE_WRITE_BIT_KHR));
    read(BindingTableRead, STAGE(RAY_TRACING_SHADER_BIT_KHR), ACCESS(SHADER_BINDING_TABLE_READ_BIT_KHR));
    read(HostRead, kHostStage, ACCESS(HOST_READ_BIT));
    read(PresentRead, kAllCommands, 0);
    write(Transition, kAllCommands, 0);
    write(UnknownWrite, kAllCommands, 0);
    for (uint32_t stage = 0; stage < kShaderStages; ++stage) {
        const Stages bit = kShaderStageBits[stage];
        read(shader_access(stage, ShaderAccess::Uniform), bit, ACCESS(UNIFORM_READ_BIT));
        read(shader_access(stage, ShaderAccess::Sampled), bit, ACCESS(SHADER_SAMPLED_READ_BIT));
        read(shader_access(stage, ShaderAccess::StorageRead), bit, ACCESS(SHADER_STORAGE_READ_BIT));
        write(shader_access(stage, ShaderAccess::StorageWrite), bit, ACCESS(SHADER_STORAGE_WRITE_BIT));
        read(shader_access(stage, ShaderAccess::Structure), bit, ACCESS(ACCELERATION_STRUCTURE_READ_BIT_KHR));
    }
    return all;
}

constexpr auto kTypes = list_types();

// Every access bit that a scope can hold the type by.
constexpr VkAccessFlags2 bits_naming(const AccessTypeFacts& type) {
    VkAccessFlags2 bits = type.access | (type.writes ? ACCESS(MEMORY_WRITE_BIT) : ACCESS(MEMORY_READ_BIT));
    if ((type.access & (ACCESS(SHADER_SAMPLED_READ_BIT) | ACCESS(SHADER_STORAGE_READ_BIT) |
                        ACCESS(SHADER_BINDING_TABLE_READ_BIT_KHR))) != 0)
        bits |= ACCESS(SHADER_READ_BIT);
    if (type.access == ACCESS(SHADER_READ_BIT)) bits |= ACCESS(SHADER_STORAGE_READ_BIT);
    if (type.access == ACCESS(SHADER_STORAGE_WRITE_BIT)) bits |= ACCESS(SHADER_WRITE_BIT);
    if (type.access == ACCESS(COLOR_ATTACHMENT_READ_BIT)) bits |= ACCESS(COLOR_ATTACHMENT_READ_NONCOHERENT_BIT_EXT);
    // The chapter on drawing asks for the one bit, and the table of access types allows the other.
    if (&type == &kTypes[static_cast<size_t>(AccessType::DrawCounterRead)])
        bits |= ACCESS(TRANSFORM_FEEDBACK_COUNTER_READ_BIT_EXT);
    return bits;
}

#undef STAGE
#undef ACCESS

using SetOfEachBit = std::array<AccessSet, 64>;

template <typename BitsOf>
constexpr SetOfEachBit sets_by(BitsOf bits_of) {
    SetOfEachBit sets{};
    for (size_t type = 0; type < kTypes.size(); ++type) {
        for (uint64_t bits = bits_of(kTypes[type]); bits != 0; bits &= bits - 1)
            sets[std::countr_zero(bits)] |= AccessSet::of(static_cast<AccessType>(type));
    }
    return sets;
}

constexpr SetOfEachBit kAtStage =
    sets_by([](const AccessTypeFacts& type) { return type.stages | (type.stages != kHostStage ? kAllCommands : 0); });
constexpr SetOfEachBit kWithAccess = sets_by(bits_naming);
constexpr AccessSet kWrites = kWithAccess[std::countr_zero(VK_ACCESS_2_MEMORY_WRITE_BIT)];

AccessSet accesses_of_bits(const SetOfEachBit& table, uint64_t bits) {
    AccessSet set;
    for (; bits != 0; bits &= bits - 1) set |= table[std::countr_zero(bits)];
    return set;
}

}  // namespace

constinit const std::array<AccessTypeFacts, kAccessTypes> kAccessTypeFacts = kTypes;

uint32_t index_of_stage(VkShaderStageFlagBits stage) {
    return std::min<uint32_t>(std::countr_zero(static_cast<uint32_t>(stage)), kShaderStages - 1);
}

AccessSet access_scope(Stages stages, VkAccessFlags2 access) {
    if (access == 0) return {};
    return accesses_of_bits(kAtStage, named_stages(stages) | (stages & kHostStage)) &
           accesses_of_bits(kWithAccess, access);
}

Dependency::Dependency(const BarrierMasks& masks)
    : source{source_scope(masks.source_stages), access_scope(masks.source_stages, masks.source_access) & kWrites},
      destination{destination_scope(masks.destination_stages),
                  access_scope(masks.destination_stages, masks.destination_access)} {}

}  // namespace fencepost
