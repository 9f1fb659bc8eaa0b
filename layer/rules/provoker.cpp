#include "rules/provoker.h"

#include "objects/descriptors.h"
#include "rules/claims.h"

namespace fencepost::rules {
namespace {

using namespace std::chrono_literals;

// A little under what is promised, since a sleep can overrun.
struct Allowance {
    Nanoseconds initial;
    double share_of_run_time;
    Nanoseconds longest_hold;
};
constexpr Allowance kDefaultAllowance{90ms, 0.018, 18ms};
constexpr Allowance kHardAllowance{1s, 0.25, 100ms};

constexpr Nanoseconds kHoldMargin = 200us;
constexpr Nanoseconds kCheapGap = 500us;
constexpr Nanoseconds kRetriesWait = 50ms;
// What counts against a suspect besides the time it was held: each try, and each that showed a lock or a race.
constexpr Nanoseconds kWeightOfATry = 2ms;
constexpr Nanoseconds kWeightOfAnAnswer = 6ms;
// Other tries at its site or on its object count too, but only so far: the one use with no lock may come last.
constexpr Nanoseconds kMostWeightOfASite = 1ms;
constexpr Nanoseconds kMostWeightOfAnObject = 5ms;
constexpr uint32_t kTriesAtASite = 24;
constexpr uint8_t kCommandsToWatch = 3;

// An object used more often than this is watched in bursts, which bounds the cost to programs that share under a lock.
constexpr uint32_t kBurstLength = 128;
constexpr Nanoseconds kShortestBurst = 10ms;
constexpr uint32_t kUsesBetweenBursts = 8192;

// The table is a cache with no lock: a lost or mixed-up entry costs a try, never a verdict.
struct Suspect {
    Relaxed<uint64_t> key;
    Relaxed<uint64_t> partners;  // one bit for each site that has come next
    Relaxed<Nanoseconds> gap;
    Relaxed<Nanoseconds> weight;
    Relaxed<Nanoseconds> not_before;
    Relaxed<uint32_t> tries;
};

constexpr size_t kSuspectSlots = 8192;
constexpr size_t kWays = 4;
constinit std::array<Suspect, kSuspectSlots> suspects{};

struct Ledger {
    Relaxed<Nanoseconds> start;
    std::atomic<int64_t> spent_ns{0};
    std::atomic<uint64_t> holds{0};
    Relaxed<Nanoseconds> longest;
    Relaxed<uint32_t> first_tries;
    Relaxed<Nanoseconds> untried_seen;
    Relaxed<uint64_t> run;  // part of every key, so that a new run finds no old suspects
};
constinit Ledger ledger;

// The latest run of holds, all of one thread. Until it has worn off, threads do not keep their usual times.
struct Disturbance {
    bool covers(Nanoseconds time) const { return time < until.get(); }
    // A second held thread may be the very one that the first waits for, and a partner that has used the delay to get
    // ahead is not coming.
    bool spoils_a_hold(ThreadId candidate, Nanoseconds partner_seen, Nanoseconds now) const {
        return covers(now) && (candidate != thread || partner_seen > from.get());
    }

