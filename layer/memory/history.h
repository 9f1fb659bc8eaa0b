#pragma once

#include "order/stage_order.h"
#include "record/summary.h"

// What has happened to a resource. Guarded by the device lock.
namespace fencepost {

// An access that the host has not seen finish, or has only lately.
struct AccessRecord : PastAccess {
    Point at() const { return {lane, tick}; }
    bool writes() const { return is_write(type); }

    Grade grade;
    PassRole role = PassRole::None;
    bool atomic = false;
    bool reported = false;      // it is taken as ordered from then on
    bool loaded = false;        // a pass has taken this over, so later writes need only follow its use
    bool was_read = false;      // of a write: a read has needed it visible, so later writes need only order
    bool keeps_layout = false;  // of a transition: it is half of an ownership transfer, and nothing else
    CallSite call;
    Region region;
};

struct LayoutRecord {
    Region region;
    Layout layout = kAnyLayout;
    Origin cause;  // with no call, only its submit number is set
};

struct ContentRecord {
    enum class State : uint8_t { Defined, NeverWritten, Transitioned, NotLoaded, NotStored, AliasedOver };

    Region region;
    State state{};
    Certainty certainty = Certainty::Certain;
    uint32_t owner = Quiet::kNoFamily;  // the one queue family on which these contents are defined
    uint64_t times_mapped = 0;
    Origin cause;
};

// The first half of an ownership transfer.
struct ReleaseRecord {
    Region region;
    Handover handover;
    Origin origin;
    Origin overwritten_by;
};

// Where a map has no entry, nothing is known.
struct History {
    explicit History(bool of_image) : accesses(of_image), layouts(of_image), contents(of_image), releases(of_image) {}

    RegionMap<AccessRecord> accesses;
    Point last_write;
    Point last_capped_read;  // it may have read writes that it was not compared with
    uint32_t reads_since_write = 0;
    uint32_t reads_until_quiet = 0;
    bool aliased = false;
    bool follows_contents = false;  // for ownership, or for reads of undefined ones
    bool follows_owners = false;
    bool mappable = false;
    bool lost_releases = false;  // some that it has had may be missing
    AccessSet types_seen;
    // The last barrier that named it, and a hash of that barrier's call site and masks.
    Point last_barrier;
    uint64_t last_barrier_key = 0;
    // The last barrier on all of it left every write visible, so another like it need only look at what is new.
    struct Settled {
        Half second;
        uint32_t lane = 0;
        ByteRange written_since;
    };
    std::optional<Settled> settled;
    uint32_t sole_owner = Quiet::kNoFamily;  // if any, all of `contents` is Defined and has this owner
    RegionMap<LayoutRecord> layouts;
    RegionMap<ContentRecord> contents;
    RegionMap<ReleaseRecord> releases;
};

// Of the presentation engine's reads of a swapchain image.
inline Group group_of(const Resource& image) { return static_cast<Group>(scramble(Handle(&image).value) >> 33) + 1; }

// The part of another resource that lies in the same memory as a region of one.
struct Alias {
    Resource& resource;
    Region region;
    bool same_contents = false;  // both take those bytes to mean the same
    bool exact = false;          // an access of all the region surely touches this
    bool takes_all = false;      // no part of the region lies outside this
};

std::optional<Alias> alias_between(const Resource& resource, const Region& region, Resource& other);

// Visits the aliases that have a history.
template <typename Visit>
void for_each_alias(Resource& resource, const Region& region, Visit visit) {
    Memory* memory = resource.history->aliased ? resource.memory() : nullptr;
    if (memory == nullptr) [[likely]] {
        return;
    }
    const ByteRange bytes =
        resource.type == Buffer::kType ? region.span.moved_by(resource.memory_offset) : resource.bytes_in_memory();
    memory->state.used.update({.span = bytes}, [&](const Placement& each) {
        if (!each.resource.alive()) return Fate::Erase;
        if (each.resource.object == &resource) return Fate::Keep;
        if (const auto alias = alias_between(resource, region, *each.resource.object)) visit(*alias);
        return Fate::Keep;
    });
}

}  // namespace fencepost
