#include "rules/provoker.h"

namespace fencepost::rules {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds kHoldMargin = 200us;
constexpr Nanoseconds kCheapGap = 500us;
constexpr Nanoseconds kLongestYieldToUntried = 50ms;

// A program that has shown no new pair of calls for this long is probably correct, and must stop dropping frames.
constexpr Nanoseconds kSettlingTime = 30s;
constexpr Nanoseconds kLongestSettledHold = 1500us;

// What counts as effort besides the time held: each try, and each that showed a lock or a race.
constexpr Nanoseconds kEffortOfATry = 2ms;
constexpr Nanoseconds kEffortOfAnAnswer = 6ms;
// Other tries at its site or on its object count too, but only so far: the one use with no lock may come last.
constexpr Nanoseconds kMostEffortOfASite = 1ms;
constexpr Nanoseconds kMostEffortOfAnObject = 5ms;
constexpr uint32_t kTriesAtASite = 24;
constexpr uint32_t kTriesThatAProofCounts = 12;

// An object used more often than this is watched in bursts, which bounds the cost to programs that share under a lock.
constexpr uint32_t kBurstLength = 128;
constexpr Nanoseconds kShortestBurst = 10ms;
constexpr uint32_t kUsesBetweenBursts = 8192;

Nanoseconds hold_length(const Suspect& suspect) {
    // Gaps vary from frame to frame, so every third try is longer.
    const int stretch = suspect.tries % 3 == 2 ? 3 : 1;
    return (suspect.gap.get() * 3 / 2 + kHoldMargin) * stretch;
}

// A hold stretches the gaps that follow it, so no gap is learnt from them.
void mark_visits_held(const Provoker::Use& use, Sharing& sharing) {
    const Locked locked(sharing.lock);
    for (Sharing::Visit& visit : sharing.visits) {
        if (visit.thread != use.thread) continue;
        visit.held = true;
        if (visit.call == use.call) visit.time = use.holder.now();
    }
}

}  // namespace

void Provoker::restart(Nanoseconds now) {
    start_ = last_new_pair_ = now;
    spent_ns_ = 0;
    holds_ = 0;
    suspects_tried_ = 0;
    longest_hold_ = Nanoseconds{};
    run_.add(1);
    std::ranges::fill(suspect_sites_, CallSite{});
    std::ranges::fill(known_pairs_, 0);
}

Provoker::Keys Provoker::keys_of(CallSite call, const Usage& usage, ThreadId thread) const {
    const uint64_t site = mix(run_, call.bits());
    const uint64_t object = mix(site, reinterpret_cast<uintptr_t>(&usage));
    return {site, object, mix(object, thread)};
}

uint64_t Provoker::key_for_any_use(const Usage& usage) const { return mix(run_, ~reinterpret_cast<uintptr_t>(&usage)); }

uint64_t Provoker::key_for_new_objects(CallSite call) const { return mix(~run_, call.bits()); }

// A thread that is new to the object may have taken the place of one that has ended.
Suspect* Provoker::find_suspect(const Keys& keys) {
    Suspect* suspect = suspects_.find(keys.thread);
    return suspect != nullptr ? suspect : suspects_.find(keys.object);
}

void Provoker::learn_gap(uint64_t key, CallSite partner, Nanoseconds gap, Nanoseconds now) {
    Suspect& suspect = suspects_.find_or_add(key);
    const uint64_t partner_bit = uint64_t{1} << (scramble(partner.bits()) >> 58);
    const Nanoseconds known = suspect.gap;
    if ((suspect.partners & partner_bit) == 0) {
        suspect = {.key = key, .partners = suspect.partners | partner_bit, .gap = gap, .not_before = now};
    } else if (!disturbance_.covers(now - gap) || (gap > kCheapGap && gap < known / 2)) {
        // The shortest gaps are the likeliest races, but one lucky gap must not stick.
        suspect.gap = std::clamp(gap, std::min(known * 3 / 4, kCheapGap), known + known / 4 + 50us);
    }
}

