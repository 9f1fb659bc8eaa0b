#pragma once

#include <span>
#include <string_view>

#include "api/access_type.h"
#include "api/grade.h"
#include "objects/descriptors.h"
#include "objects/pipeline.h"
#include "objects/render_pass.h"
#include "objects/sync_objects.h"

// The entries of a recording's log. Each is written once by the recording thread, and read by the replay.
namespace fencepost {

class Recording;

enum class OpKind : uint8_t {
    Context,
    BeginLabel,
    EndLabel,
    Name,
    Execute,
    Event,
    Barrier,
    Queries,
    Access,
    AccessByAddress,
    Unknown,
    UnseenWrites,  // to anything that has an address or is in a table
    Generated,     // draws, dispatches or traces that the device has made up, with shaders and constants of their own
    BeginRenderPass,
    NextSubpass,
    EndPass,
    BeginRendering,
    ClearAttachment,
    SetDrawState,
    SetVertexInput,
    SetCondition,
    SetCapture,  // of transform feedback
    BindFeedback,
    PushConstants,
    PushDescriptor,
    BindPipeline,
    BindShader,
    BindSet,
    BindVertices,
    BindIndices,
    Draw,
    DrawIndexed,
    Dispatch,
    LaunchIndirect,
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
    bool continues;  // it belongs to the same command as the op before it
    uint16_t slot;   // a set number, a vertex binding, or what the kind says
};

// The elements that follow an op in the log.
template <typename Element, typename T>
std::span<const Element> trailing(const T& op, size_t count) {
    return {reinterpret_cast<const Element*>(&op + 1), count};
}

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

// A wait is followed by the ops of its barriers. One vkCmdWaitEvents is a run of waits that share theirs.
struct EventOp : Op {
    Ref<Event> event;
    EventTerms terms;
    Stages destination;
    EventCommand command;
    bool ends_run;
};

// The parameters on which the two halves of an ownership transfer must agree.
struct Handover {
    bool changes_layout() const { return old_layout != new_layout; }
    bool operator==(const Handover&) const = default;

    uint32_t from_family = 0;
    uint32_t to_family = 0;
    Layout old_layout = 0;
    Layout new_layout = 0;
};

// A ResourceBarrierOp if it names a buffer or an image.
struct BarrierOp : Op {
    BarrierMasks masks;
    bool version2;
    bool starts_group;  // the barriers of a group take effect together, and never chain with each other
    bool of_wait;
    bool by_region;
    bool unites;  // its masks are those of several global barriers
};

struct ResourceBarrierOp : BarrierOp {
    Region region;
    Handover handover;
};

struct QueriesOp : Op {
    enum class Effect : uint8_t { Write, Reset, Unknown };

    uint32_t first;
    uint32_t count;
    Effect effect;
};

// For a view, the region is relative to the view. By address, its span is addresses.
struct AccessOp : Op {
    Region region;
    Layout layout;
    AccessType access;
    Grade grade;
};

// A command newer than the layer.
struct UnknownOp : Op {
    bool may_bind;
};

// Followed by `slot` view handles.
struct BeginRenderPassOp : Op {
    VkRect2D area;
    uint32_t layers;
};

struct RenderingAttachment {
    Handle view;
    Handle resolve_view;
    Layout layout;
    Layout resolve_layout;
    VkAttachmentLoadOp load;
    VkAttachmentStoreOp store;
    uint16_t aspects;
    AttachmentRole role;
    uint8_t slot;
};

// Followed by `slot` attachments.
struct BeginRenderingOp : BeginRenderPassOp {
    uint32_t view_mask;
    bool resumes;
    bool suspends;
};

struct ClearAttachmentOp : Op {
    Region area;
    AttachmentUse use;
};

struct DrawStateOp : Op {
    uint64_t bits;  // which draw_state bits it sets
    uint64_t values;
};

// Followed by `slot` attributes.
struct VertexInputOp : Op {};

// Followed by `slot` bytes.
struct PushConstantsOp : Op {
    static constexpr uint32_t kMostBytes = 4096;

    uint32_t offset;
    VkShaderStageFlags stages;
};

// One descriptor, whose objects count as named only once a shader uses it.
struct PushOp : Op {
    const Bindings* bindings;
    uint32_t index;
    Descriptor descriptor;
};

// With a null set, nothing is known of what the slot holds.
struct BindSetOp : Op {
    std::span<const uint32_t> dynamic_offsets() const { return trailing<uint32_t>(*this, offset_count); }

    DescriptorSet* set;
    uint32_t generation;
    uint16_t version;  // its low bits
    uint16_t offset_count;
};

struct BindBufferOp : Op {
    static constexpr uint32_t kPipelineStride = ~0U;

    ByteRange bytes;
    uint32_t stride;  // of indices, their size
};

// For an indexed draw, `first` and `count` are of indices. No count is 0.
struct DrawOp : Op {
    uint32_t first;
    uint32_t count;
    uint32_t first_instance;
    uint32_t instances;
};

struct DispatchOp : Op {
    std::array<uint32_t, 3> first;
    std::array<uint32_t, 3> count;
};

// A draw, dispatch or trace whose size is not known. `slot` is one of these.
enum class LaunchSize : uint16_t { Unknown, UnknownAndIndexed, Empty };

}  // namespace fencepost
