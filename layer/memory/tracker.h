#pragma once

#include "memory/history.h"
#include "order/schedule.h"

namespace fencepost {

// An earlier access that nothing orders well enough before a later one.
struct Conflict {
    Resource* resource = nullptr;  // the earlier one's, which may be an alias
    AccessRecord earlier;
    Region overlap;
    Ordered ordered{};
    AccessType later{};   // an atomic can fall short as a write or as a read
    bool proved = false;  // they surely meet, if both happen
};

// Enters the accesses and barriers of one lane into the histories of their resources, and finds what they conflict
// with. Every resource must have a history. Needs the device lock.
class Tracker {
  public:
    Tracker(const Clock& host, const Lane& lane, bool orders_input_attachments)
        : host_(host), lane_(lane), orders_input_attachments_(orders_input_attachments) {}

    // Each gives the gravest conflict on this lane and the gravest on any other, since they have different rules and
    // fixes. They are valid until the next call.
    std::span<const Conflict> access(const Access& access, Tick tick);
    // `second` is what follows the transition.
    std::span<const Conflict> transition(Resource& image, const Region& region, std::span<const FirstScope> firsts,
                                         const Half& second, Tick tick, CallSite call, Group group = kNoGroup,
                                         bool keeps_layout = false);

    // A barrier on part of a resource.
    void make_visible(Resource& resource, const Region& region, const FirstScope& first, const Half& second, Tick tick);
    // Whether the current pass has written there.
    bool is_drawn(const Access& store) const;

  private:
    // An access as it lands in one history.
    struct Landing {
        Resource& resource;
        const Region& region;
        Extent extent;
        bool overwrites;  // nothing that was there matters any more
    };

    Fate meet(AccessRecord& record, const Landing& landing, const Access& access, AccessRecord& added);
    void meet_displaced(const Landing& landing, const Access& write);
    bool may_have_been_read(const AccessRecord& write, const History& history) const;
    void check(AccessRecord& record, const Landing& landing, const Access& access);
    bool is_ordered_by_pass(const AccessRecord& record, const Access& access) const;
    Tick last_use_before(const Access& store) const;
    bool precedes_pass(const AccessRecord& record) const;
    bool takes_over(const AccessRecord& record, const Access& access) const;
    void note(AccessRecord& record, const Landing& landing, Grade grade, Ordered ordered, AccessType later);
    void note_cover(const Region& written, const Landing& landing);
    void begin();
    std::span<const Conflict> end();

    const Clock& host_;
    const Lane& lane_;
    const bool orders_input_attachments_;

    // Of the access being entered.
    std::array<int, 2> gravity_{};  // on this lane, and on others
    bool writes_ = false;           // without reading
    size_t checked_ = 0;
    bool has_cover_ = false;
    Tick last_use_ = 0;  // before a store or resolve
    std::optional<std::array<Conflict, 2>> conflicts_;
    std::vector<Region> uncovered_;

    // The reads that those of the command at one tick have replaced.
    Tick displaced_at_ = 0;
    std::vector<std::pair<const Resource*, AccessRecord>> displaced_;
};

// Enters a read that was deferred, and so can conflict with nothing before it.
void add_deferred_read(History& history, const Clock& host, const AccessRecord& read);

// Whether the device has a write there that the host has not seen finish, or had not at the last such question.
bool has_device_write(Resource& resource, const Region& region, const Clock* forget_before);

}  // namespace fencepost