    Relaxed<ThreadId> thread;
    Relaxed<Nanoseconds> from;
    Relaxed<Nanoseconds> until;
};
constinit Disturbance disturbance;

// From the most general to the most particular.
struct Keys {
    Keys(CallSite call, const Usage& usage, ThreadId thread)
        : site(mix(ledger.run, call.bits())),
          object(mix(site, reinterpret_cast<uintptr_t>(&usage))),
          visitor(mix(object, thread)) {}
    uint64_t site;
    uint64_t object;
    uint64_t visitor;
};

uint64_t key_for_any_use(const Usage& usage) { return mix(ledger.run, ~reinterpret_cast<uintptr_t>(&usage)); }

Suspect* ways_of(uint64_t key) { return &suspects[(key >> 32) % (kSuspectSlots / kWays) * kWays]; }

Suspect* find_suspect(uint64_t key) {
    Suspect* ways = ways_of(key);
    Suspect* found = std::find_if(ways, ways + kWays, [&](const Suspect& each) { return each.key == key; });
    return found != ways + kWays ? found : nullptr;
}

// A thread that is new to the object may have taken the place of one that has ended.
Suspect* find_suspect(const Keys& keys) {
    Suspect* suspect = find_suspect(keys.visitor);
    return suspect != nullptr ? suspect : find_suspect(keys.object);
}

Nanoseconds weight_of(uint64_t key) {
    const Suspect* suspect = find_suspect(key);
    return suspect != nullptr ? suspect->weight.get() : Nanoseconds{};
}

void learn(uint64_t key, CallSite partner, Nanoseconds gap, Nanoseconds now) {
    Suspect* suspect = find_suspect(key);
    if (suspect == nullptr) {
        Suspect* ways = ways_of(key);
        suspect = std::min_element(ways, ways + kWays, [](const Suspect& a, const Suspect& b) {
            return a.not_before.get() < b.not_before.get();
        });
        *suspect = {.key = key};
    }
    const uint64_t partner_bit = uint64_t{1} << (scramble(partner.bits()) >> 58);
    const Nanoseconds known = suspect->gap;
    if ((suspect->partners & partner_bit) == 0) {
        // An untried pair.
        *suspect = {key, suspect->partners | partner_bit, gap, Nanoseconds{}, now, 0};
    } else if (!disturbance.covers(now - gap) || (gap > kCheapGap && gap < known / 2)) {
        // The shortest gaps are the likeliest races, but one lucky gap must not stick.
        suspect->gap = std::clamp(gap, std::min(known * 3 / 4, kCheapGap), known + known / 4 + 50us);
    }
}

Nanoseconds hold_length(const Suspect& suspect, const Allowance& allowance) {
    // Gaps vary from frame to frame, so every third try is longer.
    const int stretch = suspect.tries % 3 == 2 ? 3 : 1;
    return std::min((suspect.gap.get() * 3 / 2 + kHoldMargin) * stretch, allowance.longest_hold);
}

// About what it takes to try every suspect once. With few of them, or none untried of late, retries keep nobody
// waiting.
Nanoseconds competition(Nanoseconds now) {
    return now - ledger.untried_seen.get() < kRetriesWait ? std::min(ledger.first_tries.get(), 100U) * 2ms : 0ms;
}

// The more a suspect or its site has had, the more of the budget it must leave for those that have had less.
bool reserve(const Allowance& allowance, Nanoseconds length, Nanoseconds had, Nanoseconds now) {
    const double weight = static_cast<double>((had + length / 16).count());
    const Nanoseconds most_kept_back = std::min(allowance.initial, allowance.initial / 10 + competition(now));
    const double kept_back = most_kept_back.count() * weight / (weight + allowance.initial.count() / 20.0);
    const double earned = allowance.initial.count() + allowance.share_of_run_time * (now - ledger.start.get()).count();
    int64_t spent = ledger.spent_ns.load(std::memory_order_relaxed);
    do {
        if (static_cast<double>(spent + length.count()) > earned - kept_back) return false;
    } while (!ledger.spent_ns.compare_exchange_weak(spent, spent + length.count()));
    return true;
}

// Lasts till `until`, or after `at_least` for as long as other threads make calls. Returns whether one walked in.
bool hold(Check& check, Nanoseconds at_least, Nanoseconds until) {
    Thread& thread = check.thread;
    std::vector<uintptr_t> stack = stack_from(check.call.address());
    {
        const Locked locked(thread.lock);
        thread.intruded.clear();
        thread.held_call = thread.calls;
        thread.held_stack = std::move(stack);
    }
    for (Nanoseconds next = at_least;; next = precise_now() + kHoldMargin) {
        const uint64_t calls = Thread::calls_of_all();
        thread.intruded.wait_until(std::min(next, until));
        if (next >= until || thread.intruded.rung() || Thread::calls_of_all() == calls) break;
    }
    return thread.intruded.rung();
}

// `had_by_kin` is what has been spent on its site and its object. Returns whether it held the caller.
bool try_suspect(Check& check, Suspect& suspect, Nanoseconds had_by_kin, Nanoseconds partner_seen, Nanoseconds now) {
    const Allowance& allowance = check.scope.settings.provoke == Provoke::Hard ? kHardAllowance : kDefaultAllowance;
    if (now < suspect.not_before.get() || suspect.gap.get() > allowance.longest_hold) return false;
    if (suspect.tries == 0) ledger.untried_seen = now;
    if (disturbance.spoils_a_hold(check.thread.id, partner_seen, now)) return false;
    const Nanoseconds length = hold_length(suspect, allowance);
    if (!reserve(allowance, length, suspect.weight.get() + had_by_kin, now)) return false;

    disturbance = {check.thread.id, disturbance.covers(now) ? disturbance.from.get() : now, now + 2 * length};
    // Holds in a row add up: the partner has had time to arrive, so if nothing stirs it is waiting for a lock.
    const Nanoseconds due =
        suspect.tries == 0 ? std::max(disturbance.from.get() + length, now + kHoldMargin) : now + length;
    const bool proven = hold(check, due, now + length);
    const Nanoseconds end = precise_now();
    disturbance.until = end + length;
    const Nanoseconds taken = end - now;
    ledger.spent_ns += (taken - length).count();
    ++ledger.holds;
    ledger.longest = std::max(ledger.longest.get(), taken);
    if (suspect.tries == 0) ledger.first_tries.add(1);
    suspect.tries.add(proven ? 12 : 1);
    suspect.weight.add(length + (proven ? kWeightOfAnAnswer : kWeightOfATry));
    suspect.not_before = end + length * (1 << std::min(suspect.tries / 3, 16U));

    return true;
}

Sharing& sharing_of(Usage& usage) {
    if (usage.sharing.load() == nullptr) {
        auto made = std::make_unique<Sharing>();
        Sharing* none = nullptr;
        if (usage.sharing.compare_exchange_strong(none, made.get())) std::ignore = made.release();
    }
    return *usage.sharing.load();
}

void count_handover(Sharing& sharing, ThreadId from, ThreadId to, bool list_users) {
    sharing.handovers.add(1);
    if (!list_users) return;
    // Only writers change the list, so this one may read it with no lock.
    for (const ThreadId user : {from, to}) {
        if (sharing.users.size() >= Sharing::kMostUsers ||
            std::ranges::find(sharing.users, user) != sharing.users.end())
            continue;
        const Locked locked(sharing.lock);
        sharing.users.push_back(user);
    }
}

// A visit on the heels of a hold, or of the run of holds that it was part of, was probably kept out by a lock.
void learn_from_hold(const Usage& usage, const Sharing::Visit& held, Nanoseconds now) {
    Suspect* suspect = find_suspect(Keys(held.call, usage, held.thread));
    if (suspect != nullptr && held.time >= disturbance.from.get() && disturbance.covers(now)) {
        suspect->weight.add(kWeightOfAnAnswer);
        // The more suspects there are, the longer it must let the others go first.
        suspect->not_before = std::max(suspect->not_before.get(), now + std::min(competition(now), kRetriesWait));
    }
}

// Makes suspects of other threads' recent visits, and records this one. Returns the time of the latest of them.
Nanoseconds learn_from_visits(Sharing& sharing, const Usage& usage, const Sharing::Visit& ours) {
    const Locked locked(sharing.lock);
    Sharing::Visit* slot = &sharing.visits.front();
    bool is_repeat = false;
    Nanoseconds partner_seen{};
    for (Sharing::Visit& theirs : sharing.visits) {
        if (theirs.call && theirs.thread != ours.thread && (theirs.write || ours.write)) {
            partner_seen = std::max(partner_seen, theirs.time);
            if (theirs.held) {
                learn_from_hold(usage, theirs, ours.time);
            } else {
                const Keys keys(theirs.call, usage, theirs.thread);
                for (const uint64_t key : {keys.site, keys.object, keys.visitor})
                    learn(key, ours.call, ours.time - theirs.time, ours.time);
            }
            theirs = {};
        }
        if (is_repeat) continue;
        is_repeat = theirs.call == ours.call && theirs.thread == ours.thread;
        if (is_repeat || theirs.time < slot->time) slot = &theirs;
    }
    *slot = ours;
    if (++sharing.burst_length < kBurstLength) return partner_seen;
    if (ours.time - sharing.burst_start < kShortestBurst) sharing.uses_to_skip = kUsesBetweenBursts;
    sharing.burst_length = 0;
    sharing.burst_start = ours.time;
    return partner_seen;
}

// A hold stretches the gaps that follow it, so no gap is learnt from them.
void mark_visits_held(Sharing& sharing, const Check& check) {
    const Locked locked(sharing.lock);
    for (Sharing::Visit& visit : sharing.visits) {
        if (visit.thread != check.thread.id) continue;
        visit.held = true;
        if (visit.call == check.call) visit.time = precise_now();
    }
}

void visit_shared(Check& check, Usage& usage, Sharing& sharing, bool write, Holding holding) {
    const Nanoseconds now = precise_now();
    const Nanoseconds partner_seen =
        learn_from_visits(sharing, usage, {check.call, check.thread.id, write, false, now});
    if (holding == Holding::NotNow) return;
    const Keys keys(check.call, usage, check.thread.id);
    Suspect* suspect = find_suspect(keys);
    if (suspect == nullptr || now < suspect->not_before.get()) return;
    const Nanoseconds had_by_kin =
        std::min(weight_of(keys.site) / 64, kMostWeightOfASite) +
        (suspect->tries == 0 ? std::min(weight_of(key_for_any_use(usage)) / 2, kMostWeightOfAnObject) : Nanoseconds{});
    if (!try_suspect(check, *suspect, had_by_kin, partner_seen, now)) return;
    learn(key_for_any_use(usage), {}, {}, now);
    for (const uint64_t key : {keys.site, key_for_any_use(usage)}) {
        if (Suspect* kin = find_suspect(key)) kin->weight.add(kWeightOfATry);
    }
    mark_visits_held(sharing, check);
}

// Objects with no history are judged by the sites that use them.
uint64_t key_for_new_objects(CallSite call) { return mix(~ledger.run, call.bits()); }

void visit_new(Check& check, Usage& usage, Holding holding) {
    usage.last_time = Nanoseconds{};
    if (holding == Holding::NotNow || !is_suspect_site(check.call)) return;
    const Nanoseconds now = precise_now();
    Suspect* suspect = find_suspect(key_for_new_objects(check.call));
    if (suspect == nullptr || !try_suspect(check, *suspect, {}, {}, now)) usage.last_time = now;
    if (suspect != nullptr && (suspect->tries >= kTriesAtASite || suspect->gap.get() > kHardAllowance.longest_hold)) {
        suspect_site_slot(check.call) = CallSite{};
    }
}

void learn_from_first_handover(const Check& check, const Usage& usage) {
    const CallSite previous = usage.last_call;
    const uint64_t key = key_for_new_objects(previous);
    if (usage.last_time.get() != Nanoseconds{}) {
        const Nanoseconds now = precise_now();
        learn(key, check.call, now - usage.last_time.get(), now);
    } else if (previous && find_suspect(key) == nullptr) {
        suspect_site_slot(previous) = previous;
    }
}

bool ends_the_object(CallSite call) {
    const std::string_view name = name_of(call.command());
    return name.starts_with("vkDestroy") || name.starts_with("vkFree") ||
           call.command() == Command::vkResetDescriptorPool;
}

}  // namespace

void note_use(Check& check, const Subject& subject, bool write, Holding holding) {
    // Every command buffer passes to the thread that submits it, even in a program that shares nothing.
    if (subject.object.type == ObjectType::CommandBuffer) return;
    Usage& usage = subject.usage;
    const ThreadId self = check.thread.id;
    const ThreadId last_writer = usage.last_writer;
    const bool follows_write = last_writer != 0 && last_writer != self;
    const bool changes_hands = follows_write || (write && (usage.readers.load() & ~check.thread.bit) != 0);
    const bool provoking =
        check.scope.settings.provoke != Provoke::Off && check.scope.settings.enabled(Rule::ThreadRace);
    const ObjectType type = subject.object.type;
    const bool is_listed = type == Queue::kType || type == CommandPool::kType || type == DescriptorPool::kType;

    if (!usage.shared) {
        if (!changes_hands) {
            if (!write) usage.last_call = check.call;
            if (provoking) visit_new(check, usage, holding);
            return;
        }
        if (provoking) learn_from_first_handover(check, usage);
        if (!is_listed && (!provoking || ends_the_object(check.call))) return;
        usage.shared = true;
    }
    Sharing& sharing = sharing_of(usage);
    if (write && follows_write) count_handover(sharing, last_writer, self, is_listed);

    const bool skipped = !provoking || sharing.uses_to_skip > 0;
    if (write) {
        // The first few commands after a begin or a hand-over are suspects too; the rest stay on the fast path.
        const bool records = type == CommandPool::kType && is_recorded(check.call.command());
        const uint8_t left =
            records && !follows_write ? std::max<uint8_t>(usage.commands_to_watch, 1) - 1 : kCommandsToWatch;
        usage.commands_to_watch = left;
        usage.trusted = skipped || left == 0 ? self : 0;
    }
    if (!skipped) {
        visit_shared(check, usage, sharing, write, holding);
    } else if (provoking) {
        sharing.uses_to_skip = std::max(sharing.uses_to_skip.get(), 1U) - 1;
    }
}

void begin_provoking() {
    ledger.start = precise_now();
    ledger.spent_ns = 0;
    ledger.holds = 0;
    ledger.first_tries = 0;
    ledger.longest = Nanoseconds{};
    ledger.run.add(1);
    std::ranges::fill(suspect_sites, CallSite{});
}

void add_holds_to(Activity& activity) {
    activity.holds = ledger.holds;
    activity.held_us = ledger.spent_ns / 1000;
    activity.longest_hold_us = ledger.longest.get() / 1us;
}

}  // namespace fencepost::rules