// New objects and threads at known call sites are no news: a job system makes them for as long as it runs.
void Provoker::note_pair(const Use& second, CallSite first, Nanoseconds gap, Nanoseconds now) {
    if (gap > second.budget.longest_hold) return;
    const uint64_t pair = mix(first.bits(), second.call.bits()) >> 48;
    Relaxed<uint64_t>& word = known_pairs_[pair / 64];
    const uint64_t bit = uint64_t{1} << pair % 64;
    if ((word & bit) != 0) return;
    word = word | bit;
    last_new_pair_ = now;
}

// A visit on the heels of a hold, or of the series of holds that it was part of, was probably kept out by a lock.
void Provoker::learn_from_hold(const Usage& usage, const Sharing::Visit& held, Nanoseconds now) {
    Suspect* suspect = find_suspect(keys_of(held.call, usage, held.thread));
    if (suspect == nullptr || held.time < disturbance_.from.get() || !disturbance_.covers(now)) return;
    suspect->effort.add(kEffortOfAnAnswer);
    // The more suspects there are, the longer it must let the others go first.
    suspect->not_before =
        std::max(suspect->not_before.get(), now + std::min(time_to_try_all(now), kLongestYieldToUntried));
}

// Makes suspects of other threads' recent visits, and records this one. Returns the time of the latest of them.
Nanoseconds Provoker::learn_from_visits(const Use& use, Sharing& sharing, Nanoseconds now) {
    const Locked locked(sharing.lock);
    Sharing::Visit* slot = &sharing.visits.front();
    bool is_repeat = false;
    Nanoseconds partner_seen{};
    for (Sharing::Visit& theirs : sharing.visits) {
        if (theirs.call && theirs.thread != use.thread && (theirs.write || use.write)) {
            partner_seen = std::max(partner_seen, theirs.time);
            if (theirs.held) {
                learn_from_hold(use.usage, theirs, now);
            } else {
                const Keys keys = keys_of(theirs.call, use.usage, theirs.thread);
                for (const uint64_t key : {keys.site, keys.object, keys.thread})
                    learn_gap(key, use.call, now - theirs.time, now);
                note_pair(use, theirs.call, now - theirs.time, now);
            }
            theirs = {};
        }
        if (is_repeat) continue;
        is_repeat = theirs.call == use.call && theirs.thread == use.thread;
        if (is_repeat || theirs.time < slot->time) slot = &theirs;
    }
    *slot = {use.call, use.thread, use.write, false, now};
    if (++sharing.burst_length < kBurstLength) return partner_seen;
    if (now - sharing.burst_start < kShortestBurst) sharing.uses_to_skip = kUsesBetweenBursts;
    sharing.burst_length = 0;
    sharing.burst_start = now;
    return partner_seen;
}

Nanoseconds Provoker::longest_allowed_hold(const HoldBudget& budget, Nanoseconds now) const {
    return now - last_new_pair_.get() < kSettlingTime ? budget.longest_hold : kLongestSettledHold;
}

// Roughly, and zero if no untried suspect has turned up of late: retries then keep nobody waiting.
Nanoseconds Provoker::time_to_try_all(Nanoseconds now) const {
    const bool some_are_untried = now - last_untried_suspect_.get() < kLongestYieldToUntried;
    return some_are_untried ? std::min(suspects_tried_.get(), 100U) * kEffortOfATry : 0ms;
}

// The more effort a suspect has had, the more of the budget it must leave for those that have had less.
bool Provoker::reserve(const HoldBudget& budget, Nanoseconds length, Nanoseconds effort, Nanoseconds now) {
    const double weight = static_cast<double>((effort + length / 16).count());
    const Nanoseconds most_kept_back = std::min(budget.initial, budget.initial / 10 + time_to_try_all(now));
    const double kept_back = most_kept_back.count() * weight / (weight + budget.initial.count() / 20.0);
    const double earned = budget.initial.count() + budget.share_of_run_time * (now - start_.get()).count();
    int64_t spent = spent_ns_.load(std::memory_order_relaxed);
    do {
        if (static_cast<double>(spent + length.count()) > earned - kept_back) return false;
    } while (!spent_ns_.compare_exchange_weak(spent, spent + length.count()));
    return true;
}

