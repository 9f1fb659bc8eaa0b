#pragma once

#include <deque>

#include "advice/sites.h"
#include "order/stage_order.h"

namespace fencepost::advice {

// One dependency as it ran.
struct Link {
    Guarantee first;
    Half second;
    Point at;
    Tick pass = 0;                       // the start of the pass that it lies in
    Tick subpass = 0;                    // the start of the subpass that its second half is limited to
    const Resource* resource = nullptr;  // that its access scopes are limited to
    Region region;
    Part* part = nullptr;  // null for what advice never changes
    bool is_semaphore = false;
    bool has_transition = false;
    bool is_doubtful = false;  // it may give less than the rules accept, as one by region does
};

// What some later operation asks of an earlier one.
struct Need {
    PastAccess earlier;
    const Resource* resource = nullptr;  // the earlier one's
    Region overlap;
    bool is_alias = false;
    Stages chains_from = 0;  // of an event command, which runs in no stage

    Point after;  // the later one follows the dependencies up to here
    Tick subpass = 0;
    Stages stages = 0;
    AccessType type = AccessType::Transition;
    Ordered wanted = Ordered::InExecution;
    Interval<uint64_t> own_links{0, 0};  // of a transition: those whose first halves it follows
};

// The latest dependencies of a device, in the order in which they were judged. Guarantees say that two accesses are
// ordered; this says by which barriers, and by which of their bits.
class ChainLog {
  public:
    enum class Found : uint8_t { Nothing, InThisSubpass, Always };

    uint64_t end() const { return dropped_ + links_.size(); }
    void add(const Link& link);
    // Names stages that a barrier on this lane can chain through.
    void allow(uint32_t lane, Stages stages) { lane_at(lane).stages |= stages; }

    bool has_dropped(Point point) { return point.tick <= lane_at(point.lane).dropped_until; }
    // The number of the first link that can follow an operation.
    uint64_t first_after(Point point);

    // Looks for one chain that meets the need, and adds what it takes of each barrier to that barrier's needed masks.
    // A chain that adds nothing is preferred. It takes no leniency, so it can miss one that the guarantees accept.
    Found rest_on_chain(const Need& need);

  private:
    struct Lane {
        std::deque<std::pair<Tick, uint64_t>> links;
        Tick dropped_until = 0;
        Stages stages = 0;
    };
    // The second half of a link that the earlier operation has come through.
    struct Reached {
        Point at;
        Tick subpass = 0;
        Stages stages = 0;
        Ordered ordered{};
    };
    struct Candidate {
        Part* part = nullptr;
        const Link* link = nullptr;
        int merit = 0;
    };

    Lane& lane_at(uint32_t lane);
    template <typename Visit>
    bool any_between(const Need& need, Visit visit);
    Ordered through_first_half(const Need& need, const Link& link, const Guarantee& first, bool is_own) const;
    Found follow(const Need& need);
    Found follow_or_widen(const Need& need);
    std::vector<Candidate> candidates_for(const Need& need);
    void narrow_half(const Need& need, const Candidate& candidate, BarrierMasks& masks, bool is_source);

    std::deque<Link> links_;
    uint64_t dropped_ = 0;
    std::vector<Lane> lanes_;
    std::vector<Reached> reached_;
    bool passed_doubtful_ = false;
    bool takes_doubtful_ = false;
    bool takes_only_own_ = false;
};

}  // namespace fencepost::advice
