#include "rules/hang_chain.h"

#include "rules/wording.h"

namespace fencepost::rules {
namespace {

using Root = HangChain::Root;

// Of the work ahead in a lane, the driver is asked about this many batches.
constexpr size_t kMostProbed = 64;

class Tracer {
  public:
    Tracer(Check& check, const Probe& probe, const HostWait& wait)
        : check_(check), probe_(probe), wait_(wait), schedule_(check.schedule()) {}

    HangChain trace(WaitKind kind, const WaitTarget& target) {
        const Registry& objects = check_.scope.objects;
        switch (kind) {
            case WaitKind::Fences:
                if (auto* fence = name(objects.pin<Fence>(target.handle))) follow_fence(*fence);
                break;
            case WaitKind::Timelines:
            case WaitKind::Counter:
                if (auto* semaphore = name(objects.pin<Semaphore>(target.handle))) {
                    const uint64_t seen = semaphore->seen_value;
                    chain_.subject +=
                        kind == WaitKind::Counter ? text(" to pass ", seen) : text(" to reach ", target.value);
                    follow_timeline(*semaphore, kind == WaitKind::Counter ? seen + 1 : target.value);
                }
                break;
            case WaitKind::Event:
                if (auto* event = name(objects.pin<Event>(target.handle))) follow_event(*event);
                break;
            case WaitKind::Idle:
                if (auto* queue = name(objects.pin<Queue>(target.handle))) follow_queue(*queue);
                break;
            case WaitKind::Acquire:
            case WaitKind::Present:
                if (auto* swapchain = name(objects.pin<Swapchain>(target.handle)))
                    follow_swapchain(*swapchain, kind, target.value);
                break;
            case WaitKind::Queries:
                if (auto* pool = name(objects.pin<QueryPool>(target.handle))) follow_query(*pool, target.value);
                break;
        }
        chain_.progress = mix(chain_.progress, static_cast<uint64_t>(chain_.root));
        return std::move(chain_);
    }

  private:
    template <typename T>
    T* name(T* object) {
        if (object == nullptr) return nullptr;
        chain_.subject = describe(check_, object);
        chain_.objects.emplace_back(object);
        return object;
    }

    void depends_on(uint64_t value) { chain_.progress = mix(chain_.progress, value); }

    void end(Root root, const Origin& origin = {}, std::string why = {}, std::string fix = {},
             std::string detail = {}) {
        chain_.root = root;
        if (origin) chain_.links.push_back({"root", origin, std::move(detail)});
        chain_.why = std::move(why);
        chain_.fix = std::move(fix);
    }

    void end_outside(const Ref<>& object) {
        end(Root::Outside, {},
            text(describe(check_, object), " is shared with another API or process, which has not signaled it."),
            "Look at the other side.");
    }

    void follow_fence(Fence& fence) {
        const Fence::State& state = fence.state;
        if (state.phase == Fence::Phase::CreatedSignaled) return end(Root::Satisfied);
        if (state.phase == Fence::Phase::Submitted && !schedule_.host().covers(state.signal)) {
            if (probe_.is_signaled(fence)) return end(Root::Satisfied);
            chain_.links.push_back(
                {"fence", state.origin,
                 text(describe(check_, &fence), " is to be signaled by ", describe_submit(check_, state.origin), ".")});
            return follow_work(state.signal);
        }
        if (fence.opaque()) return end_outside(&fence);
        if (state.phase == Fence::Phase::Submitted) return end(Root::Satisfied);
        const Command command = state.origin.call.command();
        if (command == Command::vkAcquireNextImageKHR || command == Command::vkAcquireNextImage2KHR) {
            return end(Root::Owed, state.origin,
                       text(describe(check_, &fence), " went with an acquire that gave no image, in frame ",
                            state.origin.frame, ". Such an acquire signals nothing."),
                       "Check the acquire's result, and wait for its fence only if it gave an image.");
        }
        const std::string_view what = command == Command::vkCreateFence ? " was created unsignaled"
                                      : state.origin.submit != 0        ? " went with a call that failed"
                                                                        : " was reset";
        std::string why =
            text(describe(check_, &fence), what, " in frame ", state.origin.frame, " and never submitted.");
        const std::string fix = explain_unsubmitted(fence, why);
        end(Root::Owed, state.origin, why, fix + " If another thread submits it, see what that thread is doing.");
    }

