// The dynamic state that decides what a draw touches.
#include "generated/handlers.h"
#include "hooks/chain.h"
#include "hooks/draw_state.h"
#include "hooks/recorder.h"

namespace fencepost::hooks {
namespace {

using namespace draw_state;

void set(Recorder& recorder, uint64_t bits, uint64_t values) {
    auto& op = recorder.add<DrawStateOp>(OpKind::SetDrawState);
    op.bits = bits;
    op.values = values & bits;
}

void set_flag(Recorder& recorder, uint64_t bits, VkBool32 value) { set(recorder, bits, bit_if(value, bits)); }

// The front face's flag is 1, and the back face's 2.
uint64_t of_faces(uint64_t bit, VkStencilFaceFlags faces) { return bit * (faces & 3); }

void set_slots(Recorder& recorder, uint64_t bit, uint32_t first, std::span<const uint32_t> values) {
    uint64_t bits = 0;
    uint64_t set_bits = 0;
    for (uint32_t i = 0; i < values.size() && first + i < kColorSlots; ++i) {
        bits |= bit << (first + i);
        set_bits |= bit_if(values[i] != 0, bit << (first + i));
    }
    set(recorder, bits, set_bits);
}

}  // namespace

void record_vkCmdSetDepthTestEnable(Recorder& recorder, VkBool32 on) { set_flag(recorder, kDepthTest, on); }
void record_vkCmdSetDepthWriteEnable(Recorder& recorder, VkBool32 on) { set_flag(recorder, kDepthWrite, on); }
void record_vkCmdSetDepthCompareOp(Recorder& recorder, VkCompareOp operation) {
    set_flag(recorder, kDepthCompares, compares(operation));
}
void record_vkCmdSetStencilTestEnable(Recorder& recorder, VkBool32 on) { set_flag(recorder, kStencilTest, on); }
void record_vkCmdSetRasterizerDiscardEnable(Recorder& recorder, VkBool32 on) { set_flag(recorder, kDiscards, on); }

void record_vkCmdSetStencilOp(Recorder& recorder, VkStencilFaceFlags faces, VkStencilOp fail, VkStencilOp pass,
                              VkStencilOp depth_fail, VkCompareOp) {
    set_flag(recorder, of_faces(kStencilChanges, faces), changes_stencil(fail, pass, depth_fail));
}

void record_vkCmdSetStencilWriteMask(Recorder& recorder, VkStencilFaceFlags faces, uint32_t mask) {
    set_flag(recorder, of_faces(kStencilMask, faces), mask != 0);
}

void record_vkCmdSetColorWriteMaskEXT(Recorder& recorder, uint32_t first, uint32_t count,
                                      const VkColorComponentFlags* masks) {
    set_slots(recorder, kColorMask, first, array_of(masks, count));
}

void record_vkCmdSetColorWriteEnableEXT(Recorder& recorder, uint32_t count, const VkBool32* enables) {
    set_slots(recorder, kColorEnabled, 0, array_of(enables, count));
}

// A pipeline repeats the locations, but a shader object does not.
void record_vkCmdSetRenderingAttachmentLocations(Recorder& recorder, const VkRenderingAttachmentLocationInfoKHR* info) {
    set_flag(recorder, kRemapsColors, remaps_colors(info));
}

void record_vkCmdSetVertexInputEXT(Recorder& recorder, uint32_t binding_count,
                                   const VkVertexInputBindingDescription2EXT* binding_array, uint32_t count,
                                   const VkVertexInputAttributeDescription2EXT* attribute_array) {
    constexpr uint32_t kMostAttributes = 64;
    const auto bindings = array_of(binding_array, binding_count);
    const auto attributes =
        array_of(attribute_array, recorder.device().caps.limit(count, kMostAttributes, Cap::VertexInputs));
    auto& op = recorder.add<VertexInputOp>(OpKind::SetVertexInput, ObjectType::None, {},
                                           attributes.size() * sizeof(VertexRead));
    op.slot = 0;
    for (const auto& each : attributes) {
        const auto binding = std::ranges::find(bindings, each.binding, &VkVertexInputBindingDescription2EXT::binding);
        if (binding == bindings.end()) continue;
        reinterpret_cast<VertexRead*>(&op + 1)[op.slot++] = {ByteRange::of(each.offset, texel_block(each.format).bytes),
                                                             each.location,
                                                             each.binding,
                                                             binding->stride,
                                                             binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE,
                                                             binding->divisor != 1};
    }
}

void record_vkCmdBeginConditionalRenderingEXT(Recorder& recorder, const VkConditionalRenderingBeginInfoEXT* info) {
    recorder.accesses(Buffer::kType, info->buffer, {.span = ByteRange::of(info->offset, sizeof(uint32_t))},
                      AccessType::ConditionRead);
    recorder.add(OpKind::SetCondition).slot = 1;
}

void record_vkCmdEndConditionalRenderingEXT(Recorder& recorder) { recorder.add(OpKind::SetCondition).slot = 0; }

}  // namespace fencepost::hooks
