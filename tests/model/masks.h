#pragma once

#include "api/access_type.h"

// Short names for the stages and accesses that the tests use.
namespace fencepost::test {

constexpr Stages kTop = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT;
constexpr Stages kBottom = VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;
constexpr Stages kCopy = VK_PIPELINE_STAGE_2_COPY_BIT;
constexpr Stages kTransfer = VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT;
constexpr Stages kCompute = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
constexpr Stages kVertex = VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT;
constexpr Stages kFragment = VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;
constexpr Stages kColor = VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;

constexpr VkAccessFlags2 kTransferRead = VK_ACCESS_2_TRANSFER_READ_BIT;
constexpr VkAccessFlags2 kTransferWrite = VK_ACCESS_2_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags2 kShaderRead = VK_ACCESS_2_SHADER_READ_BIT;
constexpr VkAccessFlags2 kShaderWrite = VK_ACCESS_2_SHADER_WRITE_BIT;
constexpr VkAccessFlags2 kMemoryRead = VK_ACCESS_2_MEMORY_READ_BIT;
constexpr VkAccessFlags2 kMemoryWrite = VK_ACCESS_2_MEMORY_WRITE_BIT;

// The numbers are those of index_of_stage.
constexpr AccessType kVertexShaderRead = shader_access(0, ShaderAccess::StorageRead);
constexpr AccessType kVertexShaderWrite = shader_access(0, ShaderAccess::StorageWrite);
constexpr AccessType kFragmentRead = shader_access(4, ShaderAccess::StorageRead);
constexpr AccessType kComputeRead = shader_access(5, ShaderAccess::StorageRead);
constexpr AccessType kComputeWrite = shader_access(5, ShaderAccess::StorageWrite);
constexpr AccessType kComputeUniformRead = shader_access(5, ShaderAccess::Uniform);

constexpr BarrierMasks kCopyToCompute{kCopy, kTransferWrite, kCompute, kShaderRead};

}  // namespace fencepost::test
