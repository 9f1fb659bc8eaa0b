#pragma once

#include <array>
#include <vector>

#include "barrier_oracle/masks.h"
#include "barrier_oracle/resources.h"

// A Vulkan program as data. Fields marked "derived" are filled in by `settle`, so that edits need not keep them right.
namespace fencepost::barrier_oracle {

inline constexpr int kExternal = -1;  // as a subpass
inline constexpr int kNone = -1;      // as an index or id
inline constexpr int kQueues = 2;

inline constexpr VkImageLayout kUndefined = VK_IMAGE_LAYOUT_UNDEFINED;
inline constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;

enum class Ownership : uint8_t { Kept, Release, Acquire };

// A memory barrier, which is global if it has no place, or a subpass dependency.
struct Dependency {
    Masks source;
    Masks destination;
    Place place;
    VkImageLayout layout = kUndefined;  // to go to, if any
    bool discards = false;              // the transition is from UNDEFINED
    Ownership ownership = Ownership::Kept;
    int from_subpass = kExternal;
    int to_subpass = kExternal;
    bool by_region = false;
    VkImageLayout old_layout = kUndefined;  // derived
    VkImageLayout new_layout = kUndefined;  // derived

    bool operator==(const Dependency&) const = default;
    bool has_transition() const { return old_layout != new_layout; }
};

struct Attachment {
    Place place;
    VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_LOAD;
    VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE;
    bool discards = false;                      // the initial layout is UNDEFINED
    VkImageLayout leave_in = kUndefined;        // if not in the layout of its last use
    VkImageLayout initial_layout = kUndefined;  // derived
    VkImageLayout final_layout = kUndefined;    // derived

    bool operator==(const Attachment&) const = default;
};

// The numbers are indices of attachments.
struct Subpass {
    int color = kNone;
    int depth = kNone;
    int input = kNone;
    int color_resolve = kNone;
    int depth_resolve = kNone;
    bool general = false;  // every attachment is in that layout
    bool read_only_depth = false;
    bool in_secondary = false;
    bool self_dependency = false;  // declared even if no barrier needs it

    bool operator==(const Subpass&) const = default;
    bool uses(int attachment) const {
        return attachment == color || attachment == depth || attachment == input || resolves_into(attachment);
    }
    bool resolves_into(int attachment) const { return attachment == color_resolve || attachment == depth_resolve; }
    VkImageLayout layout_of(int attachment, Resource resource) const;
};

enum class Feed : uint8_t { Nothing, Vertices, Indices, Indirect };

struct Draw {
    bool writes_color = false;
    bool blends = false;
    bool tests_depth = false;
    bool writes_depth = false;
    bool reads_input = false;
    Feed feed = Feed::Nothing;
    Place fed_from;

    bool operator==(const Draw&) const = default;
};

enum class Kind : uint8_t {
    // These read `from` and write `to`, where they have them.
    Copy,
    Blit,
    Resolve,
    Fill,
    Update,
    Clear,
    ReadStorage,
    WriteStorage,
    ReadUniform,
    Sample,
    Draw,  // samples `from`

    ClearAttachments,  // those that `draw` writes
    Barrier,
    SetEvent,
    WaitEvent,  // holds the dependencies of its set too
    BeginPass,
    BeginRendering,
    NextSubpass,
    SuspendAndResume,
    EndPass,  // of either kind
    Batch,    // begins one
};

struct Command {
    Kind kind = Kind::Batch;
    Place from;
    Place to;
    Draw draw;
    std::vector<Dependency> dependencies;
    std::vector<Attachment> attachments;
    Subpass subpass;  // the one that it begins
    int id = kNone;
    int wait = kNone;  // of a SetEvent: the id of its WaitEvent
    bool in_secondary = false;
    bool begins_command_buffer = false;
    uint8_t queue = 0;                       // of a Batch
    bool joins_submit = false;               // a Batch shares the call of the one before, if it can
    bool submitted_early = false;            // a Batch's call comes before the one whose timeline it awaits, if it can
    VkImageLayout from_layout = kUndefined;  // derived
    VkImageLayout to_layout = kUndefined;    // derived

    bool operator==(const Command&) const = default;
    bool begins_pass() const { return kind == Kind::BeginPass || kind == Kind::BeginRendering; }
    bool ends_subpass() const { return kind == Kind::NextSubpass || kind == Kind::EndPass; }
};

// What orders one batch after another. From HostTimeline on, the host waits just before it submits the later batch.
struct Link {
    enum Kind : uint8_t { Binary, Timeline, HostTimeline, Fence, QueueIdle, DeviceIdle };

    Kind kind = Binary;
    int from = kNone;  // ids of batches
    int to = kNone;
    Stages signal = stage::kAll;
    Stages wait = stage::kAll;

    bool is_host_wait() const { return kind >= HostTimeline; }
    bool is_semaphore() const { return kind <= HostTimeline; }
};

struct Program {
    bool version_2 = true;        // of barriers, events, submits and render passes
    bool compute_family = false;  // queue 1 is of another family than queue 0, which owns everything at first
    bool late_gpu = false;
    std::array<VkImageLayout, NoResource> initial_layouts{};
    std::vector<Command> commands;  // the first is a Batch
    std::vector<Link> links;
    // The id of a batch whose command buffers the last batch submits again. The two have equal commands, ids included.
    int repeated = kNone;
    int next_id = 0;

    int size() const { return static_cast<int>(commands.size()); }
    // Gives the command an id, and returns that.
    int insert(int index, Command command);
    int append(Command command) { return insert(size(), std::move(command)); }
    // With all that belongs to it: a pass's contents, an event's other half, a batch's links.
    void remove(int index);

    void insert_barrier(int index, const Dependency& dependency) {
        insert(index, {.kind = Kind::Barrier, .dependencies = {dependency}});
    }
    // Adds one with empty masks if the pass has none between the two.
    Dependency& subpass_dependency(int pass, int from, int to);

    // Adds a last batch that repeats this one.
    void repeat(int batch);
    // After an edit to either run of the repeated commands, makes it in the other too.
    void mirror_edit(const Program& before);
    std::span<const Command> contents_of(int batch) const {
        return {commands.begin() + batch + 1, commands.begin() + end_of_batch(batch)};
    }

    // All of these give indices of commands, or kNone.
    int index_of(int id) const;
    int batch_of(int index) const;
    int end_of_batch(int batch) const;  // the next batch, or size()
    int pass_of(int index) const;       // its beginning and end count as inside
    int end_of_pass(int pass) const;
    int set_of(int wait) const;
    // The commands that begin each subpass, and then the one that ends the pass.
    std::vector<int> subpass_bounds(int pass) const;

    uint8_t queue_of(int index) const { return commands[batch_of(index)].queue; }
    Stages stages_on(uint8_t queue) const {
        return compute_family && queue == 1 ? stage::kOnComputeQueue : stage::kOnGraphicsQueue;
    }
    // Whether a command inserted at the index would be inside a pass.
    bool is_gap_in_pass(int index) const {
        return index < size() && pass_of(index) != kNone && !commands[index].begins_pass();
    }
};

}  // namespace fencepost::barrier_oracle
