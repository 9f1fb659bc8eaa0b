#pragma once

#include <span>
#include <string_view>

#include "api/region.h"
#include "api/stages.h"
#include "objects/object.h"

// The entries of a recording's log. Each is written once, by the recording thread, and read only when a rule needs it.
namespace fencepost {

class Recording;
struct DescriptorSet;
struct Event;

enum class OpKind : uint8_t {
    Context,
    BeginLabel,
    EndLabel,
    Name,
    Execute,
    SetEvent,
    ResetEvent,
    WaitEvent,
    Barrier,
    WriteQueries,
    Access,
    Transfer,
    BindPipeline,
    BindSet,
    PushDescriptor,
    BindVertices,
    BindIndices,
    Draw,
    DrawIndexed,
    Dispatch,
    MayRunShaders,
};

// An op names the object `handle` if `type` is not None.
struct Op {
    template <typename T>
    const T& as() const {
        return static_cast<const T&>(*this);
    }

    CallSite call;
    Handle handle;
    OpKind kind;
    ObjectType type;
    uint16_t size;
    BindPoint bind_point;
    uint8_t flag;
    uint16_t slot;  // a set number or vertex binding
};

// Holds for the ops that follow.
struct ContextOp : Op {
    uint64_t epoch;
    ThreadId thread;
};

struct LabelOp : Op {
    static constexpr size_t kLongest = 1024;
    std::string_view text() const { return {reinterpret_cast<const char*>(this + 1), slot}; }
};

struct ExecuteOp : Op {
    Ref<> command_buffer;
    Recording* secondary;
    uint32_t version;
    Tick span;
};

// What a set and its wait must agree on.
struct EventTerms {
    Stages source = 0;
    uint64_t dependencies = 0;  // a hash of the VkDependencyInfo
    bool version2 = false;
    bool asymmetric = false;
};

// One vkCmdWaitEvents is a run of these, with `flag` set on the last.
struct EventOp : Op {
    Ref<Event> event;
    EventTerms terms;
    Stages destination;
};

struct BarrierOp : Op {
    Stages source;
    Stages destination;
};

struct QueriesOp : Op {
    uint32_t first;
    uint32_t count;
};

// For an image view, the region is relative to the view.
struct AccessOp : Op {
    Region region;
    AccessKind access;
    Grade grade;
};

struct TransferOp : AccessOp {
    Handover handover;
};

// With a null set, nothing is known of what the slot holds.
struct BindSetOp : Op {
    std::span<const uint32_t> dynamic_offsets() const { return {reinterpret_cast<const uint32_t*>(this + 1), flag}; }

    DescriptorSet* set;
    uint32_t generation;
    uint32_t version;
};

// The first descriptor of a binding. It holds `handle` without naming it, since shaders may never use it.
struct PushOp : Op {
    ByteRange bytes;
    uint32_t binding;
    ObjectType held;
    bool writable;
};

struct BindBufferOp : Op {
    static constexpr uint32_t kPipelineStride = ~0U;

    ByteRange bytes;
    uint32_t stride;
};

// For an indexed draw, `first` and `count` are of indices.
struct DrawOp : Op {
    uint32_t first;
    uint32_t count;
    uint32_t first_instance;
    uint32_t instances;
};

}  // namespace fencepost
