#pragma once

#include <cstring>

#include "hooks/chain.h"
#include "hooks/recorder.h"
#include "objects/descriptors.h"
#include "platform/compiler.h"

// Binds and draws are nearly all the calls that an application makes, so their handlers are compiled into the hooks.
#define FENCEPOST_HOT FENCEPOST_ALWAYS_INLINE inline

namespace fencepost::hooks {

// Gives the number of dynamic offsets that the set takes.
FENCEPOST_HOT size_t bind_set(Recorder& recorder, BindPoint point, uint32_t slot, VkDescriptorSet handle,
                              std::span<const uint32_t> offsets) {
    DescriptorSet*& last_set = recorder.command_buffer().last_set;
    auto* set = last_set = recorder.reads(handle, last_set);
    // After a set that is not known, neither is where the next one's offsets start.
    const size_t taken = set != nullptr             ? std::min<size_t>(set->dynamic_offsets, offsets.size())
                         : handle != VK_NULL_HANDLE ? offsets.size()
                                                    : 0;
    const size_t kept = recorder.device().caps.limit(taken, 255, Cap::DynamicOffsets);
    auto& op = recorder.add_bound<BindSetOp>(OpKind::BindSet, point, DescriptorSet::kType,
                                             set != nullptr ? Handle(handle) : Handle(), kept * sizeof(uint32_t));
    op.slot = static_cast<uint16_t>(slot);
    op.offset_count = static_cast<uint16_t>(kept);
    op.set = set;
    if (set == nullptr) return taken;
    op.generation = set->generation();
    op.version = static_cast<uint16_t>(set->version.load(std::memory_order_relaxed));
    auto* copies = reinterpret_cast<uint32_t*>(&op + 1);
    for (size_t i = 0; i < kept; ++i) copies[i] = offsets[i];
    return taken;
}

FENCEPOST_HOT void bind_sets(Recorder& recorder, BindPoint point, uint32_t slot, std::span<const VkDescriptorSet> sets,
                             std::span<const uint32_t> offsets) {
    for (VkDescriptorSet set : sets) offsets = offsets.subspan(bind_set(recorder, point, slot++, set, offsets));
}

FENCEPOST_HOT void bind_buffer(Recorder& recorder, OpKind kind, uint32_t slot, VkBuffer buffer, ByteRange bytes,
                               uint32_t stride) {
    recorder.reads_by_handle(Buffer::kType, buffer);
    auto& op = recorder.add_bound<BindBufferOp>(kind, BindPoint::Graphics, Buffer::kType, buffer);
    op.slot = static_cast<uint16_t>(slot);
    op.bytes = bytes;
    op.stride = stride;
}

FENCEPOST_HOT void bind_indices(Recorder& recorder, VkBuffer buffer, ByteRange bytes, VkIndexType type) {
    bind_buffer(recorder, OpKind::BindIndices, 0, buffer, bytes,
                type == VK_INDEX_TYPE_UINT32   ? 4
                : type == VK_INDEX_TYPE_UINT16 ? 2
                                               : 1);
}

FENCEPOST_HOT void draw(Recorder& recorder, OpKind kind, uint32_t first, uint32_t count, uint32_t first_instance,
                        uint32_t instances) {
    if (count == 0 || instances == 0) return recorder.may_run_shaders(BindPoint::Graphics, LaunchSize::Empty);
    auto& op = recorder.add_bound<DrawOp>(kind, BindPoint::Graphics);
    op.first = first;
    op.count = count;
    op.first_instance = first_instance;
    op.instances = instances;
}

FENCEPOST_HOT void inline_record_vkCmdBindPipeline(Recorder& recorder, VkPipelineBindPoint point, VkPipeline pipeline) {
    recorder.reads_by_handle(ObjectType::Pipeline, pipeline);
    recorder.add_bound(OpKind::BindPipeline, bind_point_of(point), ObjectType::Pipeline, pipeline);
}

FENCEPOST_HOT void inline_record_vkCmdBindDescriptorSets(Recorder& recorder, VkPipelineBindPoint point,
                                                         VkPipelineLayout, uint32_t first, uint32_t count,
                                                         const VkDescriptorSet* sets, uint32_t offset_count,
                                                         const uint32_t* offsets) {
    bind_sets(recorder, bind_point_of(point), first, {sets, count}, {offsets, offset_count});
}

FENCEPOST_HOT void inline_record_vkCmdBindVertexBuffers2(Recorder& recorder, uint32_t first, uint32_t count,
                                                         const VkBuffer* buffers, const VkDeviceSize* offsets,
                                                         const VkDeviceSize* sizes, const VkDeviceSize* strides) {
    for (uint32_t i = 0; i < count; ++i) {
        bind_buffer(recorder, OpKind::BindVertices, first + i, buffers[i],
                    sizes != nullptr ? ByteRange::of(offsets[i], sizes[i]) : ByteRange{offsets[i]},
                    strides != nullptr ? static_cast<uint32_t>(strides[i]) : BindBufferOp::kPipelineStride);
    }
}

FENCEPOST_HOT void inline_record_vkCmdBindVertexBuffers(Recorder& recorder, uint32_t first, uint32_t count,
                                                        const VkBuffer* buffers, const VkDeviceSize* offsets) {
    inline_record_vkCmdBindVertexBuffers2(recorder, first, count, buffers, offsets, nullptr, nullptr);
}

FENCEPOST_HOT void inline_record_vkCmdBindIndexBuffer(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset,
                                                      VkIndexType type) {
    bind_indices(recorder, buffer, {offset}, type);
}

FENCEPOST_HOT void inline_record_vkCmdBindIndexBuffer2(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset,
                                                       VkDeviceSize size, VkIndexType type) {
    bind_indices(recorder, buffer, ByteRange::of(offset, size), type);
}

FENCEPOST_HOT void inline_record_vkCmdPushConstants(Recorder& recorder, VkPipelineLayout, VkShaderStageFlags stages,
                                                    uint32_t offset, uint32_t size, const void* values) {
    if (size > PushConstantsOp::kMostBytes) return recorder.device().caps.reach(Cap::PushConstants);
    auto& op = recorder.add<PushConstantsOp>(OpKind::PushConstants, ObjectType::None, {}, size);
    op.slot = static_cast<uint16_t>(size);
    op.offset = offset;
    op.stages = stages;
    std::memcpy(reinterpret_cast<std::byte*>(&op + 1), values, size);
}

FENCEPOST_HOT void inline_record_vkCmdDraw(Recorder& recorder, uint32_t count, uint32_t instances, uint32_t first,
                                           uint32_t first_instance) {
    draw(recorder, OpKind::Draw, first, count, first_instance, instances);
}

FENCEPOST_HOT void inline_record_vkCmdDrawIndexed(Recorder& recorder, uint32_t count, uint32_t instances,
                                                  uint32_t first, int32_t, uint32_t first_instance) {
    draw(recorder, OpKind::DrawIndexed, first, count, first_instance, instances);
}

}  // namespace fencepost::hooks
