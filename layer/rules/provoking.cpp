#include "rules/provoking.h"

#include "objects/descriptors.h"
#include "rules/claims.h"

namespace fencepost::rules {
namespace {

using namespace std::chrono_literals;

constexpr uint8_t kCommandsToWatch = 3;

class ThreadHolder final : public Holder {
  public:
    explicit ThreadHolder(Check& check) : check_(check) {}

    Nanoseconds now() override { return precise_now(); }

    bool hold(Nanoseconds at_least, Nanoseconds until) override {
        constexpr Nanoseconds kLookForCallsEvery = 200us;
        Thread& thread = check_.thread;
        std::vector<uintptr_t> stack;
        if (check_.call.stack() == nullptr) stack = stack_from(check_.call.address());
        {
            const Locked locked(thread.lock);
            thread.intruded.clear();
            thread.held_call = thread.calls;
            thread.held_stack = std::move(stack);
        }
        for (Nanoseconds next = at_least;; next = precise_now() + kLookForCallsEvery) {
            const uint64_t calls = Thread::calls_of_all();
            thread.intruded.wait_until(std::min(next, until));
            if (next >= until || thread.intruded.rung() || Thread::calls_of_all() == calls) break;
        }
        return thread.intruded.rung();
    }

  private:
    Check& check_;
};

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
    ThreadHolder holder(check);
    const HoldBudget& budget = check.scope.settings.provoke == Provoke::Hard ? kHardHoldBudget : kDefaultHoldBudget;
    const Provoker::Use use{
        holder, budget, usage, check.call.without_stack(), self, write, holding == Holding::Allowed};

    if (!usage.shared) {
        if (!changes_hands) {
            if (!write) usage.last_call = use.call;
            if (provoking) provoker.use_unshared(use);
            return;
        }
        if (provoking) provoker.learn_from_first_handover(use);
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
        provoker.use_shared(use, sharing);
    } else if (provoking) {
        sharing.uses_to_skip = std::max(sharing.uses_to_skip.get(), 1U) - 1;
    }
}

void begin_provoking() { provoker.restart(precise_now()); }

void add_holds_to(Activity& activity) {
    const Provoker::Totals totals = provoker.totals();
    activity.holds = totals.holds;
    activity.held_us = totals.held / 1us;
    activity.longest_hold_us = totals.longest_hold / 1us;
}

}  // namespace fencepost::rules
