#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "objects/registry.h"
#include "objects/supports.h"
#include "record/ops.h"

// What the replay makes of a log. A *position* is how far into a recording a command lies, in ticks.
namespace fencepost {

// The part that an access plays in a render pass, which orders some of its own accesses.
enum class PassRole : uint8_t { None, Load, Draw, Input, Store };

// How a command gets at an object.
enum class Via : uint8_t {
    Name,
    Descriptor,
    Address,
    SharedAddress,  // of several buffers over the same memory
};

// One use of part of a buffer or image.
struct Access {
    bool writes() const { return is_write(type); }

    Region region;
    Ref<Resource> resource;
    CallSite call;
    Tick position = 0;
    Layout layout = kAnyLayout;
    AccessType type{};
    Grade grade;
    PassRole role = PassRole::None;
    Via via = Via::Name;
    bool atomic = false;
    bool discards = false;        // of a write: it leaves the contents undefined
    bool stored_later = false;    // of a load: the pass will write these texels too
    bool resolves_depth = false;  // of a load: the store follows a resolve, which is in the colour stage
    bool only_if_drawn = false;   // of a store: STORE_OP_NONE writes only what the pass has written
    bool follows_load = false;    // the pass's load has met all that came before the pass
};

// A use of one entry of a table, which is looked up at the submit.
struct TableRead {
    Ref<DescriptorSet> set;
    uint32_t index = 0;
    const Op* op = nullptr;
    Tick position = 0;
    uint32_t dynamic_offset = 0;
    uint32_t stage = 0;
    shaders::Touch touch{};
    shaders::Footprint footprint;
};

struct Barrier {
    enum class Kind : uint8_t { Global, Ranged, Transition, Release, Acquire, External };

    const Handover& handover() const { return op->as<ResourceBarrierOp>().handover; }

    Dependency scopes;
    const BarrierOp* op = nullptr;
    Ref<Resource> resource;
    Region region;
    Kind kind = Kind::Global;
    bool repeats_stages = false;  // the one before it has the same effect on execution
};

// A layout transition that a render pass makes.
struct PassTransition {
    Ref<Resource> image;
    Region region;
    Layout old_layout = kAnyLayout;
    Layout new_layout = kAnyLayout;
    uint32_t plane = 0;
    uint32_t from = VK_SUBPASS_EXTERNAL;  // the subpass that last used it
    uint32_t to = VK_SUBPASS_EXTERNAL;
    bool has_alias = false;      // another attachment of the pass shares its memory
    bool is_superseded = false;  // that one was used later, so this touches nothing and leaves no known layout
};

// An attachment of the current subpass that draws can reach.
struct Target {
    Ref<Resource> image;
    Region region;
    AttachmentRole role{};
    uint8_t slot = 0;
    bool loaded = false;
    bool stored = false;
    // Its load and store stand for its draws, unless other subpasses or shaders use it too.
    bool draws_matter = false;
};

// One thing that the device does. Those that stand for a run of things point into the list that their kind names.
struct Step {
    enum class Kind : uint8_t {
        Accesses,
        TableReads,
        Barriers,
        Event,
        Queries,
        Execute,
        BeginPass,    // `first` is its index in `passes`, if `count` is not 0
        Transitions,  // between two subpasses
        BeginSubpass,
        Targets,
        EndSubpass,
        EndPass,
        UseAttachments,  // `first` is its index in `attachment_uses`
        UnseenAccess,    // `first` is a Route, and `count` is 1 if it writes
        Unknown,
    };

