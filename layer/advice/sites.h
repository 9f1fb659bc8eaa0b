#pragma once

#include <deque>
#include <unordered_map>

#include "findings/finding.h"
#include "record/summary.h"

// The pipeline barriers of a program, each over all its runs.
namespace fencepost::advice {

// What can be narrowed or removed by itself: one barrier of a vkCmdPipelineBarrier2, or all of a vkCmdPipelineBarrier.
struct Part {
    void set_needed(const BarrierMasks& masks) { trial = Dependency(needed = masks); }
    bool is_needed() const { return is_pinned || has_transition || needed != BarrierMasks{}; }

    BarrierMasks given;
    BarrierMasks needed;  // only ever grows, so an order that was once found in it stays
    Dependency trial;     // the scopes of `needed`, except while narrower ones are being sought
    ObjectType type = ObjectType::None;
    uint32_t index = 0;  // in the array of its type
    bool is_pinned = false;
    bool has_transition = false;
    bool has_used_transition = false;
    NamedObject object;  // in its first run
};

// A barrier command with one call stack.
struct Site {
    struct Held {
        Stages stages = 0;
        uint64_t commands = 0;
    };

    void pin();
    void hold(Stages stages, uint64_t commands);
    // Makes it stand for another copy of the same source line too.
    void merge(const Site& other);

    CallSite call;
    Side side;  // of its first run, like the commands around it
    Side previous;
    Side next;
    Point first_run;
    uint32_t family = 0;
    bool version2 = false;
    bool varies = false;  // its runs differ in their masks or queue family, so no one narrower form fits them all
    bool is_pinned = false;
    std::deque<Part> parts;
    uint64_t runs = 0;
    uint64_t last_link = 0;  // the number of its last run in the ChainLog
    Stages work_before = 0;  // that was pending at some run
    std::vector<Held> held;  // the commands between it and the next barrier
};

class Sites {
  public:
    // Null once there are too many.
    Site* find_or_add(CallSite call);
    void note_run(Site& site, uint64_t link);
    // Leaves as they are all the barriers that have run since a link of the ChainLog.
    void pin_since(uint64_t link);

    const std::deque<Site>& all() const { return sites_; }
    bool is_full() const { return sites_.size() >= kMostSites; }

  private:
    static constexpr size_t kMostSites = 4096;

    std::deque<Site> sites_;
    std::unordered_map<uint64_t, Site*> by_call_;
    uint64_t end_of_unpinned_ = 0;  // no site that has run from this link on is left to pin
};

BarrierMasks operator|(const BarrierMasks& one, const BarrierMasks& other);

}  // namespace fencepost::advice
