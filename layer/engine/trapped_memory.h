#pragma once

#include <map>

#include "rules/host_trap.h"

namespace fencepost::engine {

// The accesses that have been caught on one device and are not reported yet. Guarded by TrapsLocked.
struct Catches {
    const Scope& scope;
    std::array<rules::TrappedAccess, 32> list{};
    size_t count = 0;
};

// Holds the one lock that the fault handler takes. No other is taken under it.
class TrapsLocked {
  public:
    TrapsLocked();
    TrapsLocked(const TrapsLocked&) = delete;
    TrapsLocked& operator=(const TrapsLocked&) = delete;
    ~TrapsLocked();
};

// The watches on one memory, and the protection of its mapping that follows from them. Guarded by TrapsLocked, which
// its destructor needs too.
class TrappedMemory {
  public:
    TrappedMemory(Memory& memory, Catches& catches) : memory_(&memory), catches_(catches) {}
    TrappedMemory(const TrappedMemory&) = delete;
    TrappedMemory& operator=(const TrappedMemory&) = delete;
    ~TrappedMemory() { forget_mapping(); }

    // Gives the address that the application is to use, which is the driver's unless `needs_own`, or 0 on failure.
    uintptr_t map(uintptr_t address, ByteRange bytes, bool needs_own);
    void unmap();
    bool is_mapped() const { return slot_ != nullptr; }
    bool has_watches() const { return !pages_.empty(); }
    // No watch is earlier than the point of its lane.
    std::span<const Point> earliest() const { return earliest_; }

    // Changes to the watches take effect in `protect`.
    void add(const rules::Watch& watch);
    template <typename Condition>
    void end_watches(Condition has_ended) {
        earliest_.clear();
        for (auto& [offset, page] : pages_) {
            if (std::erase_if(page.watches, has_ended) != 0) page.weigh_watches();
            for (const rules::Watch& each : page.watches) note_point(each.at);
        }
    }
    void protect();

    struct Slot;

  private:
    using PageAccess = platform::PageAccess;

    struct Page {
        void weigh_watches();

        std::vector<rules::Watch> watches;
        PageAccess wanted = PageAccess::ReadAndWrite;
        PageAccess allowed = PageAccess::ReadAndWrite;
        uint32_t steps = 0;  // since the last `protect`
    };

    static bool on_fault(const platform::Fault& fault);
    static void after_step();
    static constexpr platform::FaultHandlers kHandlers{on_fault, after_step};

    void note_point(Point at);
    Page* page_at(uintptr_t address);
    bool let_through(Page& page, const platform::Fault& fault);
    void catch_if_watched(Page& page, const platform::Fault& fault);
    bool allow(Page& page, uintptr_t address, PageAccess access);
    bool allow_all();
    void forget_mapping();

    Ref<Memory> memory_;
    Catches& catches_;
    std::map<uint64_t, Page> pages_;  // by offset
    std::vector<Point> earliest_;
    size_t runs_ = 0;  // of neighbouring pages with one protection

    Slot* slot_ = nullptr;
    uintptr_t base_ = 0;  // where offset 0 is, or would be
    ByteRange mapped_;    // whole pages
    bool has_own_mapping_ = false;
};

}  // namespace fencepost::engine
