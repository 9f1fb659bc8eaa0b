// Barriers, events and queries. Both versions of each command become the same ops.
#include "generated/handlers.h"
#include "hooks/chain.h"
#include "hooks/recorder.h"
#include "hooks/regions.h"

namespace fencepost::hooks {
namespace {

// The barriers of one command, or of one event of a wait.
class BarrierGroup {
  public:
    BarrierGroup(Recorder& recorder, bool version2, bool of_wait, VkDependencyFlags flags)
        : recorder_(recorder), flags_(flags), version2_(version2), of_wait_(of_wait) {}

    void add_global(const BarrierMasks& masks, bool unites = false) {
        add<BarrierOp>(ObjectType::None, {}, masks).unites = unites;
    }

    // `masks_of` gives the masks of a barrier of either kind.
    template <typename BufferBarrier, typename ImageBarrier, typename MasksOf>
    void add_ranged(std::span<const BufferBarrier> buffers, std::span<const ImageBarrier> images, MasksOf masks_of) {
        for (const BufferBarrier& each : buffers)
            add_resource(Buffer::kType, each.buffer, masks_of(each), bytes_of(each.offset, each.size),
                         {each.srcQueueFamilyIndex, each.dstQueueFamilyIndex});
        for (const ImageBarrier& each : images)
            add_resource(Image::kType, each.image, masks_of(each), region_of(each.subresourceRange),
                         {each.srcQueueFamilyIndex, each.dstQueueFamilyIndex, each.oldLayout, each.newLayout});
    }

  private:
    template <typename T>
    T& add(ObjectType type, Handle handle, const BarrierMasks& masks) {
        T& op = recorder_.add<T>(OpKind::Barrier, type, handle);
        op.masks = masks;
        op.version2 = version2_;
        op.starts_group = std::exchange(is_first_, false);
        op.of_wait = of_wait_;
        op.unites = false;
        op.by_region = (flags_ & VK_DEPENDENCY_BY_REGION_BIT) != 0;
        return op;
    }

    void add_resource(ObjectType type, Handle handle, const BarrierMasks& masks, const Region& region,
                      const Handover& handover) {
        recorder_.reads_by_handle(type, handle);
        auto& op = add<ResourceBarrierOp>(type, handle, masks);
        op.region = region;
        op.handover = handover;
    }

    Recorder& recorder_;
    VkDependencyFlags flags_;
    bool version2_;
    bool of_wait_;
    bool is_first_ = true;
};

// In the first version a command is one dependency, whose access scopes are those of all its barriers together.
void add_barriers(Recorder& recorder, bool of_wait, Stages source, Stages destination, VkDependencyFlags flags,
                  std::span<const VkMemoryBarrier> globals, std::span<const VkBufferMemoryBarrier> buffers,
                  std::span<const VkImageMemoryBarrier> images) {
    BarrierGroup group(recorder, false, of_wait, flags);
    BarrierMasks global{source, 0, destination, 0};
    for (const VkMemoryBarrier& each : globals) {
        global.source_access |= each.srcAccessMask;
        global.destination_access |= each.dstAccessMask;
    }
    if (!globals.empty() || (buffers.empty() && images.empty())) group.add_global(global, globals.size() > 1);
    group.add_ranged(buffers, images, [&](const auto& each) {
        return BarrierMasks{source, each.srcAccessMask | global.source_access, destination,
                            each.dstAccessMask | global.destination_access};
    });
}

struct Barriers2 {
    explicit Barriers2(const VkDependencyInfo& info)
        : memory(array_of(info.pMemoryBarriers, info.memoryBarrierCount)),
          buffers(array_of(info.pBufferMemoryBarriers, info.bufferMemoryBarrierCount)),
          images(array_of(info.pImageMemoryBarriers, info.imageMemoryBarrierCount)),
          flags(info.dependencyFlags),
          has_unknown(info.pNext != nullptr) {}

    template <typename Visit>
    void for_each(Visit visit) const {
        for (const auto& each : memory) visit(each);
        for (const auto& each : buffers) visit(each);
        for (const auto& each : images) visit(each);
    }

    void record(Recorder& recorder, bool of_wait) const {
        if (!recorder.device().uses_barrier2) recorder.device().uses_barrier2 = true;
        if (has_unknown) {
            recorder.runs_unknown_command(false);
            recorder.starts_anew();
        }
        const auto masks_of = [](const auto& each) {
            return BarrierMasks{each.srcStageMask, each.srcAccessMask, each.dstStageMask, each.dstAccessMask};
        };
        BarrierGroup group(recorder, true, of_wait, flags);
        for (const VkMemoryBarrier2& each : memory) group.add_global(masks_of(each));
        group.add_ranged(buffers, images, masks_of);
    }

