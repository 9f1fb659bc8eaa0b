// Barriers, events and queries. Both versions of each command become the same ops.

#include "hooks/record_sync.h"

#include "generated/handlers.h"
#include "hooks/chain.h"
#include "hooks/regions.h"

namespace fencepost::hooks {
namespace {

void add_resource_barrier(Recorder& recorder, ObjectType type, Handle handle, const Region& region,
                          const Handover& handover) {
    const uint32_t family = recorder.command_buffer().pool->family;
    const auto is_ours = [](uint32_t index) { return index < VK_QUEUE_FAMILY_FOREIGN_EXT; };
    const bool changes_family = handover.from_family != handover.to_family;
    if (changes_family && is_ours(handover.from_family) && is_ours(handover.to_family)) {
        recorder.reads_unlooked(type, handle);
        auto& op = recorder.add_indexed<TransferOp>(OpKind::Transfer, type, handle);
        op.region = region;
        op.access = family == handover.from_family ? AccessKind::Release : AccessKind::Acquire;
        op.grade = family == handover.from_family || family == handover.to_family ? Grade::Certain : Grade::Possible;
        op.handover = handover;
        recorder.log().facts.has_transfers = recorder.log().facts.has_accesses = true;
    } else if (changes_family) {
        recorder.accesses(type, handle, region, AccessKind::Write, Grade::Possible);  // to or from another API
    } else if (handover.changes_layout()) {
        recorder.accesses(
            type, handle, region,
            handover.old_layout == VK_IMAGE_LAYOUT_UNDEFINED ? AccessKind::Write : AccessKind::Transition);
    } else {
        recorder.names(type, handle);
    }
}

template <typename BufferBarrier, typename ImageBarrier>
void add_resource_barriers(Recorder& recorder, std::span<const BufferBarrier> buffers,
                           std::span<const ImageBarrier> images) {
    for (const BufferBarrier& each : buffers) {
        add_resource_barrier(recorder, Buffer::kType, each.buffer, bytes_of(each.offset, each.size),
                             {each.srcQueueFamilyIndex, each.dstQueueFamilyIndex});
    }
    for (const ImageBarrier& each : images) {
        add_resource_barrier(recorder, Image::kType, each.image, region_of(each.subresourceRange),
                             {each.srcQueueFamilyIndex, each.dstQueueFamilyIndex, each.oldLayout, each.newLayout});
    }
}

struct Barriers2 {
    explicit Barriers2(const VkDependencyInfo& info)
        : memory(array_of(info.pMemoryBarriers, info.memoryBarrierCount)),
          buffers(array_of(info.pBufferMemoryBarriers, info.bufferMemoryBarrierCount)),
          images(array_of(info.pImageMemoryBarriers, info.imageMemoryBarrierCount)) {}

    template <typename Visit>
    void for_each(Visit visit) const {
        for (const auto& each : memory) visit(each);
        for (const auto& each : buffers) visit(each);
        for (const auto& each : images) visit(each);
    }