    // Adds to `why` and to the chain what the program did around the reset, and gives the advice that fits.
    std::string explain_unsubmitted(const Fence& fence, std::string& why) {
        const Fence::State& state = fence.state;
        if (state.origin.call.command() == Command::vkCreateFence)
            return "Create it with VK_FENCE_CREATE_SIGNALED_BIT if it is waited for before its first submit.";
        if (state.origin.submit != 0) return "Check that call's result, and do not wait for its fence if it fails.";
        if (const Origin& acquire = check_.device().failed_acquire; acquire && acquire.frame == state.origin.frame) {
            chain_.links.push_back({"acquire", acquire, "This acquire, in the same frame, gave no image."});
            return "Reset a fence only once its submit is certain, after a successful acquire.";
        }
        const auto was_submitted = [&](const WaitTarget& target) {
            const Fence* other = check_.scope.objects.pin<Fence>(target.handle);
            return other != nullptr && other->state.phase == Fence::Phase::Submitted;
        };
        if (const size_t submitted = std::ranges::count_if(wait_.targets, was_submitted); submitted != 0) {
            why += text(" This call waits for ", wait_.targets.size(), " fences, of which ", submitted,
                        " went with a submit.");
            return "Reset only the fences that will be submitted, or wait only for those that were.";
        }
        if (state.seen_by && state.signaled_by) {
            why += text(" Its last signal, from ", name_of(state.signaled_by.command()),
                        ", was already consumed by an earlier wait and that reset.");
            chain_.links.push_back({"consumed", {state.seen_by, state.seen_on}, "This call saw the last signal."});
            return "Wait once for each signal, or put off the reset until just before the fence is submitted again.";
        }
        return "Submit it on every path that resets it, or put off the reset until just before the submit.";
    }

    void follow_timeline(Semaphore& semaphore, uint64_t value) {
        const Semaphore::Timeline& state = semaphore.timeline;
        const uint64_t current = std::max(probe_.value_of(semaphore), state.reached);
        depends_on(current);
        if (current >= value) return end(Root::Satisfied);
        const TimelineSignal* released = state.first_at_least(value);
        const auto held = state.held.lower_bound(value);
        const Point signal = released != nullptr ? released->at : held != state.held.end() ? held->second : Point{};
        if (const Batch* batch = schedule_.find(signal)) {
            chain_.links.push_back({"signal", batch->origin,
                                    text("That is to be signaled by ", describe_submit(check_, batch->origin), ".")});
            return follow_work(signal);
        }
        if (semaphore.shared) return end_outside(&semaphore);
        depends_on(state.highest_submitted());
        if (chain_.links.empty()) chain_.needed_by_queues = is_awaited_by_queues(semaphore);
        end(Root::Owed, state.last_signal,
            text("Nothing signals ", describe(check_, &semaphore), " with ", value,
                 " or more; the highest signal submitted is ", state.highest_submitted(), "."),
            "Submit the missing signal or correct the awaited value. If another thread signals it, see what that "
            "thread is doing.",
            state.last_signal.call.command() == Command::vkCreateSemaphore ? "It has had no signal since this call."
                                                                           : "This is its last signal.");
    }

    bool is_awaited_by_queues(Semaphore& semaphore) const {
        return std::ranges::any_of(schedule_.lanes(), [&](const auto& lane) {
            return lane->has_held() && std::ranges::any_of(lane->first_held().waits, [&](SemaphoreUse& wait) {
                       return wait.semaphore.object == &semaphore && !schedule_.is_met(wait);
                   });
        });
    }

    void follow_event(Event& event) {
        const Event::State& state = event.state;
        for (const Event::Change& change : state.changes) {
            if (change.signaled && !schedule_.host().covers(change.at)) return follow_work(change.at);
        }
        for (const Event::Use& use : state.held_uses) {
            if (schedule_.is_held(use.origin.at)) return follow_work(use.origin.at);
        }
        if (state.status != Event::Status::Unsignaled) return end(Root::Satisfied);
        end(Root::Owed, state.cause, text("Nothing that is submitted sets ", describe(check_, &event), "."),
            "Submit the command buffer that sets it.");
    }

    void follow_queue(const Queue& queue) {
        chain_.subject += " to be idle";
        for (const auto index : queue.state.lanes) {
            if (index && !schedule_.host().covers(schedule_.lane(*index).end()))
                return follow_work(schedule_.lane(*index).end());
        }
        end(Root::Satisfied);
    }

