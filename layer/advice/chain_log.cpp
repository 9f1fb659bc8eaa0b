#include "advice/chain_log.h"

#include <bit>

namespace fencepost::advice {
namespace {

constexpr size_t kMostLinks = 8192;
// Of a long stretch, only this many links at each end are searched.
constexpr uint64_t kLinksAtEachEnd = 256;
// No subpass starts here, so what is limited to it can only be chained to.
constexpr Tick kNoSubpass = 1;

constexpr Stages kColor = VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;
constexpr Stages kTests = VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT;
constexpr VkAccessFlags2 kDepthRead = VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT;
constexpr VkAccessFlags2 kDepthWrite = VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;

struct Masks {
    Stages stages = 0;
    VkAccessFlags2 access = 0;
};

// A pass's load and store stand for its draws, so an attachment gets the masks of all its uses.
Masks masks_naming(AccessType type, bool is_source) {
    const AccessTypeFacts& facts = facts_of(type);
    if (facts.stages == kAllCommands) return {};
    if (is_source && !facts.writes) return {facts.stages};
    if ((facts.stages & kTests) != 0) return {kTests, is_source ? kDepthWrite : kDepthRead | kDepthWrite};
    if (facts.stages == kColor && !is_source)
        return {kColor, VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT};
    return {facts.stages, facts.access};
}

// Where the rules accept either of two stages, advice relies only on what is sure to do.
bool surely_holds(Stages scope, AccessType type) {
    const Stages stages = stages_of(type);
    return (scope & stages) == stages;
}

bool surely_has(const AccessSet& scope, AccessType type) {
    using enum AccessType;
    if (type == DepthTestWrite) return scope.has(DepthLoadWrite) && scope.has(DepthStoreWrite);
    return scope.has(type == DepthTestRead ? DepthLoadRead : type);
}

bool names(const Link& link, const Need& need) {
    return link.resource == need.resource && link.region.contains(need.overlap);
}

bool makes(const Link& link, const Need& need) {
    return need.earlier.type == AccessType::Transition && link.has_transition &&
           link.at == Point{need.earlier.lane, need.earlier.tick} && link.resource == need.resource &&
           link.region.overlaps(need.overlap);
}

}  // namespace

ChainLog::Lane& ChainLog::lane_at(uint32_t lane) {
    if (lane >= lanes_.size()) lanes_.resize(lane + 1);
    return lanes_[lane];
}

void ChainLog::add(const Link& link) {
    lane_at(link.at.lane).links.emplace_back(link.at.tick, end());
    links_.push_back(link);
    if (links_.size() <= kMostLinks) return;
    Lane& lane = lanes_[links_.front().at.lane];
    lane.dropped_until = links_.front().at.tick;
    lane.links.pop_front();
    links_.pop_front();
    ++dropped_;
}

uint64_t ChainLog::first_after(Point point) {
    if (has_dropped(point)) return 0;
    const auto& links = lanes_[point.lane].links;
    const auto first = std::ranges::lower_bound(links, std::pair<Tick, uint64_t>(point.tick, 0));
    return first != links.end() ? first->second : end();
}

template <typename Visit>
bool ChainLog::any_between(const Need& need, Visit visit) {
    const uint64_t first = std::max(first_after({need.earlier.lane, need.earlier.tick}), dropped_);
    const uint64_t last = need.own_links.empty() ? end() : need.own_links.end;
    for (uint64_t number = first; number < last; ++number) {
        if (number == first + kLinksAtEachEnd && number + kLinksAtEachEnd < last) number = last - kLinksAtEachEnd;
        if (visit(links_[number - dropped_], need.own_links.contains({number, number + 1}))) return true;
    }
    return false;
}

Ordered ChainLog::through_first_half(const Need& need, const Link& link, const Guarantee& first, bool is_own) const {
    const PastAccess& earlier = need.earlier;
    Ordered most = Ordered::No;
    if (FirstScope::holds(first, earlier) && surely_holds(first.sources, earlier.type)) {
        const bool is_in_range =
            link.resource == nullptr || names(link, need) || (is_own && need.is_alias && takes_doubtful_);
        const bool is_available =
            earlier.type == AccessType::Transition || (is_in_range && surely_has(first.available, earlier.type));
        most = is_available ? Ordered::AndAvailable : Ordered::InExecution;
    }
    // A semaphore is sure to make available only what its own stages hold.
    if (link.is_semaphore && most != Ordered::No) return Ordered::AndAvailable;
    // One on nothing but a pass's transitions chains to nothing.
    const Stages chains_through = first.sources == kAllCommands ? 0 : first.sources & ~(takes_doubtful_ ? 0 : kSignals);
    for (const Reached& each : reached_) {
        const bool is_in_scope = first.from == 0 || first.from == each.subpass || each.subpass < link.pass;
        if (each.at.lane == first.lane && each.at.tick <= first.until && (each.stages & chains_through) != 0 &&
            is_in_scope)
            most = std::max(most, each.ordered);
    }
    return link.is_semaphore && takes_doubtful_ && most != Ordered::No ? Ordered::AndAvailable : most;
}

// With each barrier at its trial masks.
ChainLog::Found ChainLog::follow(const Need& need) {
    reached_.clear();
    if (need.chains_from != 0)
        reached_.push_back(
            {{need.earlier.lane, need.earlier.tick}, kNoSubpass, need.chains_from, Ordered::InExecution});
    Found found = Found::Nothing;
    any_between(need, [&](const Link& link, bool is_own) {
        passed_doubtful_ |= link.is_doubtful || link.is_semaphore;
        if (link.is_doubtful && !takes_doubtful_) return false;
        Guarantee first = link.first;
        Half second = link.second;
        if (link.part != nullptr) {
            const Dependency& trial = link.part->trial;
            first.sources &= trial.source.stages;
            first.available = first.available & trial.source.accesses;
            second = {second.stages & trial.destination.stages, second.accesses & trial.destination.accesses};
        }
        const bool is_its_transition = makes(link, need);
        if (is_its_transition && link.part != nullptr) link.part->has_used_transition = true;
        const Ordered ordered =
            is_its_transition ? Ordered::AndAvailable : through_first_half(need, link, first, is_own);
        if (is_own && ordered >= need.wanted) found = Found::Always;
        if (is_own || ordered == Ordered::No || second.stages == 0) return found != Found::Nothing;

        const bool is_in_range =
            link.resource == nullptr || (!need.is_alias && (is_its_transition || names(link, need)));
        const bool is_visible =
            ordered == Ordered::AndAvailable && is_in_range && surely_has(second.accesses, need.type);
        const bool reaches = !takes_only_own_ && (second.stages & need.stages) != 0 &&
                             (need.type == AccessType::Transition || surely_holds(second.stages, need.type));
        if (link.at.lane == need.after.lane && link.at.tick <= need.after.tick &&
            (link.subpass == 0 || link.subpass == need.subpass) &&
            (need.type == AccessType::HostRead ? is_visible : reaches && (is_visible || ordered >= need.wanted))) {
            found = link.subpass == 0 ? Found::Always : Found::InThisSubpass;
            return true;
        }
        const auto implies_it = [&](const Reached& each) {
            return each.at.lane == link.at.lane && each.subpass == 0 && (second.stages & ~each.stages) == 0 &&
                   each.ordered >= ordered;
        };
        if (std::ranges::none_of(reached_, implies_it))
            reached_.push_back({link.at, link.subpass, second.stages, ordered});
        return false;
    });
    return found;
}

// The barriers that could be widened, with those last that seem most meant for the need.
std::vector<ChainLog::Candidate> ChainLog::candidates_for(const Need& need) {
    std::vector<Candidate> all;
    any_between(need, [&](const Link& link, bool is_own) {
        if (link.part == nullptr || link.part->needed == link.part->given) return false;
        const int aim = is_own ? 3 : link.resource == nullptr ? 1 : link.resource == need.resource ? 2 : 0;
        const int width = std::popcount(link.first.sources) + std::popcount(link.second.stages);
        const int merit = (2 * aim + (link.part->is_needed() ? 1 : 0)) * 256 - width;
        const auto known = std::ranges::find(all, link.part, &Candidate::part);
        if (known != all.end() && known->merit > merit) return false;
        if (known != all.end()) all.erase(known);
        all.insert(std::ranges::upper_bound(all, merit, {}, &Candidate::merit), {link.part, &link, merit});
        return false;
    });
    return all;
}

// Takes one half of `masks` from what was given to the least addition to its needed masks that keeps the chain.
void ChainLog::narrow_half(const Need& need, const Candidate& candidate, BarrierMasks& masks, bool is_source) {
    Part& part = *candidate.part;
    const auto stages = is_source ? &BarrierMasks::source_stages : &BarrierMasks::destination_stages;
    const auto access = is_source ? &BarrierMasks::source_access : &BarrierMasks::destination_access;
    const auto scope_of = is_source ? source_scope : destination_scope;
    const Stages given = part.given.*stages;
    const Stages supported = lane_at(candidate.link->at.lane).stages;
    const Stages usable = (supported | ((supported & kTests) != 0 ? kTests : 0)) & scope_of(given);

    const Masks own = masks_naming(is_source ? need.earlier.type : need.type, is_source);
    const Masks other = masks_naming(is_source ? need.type : need.earlier.type, !is_source);
    const Stages named = (given & kAllCommands) == 0 ? own.stages & named_stages(given) : 0;
    const Stages direct = (named != 0 ? named : own.stages) & usable;
    std::vector<Masks> additions{{}, {direct}, {direct, direct != 0 ? own.access : 0}, {other.stages & usable}};
    const auto plain = static_cast<ptrdiff_t>(additions.size());
    for (Stages rest = usable; rest != 0; rest &= rest - 1) additions.push_back({rest & -rest});
    std::ranges::sort(additions.begin() + plain, additions.end(), {},
                      [&](const Masks& each) { return std::pair(std::popcount(scope_of(each.stages)), each.stages); });

    for (const Masks& addition : additions) {
        BarrierMasks tried = masks;
        tried.*stages = part.needed.*stages | addition.stages;
        tried.*access = part.needed.*access | addition.access;
        part.trial = Dependency(tried);
        if (follow(need) == Found::Nothing) continue;
        masks = tried;
        return;
    }
    part.trial = Dependency(masks);
}

ChainLog::Found ChainLog::follow_or_widen(const Need& need) {
    if (const Found found = follow(need); found != Found::Nothing) return found;
    std::vector<Candidate> candidates = candidates_for(need);
    for (const Candidate& each : candidates) each.part->trial = Dependency(each.part->given);
    if (candidates.empty() || follow(need) == Found::Nothing) {
        for (const Candidate& each : candidates) each.part->set_needed(each.part->needed);
        return Found::Nothing;
    }
    std::vector<Candidate> chain;
    for (const Candidate& each : candidates) {
        each.part->set_needed(each.part->needed);
        if (follow(need) != Found::Nothing) continue;
        each.part->trial = Dependency(each.part->given);
        chain.push_back(each);
    }
    std::ranges::sort(chain, {}, [](const Candidate& each) { return each.link->at.tick; });
    for (const Candidate& each : chain) {
        BarrierMasks masks = each.part->given;
        narrow_half(need, each, masks, true);
        narrow_half(need, each, masks, false);
        each.part->set_needed(masks);
    }
    return follow(need);
}

// A doubtful link, or a barrier on the other alias, never makes a sure one redundant.
ChainLog::Found ChainLog::rest_on_chain(const Need& need) {
    passed_doubtful_ = need.is_alias;
    takes_doubtful_ = false;
    // A transition should name what it waits for, rather than lean on a wider barrier before it.
    takes_only_own_ = !need.own_links.empty() && need.own_links.begin >= dropped_ &&
                      links_[need.own_links.begin - dropped_].part != nullptr;
    const Found by_own = takes_only_own_ ? follow_or_widen(need) : Found::Nothing;
    takes_only_own_ = false;
    if (by_own != Found::Nothing) return by_own;
    const Found found = follow_or_widen(need);
    takes_doubtful_ = true;
    return found == Found::Nothing && passed_doubtful_ ? follow_or_widen(need) : found;
}

}  // namespace fencepost::advice