    std::span<const VkMemoryBarrier2> memory;
    std::span<const VkBufferMemoryBarrier2> buffers;
    std::span<const VkImageMemoryBarrier2> images;
};

template <typename... Values>
void mix_into(uint64_t& hash, Values... values) {
    ((hash = mix(hash, static_cast<uint64_t>(values))), ...);
}

// Gives the terms, and the union of the destination stages.
std::pair<EventTerms, Stages> terms_of(const VkDependencyInfo& info) {
    const Barriers2 barriers(info);
    EventTerms terms{.version2 = true, .asymmetric = (info.dependencyFlags & newer::kDependencyAsymmetricEvent) != 0};
    Stages destination = 0;
    uint64_t& hash = terms.dependencies;
    mix_into(hash, info.dependencyFlags, barriers.memory.size(), barriers.buffers.size());
    barriers.for_each([&](const auto& each) {
        terms.source |= each.srcStageMask;
        destination |= each.dstStageMask;
        mix_into(hash, each.srcStageMask, each.srcAccessMask, each.dstStageMask, each.dstAccessMask);
    });
    for (const auto& each : barriers.buffers) {
        mix_into(hash, each.srcQueueFamilyIndex, each.dstQueueFamilyIndex, Handle(each.buffer).value, each.offset,
                 each.size);
    }
    for (const auto& each : barriers.images) {
        const VkImageSubresourceRange& range = each.subresourceRange;
        mix_into(hash, each.srcQueueFamilyIndex, each.dstQueueFamilyIndex, Handle(each.image).value, each.oldLayout,
                 each.newLayout, range.aspectMask, range.baseMipLevel, range.levelCount, range.baseArrayLayer,
                 range.layerCount);
    }
    return {terms, destination};
}

void add_event_op(Recorder& recorder, OpKind kind, VkEvent handle, const EventTerms& terms, Stages destination = 0,
                  bool is_last = true) {
    auto* event = recorder.reads<Event>(handle);
    auto& op = recorder.add_indexed<EventOp>(kind, Event::kType, handle);
    op.flag = is_last ? 1 : 0;
    op.event = event;
    op.terms = terms;
    op.destination = destination;
    recorder.log().facts.has_ordering_ops = true;
}

void write_queries(Recorder& recorder, VkQueryPool pool, uint32_t first, uint32_t count = 1) {
    recorder.reads_unlooked(QueryPool::kType, pool);
    auto& op = recorder.add_indexed<QueriesOp>(OpKind::WriteQueries, QueryPool::kType, pool);
    op.first = first;
    op.count = count;
    recorder.log().facts.has_ordering_ops = true;
}

}  // namespace

void record_vkCmdPipelineBarrier(Recorder& recorder, VkPipelineStageFlags source, VkPipelineStageFlags destination,
                                 VkDependencyFlags, uint32_t, const VkMemoryBarrier*, uint32_t buffer_count,
                                 const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                                 const VkImageMemoryBarrier* images) {
    add_barrier(recorder, source, destination);
    add_resource_barriers(recorder, array_of(buffers, buffer_count), array_of(images, image_count));
}

void record_vkCmdPipelineBarrier2(Recorder& recorder, const VkDependencyInfo* info) {
    const Barriers2 barriers(*info);
    std::pair<Stages, Stages> last;
    barriers.for_each([&](const auto& each) {
        const std::pair<Stages, Stages> masks(each.srcStageMask, each.dstStageMask);
        if (std::exchange(last, masks) != masks) add_barrier(recorder, masks.first, masks.second);
    });
    add_resource_barriers(recorder, barriers.buffers, barriers.images);
}

void record_vkCmdSetEvent(Recorder& recorder, VkEvent event, VkPipelineStageFlags stages) {
    add_event_op(recorder, OpKind::SetEvent, event, {stages});
}

void record_vkCmdSetEvent2(Recorder& recorder, VkEvent event, const VkDependencyInfo* info) {
    // The barriers' transitions are counted at the wait.
    const Barriers2 barriers(*info);
    for (const auto& each : barriers.buffers) recorder.names(Buffer::kType, each.buffer);
    for (const auto& each : barriers.images) recorder.names(Image::kType, each.image);
    add_event_op(recorder, OpKind::SetEvent, event, terms_of(*info).first);
}

void record_vkCmdResetEvent(Recorder& recorder, VkEvent event, VkPipelineStageFlags stages) {
    add_event_op(recorder, OpKind::ResetEvent, event, {stages});
}

void record_vkCmdResetEvent2(Recorder& recorder, VkEvent event, VkPipelineStageFlags2 stages) {
    add_event_op(recorder, OpKind::ResetEvent, event, {stages});
}

void record_vkCmdWaitEvents(Recorder& recorder, uint32_t count, const VkEvent* events, VkPipelineStageFlags source,
                            VkPipelineStageFlags destination, uint32_t, const VkMemoryBarrier*, uint32_t buffer_count,
                            const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                            const VkImageMemoryBarrier* images) {
    for (uint32_t i = 0; i < count; ++i)
        add_event_op(recorder, OpKind::WaitEvent, events[i], {source}, destination, i + 1 == count);
    add_resource_barriers(recorder, array_of(buffers, buffer_count), array_of(images, image_count));
}

void record_vkCmdWaitEvents2(Recorder& recorder, uint32_t count, const VkEvent* events, const VkDependencyInfo* infos) {
    for (uint32_t i = 0; i < count; ++i) {
        const auto [terms, destination] = terms_of(infos[i]);
        add_event_op(recorder, OpKind::WaitEvent, events[i], terms, destination);
        const Barriers2 barriers(infos[i]);
        add_resource_barriers(recorder, barriers.buffers, barriers.images);
    }
}

void record_vkCmdWriteTimestamp(Recorder& recorder, VkPipelineStageFlagBits, VkQueryPool pool, uint32_t query) {
    write_queries(recorder, pool, query);
}

void record_vkCmdWriteTimestamp2(Recorder& recorder, VkPipelineStageFlags2, VkQueryPool pool, uint32_t query) {
    write_queries(recorder, pool, query);
}

void record_vkCmdEndQuery(Recorder& recorder, VkQueryPool pool, uint32_t query) {
    write_queries(recorder, pool, query);
}

void record_vkCmdEndQueryIndexedEXT(Recorder& recorder, VkQueryPool pool, uint32_t query, uint32_t) {
    write_queries(recorder, pool, query);
}

void record_vkCmdWriteAccelerationStructuresPropertiesKHR(Recorder& recorder, uint32_t count,
                                                          const VkAccelerationStructureKHR* structures, VkQueryType,
                                                          VkQueryPool pool, uint32_t first) {
    for (VkAccelerationStructureKHR each : array_of(structures, count))
        recorder.names(ObjectType::AccelerationStructureKHR, each);
    write_queries(recorder, pool, first, count);
}

}  // namespace fencepost::hooks
