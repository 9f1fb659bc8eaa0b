#pragma once

#include <span>
#include <vector>

#include "api/guarantee.h"

namespace fencepost {

// Stands for a queue's signal operations, each of which follows the earlier ones. No stage has this bit.
constexpr Stages kSignals = Stages{1} << 63;

// How far a dependency has got with an earlier access, as seen by a later one.
enum class Ordered : uint8_t { No, InExecution, AndAvailable, AndVisible };

// What decides which dependencies hold an access.
struct PastAccess {
    // A barrier on part of a resource, or a transition, makes only that part available. It does so from `since` on, and
    // later dependencies chain to it through `stages`.
    struct Availability {
        bool operator==(const Availability&) const = default;

        Tick since = 0;
        Stages stages = 0;
    };

    void make_available(Tick since, Stages stages);

    Tick tick = 0;
    uint32_t lane = 0;
    Group group = kNoGroup;
    std::array<Availability, 2> availability{};
    AccessSet visible;  // by such barriers
    AccessType type{};
};

// The first half of a dependency, at its place: the work that it names, and the earlier dependencies that it can chain
// to.
struct FirstScope {
    // Whether it holds an access directly, in both its scopes.
    bool makes_available(const PastAccess& access) const {
        return own.available.has(access.type) && holds(own, access);
    }
    Ordered covers(const PastAccess& access) const;

    static bool holds(const Guarantee& guarantee, const PastAccess& access) {
        return guarantee.lane == access.lane && access.tick <= guarantee.until && access.tick >= guarantee.from &&
               (guarantee.sources & stages_of(access.type)) != 0 &&
               (guarantee.group == kNoGroup || guarantee.group == access.group || access.group == kEveryGroup);
    }

    Guarantee own;  // its reach is unused
    std::span<const Guarantee> earlier;
};

// What the dependencies on one lane promise to its next command: the one notion of order that barriers, events, subpass
// dependencies and semaphores share. A dependency costs as much as there are kinds of them, and touches no resource.
class StageOrder {
  public:
    std::span<const Guarantee> guarantees() const { return guarantees_; }

    // How an access of `type`, or an operation in `stages`, would follow an earlier access.
    Ordered orders(const PastAccess& earlier, AccessType type) const { return orders(earlier, stages_of(type), type); }
    Ordered orders(const PastAccess& earlier, Stages stages, AccessType type) const;
    // The stages that follow what an operation of `lane` at `tick` left waiting in `stages`.
    Stages reach_of(uint32_t lane, Tick tick, Stages stages) const;

    // The first half of a dependency that is about to be added, on the work of this lane up to `until`.
    FirstScope first_scope(const Half& source, Tick until) const {
        return {{lane, group_, subpass_start_, until, source.stages, source.accesses}, guarantees_};
    }

    // Dependencies that are added before one `commit` do not chain with each other.
    void add(const FirstScope& first, const Half& destination);
    // A semaphore makes all that it orders available and visible.
    void add_semaphore(const FirstScope& first, Stages destination);
    void commit();
    void drop_finished(const Clock& host);

    // What is added inside a subpass holds only there, but later dependencies can still chain to it.
    void begin_subpass(Tick start, Group group);
    void end_subpass();
    void end_pass();
    bool in_subpass() const { return subpass_start_ != 0; }
    Tick subpass_start() const { return subpass_start_; }
    Group group() const { return group_; }

    struct Added {
        Guarantee first;
        Half second;
        Tick subpass = 0;
    };

    uint32_t lane = 0;
    std::vector<Added>* journal = nullptr;  // lists each dependency, for advice

  private:
    void keep_outside();
    void merge(const Guarantee& guarantee);

    std::vector<Guarantee> guarantees_;
    std::vector<Guarantee> added_;
    std::vector<uint32_t> strengthened_;

    Tick subpass_start_ = 0;
    Group group_ = kNoGroup;
    bool has_outside_ = false;
    std::vector<Guarantee> outside_;  // as they were before the subpass changed them
    std::vector<Guarantee> of_ended_subpasses_;
};

}  // namespace fencepost
