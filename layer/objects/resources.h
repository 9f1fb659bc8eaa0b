#pragma once

#include <memory>

#include "api/layouts.h"
#include "api/region_map.h"
#include "objects/origin.h"

namespace fencepost {

struct History;
struct HostView;
struct Resource;

// The ways in which the device can reach memory without a command naming it.
enum class Route : uint8_t { Address, Table, UnknownCommand, Count };

// Part of a memory or of the address space, with the resource that lies there.
struct Placement {
    Region region;
    Ref<Resource> resource;
};

// Finds the live resources at some place. Dead ones are dropped as they are met. Thread-safe.
class Placements {
  public:
    void clear() {
        const Locked locked(lock_);
        map_.clear();
    }
    void add(ByteRange bytes, Resource& resource);
    // Calls `visit` with each, under the lock.
    template <typename Visit>
    void for_each_at(ByteRange bytes, Visit visit) {
        const Locked locked(lock_);
        map_.update({.span = bytes}, [&](const Placement& each) {
            if (!each.resource.alive()) return Fate::Erase;
            visit(each);
            return Fate::Keep;
        });
    }

  private:
    Lock lock_;
    RegionMap<Placement> map_;
};

struct Memory : Object {
    static constexpr ObjectType kType = ObjectType::DeviceMemory;

    void recycle() override {
        reachable.clear();
        state = {};
    }

    uint64_t size = 0;
    bool mappable = false;
    bool coherent = false;
    bool external = false;  // something other than this device may write it
    Placements reachable;   // its resources that have a Route

    // Guarded by the device lock.
    struct State {
        const std::byte* mapping = nullptr;  // of mapped.begin
        ByteRange mapped;
        uint64_t times_mapped = 0;
        uint64_t snapshots = 0;
        RegionMap<Placement> used;  // its resources that have a history
        std::shared_ptr<HostView> host;
    } state;
};

// What a recording thread may assume of a *quiet* resource: no write of it is pending, and all of it is in one state.
// Reading it can then go wrong in only two ways, which one word answers.
class Quiet {
  public:
    static constexpr uint32_t kNoFamily = ~0U;

    constexpr Quiet() = default;
    Quiet(Layout layout, uint32_t owner) : layout_(layout), owner_(owner + 2) {}

    explicit operator bool() const { return owner_ != 0; }
    bool allows_read(Layout layout, uint32_t family) const {
        return (owner_ == kNoFamily + 2 || owner_ == family + 2) && layouts_match(layout, layout_, 0xFFFF);
    }

  private:
    Layout layout_ = kAnyLayout;
    uint32_t owner_ = 0;
};

// A buffer or an image.
struct Resource : Object {
    void recycle() override {
        backing = Ref<>();
        memory_size = 0;
        routes = 0;
        quiet = Quiet();
        history.reset();
    }

    // Null unless it is bound to memory that still exists.
    Memory* memory() const {
        const Ref<> bound = backing.get();
        return bound && bound.object->type == Memory::kType ? static_cast<Memory*>(bound.pin()) : nullptr;
    }
    ByteRange bytes_in_memory() const {
        return (type == ObjectType::Buffer ? whole.span : ByteRange{0, memory_size}).moved_by(memory_offset);
    }
    bool has(Route route) const { return (routes.load(std::memory_order_relaxed) >> static_cast<int>(route) & 1) != 0; }
    // Shaders can from now on write it, and whatever shares its memory, that way. Thread-safe.
    void open(Route route);

    Region whole;
    bool exclusive = false;
    bool needs_transfers = false;  // its contents do not survive a change of queue family by themselves
    bool sparse = false;
    SharedRef backing;  // its memory, or its swapchain
    uint64_t memory_offset = 0;
    Relaxed<uint64_t> memory_size;  // of an image; 0 if unknown
    std::atomic<uint8_t> routes{0};

    Relaxed<Quiet> quiet;              // written under the device lock
    std::shared_ptr<History> history;  // from its first submitted use on; guarded by the device lock
};

struct Buffer : Resource {
    static constexpr ObjectType kType = ObjectType::Buffer;

    bool device_writable = false;
    bool only_receives = false;  // its one usage is TRANSFER_DST
    Relaxed<uint64_t> address;   // 0 until the application asks for it
};

struct Image : Resource {
    static constexpr ObjectType kType = ObjectType::Image;

    void recycle() override {
        Resource::recycle();
        later_planes.fill({});
    }

    // Makes a box that reaches the edge of its level run on to the end.
    void open_edges(Region& region) const;

    VkFormat format = VK_FORMAT_UNDEFINED;
    VkExtent3D extent{};
    Layout initial_layout = kUndefinedLayout;  // kAnyLayout if its layouts are not followed
    bool volume = false;
    bool linear = false;
    bool disjoint = false;
    bool shares_contents = false;           // with images made alike over the same memory
    bool follows_contents = false;          // nothing but modelled commands can define them
    std::array<SharedRef, 2> later_planes;  // the memory of the second and third, if each has its own
};

struct View : Object {
    SharedRef resource;
    Region region;
};

struct BufferView : View {
    static constexpr ObjectType kType = ObjectType::BufferView;

    uint32_t texel_bytes = 0;
};

struct ImageView : View {
    static constexpr ObjectType kType = ObjectType::ImageView;

    bool layers_are_slices = false;  // it is a flat view of a volume
};

struct AccelerationStructure : View {
    static constexpr ObjectType kType = ObjectType::AccelerationStructureKHR;
};

inline bool is_resource(ObjectType type) { return type == Buffer::kType || type == Image::kType; }
inline bool is_view(ObjectType type) {
    return type == BufferView::kType || type == ImageView::kType || type == AccelerationStructure::kType;
}

// The live resource that a buffer, an image or a view of one stands for, or null.
inline Resource* resource_of(Object& object) {
    if (is_resource(object.type)) return &static_cast<Resource&>(object);
    return is_view(object.type) ? static_cast<Resource*>(static_cast<View&>(object).resource.get().pin()) : nullptr;
}

}  // namespace fencepost
