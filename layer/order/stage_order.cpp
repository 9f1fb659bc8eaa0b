#include "order/stage_order.h"

#include <algorithm>
#include <array>

namespace fencepost {
namespace {

// Beyond this many steps, two commands are taken to be ordered, which keeps the search from going quadratic.
constexpr ptrdiff_t kLongestSearch = 4096;

}  // namespace

void add_step(Lane& lane, const Clock& host, Step step) {
    if (lane.last_event_command <= host[lane.index]) return;
    if (waits_for_everything(step.source) && holds_back_everything(step.destination)) {
        lane.last_full_barrier = std::max(lane.last_full_barrier, step.after);
    }
    if (lane.steps.size() > 2 * kLongestSearch) lane.steps.pop_front();
    lane.steps.push_back(step);
}

bool is_ordered_after(const Lane& lane, const Event::Use& earlier, Stages stages) {
    const Tick start = earlier.origin.at.tick;
    if (waits_for_everything(stages) || lane.last_full_barrier > start) return true;

    // The stages that are held back behind `earlier`.
    const bool is_wait = earlier.kind == OpKind::WaitEvent;
    if (is_wait && (holds_back_everything(earlier.stages) || (earlier.stages & stages & named_stages(stages)) != 0))
        return true;
    Stages reach = is_wait ? destination_scope(earlier.stages) : 0;
    const Stages wanted = source_scope(stages) | kAllCommands;
    if ((reach & wanted) != 0) return true;

    // A set or reset runs in no stage, but a barrier on the stage that it waits for is taken to cover it.
    const Stages own = is_wait ? 0 : waits_for_everything(earlier.stages) ? ~Stages{0} : named_stages(earlier.stages);
    const bool any_barrier_chains = !is_wait && own == 0;

    // `reach` gains a bit at each change, so its history is short.
    struct Reach {
        Tick since;
        Stages stages;
    };
    std::array<Reach, 66> history;
    size_t changes = 0;
    history[changes++] = {start, reach};

    const auto first = std::ranges::upper_bound(lane.steps, start, {}, &Step::at);
    for (auto step = first; step != lane.steps.end(); ++step) {
        if (step - first >= kLongestSearch) return true;
        if (step->after < start) continue;
        size_t then = changes - 1;
        while (history[then].since > step->after) --then;
        const bool chains = any_barrier_chains || ((history[then].stages | own) & kAllCommands) != 0 ||
                            (source_scope(step->source) & (history[then].stages | own | kAllCommands)) != 0;
        const Stages gained = chains ? destination_scope(step->destination) & ~reach : 0;
        if (gained == 0) continue;
        reach |= gained;
        if ((reach & wanted) != 0) return true;
        history[changes++] = {step->at, reach};
    }
    return false;
}

}  // namespace fencepost
