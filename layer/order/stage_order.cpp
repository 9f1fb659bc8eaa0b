#include "order/stage_order.h"

#include <algorithm>

#include "api/in_place.h"

namespace fencepost {
namespace {

bool chains_to(const Guarantee& guarantee, uint32_t lane, const PastAccess::Availability& availability) {
    return guarantee.lane == lane && (guarantee.sources & availability.stages) != 0 &&
           availability.since <= guarantee.until;
}

// Whether it holds an access, and has made it available.
Ordered effect_of(const Guarantee& guarantee, const PastAccess& access) {
    if (chains_to(guarantee, access.lane, access.availability[0]) ||
        chains_to(guarantee, access.lane, access.availability[1]))
        return Ordered::AndAvailable;
    if (!FirstScope::holds(guarantee, access)) return Ordered::No;
    // A transition is available at once.
    return guarantee.available.has(access.type) || access.type == AccessType::Transition ? Ordered::AndAvailable
                                                                                         : Ordered::InExecution;
}

bool is_subset(Stages some, Stages all) { return (some & ~all) == 0; }

bool holds_all_of(const Guarantee& wider, const Guarantee& other) {
    return wider.lane == other.lane && wider.until >= other.until && is_subset(other.sources, wider.sources) &&
           wider.from <= other.from && (wider.group == kNoGroup || wider.group == other.group) &&
           wider.available.contains(other.available);
}

bool implies(const Guarantee& stronger, const Guarantee& other) {
    return is_subset(other.reach, stronger.reach) && holds_all_of(stronger, other) &&
           is_subset(other.chain, stronger.chain) && stronger.visible.contains(other.visible);
}

}  // namespace

void PastAccess::make_available(Tick since, Stages stages) {
    // A third is joined to the second, which can only add order.
    Availability& slot =
        availability[0].stages == 0 || availability[0].since == since ? availability[0] : availability[1];
    if (slot.stages == 0) slot.since = since;
    slot.stages |= stages;
}

Ordered FirstScope::covers(const PastAccess& access) const {
    Ordered most = effect_of(own, access);
    for (size_t i = earlier.size(); i-- > 0 && most < Ordered::AndAvailable;) {
        if ((earlier[i].chain & own.sources) != 0) most = std::max(most, effect_of(earlier[i], access));
    }
    return most;
}

Ordered StageOrder::orders(const PastAccess& earlier, Stages stages, AccessType type) const {
    const bool is_visible = earlier.visible.has(type);
    Ordered most = Ordered::No;
    if (earlier.lane == lane && ((earlier.availability[0].stages | earlier.availability[1].stages) & stages) != 0) {
        if (is_visible) return Ordered::AndVisible;
        most = Ordered::AndAvailable;
    }
    for (size_t i = guarantees_.size(); i-- > 0;) {
        const Guarantee& guarantee = guarantees_[i];
        if ((guarantee.reach & stages) == 0) continue;
        const Ordered effect = effect_of(guarantee, earlier);
        if (effect == Ordered::AndAvailable && (is_visible || guarantee.visible.has(type))) return Ordered::AndVisible;
        if (effect != Ordered::No && !is_write(earlier.type)) return Ordered::AndVisible;
        most = std::max(most, effect);
    }
    return most;
}

Stages StageOrder::reach_of(uint32_t its_lane, Tick tick, Stages stages) const {
    Stages reach = 0;
    for (const Guarantee& guarantee : guarantees_) {
        if (chains_to(guarantee, its_lane, {tick, stages})) reach |= guarantee.reach | guarantee.chain;
    }
    return reach;
}

void StageOrder::keep_outside() {
    if (in_subpass() && !std::exchange(has_outside_, true)) outside_ = guarantees_;
}

void StageOrder::add(const FirstScope& first, const Half& destination) {
    if (first.own.sources == 0 || destination.stages == 0) return;
    if (journal != nullptr) [[unlikely]] {
        journal->push_back({first.own, destination, subpass_start_});
    }
    keep_outside();
    // What a subpass adds outlives it only through the stages that it names, so it is kept apart.
    const bool in_place = first.earlier.data() == guarantees_.data() && !in_subpass();
    for (uint32_t i = 0; i < first.earlier.size(); ++i) {
        const Guarantee& earlier = first.earlier[i];
        if ((earlier.chain & first.own.sources) == 0) continue;
        if (!in_place) {
            Guarantee& copy = added_.emplace_back(earlier);
            copy.reach = copy.chain = destination.stages;
            copy.visible |= destination.accesses;
        } else if (!is_subset(destination.stages, earlier.reach) || !earlier.visible.contains(destination.accesses)) {
            guarantees_[i].reach |= destination.stages;
            guarantees_[i].visible |= destination.accesses;
            strengthened_.push_back(i);
        }
    }
    const Guarantee& own = first.own;
    append(added_, [&] {
        return Guarantee{own.lane,      own.group,          own.from,           own.until,           own.sources,
                         own.available, destination.stages, destination.stages, destination.accesses};
    });
}

void StageOrder::add_semaphore(const FirstScope& first, Stages destination) {
    const size_t before = added_.size();
    add(first, {destination, AccessSet::all()});
    for (size_t i = before; i < added_.size(); ++i) added_[i].available = AccessSet::all();
}

void StageOrder::merge(const Guarantee& guarantee) {
    size_t kept = 0;
    bool is_implied = false;
    for (Guarantee& each : guarantees_) {
        if (implies(guarantee, each)) continue;
        is_implied = is_implied || implies(each, guarantee);
        if (&each != &guarantees_[kept]) guarantees_[kept] = each;
        ++kept;
    }
    guarantees_.resize(kept);
    if (!is_implied) guarantees_.push_back(guarantee);
}

// Only a guarantee that is new or stronger can make another redundant.
void StageOrder::commit() {
    for (const uint32_t index : strengthened_) guarantees_[index].chain |= guarantees_[index].reach;
    for (const uint32_t index : strengthened_) {
        const Guarantee& stronger = guarantees_[index];
        for (Guarantee& each : guarantees_) {
            if (stronger.sources != 0 && &each != &stronger && implies(stronger, each)) each.sources = 0;
        }
    }
    if (!strengthened_.empty()) std::erase_if(guarantees_, [](const Guarantee& each) { return each.sources == 0; });
    strengthened_.clear();
    for (const Guarantee& each : added_) merge(each);
    added_.clear();
}

void StageOrder::drop_finished(const Clock& host) {
    std::erase_if(guarantees_, [&](const Guarantee& each) { return each.until <= host[each.lane]; });
}

void StageOrder::begin_subpass(Tick start, Group group) {
    subpass_start_ = start;
    group_ = group;
}

void StageOrder::end_subpass() {
    subpass_start_ = 0;
    group_ = kNoGroup;
    if (!std::exchange(has_outside_, false)) return;
    for (Guarantee& each : guarantees_) {
        each.reach = 0;
        each.chain &= ~kSignals;  // not even ALL_COMMANDS in a subpass holds back a signal
        of_ended_subpasses_.push_back(each);
    }
    guarantees_.swap(outside_);
}

// Every earlier instance of a subpass had the same dependencies, so its group says all that its first tick did.
void StageOrder::end_pass() {
    end_subpass();
    added_.insert(added_.end(), of_ended_subpasses_.begin(), of_ended_subpasses_.end());
    of_ended_subpasses_.clear();
    for (Guarantee& each : added_) each.from = 0;
    commit();
}

}  // namespace fencepost