    // `present_id` is 0 unless the call is a present wait.
    void follow_swapchain(Swapchain& swapchain, WaitKind kind, uint64_t present_id) {
        chain_.subject += kind == WaitKind::Acquire ? " to give an image"
                          : present_id == 0         ? " to take a present"
                                                    : text(" to show present ", present_id);
        const auto& slots = swapchain.state.slots;
        const auto is_acquired = [](const Swapchain::Slot& slot) { return static_cast<bool>(slot.acquire); };
        if (kind == WaitKind::Acquire && swapchain.state.knows_all_images && std::ranges::all_of(slots, is_acquired)) {
            return end(Root::NeverPasses, slots.back().acquire,
                       text("The application has acquired all ", slots.size(), " images and presented none of them."),
                       "Present every image that is acquired, also when the frame is skipped.");
        }
        Point present = swapchain.state.last_present;
        if (present_id > swapchain.state.finished_present_id) {
            const auto queued = swapchain.state.pending_presents.lower_bound(present_id);
            if (queued == swapchain.state.pending_presents.end()) return end_without_present(swapchain, present_id);
            present = queued->second;
        }
        if (!schedule_.host().covers(present)) follow_work(present);
        if (chain_.root == Root::Owed || chain_.root == Root::NeverPasses || chain_.root == Root::Cycle) return;
        chain_.links.clear();
        if (wait_.call.command() == Command::vkQueuePresentKHR && follow_any_held_submit()) return;
        end(Root::Outside, {}, "The window system has not let go of an image, as happens while a window is hidden.",
            "Nothing, if the window is hidden.");
    }

    // Some drivers do not present while any queue has a submit that waits for a signal still to come.
    bool follow_any_held_submit() {
        for (const auto& lane : schedule_.lanes()) {
            if (!lane->has_held()) continue;
            const Origin& held = lane->first_held().origin;
            visited_.clear();
            follow_work(held.at);
            if (chain_.root == Root::Owed) {
                chain_.why = text("A driver may keep a present waiting behind ", describe_submit(check_, held),
                                  ", which cannot start. ", chain_.why);
                return true;
            }
            chain_.links.clear();
        }
        return false;
    }

    void end_without_present(const Swapchain& swapchain, uint64_t id) {
        const auto& pending = swapchain.state.pending_presents;
        const uint64_t highest = pending.empty() ? swapchain.state.finished_present_id : pending.rbegin()->first;
        depends_on(highest);
        chain_.needed_by_queues = false;
        end(Root::Owed, {}, text("No present with id ", id, " or more has been queued; the highest is ", highest, "."),
            "Wait only for an id that has been presented on this swapchain. If another thread presents it, see what "
            "that thread is doing.");
    }

    void follow_query(const QueryPool& pool, uint64_t query) {
        if (query < pool.writers.size() && !schedule_.host().covers(pool.writers[query]))
            return follow_work(pool.writers[query]);
        end(Root::Outside, {}, "No released work that the layer knows of writes these queries.",
            "Submit the command buffer that writes them.");
    }

    void follow_work(Point point) {
        Lane& lane = schedule_.lane(point.lane);
        depends_on(schedule_.host()[point.lane]);
        if (!schedule_.is_held(point)) return follow_released_work(point);
        if (std::ranges::find(visited_, point.lane) != visited_.end()) return end_in_cycle(lane);
        visited_.push_back(point.lane);
        Batch& head = lane.first_held();
        depends_on(head.origin.submit);
        for (SemaphoreUse& wait : head.waits) {
            if (schedule_.is_met(wait)) continue;
            chain_.links.push_back(link_for_wait(check_, head, wait));
            chain_.objects.emplace_back(wait.semaphore);
            return wait.paired ? follow_work(wait.source) : follow_timeline(*wait.semaphore.object, wait.value);
        }
        follow_work(head.follows);
    }

    void end_in_cycle(const Lane& lane) {
        const auto& reported = check_.device().reported_deadlocks;
        if (std::ranges::find(reported, lane.first_held().origin.submit) != reported.end()) return end(Root::Cycle);
        end(Root::Owed, lane.first_held().origin,
            text("The signal is behind the wait of ", describe_submit(check_, lane.first_held().origin),
                 ", so only the host or another queue can end this, and neither has."),
            "Submit the signal ahead of the wait or on another queue, or signal the awaited value from the host.");
    }

    void follow_released_work(Point point) {
        const Batch* awaited = schedule_.find(point);
        if (awaited == nullptr) return end(Root::Satisfied);
        Clock needed = awaited->clock;
        needed.join(point);
        for (const StarvedWait& starved : check_.device().starved_waits) {
            if (!needed.covers(starved.wait.at)) continue;
            chain_.objects.emplace_back(starved.event);
            return end(Root::NeverPasses, starved.wait,
                       text("Queue \"", lane_name(check_, starved.wait.at.lane), "\" waits on ",
                            describe(check_, starved.event), ", an event that nothing sets."),
                       "Set the event earlier on that queue, or from the host before the submit.");
        }
        const Batch* running = nullptr;
        for (const auto& lane : schedule_.lanes()) {
            const Batch* first = first_unfinished(*lane, needed[lane->index]);
            if (first == nullptr) continue;
            depends_on(first->origin.submit);
            if (follow_starved_semaphore(*lane, *first, needed[lane->index])) return;
            if (lane->kind <= LaneKind::Sparse && (running == nullptr || first->origin.submit < running->origin.submit))
                running = first;
        }
        if (running == nullptr)
            return end(Root::Outside, awaited->origin, "All waits are met, and the window system has not finished.",
                       "Nothing, if the window is hidden.");
        // A submit that signals nothing can finish without the driver showing it.
        const Batch* last = running;
        for (const auto& batch : schedule_.lane(running->lane()).batches) {
            if (batch->end < running->end || batch->start().tick > needed[running->lane()]) continue;
            last = batch.get();
            if (has_finished(*batch).has_value()) break;
        }
        end(Root::StillRunning, running->origin,
            text("All waits are met, so the GPU itself is still executing ", describe_submit(check_, running->origin),
                 last->origin.submit == running->origin.submit
                     ? "."
                     : text(", or a later one up to submit ", submits_until(last->origin.submit), ".")),
            "Look for a shader that loops for ever or a very large workload; or raise hang_timeout_ms.");
    }

