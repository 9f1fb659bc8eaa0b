#pragma once

#include <vulkan/vulkan_core.h>

#include <span>
#include <string>
#include <string_view>

// What stage and access masks mean, from the specification's tables.
namespace fencepost::barrier_oracle {

using Stages = VkPipelineStageFlags2;
using Accesses = VkAccessFlags2;

namespace stage {
inline constexpr Stages kTop = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT;
inline constexpr Stages kIndirect = VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT;
inline constexpr Stages kIndex = VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT;
inline constexpr Stages kAttribute = VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT;
inline constexpr Stages kVertexInput = VK_PIPELINE_STAGE_2_VERTEX_INPUT_BIT;
inline constexpr Stages kVertex = VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT;
inline constexpr Stages kPreRaster = VK_PIPELINE_STAGE_2_PRE_RASTERIZATION_SHADERS_BIT;
inline constexpr Stages kEarly = VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT;
inline constexpr Stages kFragment = VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;
inline constexpr Stages kLate = VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT;
inline constexpr Stages kColor = VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;
inline constexpr Stages kCompute = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
inline constexpr Stages kCopy = VK_PIPELINE_STAGE_2_COPY_BIT;
inline constexpr Stages kBlit = VK_PIPELINE_STAGE_2_BLIT_BIT;
inline constexpr Stages kResolve = VK_PIPELINE_STAGE_2_RESOLVE_BIT;
inline constexpr Stages kClear = VK_PIPELINE_STAGE_2_CLEAR_BIT;
inline constexpr Stages kTransfer = VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT;
inline constexpr Stages kBottom = VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;
inline constexpr Stages kGraphics = VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT;
inline constexpr Stages kAll = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
// Not a Vulkan stage: where layout transitions and the like run. Only "all commands" includes it.
inline constexpr Stages kUnstaged = Stages{1} << 63;

// The bits that a mask may have in each place.
inline constexpr Stages kInBarrierOfSubpass = kEarly | kFragment | kLate | kColor;
inline constexpr Stages kInSubpass = kInBarrierOfSubpass | kTop | kIndirect | kIndex | kAttribute | kVertexInput |
                                     kVertex | kPreRaster | kBottom | kGraphics | kAll;
inline constexpr Stages kOnComputeQueue =
    kTop | kIndirect | kCompute | kCopy | kBlit | kResolve | kClear | kTransfer | kBottom | kAll;
inline constexpr Stages kOnGraphicsQueue = kInSubpass | kOnComputeQueue;
}  // namespace stage

namespace access {
inline constexpr Accesses kIndirect = VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT;
inline constexpr Accesses kIndex = VK_ACCESS_2_INDEX_READ_BIT;
inline constexpr Accesses kAttribute = VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT;
inline constexpr Accesses kUniform = VK_ACCESS_2_UNIFORM_READ_BIT;
inline constexpr Accesses kInput = VK_ACCESS_2_INPUT_ATTACHMENT_READ_BIT;
inline constexpr Accesses kSampled = VK_ACCESS_2_SHADER_SAMPLED_READ_BIT;
inline constexpr Accesses kStorageRead = VK_ACCESS_2_SHADER_STORAGE_READ_BIT;
inline constexpr Accesses kStorageWrite = VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;
inline constexpr Accesses kShaderRead = VK_ACCESS_2_SHADER_READ_BIT;
inline constexpr Accesses kShaderWrite = VK_ACCESS_2_SHADER_WRITE_BIT;
inline constexpr Accesses kColorRead = VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT;
inline constexpr Accesses kColorWrite = VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT;
inline constexpr Accesses kDepthRead = VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT;
inline constexpr Accesses kDepthWrite = VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
inline constexpr Accesses kTransferRead = VK_ACCESS_2_TRANSFER_READ_BIT;
inline constexpr Accesses kTransferWrite = VK_ACCESS_2_TRANSFER_WRITE_BIT;
inline constexpr Accesses kMemoryRead = VK_ACCESS_2_MEMORY_READ_BIT;
inline constexpr Accesses kMemoryWrite = VK_ACCESS_2_MEMORY_WRITE_BIT;

inline constexpr Accesses kWrites = kStorageWrite | kShaderWrite | kColorWrite | kDepthWrite | kTransferWrite;
inline constexpr Accesses kReads = kIndirect | kIndex | kAttribute | kUniform | kInput | kSampled | kStorageRead |
                                   kShaderRead | kColorRead | kDepthRead | kTransferRead;
inline constexpr Accesses kAny = kReads | kWrites | kMemoryRead | kMemoryWrite;
}  // namespace access

// One half of a dependency.
struct Masks {
    Stages stages = 0;
    Accesses accesses = 0;

    bool operator==(const Masks&) const = default;
    void add(const Masks& more) {
        stages |= more.stages;
        accesses |= more.accesses;
    }
};

// The single stages and access types that a mask names. These make an access scope.
Stages named_stages(Stages mask);
Accesses named_accesses(Accesses mask);
// The stages of a synchronization scope: the named ones, and those logically earlier or later.
Stages first_scope_stages(Stages mask);
Stages second_scope_stages(Stages mask);

// The access bits that are valid beside a stage mask.
Accesses supported_accesses(Stages mask);
// The narrowest masks of the first barrier version that include these.
Masks in_version_1(Masks masks);

struct NamedBit {
    uint64_t bit;
    std::string_view name;  // without the prefix and "_BIT"
};
std::span<const NamedBit> stage_names();
std::span<const NamedBit> access_names();

}  // namespace fencepost::barrier_oracle