// `related_effort` is what has been spent on its site and its object. Returns whether it held the caller.
bool Provoker::try_suspect(const Use& use, Suspect& suspect, Nanoseconds related_effort, Nanoseconds partner_seen,
                           Nanoseconds now) {
    const Nanoseconds longest = longest_allowed_hold(use.budget, now);
    if (now < suspect.not_before.get() || suspect.gap.get() > longest) return false;
    if (suspect.tries == 0) last_untried_suspect_ = now;
    // A second held thread may be the very one that the first waits for, and a partner that has used the delay to get
    // ahead is not coming.
    const bool disturbed = disturbance_.covers(now);
    if (disturbed && (use.thread != disturbance_.thread || partner_seen > disturbance_.from.get())) return false;
    const Nanoseconds length = std::min(hold_length(suspect), longest);
    if (!reserve(use.budget, length, suspect.effort.get() + related_effort, now)) return false;

    const Nanoseconds series_start = disturbed ? disturbance_.from.get() : now;
    disturbance_ = {use.thread, series_start, now + 2 * length};
    // Holds in a row add up: the partner has had time to arrive, so if nothing stirs it is waiting for a lock.
    const Nanoseconds at_least = suspect.tries == 0 ? std::max(series_start + length, now + kHoldMargin) : now + length;
    const bool proven = use.holder.hold(at_least, now + length);
    const Nanoseconds end = use.holder.now();
    disturbance_.until = end + length;
    spent_ns_ += (end - now - length).count();
    ++holds_;
    longest_hold_ = std::max(longest_hold_.get(), end - now);
    if (suspect.tries == 0) suspects_tried_.add(1);
    suspect.tries.add(proven ? kTriesThatAProofCounts : 1);
    suspect.effort.add(length + (proven ? kEffortOfAnAnswer : kEffortOfATry));
    suspect.not_before = end + length * (1 << std::min(suspect.tries / 3, 16U));
    return true;
}

void Provoker::use_shared(const Use& use, Sharing& sharing) {
    const Nanoseconds now = use.holder.now();
    const Nanoseconds partner_seen = learn_from_visits(use, sharing, now);
    if (!use.may_hold) return;
    const Keys keys = keys_of(use.call, use.usage, use.thread);
    Suspect* suspect = find_suspect(keys);
    if (suspect == nullptr || now < suspect->not_before.get()) return;
    const uint64_t any_use = key_for_any_use(use.usage);
    Nanoseconds related_effort = std::min(suspects_.effort_on(keys.site) / 64, kMostEffortOfASite);
    if (suspect->tries == 0) related_effort += std::min(suspects_.effort_on(any_use) / 2, kMostEffortOfAnObject);
    if (!try_suspect(use, *suspect, related_effort, partner_seen, now)) return;
    learn_gap(any_use, {}, {}, now);
    for (const uint64_t key : {keys.site, any_use}) {
        if (Suspect* related = suspects_.find(key)) related->effort.add(kEffortOfATry);
    }
    mark_visits_held(use, sharing);
}

// Objects with no history are judged by the sites that use them.
void Provoker::use_unshared(const Use& use) {
    use.usage.last_time = Nanoseconds{};
    if (!use.may_hold || !is_suspect_site(use.call)) return;
    const Nanoseconds now = use.holder.now();
    Suspect* suspect = suspects_.find(key_for_new_objects(use.call));
    if (suspect == nullptr || !try_suspect(use, *suspect, {}, {}, now)) use.usage.last_time = now;
    if (suspect != nullptr && (suspect->tries >= kTriesAtASite || suspect->gap.get() > kHardHoldBudget.longest_hold))
        suspect_sites_[site_slot(use.call)] = CallSite{};
}

void Provoker::learn_from_first_handover(const Use& use) {
    const CallSite previous = use.usage.last_call;
    const uint64_t key = key_for_new_objects(previous);
    if (const Nanoseconds last_time = use.usage.last_time; last_time != Nanoseconds{}) {
        const Nanoseconds now = use.holder.now();
        learn_gap(key, use.call, now - last_time, now);
        note_pair(use, previous, now - last_time, now);
    } else if (previous && suspects_.find(key) == nullptr) {
        suspect_sites_[site_slot(previous)] = previous;
    }
}

}  // namespace fencepost::rules
