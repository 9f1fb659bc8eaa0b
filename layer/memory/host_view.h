#pragma once

#include <optional>

#include "api/access_type.h"
#include "objects/resources.h"

// What has crossed between the host and the device in one mappable memory. Unlike a history, it outlasts the work that
// it is about. Regions are bytes of the memory. Guarded by the device lock.
namespace fencepost {

// The last write of the device to part of a buffer, which the host may mean to read.
struct DeviceResult {
    Region region;
    Ref<Resource> buffer;
    Origin origin;
    AccessType type{};
    bool happens = false;
    bool exact = false;
    uint8_t barriers_missed = 0;
};

class ByteSet {
  public:
    void add(ByteRange bytes) {
        const auto holds_all = [&](const Part& part) { return part.region.span.contains(bytes); };
        if (!bytes.empty() && parts_.find({.span = bytes}, holds_all, 1) == nullptr) parts_.take({.span = bytes});
    }
    bool overlaps(ByteRange bytes) const {
        const auto any = [](const Part&) { return true; };
        return parts_.find({.span = bytes}, any, 1) != nullptr;
    }

  private:
    struct Part {
        Region region;
    };
    RegionMap<Part> parts_;
};

struct FlushedCopy;

struct Flush {
    Region region;
    Origin origin;
    std::shared_ptr<const FlushedCopy> copy;  // null unless this flush was sampled
};

// A map or an invalidate of nothing but bytes that a pending command writes.
struct EarlyLook {
    Ref<Resource> buffer;
    Origin write;
    Origin look;
};

// A write to a buffer that only the host can read.
struct ReadBack {
    Region region;
    Point at;
};

struct HostView {
    // Results before and after a dependency with HOST_READ in its second scope.
    RegionMap<DeviceResult> undelivered;
    RegionMap<DeviceResult> delivered;
    // The results to judge without an invalidate. They are few beside the others, and each is judged once.
    RegionMap<ReadBack> read_backs;
    bool listed = false;  // in MappedMemory::with_results
    std::optional<EarlyLook> early_look;

    // Only without coherence.
    ByteSet ever_mapped;
    ByteSet ever_written;  // by the device
    ByteSet ever_invalidated;
    RegionMap<Flush> flushes;
};

inline HostView& host_view_of(Memory& memory) {
    if (!memory.state.host) memory.state.host = std::make_shared<HostView>();
    return *memory.state.host;
}

}  // namespace fencepost