    std::span<const VkMemoryBarrier2> memory;
    std::span<const VkBufferMemoryBarrier2> buffers;
    std::span<const VkImageMemoryBarrier2> images;
    VkDependencyFlags flags;
    bool has_unknown;  // whatever is chained to it may hold barriers of any kind
};

template <typename... Values>
void mix_into(uint64_t& hash, Values... values) {
    ((hash = mix(hash, static_cast<uint64_t>(values))), ...);
}

// Gives the terms, and the union of the destination stages.
std::pair<EventTerms, Stages> terms_of(const VkDependencyInfo& info) {
    const Barriers2 barriers(info);
    EventTerms terms{.version2 = true,
                     .asymmetric = (info.dependencyFlags & newer::kDependencyAsymmetricEvent) != 0,
                     .unknown = barriers.has_unknown};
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
    if (!terms.unknown) return {terms, destination};
    terms.source |= kAllCommands | kHostStage;
    return {terms, kAllCommands};
}

void add_event_op(Recorder& recorder, EventCommand command, VkEvent handle, const EventTerms& terms,
                  Stages destination = 0, bool ends_run = true) {
    auto* event = recorder.reads<Event>(handle);
    recorder.starts_anew();
    auto& op = recorder.add<EventOp>(OpKind::Event, Event::kType, handle);
    op.command = command;
    op.ends_run = ends_run;
    op.event = event;
    op.terms = terms;
    op.destination = destination;
}

void write_query(Recorder& recorder, VkQueryPool pool, uint32_t query) {
    recorder.uses_queries(pool, query, 1, QueriesOp::Effect::Write);
}

}  // namespace

void record_vkCmdPipelineBarrier(Recorder& recorder, VkPipelineStageFlags source, VkPipelineStageFlags destination,
                                 VkDependencyFlags flags, uint32_t count, const VkMemoryBarrier* globals,
                                 uint32_t buffer_count, const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                                 const VkImageMemoryBarrier* images) {
    add_barriers(recorder, false, source, destination, flags, array_of(globals, count), array_of(buffers, buffer_count),
                 array_of(images, image_count));
}

void record_vkCmdPipelineBarrier2(Recorder& recorder, const VkDependencyInfo* info) {
    Barriers2(*info).record(recorder, false);
}

void record_vkCmdSetEvent(Recorder& recorder, VkEvent event, VkPipelineStageFlags stages) {
    add_event_op(recorder, EventCommand::Set, event, {stages});
}

void record_vkCmdSetEvent2(Recorder& recorder, VkEvent event, const VkDependencyInfo* info) {
    // The barriers' transitions are counted at the wait.
    const Barriers2 barriers(*info);
    for (const auto& each : barriers.buffers) recorder.names(Buffer::kType, each.buffer);
    for (const auto& each : barriers.images) recorder.names(Image::kType, each.image);
    add_event_op(recorder, EventCommand::Set, event, terms_of(*info).first);
}

void record_vkCmdResetEvent(Recorder& recorder, VkEvent event, VkPipelineStageFlags stages) {
    add_event_op(recorder, EventCommand::Reset, event, {stages});
}

void record_vkCmdResetEvent2(Recorder& recorder, VkEvent event, VkPipelineStageFlags2 stages) {
    add_event_op(recorder, EventCommand::Reset, event, {stages});
}

void record_vkCmdWaitEvents(Recorder& recorder, uint32_t count, const VkEvent* events, VkPipelineStageFlags source,
                            VkPipelineStageFlags destination, uint32_t global_count, const VkMemoryBarrier* globals,
                            uint32_t buffer_count, const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                            const VkImageMemoryBarrier* images) {
    for (uint32_t i = 0; i < count; ++i)
        add_event_op(recorder, EventCommand::Wait, events[i], {source}, destination, i + 1 == count);
    add_barriers(recorder, count > 0, source, destination, 0, array_of(globals, global_count),
                 array_of(buffers, buffer_count), array_of(images, image_count));
}

void record_vkCmdWaitEvents2(Recorder& recorder, uint32_t count, const VkEvent* events, const VkDependencyInfo* infos) {
    for (uint32_t i = 0; i < count; ++i) {
        const auto [terms, destination] = terms_of(infos[i]);
        add_event_op(recorder, EventCommand::Wait, events[i], terms, destination);
        Barriers2(infos[i]).record(recorder, true);
    }
}

void record_vkCmdWriteTimestamp(Recorder& recorder, VkPipelineStageFlagBits, VkQueryPool pool, uint32_t query) {
    write_query(recorder, pool, query);
}

void record_vkCmdWriteTimestamp2(Recorder& recorder, VkPipelineStageFlags2, VkQueryPool pool, uint32_t query) {
    write_query(recorder, pool, query);
}

void record_vkCmdEndQuery(Recorder& recorder, VkQueryPool pool, uint32_t query) { write_query(recorder, pool, query); }

void record_vkCmdEndQueryIndexedEXT(Recorder& recorder, VkQueryPool pool, uint32_t query, uint32_t) {
    write_query(recorder, pool, query);
}

void record_vkCmdResetQueryPool(Recorder& recorder, VkQueryPool pool, uint32_t first, uint32_t count) {
    recorder.uses_queries(pool, first, count, QueriesOp::Effect::Reset);
}

}  // namespace fencepost::hooks
