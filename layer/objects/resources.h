#pragma once

#include <map>
#include <vector>

#include "api/region.h"
#include "objects/origin.h"

namespace fencepost {

struct Memory : Object {
    static constexpr ObjectType kType = ObjectType::DeviceMemory;
    void recycle() override {
        unseen_begin = ByteRange::kMost;
        unseen_end = 0;
        feeds_draws = false;
        state = {};
    }

    bool changes_unseen(ByteRange bytes) const { return bytes.overlaps({unseen_begin, unseen_end}); }
    void add_unseen(ByteRange bytes) {
        if (bytes.begin < unseen_begin) unseen_begin = bytes.begin;
        if (bytes.end > unseen_end) unseen_end = bytes.end;
    }

    uint64_t size = 0;
    bool coherent = false;
    bool external = false;      // something other than this device may write it
    Relaxed<bool> feeds_draws;  // a buffer in it can be more than the source or destination of a copy

    // Around all its buffers whose bytes can change, as the host sees them, with no pending command to explain it.
    Relaxed<uint64_t> unseen_begin;
    Relaxed<uint64_t> unseen_end;

    struct Tenant {
        Ref<> buffer;
        uint64_t end = 0;
    };

    struct DeviceWrite {
        ByteRange bytes;
        Point at;
    };
    // Guarded by the device lock.
    struct State {
        const std::byte* mapping = nullptr;  // of mapped.begin
        ByteRange mapped;
        uint64_t times_mapped = 0;
        uint64_t snapshots = 0;
        std::vector<DeviceWrite> device_writes;
        std::map<uint64_t, Tenant> tenants;  // by offset: the buffers that have stamps
        bool has_aliases = false;            // two of those have overlapped
    } state;
};

// A buffer or an image.
struct Resource : Object {
    void recycle() override {
        backing = {};
        memory_size = ByteRange::kMost;
        written_unseen = false;
        ownership.owners.clear();
        ownership.releases.clear();
        ownership.reported = false;
        stamps.used.clear();
        stamps.written.clear();
        stamps.is_tenant = false;
    }

    // Null unless it is bound to memory that still exists. Needs the device lock.
    Memory* memory() const {
        return backing && backing.object->type == Memory::kType ? static_cast<Memory*>(backing.pin()) : nullptr;
    }

    ByteRange bytes_in_memory() const {
        return (type == ObjectType::Buffer ? whole.span : ByteRange{0, memory_size}).moved_by(memory_offset);
    }

    Region whole;
    bool exclusive = false;
    bool needs_transfers = false;  // its contents do not survive a change of queue family by themselves
    Ref<> backing;                 // its memory, or its swapchain
    uint64_t memory_offset = 0;
    Relaxed<uint64_t> memory_size;
    Relaxed<bool> written_unseen;  // by address, through a bindless table, by the host...

    struct Owner {
        Region region;
        uint32_t family = 0;
        Grade grade{};
        uint64_t times_mapped = 0;
        Origin write;
    };
    struct Release {
        Region region;
        Handover handover;
        Origin origin;
    };
    // Guarded by the device lock.
    struct QueueOwnership {
        std::vector<Owner> owners;
        std::vector<Release> releases;  // not yet acquired

        bool reported = false;  // one finding is enough: the rest would follow from it
    } ownership;

    // The last batch of each lane to use it, and to write it. Left only when another queue's work is not ordered
    // after that batch. Guarded by the device lock.
    struct Stamps {
        Clock used;
        Clock written;
        bool is_tenant = false;
    } stamps;
};

struct Buffer : Resource {
    static constexpr ObjectType kType = ObjectType::Buffer;
    bool feeds_draws = false;
    bool device_writable = false;
};

struct Image : Resource {
    static constexpr ObjectType kType = ObjectType::Image;
    VkFormat format = VK_FORMAT_UNDEFINED;
    bool volume = false;
    bool inexact = false;  // commands may touch less of it than they name
};

struct View : Object {
    Ref<Resource> resource;
    Region region;
    bool exact = true;  // false where the region is only an upper bound
};

struct BufferView : View {
    static constexpr ObjectType kType = ObjectType::BufferView;
};

struct ImageView : View {
    static constexpr ObjectType kType = ObjectType::ImageView;
};

inline bool is_resource(ObjectType type) { return type == ObjectType::Buffer || type == ObjectType::Image; }
inline bool is_view(ObjectType type) { return type == ObjectType::BufferView || type == ObjectType::ImageView; }

}  // namespace fencepost