    bool follow_starved_semaphore(const Lane& lane, const Batch& first, Tick until) {
        for (const auto& batch : lane.batches) {
            if (batch->start().tick > until) break;
            const auto starved = std::ranges::find(batch->waits, true, &SemaphoreUse::starved);
            if (starved == batch->waits.end() || batch->end < first.end) continue;
            chain_.objects.emplace_back(starved->semaphore);
            end(Root::NeverPasses, batch->origin,
                text("No signal of ", describe(check_, starved->semaphore), " was submitted for ",
                     describe_submit(check_, batch->origin), " to wait on."),
                "Submit the signal before the wait.");
            return true;
        }
        return false;
    }

    // The first batch up to `until` that the driver does not show to have finished.
    const Batch* first_unfinished(const Lane& lane, Tick until) const {
        size_t first = 0;
        size_t probed = 0;
        for (size_t i = 0; i < lane.released && lane.batches[i]->start().tick <= until && probed < kMostProbed; ++i) {
            const std::optional<bool> finished = has_finished(*lane.batches[i]);
            if (finished == false) break;
            if (finished) first = i + 1;
            probed += finished ? 1 : 0;
            if (probed == kMostProbed) check_.device().caps.reach(Cap::HangProbes);
        }
        return first < lane.released && lane.batches[first]->start().tick <= until ? lane.batches[first].get()
                                                                                   : nullptr;
    }

    std::optional<bool> has_finished(const Batch& batch) const {
        for (const Ref<Fence>& each : batch.fences) {
            Fence* fence = each.pin();
            if (fence != nullptr && fence->state.phase == Fence::Phase::Submitted &&
                fence->state.signal == batch.finish())
                return probe_.is_signaled(*fence);
        }
        for (const SemaphoreUse& signal : batch.signals) {
            Semaphore* semaphore = signal.value != 0 ? signal.semaphore.pin() : nullptr;
            if (semaphore != nullptr) return probe_.value_of(*semaphore) >= signal.value;
        }
        return std::nullopt;
    }

    Check& check_;
    const Probe& probe_;
    const HostWait& wait_;
    Schedule& schedule_;
    HangChain chain_;
    std::vector<uint32_t> visited_;
};

// How strongly a root says that the application is at fault.
int weight_of(Root root) {
    switch (root) {
        case Root::Satisfied:
            return 0;
        case Root::StillRunning:
        case Root::Outside:
            return 1;
        case Root::Owed:
            return 2;
        default:
            return 3;
    }
}

}  // namespace

HangChain::Link link_for_wait(const Check& check, const Batch& batch, const SemaphoreUse& wait) {
    return {"wait", batch.origin,
            text("Queue \"", lane_name(check, batch.lane()), "\" waits for ", describe(check, wait.semaphore),
                 wait.value != 0 ? text(" to reach ", wait.value, ".") : ".")};
}

HangChain trace_wait(Check& check, const Probe& probe, const HostWait& wait) {
    std::vector<WaitTarget> targets = wait.targets;
    if (wait.kind == WaitKind::Idle && !targets.front().handle) {
        targets.clear();
        for (const Queue* queue : check.device().queues) targets.push_back({queue->handle.load()});
    }
    // A wait for all is as stuck as its worst member, and a wait for any as its best.
    std::optional<HangChain> chosen;
    uint64_t progress = 0;
    for (const WaitTarget& target : targets) {
        HangChain chain = Tracer(check, probe, wait).trace(wait.kind, target);
        progress = mix(progress, chain.progress);
        const int difference = chosen ? weight_of(chain.root) - weight_of(chosen->root) : 0;
        if (!chosen || (wait.any ? difference < 0 : difference > 0)) chosen = std::move(chain);
    }
    if (!chosen) return {.root = Root::Satisfied};
    if (wait.any || weight_of(chosen->root) < weight_of(Root::Owed)) chosen->progress = progress;
    return std::move(*chosen);
}

}  // namespace fencepost::rules