    const Op* op = nullptr;
    Tick position = 0;
    uint32_t first = 0;
    uint32_t count = 0;
    Kind kind{};
    AccessType type = AccessType::UnknownWrite;  // of an UnseenAccess
};

// An object that a recording depends on, other than through one of its accesses or barriers.
struct Use {
    Ref<> object;
    const Op* op = nullptr;
    Tick position = 0;
    const BindSetOp* through = nullptr;  // the set that holds it
    uint32_t program = 0;                // of a pipeline: 1 + its index in the replay's list, once it is there
    Layout layout = kAnyLayout;
    Via via = Via::Name;
    bool deferred = false;    // draws may read it, or what it holds, and those reads are left out since it was quiet
    bool by_shaders = false;  // of a set: it is bound when a draw or dispatch runs
};

// Where a shader finds the resource of an access.
struct DescriptorSlot {
    const Resource* resource = nullptr;
    Region region;
    Tick position = 0;
    AccessType type{};
    uint32_t set = 0;
    uint32_t binding = 0;
    std::optional<uint32_t> element;  // of an array
};

struct Summary {
    // Which thread recorded the commands from `position` on, and inside which label.
    struct Context {
        Tick position = 0;
        ThreadId thread = 0;
        int32_t label = -1;
    };
    struct OpenLabel {
        const LabelOp* op = nullptr;
        int32_t outer = -1;
        // Made on first need, under the device lock, inside the labels of a queue or a primary.
        mutable Labels made;
        mutable const Label* made_inside = nullptr;
    };
    // Why the recording was invalid even when it was ended.
    struct Lost {
        const Op* op = nullptr;
        Tick position = 0;
        Ref<> object;
        std::optional<Grave> grave;
    };
    struct Count {
        Doubt doubt{};
        uint32_t commands = 0;
    };

    void clear();
    size_t bytes_reserved() const;
    size_t size() const { return uses.size() + accesses.size() + barriers.size(); }

    template <typename T>
    static std::span<const T> run_of(const Step& step, const std::vector<T>& list) {
        return {list.data() + step.first, step.count};
    }

    // Visits all that its commands could reach: what they name, what their sets hold, and the supports of both.
    template <typename Visit>
    void for_each_reachable(Visit visit) const {
        for (const Access& access : accesses) with_supports(access.resource, visit);
        for (const Use& use : uses) {
            with_supports(use.object, visit);
            if (use.object.object->type != DescriptorSet::kType || !use.object.alive()) continue;
            for_each_plain_descriptor(static_cast<const DescriptorSet&>(*use.object.object),
                                      [&](const Descriptor& each) {
                                          with_supports(each.target, visit);
                                          if (each.sampler) visit(each.sampler);
                                      });
        }
    }
    // The same as a set, made on first need under the device lock. It pays only for a recording that is run often.
    bool can_reach(const Object* object);

    std::vector<Step> steps;
    std::vector<Access> accesses;
    std::vector<Use> uses;
    std::vector<Ref<Resource>> written;
    std::vector<Barrier> barriers;
    std::vector<Context> contexts;
    std::vector<Count> counts;  // of draws and dispatches
    std::vector<TableRead> table_reads;
    std::vector<Target> targets;
    std::vector<PassTransition> transitions;
    std::vector<AttachmentUse> attachment_uses;
    std::vector<std::shared_ptr<const PassDescription>> passes;
    std::vector<OpenLabel> labels;
    std::optional<Lost> lost;
    Tick span = 0;                // up to the end of the last command that does work
    uint32_t reads_of_draws = 0;  // accesses that are listed only because their resources were not quiet
    bool has_deferred = false;
    bool has_events = false;
    bool reads_buffers = false;

    // The replay's working memory, kept here for its capacity.
    struct Scratch {
        struct Name {
            uint64_t handle = 0;
            uint32_t use = 0;
            ObjectType type{};
            bool expands = false;
        };
        struct Plane {
            Ref<Resource> image;
            Region subresources;
            Region area;
            Layout layout = kAnyLayout;
            uint32_t last_used = VK_SUBPASS_EXTERNAL;
            bool has_alias = false;
        };
        // A buffer that an address has lately led into.
        struct Addressed {
            ByteRange addresses;
            Ref<Buffer> buffer;
            Via via{};
            uint64_t deferred_in = 0;  // the segment in which a draw's read of it was last deferred
        };

        std::vector<Name> names;
        std::vector<Addressed> addressed;
        std::vector<std::shared_ptr<const Program>> programs;
        std::vector<Plane> planes;
        std::vector<VertexRead> vertex_reads;
        std::vector<DescriptorSlot> slots;  // with Detail::Slots
    } scratch;

  private:
    std::unique_ptr<std::unordered_set<const Object*>> reachable_;
};

}  // namespace fencepost
