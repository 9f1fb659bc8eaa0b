#include "advice/sites.h"

namespace fencepost::advice {

BarrierMasks operator|(const BarrierMasks& one, const BarrierMasks& other) {
    return {one.source_stages | other.source_stages, one.source_access | other.source_access,
            one.destination_stages | other.destination_stages, one.destination_access | other.destination_access};
}

void Site::pin() {
    is_pinned = true;
    for (Part& part : parts) {
        part.is_pinned = true;
        part.set_needed(part.given);
    }
}

void Site::hold(Stages stages, uint64_t commands) {
    auto same = std::ranges::find(held, stages, &Held::stages);
    if (same == held.end()) same = held.insert(same, {stages});
    same->commands += commands;
}

void Site::merge(const Site& other) {
    runs += other.runs;
    work_before |= other.work_before;
    is_pinned |= other.is_pinned;
    varies |= other.varies || other.family != family || other.parts.size() != parts.size();
    for (const Held& each : other.held) hold(each.stages, each.commands);
    for (size_t i = 0; i < other.parts.size(); ++i) {
        const Part& theirs = other.parts[i];
        Part& ours = i < parts.size() ? parts[i] : parts.emplace_back(theirs);
        varies |= ours.given != theirs.given || ours.type != theirs.type;
        ours.needed = ours.needed | theirs.needed;
        ours.is_pinned |= theirs.is_pinned;
        ours.has_transition |= theirs.has_transition;
        ours.has_used_transition |= theirs.has_used_transition;
    }
}

Site* Sites::find_or_add(CallSite call) {
    if (const auto known = by_call_.find(call.bits()); known != by_call_.end()) return known->second;
    if (is_full()) return nullptr;
    return by_call_[call.bits()] = &sites_.emplace_back(Site{call});
}

void Sites::note_run(Site& site, uint64_t link) {
    ++site.runs;
    site.last_link = link;
    if (!site.is_pinned) end_of_unpinned_ = link + 1;
}

void Sites::pin_since(uint64_t link) {
    if (end_of_unpinned_ <= link) return;
    end_of_unpinned_ = link;
    for (Site& site : sites_) {
        if (!site.is_pinned && site.last_link >= link) site.pin();
    }
}

}  // namespace fencepost::advice
