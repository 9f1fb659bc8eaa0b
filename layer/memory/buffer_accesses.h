#pragma once

#include "device/device.h"
#include "memory/history.h"
#include "record/descriptor_access.h"

namespace fencepost {

// An exact access of a buffer in mappable memory. It is valid while the device lock is held.
struct BufferAccess {
    Region in_memory() const { return bytes.inside({.span = buffer.bytes_in_memory()}); }
    bool by_shader() const { return type >= AccessType::FirstOfShaders; }

    Memory& memory;
    Resource& buffer;
    Region bytes;  // of the buffer
    CallSite call;
    Point at;
    AccessType type{};
    Certainty certainty{};
    bool atomic = false;
};

// Markers are there for the host to read at any time.
inline bool writes_marker(CallSite call) {
    return call.command() == Command::vkCmdWriteBufferMarkerAMD ||
           call.command() == Command::vkCmdWriteBufferMarker2AMD;
}

// Visits the buffer accesses in a stretch of an execution's log that the host has not seen finish, deferred reads
// included.
template <typename Visit>
void for_each_buffer_access(Device& device, const Batch& batch, const Execution& execution, ByteRange stretch,
                            Visit visit) {
    const Recording& recording = *execution.recording;
    const Summary* summary = &recording.summary;
    if (summary->has_deferred || stretch.size() < recording.size()) {
        replay(device.catalog(), recording, device.mapped.sample, Detail::Sample, stretch);
        summary = &device.mapped.sample;
    }
    const auto offer = [&](Resource* buffer, const auto& access, CallSite call, Tick position) {
        const bool is_wanted = buffer != nullptr && buffer->type == Buffer::kType && access.grade.is_exact() &&
                               buffer->history && !buffer->sparse;
        Memory* memory = is_wanted ? buffer->memory() : nullptr;
        const Point at{batch.lane(), execution.base + position};
        if (memory == nullptr || !memory->mappable || device.schedule.host().covers(at)) return;
        visit(BufferAccess{*memory, *buffer, access.region, call, at, access.type, access.grade.certainty,
                           access.atomic});
    };
    for (const Access& access : summary->accesses) offer(access.resource.pin(), access, access.call, access.position);
    for (const TableRead& read : summary->table_reads) {
        if (!read.set.alive()) continue;
        const DescriptorAccess found(read.set.object->at(read.index), read.dynamic_offset, read.footprint, read.stage,
                                     read.touch);
        offer(found.resource, found, read.op->call, read.position);
    }
}

}  // namespace fencepost
