// The less common binds, draws and dispatches.

#include "generated/handlers.h"
#include "hooks/descriptor_writes.h"
#include "hooks/record_draws.h"

namespace fencepost::hooks {
namespace {

template <typename Visit>
void for_each_bind_point(VkShaderStageFlags stages, Visit visit) {
    constexpr VkShaderStageFlags kGraphics =
        VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
    if ((stages & kGraphics) != 0) visit(BindPoint::Graphics);
    if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) visit(BindPoint::Compute);
    if ((stages & ~(kGraphics | VK_SHADER_STAGE_COMPUTE_BIT)) != 0) visit(BindPoint::RayTracing);
}

void forget_set(Recorder& recorder, BindPoint point, uint32_t slot) {
    bind_set(recorder, point, slot, VK_NULL_HANDLE, {});
}

void push(Recorder& recorder, BindPoint point, uint32_t slot, const DescriptorWrite& write) {
    const ObjectType held = resource_type_of(write.type);
    if (write.count != 1 || write.element != 0 || write.binding >= BoundState::kMostPushedBindings) {
        // The layout is not at hand to say which bindings a run spills into.
        forget_set(recorder, point, slot);
        for (uint32_t i = 0; is_writable(write.type) && i < write.count; ++i)
            mark_written_unseen(recorder.device(), write.type, write.descriptor(i).resource);
        return;
    }
    const Descriptor descriptor = write.descriptor(0);
    auto& op = recorder.add_bound<PushOp>(OpKind::PushDescriptor, point, ObjectType::None, descriptor.resource);
    op.slot = static_cast<uint16_t>(slot);
    op.bytes = held == ObjectType::Buffer ? ByteRange::of(descriptor.offset, descriptor.range) : ByteRange{};
    op.binding = write.binding;
    op.held = held;
    op.writable = is_writable(write.type);
    recorder.log().facts.has_pushes = true;
    recorder.log().facts.pushes_writable |= op.writable && point == BindPoint::Graphics;
}

void push_writes(Recorder& recorder, BindPoint point, uint32_t slot, std::span<const VkWriteDescriptorSet> writes) {
    for (const VkWriteDescriptorSet& write : writes) push(recorder, point, slot, DescriptorWrite(write));
}

void read_arguments(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, uint32_t count, uint32_t stride,
                    uint32_t size) {
    if (count == 0) return recorder.names(Buffer::kType, buffer);
    // With padding between the draws, the first stands for the rest.
    const uint64_t length = stride == size ? uint64_t{count} * size : size;
    const Grade grade = recorder.device().conditional_rendering ? Grade::Possible : Grade::Certain;
    recorder.accesses(Buffer::kType, buffer, {.span = ByteRange::of(offset, length)}, AccessKind::Read, grade);
}

}  // namespace

void record_vkCmdBindDescriptorSets2(Recorder& recorder, const VkBindDescriptorSetsInfoKHR* info) {
    for_each_bind_point(info->stageFlags, [&](BindPoint point) {
        bind_sets(recorder, point, info->firstSet, array_of(info->pDescriptorSets, info->descriptorSetCount),
                  array_of(info->pDynamicOffsets, info->dynamicOffsetCount));
    });
}

void record_vkCmdBindShadersEXT(Recorder& recorder, uint32_t count, const VkShaderStageFlagBits* stages,
                                const VkShaderEXT*) {
    VkShaderStageFlags all = 0;
    for (const VkShaderStageFlagBits stage : array_of(stages, count)) all |= stage;
    for_each_bind_point(all, [&](BindPoint point) { recorder.add_bound(OpKind::BindPipeline, point); });
}

void record_vkCmdPushDescriptorSetKHR(Recorder& recorder, VkPipelineBindPoint point, VkPipelineLayout, uint32_t slot,
                                      uint32_t count, const VkWriteDescriptorSet* writes) {
    push_writes(recorder, bind_point_of(point), slot, array_of(writes, count));
}

void record_vkCmdPushDescriptorSet2(Recorder& recorder, const VkPushDescriptorSetInfoKHR* info) {
    for_each_bind_point(info->stageFlags, [&](BindPoint point) {
        push_writes(recorder, point, info->set, array_of(info->pDescriptorWrites, info->descriptorWriteCount));
    });
}

void record_vkCmdPushDescriptorSetWithTemplateKHR(Recorder& recorder, VkDescriptorUpdateTemplate handle,
                                                  VkPipelineLayout, uint32_t slot, const void* data) {
    const auto* update = recorder.device().objects.find<UpdateTemplate>(handle);
    if (update == nullptr) {
        for_each_bind_point(VK_SHADER_STAGE_ALL, [&](BindPoint point) { forget_set(recorder, point, slot); });
        return;
    }
    for (const auto& entry : update->entries) push(recorder, update->bind_point, slot, DescriptorWrite(entry, data));
}

void record_vkCmdPushDescriptorSetWithTemplate2(Recorder& recorder,
                                                const VkPushDescriptorSetWithTemplateInfoKHR* info) {
    record_vkCmdPushDescriptorSetWithTemplateKHR(recorder, info->descriptorUpdateTemplate, info->layout, info->set,
                                                 info->pData);
}

void record_vkCmdDispatch(Recorder& recorder, uint32_t x, uint32_t y, uint32_t z) {
    recorder.add_bound(x != 0 && y != 0 && z != 0 ? OpKind::Dispatch : OpKind::MayRunShaders, BindPoint::Compute);
}

void record_vkCmdDispatchBase(Recorder& recorder, uint32_t, uint32_t, uint32_t, uint32_t x, uint32_t y, uint32_t z) {
    record_vkCmdDispatch(recorder, x, y, z);
}

void record_vkCmdDispatchIndirect(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset) {
    read_arguments(recorder, buffer, offset, 1, 0, sizeof(VkDispatchIndirectCommand));
    recorder.may_run_shaders(BindPoint::Compute);
}

void record_vkCmdDrawIndirect(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, uint32_t count,
                              uint32_t stride) {
    read_arguments(recorder, buffer, offset, count, stride, sizeof(VkDrawIndirectCommand));
    recorder.may_run_shaders(BindPoint::Graphics);
}

void record_vkCmdDrawIndexedIndirect(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, uint32_t count,
                                     uint32_t stride) {
    read_arguments(recorder, buffer, offset, count, stride, sizeof(VkDrawIndexedIndirectCommand));
    recorder.may_run_shaders(BindPoint::Graphics);
}

void record_vkCmdBeginTransformFeedbackEXT(Recorder& recorder, uint32_t, uint32_t count, const VkBuffer* counters,
                                           const VkDeviceSize*) {
    for (VkBuffer counter : array_of(counters, count)) recorder.names(Buffer::kType, counter);
}

void record_vkCmdEndTransformFeedbackEXT(Recorder& recorder, uint32_t, uint32_t count, const VkBuffer* counters,
                                         const VkDeviceSize*) {
    for (VkBuffer counter : array_of(counters, count)) recorder.may_write(Buffer::kType, counter);
}

void record_vkCmdBeginConditionalRenderingEXT(Recorder& recorder, const VkConditionalRenderingBeginInfoEXT* info) {
    recorder.device().conditional_rendering = true;
    recorder.names(Buffer::kType, info->buffer);
}

}  // namespace fencepost::hooks
