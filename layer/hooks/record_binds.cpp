// The less common binds, draws and dispatches.
#include "generated/handlers.h"
#include "hooks/descriptor_writes.h"
#include "hooks/record_draws.h"
#include "hooks/regions.h"

namespace fencepost::hooks {
namespace {

void forget_set(Recorder& recorder, BindPoint point, uint32_t slot) {
    bind_set(recorder, point, slot, VK_NULL_HANDLE, {});
}

void push(Recorder& recorder, BindPoint point, const PipelineLayout* layout, uint32_t slot,
          const DescriptorWrite& write) {
    const Bindings* bindings = layout != nullptr ? layout->pushed : nullptr;
    DescriptorCursor cursor(bindings, write.binding, write.element);
    if (cursor.binding() == nullptr) {
        forget_set(recorder, point, slot);
        for (uint32_t i = 0; is_writable(write.type) && i < write.count; ++i)
            open_to_shaders(write.descriptor(recorder.device().objects, {}, i));
        return;
    }
    for (uint32_t i = 0; i < write.count && cursor.binding() != nullptr; ++i, cursor.next()) {
        auto& op = recorder.add_bound<PushOp>(OpKind::PushDescriptor, point);
        op.slot = static_cast<uint16_t>(slot);
        op.bindings = bindings;
        op.index = cursor.index();
        op.descriptor = write.descriptor(recorder.device().objects, *cursor.binding(), i);
        for (const auto& [index, sampler] : layout->immutable_samplers) {
            if (index == op.index) op.descriptor.sampler = sampler;
        }
    }
}

void push_writes(Recorder& recorder, BindPoint point, VkPipelineLayout handle, uint32_t slot,
                 std::span<const VkWriteDescriptorSet> writes) {
    const auto* layout = recorder.device().objects.find<PipelineLayout>(handle);
    for (const VkWriteDescriptorSet& write : writes) push(recorder, point, layout, slot, DescriptorWrite(write));
}

void read_arguments(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, uint32_t count, uint32_t stride,
                    uint32_t size, Grade grade = {}) {
    if (count == 0) return recorder.names(Buffer::kType, buffer);
    Region bytes = bytes_of(offset, uint64_t{count - 1} * stride + size);
    if (count > 1 && stride > size) bytes.stripes = Stripes{stride, 0, size}.moved_by(offset);
    recorder.accesses(Buffer::kType, buffer, bytes, AccessType::IndirectRead, grade);
}

template <typename Arguments>
void draw_indirect(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, uint32_t count, uint32_t stride,
                   Grade grade = {}) {
    read_arguments(recorder, buffer, offset, count, stride, sizeof(Arguments), grade);
    recorder.may_run_shaders(BindPoint::Graphics, count == 0 ? LaunchSize::Empty
                                                  : std::is_same_v<Arguments, VkDrawIndexedIndirectCommand>
                                                      ? LaunchSize::UnknownAndIndexed
                                                      : LaunchSize::Unknown);
}

template <typename Arguments>
void draw_counted(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, VkBuffer count_buffer,
                  VkDeviceSize count_offset, uint32_t most, uint32_t stride) {
    read_arguments(recorder, count_buffer, count_offset, 1, 0, sizeof(uint32_t));
    draw_indirect<Arguments>(recorder, buffer, offset, most, stride,
                             {Certainty::Likely, Extent::Somewhere, Doubt::IndirectSize});
}

void launch(Recorder& recorder, BindPoint point, std::array<uint32_t, 3> first, std::array<uint32_t, 3> count) {
    if (std::ranges::count(count, 0) != 0) return recorder.may_run_shaders(point, LaunchSize::Empty);
    auto& op = recorder.add_bound<DispatchOp>(OpKind::Dispatch, point);
    op.first = first;
    op.count = count;
}

}  // namespace

void record_vkCmdBindDescriptorSets2(Recorder& recorder, const VkBindDescriptorSetsInfoKHR* info) {
    for_each_bind_point(info->stageFlags, [&](BindPoint point) {
        bind_sets(recorder, point, info->firstSet, array_of(info->pDescriptorSets, info->descriptorSetCount),
                  array_of(info->pDynamicOffsets, info->dynamicOffsetCount));
    });
}

void record_vkCmdSetDescriptorBufferOffsetsEXT(Recorder& recorder, VkPipelineBindPoint point, VkPipelineLayout,
                                               uint32_t first, uint32_t count, const uint32_t*, const VkDeviceSize*) {
    for (uint32_t i = 0; i < count; ++i) forget_set(recorder, bind_point_of(point), first + i);
}

void record_vkCmdSetDescriptorBufferOffsets2EXT(Recorder& recorder, const VkSetDescriptorBufferOffsetsInfoEXT* info) {
    for_each_bind_point(info->stageFlags, [&](BindPoint point) {
        for (uint32_t i = 0; i < info->setCount; ++i) forget_set(recorder, point, info->firstSet + i);
    });
}

void record_vkCmdBindDescriptorBufferEmbeddedSamplersEXT(Recorder& recorder, VkPipelineBindPoint point,
                                                         VkPipelineLayout, uint32_t slot) {
    forget_set(recorder, bind_point_of(point), slot);
}

void record_vkCmdBindDescriptorBufferEmbeddedSamplers2EXT(Recorder& recorder,
                                                          const VkBindDescriptorBufferEmbeddedSamplersInfoEXT* info) {
    for_each_bind_point(info->stageFlags, [&](BindPoint point) { forget_set(recorder, point, info->set); });
}

void record_vkCmdBindShadersEXT(Recorder& recorder, uint32_t count, const VkShaderStageFlagBits* stages,
                                const VkShaderEXT* shaders) {
    for (uint32_t i = 0; i < count; ++i) {
        const Handle shader = shaders != nullptr ? Handle(shaders[i]) : Handle();
        recorder.reads_by_handle(ShaderObject::kType, shader);
        for_each_bind_point(stages[i], [&](BindPoint point) {
            recorder.add_bound(OpKind::BindShader, point, ShaderObject::kType, shader).slot =
                static_cast<uint16_t>(index_of_stage(stages[i]));
        });
    }
}

void record_vkCmdPushConstants2(Recorder& recorder, const VkPushConstantsInfoKHR* info) {
    if (info->pValues != nullptr)
        inline_record_vkCmdPushConstants(recorder, info->layout, info->stageFlags, info->offset, info->size,
                                         info->pValues);
}

void record_vkCmdPushDescriptorSetKHR(Recorder& recorder, VkPipelineBindPoint point, VkPipelineLayout layout,
                                      uint32_t slot, uint32_t count, const VkWriteDescriptorSet* writes) {
    push_writes(recorder, bind_point_of(point), layout, slot, array_of(writes, count));
}

void record_vkCmdPushDescriptorSet2(Recorder& recorder, const VkPushDescriptorSetInfoKHR* info) {
    for_each_bind_point(info->stageFlags, [&](BindPoint point) {
        push_writes(recorder, point, info->layout, info->set,
                    array_of(info->pDescriptorWrites, info->descriptorWriteCount));
    });
}

void record_vkCmdPushDescriptorSetWithTemplateKHR(Recorder& recorder, VkDescriptorUpdateTemplate handle,
                                                  VkPipelineLayout layout_handle, uint32_t slot, const void* data) {
    const auto* update = recorder.device().objects.find<UpdateTemplate>(handle);
    if (update == nullptr) return recorder.runs_unknown_command(true);
    const auto* layout = recorder.device().objects.find<PipelineLayout>(layout_handle);
    for (const auto& entry : update->entries)
        push(recorder, update->bind_point, layout, slot, DescriptorWrite(entry, data));
}

void record_vkCmdPushDescriptorSetWithTemplate2(Recorder& recorder,
                                                const VkPushDescriptorSetWithTemplateInfoKHR* info) {
    record_vkCmdPushDescriptorSetWithTemplateKHR(recorder, info->descriptorUpdateTemplate, info->layout, info->set,
                                                 info->pData);
}

void record_vkCmdDispatch(Recorder& recorder, uint32_t x, uint32_t y, uint32_t z) {
    launch(recorder, BindPoint::Compute, {}, {x, y, z});
}

void record_vkCmdDispatchBase(Recorder& recorder, uint32_t first_x, uint32_t first_y, uint32_t first_z, uint32_t x,
                              uint32_t y, uint32_t z) {
    launch(recorder, BindPoint::Compute, {first_x, first_y, first_z}, {x, y, z});
}

void record_vkCmdDispatchIndirect(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset) {
    read_arguments(recorder, buffer, offset, 1, 0, sizeof(VkDispatchIndirectCommand));
    recorder.may_run_shaders(BindPoint::Compute);
}

void record_vkCmdDrawIndirect(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, uint32_t count,
                              uint32_t stride) {
    draw_indirect<VkDrawIndirectCommand>(recorder, buffer, offset, count, stride);
}

void record_vkCmdDrawIndexedIndirect(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, uint32_t count,
                                     uint32_t stride) {
    draw_indirect<VkDrawIndexedIndirectCommand>(recorder, buffer, offset, count, stride);
}

void record_vkCmdDrawIndirectCount(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, VkBuffer count_buffer,
                                   VkDeviceSize count_offset, uint32_t most, uint32_t stride) {
    draw_counted<VkDrawIndirectCommand>(recorder, buffer, offset, count_buffer, count_offset, most, stride);
}

void record_vkCmdDrawIndexedIndirectCount(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset,
                                          VkBuffer count_buffer, VkDeviceSize count_offset, uint32_t most,
                                          uint32_t stride) {
    draw_counted<VkDrawIndexedIndirectCommand>(recorder, buffer, offset, count_buffer, count_offset, most, stride);
}

void record_vkCmdDrawIndirectByteCountEXT(Recorder& recorder, uint32_t instances, uint32_t, VkBuffer counter,
                                          VkDeviceSize offset, uint32_t, uint32_t) {
    recorder.accesses(Buffer::kType, counter, bytes_of(offset, sizeof(uint32_t)), AccessType::DrawCounterRead);
    recorder.may_run_shaders(BindPoint::Graphics, instances != 0 ? LaunchSize::Unknown : LaunchSize::Empty);
}

void record_vkCmdDrawMultiEXT(Recorder& recorder, uint32_t count, const VkMultiDrawInfoEXT* draws, uint32_t instances,
                              uint32_t first_instance, uint32_t stride) {
    for (uint32_t i = 0; draws != nullptr && i < count; ++i) {
        const auto& each = *reinterpret_cast<const VkMultiDrawInfoEXT*>(reinterpret_cast<const std::byte*>(draws) +
                                                                        size_t{i} * stride);
        draw(recorder, OpKind::Draw, each.firstVertex, each.vertexCount, first_instance, instances);
    }
}

void record_vkCmdDrawMultiIndexedEXT(Recorder& recorder, uint32_t count, const VkMultiDrawIndexedInfoEXT* draws,
                                     uint32_t instances, uint32_t first_instance, uint32_t stride, const int32_t*) {
    for (uint32_t i = 0; draws != nullptr && i < count; ++i) {
        const auto& each = *reinterpret_cast<const VkMultiDrawIndexedInfoEXT*>(
            reinterpret_cast<const std::byte*>(draws) + size_t{i} * stride);
        draw(recorder, OpKind::DrawIndexed, each.firstIndex, each.indexCount, first_instance, instances);
    }
}

void record_vkCmdDrawMeshTasksEXT(Recorder& recorder, uint32_t x, uint32_t y, uint32_t z) {
    recorder.may_run_shaders(BindPoint::Graphics, x != 0 && y != 0 && z != 0 ? LaunchSize::Unknown : LaunchSize::Empty);
}

void record_vkCmdDrawMeshTasksIndirectEXT(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset, uint32_t count,
                                          uint32_t stride) {
    draw_indirect<VkDrawMeshTasksIndirectCommandEXT>(recorder, buffer, offset, count, stride);
}

void record_vkCmdDrawMeshTasksIndirectCountEXT(Recorder& recorder, VkBuffer buffer, VkDeviceSize offset,
                                               VkBuffer count_buffer, VkDeviceSize count_offset, uint32_t most,
                                               uint32_t stride) {
    draw_counted<VkDrawMeshTasksIndirectCommandEXT>(recorder, buffer, offset, count_buffer, count_offset, most, stride);
}

}  // namespace fencepost::hooks
