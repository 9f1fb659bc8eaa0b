#include "barrier_oracle/masks.h"

namespace fencepost::barrier_oracle {
namespace {

using namespace stage;

// The simulated GPU has no tessellation or geometry shaders.
constexpr Stages kGraphicsPipeline[] = {kIndirect, kIndex, kAttribute, kVertex, kEarly, kFragment, kLate, kColor};

constexpr Stages kGraphicsStages = kIndirect | kIndex | kAttribute | kVertex | kInBarrierOfSubpass;
constexpr Stages kTransferStages = kCopy | kBlit | kResolve | kClear;
constexpr Stages kEveryStage = kGraphicsStages | kCompute | kTransferStages | kUnstaged;

constexpr NamedBit kStageNames[] = {{kTop, "TOP_OF_PIPE"},
                                    {kIndirect, "DRAW_INDIRECT"},
                                    {kIndex, "INDEX_INPUT"},
                                    {kAttribute, "VERTEX_ATTRIBUTE_INPUT"},
                                    {kVertexInput, "VERTEX_INPUT"},
                                    {kVertex, "VERTEX_SHADER"},
                                    {kPreRaster, "PRE_RASTERIZATION_SHADERS"},
                                    {kEarly, "EARLY_FRAGMENT_TESTS"},
                                    {kFragment, "FRAGMENT_SHADER"},
                                    {kLate, "LATE_FRAGMENT_TESTS"},
                                    {kColor, "COLOR_ATTACHMENT_OUTPUT"},
                                    {kCompute, "COMPUTE_SHADER"},
                                    {kCopy, "COPY"},
                                    {kBlit, "BLIT"},
                                    {kResolve, "RESOLVE"},
                                    {kClear, "CLEAR"},
                                    {kTransfer, "TRANSFER"},
                                    {kTransfer, "ALL_TRANSFER"},
                                    {kBottom, "BOTTOM_OF_PIPE"},
                                    {kGraphics, "ALL_GRAPHICS"},
                                    {kAll, "ALL_COMMANDS"}};

constexpr NamedBit kAccessNames[] = {{access::kIndirect, "INDIRECT_COMMAND_READ"},
                                     {access::kIndex, "INDEX_READ"},
                                     {access::kAttribute, "VERTEX_ATTRIBUTE_READ"},
                                     {access::kUniform, "UNIFORM_READ"},
                                     {access::kInput, "INPUT_ATTACHMENT_READ"},
                                     {access::kSampled, "SHADER_SAMPLED_READ"},
                                     {access::kStorageRead, "SHADER_STORAGE_READ"},
                                     {access::kStorageWrite, "SHADER_STORAGE_WRITE"},
                                     {access::kShaderRead, "SHADER_READ"},
                                     {access::kShaderWrite, "SHADER_WRITE"},
                                     {access::kColorRead, "COLOR_ATTACHMENT_READ"},
                                     {access::kColorWrite, "COLOR_ATTACHMENT_WRITE"},
                                     {access::kDepthRead, "DEPTH_STENCIL_ATTACHMENT_READ"},
                                     {access::kDepthWrite, "DEPTH_STENCIL_ATTACHMENT_WRITE"},
                                     {access::kTransferRead, "TRANSFER_READ"},
                                     {access::kTransferWrite, "TRANSFER_WRITE"},
                                     {access::kMemoryRead, "MEMORY_READ"},
                                     {access::kMemoryWrite, "MEMORY_WRITE"}};

constexpr uint64_t if_any(uint64_t present, uint64_t bits) { return present != 0 ? bits : 0; }

constexpr uint64_t replace(uint64_t mask, uint64_t bits, uint64_t with) {
    return (mask & ~bits) | if_any(mask & bits, with);
}

}  // namespace

Stages named_stages(Stages mask) {
    return (mask & kEveryStage) | if_any(mask & kAll, kEveryStage) | if_any(mask & kGraphics, kGraphicsStages) |
           if_any(mask & kTransfer, kTransferStages) | if_any(mask & kVertexInput, kIndex | kAttribute) |
           if_any(mask & kPreRaster, kVertex);
}

Accesses named_accesses(Accesses mask) {
    using namespace access;
    return mask | if_any(mask & kMemoryRead, kReads) | if_any(mask & kMemoryWrite, kWrites) |
           if_any(mask & kShaderRead, kSampled | kStorageRead) | if_any(mask & kShaderWrite, kStorageWrite);
}

Stages first_scope_stages(Stages mask) {
    const Stages named = named_stages(replace(mask, kBottom, kAll));
    Stages scope = named | if_any(named & kCompute, kIndirect);
    Stages earlier = 0;
    for (const Stages each : kGraphicsPipeline) {
        scope |= if_any(named & each, earlier);
        earlier |= each;
    }
    return scope;
}

Stages second_scope_stages(Stages mask) {
    const Stages named = named_stages(replace(mask, kTop, kAll));
    Stages scope = named | if_any(named & kIndirect, kCompute);
    Stages later = kGraphicsStages;
    for (const Stages each : kGraphicsPipeline) {
        later &= ~each;
        scope |= if_any(named & each, later);
    }
    return scope;
}

Accesses supported_accesses(Stages mask) {
    const Stages named = named_stages(mask);
    constexpr Accesses kOfShaders = access::kUniform | access::kSampled | access::kStorageRead | access::kStorageWrite |
                                    access::kShaderRead | access::kShaderWrite;
    return access::kMemoryRead | access::kMemoryWrite | if_any(named & kIndirect, access::kIndirect) |
           if_any(named & kIndex, access::kIndex) | if_any(named & kAttribute, access::kAttribute) |
           if_any(named & (kVertex | kFragment | kCompute), kOfShaders) | if_any(named & kFragment, access::kInput) |
           if_any(named & (kEarly | kLate), access::kDepthRead | access::kDepthWrite) |
           if_any(named & kColor, access::kColorRead | access::kColorWrite) |
           if_any(named & kTransferStages & ~kClear, access::kTransferRead) |
           if_any(named & kTransferStages, access::kTransferWrite);
}

Masks in_version_1(Masks masks) {
    masks.stages = replace(masks.stages, kTransferStages, kTransfer);
    masks.stages = replace(masks.stages, kIndex | kAttribute, kVertexInput);
    masks.stages = replace(masks.stages, kPreRaster, kVertex);
    masks.accesses = replace(masks.accesses, access::kSampled | access::kStorageRead, access::kShaderRead);
    masks.accesses = replace(masks.accesses, access::kStorageWrite, access::kShaderWrite);
    return masks;
}

std::span<const NamedBit> stage_names() { return kStageNames; }
std::span<const NamedBit> access_names() { return kAccessNames; }

}  // namespace fencepost::barrier_oracle
