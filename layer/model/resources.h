#pragma once

#include <vector>

#include "model/origin.h"
#include "model/region.h"

namespace fencepost {

struct Memory : Object {
    static constexpr ObjectType kType = ObjectType::DeviceMemory;
    void recycle() override {
        unseen_begin = ByteRange::kMost;
        unseen_end = 0;
        feeds_draws = false;
        state = {};
    }

    uint64_t size = 0;
    bool coherent = false;
    bool external = false;      // something other than this device may write it
    Relaxed<bool> feeds_draws;  // a buffer in it can be more than the source or destination of a copy

    // Around all its buffers whose bytes can change, as the host sees them, with no pending command to explain it.
    Relaxed<uint64_t> unseen_begin;
    Relaxed<uint64_t> unseen_end;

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
        ownership.old_write = {};
    }

    // Null unless it is bound to memory that still exists. Needs the device lock.
    Memory* memory() const {
        return backing && backing.object->type == Memory::kType ? static_cast<Memory*>(backing.pin()) : nullptr;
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
        Point old_write;                // the last batch to write it among those too far back to be compared one by one
        bool reported = false;          // one finding is enough: the rest would follow from it
    } ownership;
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
    bool sparse = false;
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
