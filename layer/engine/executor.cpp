#include "engine/executor.h"

#include "advice/adviser.h"
#include "engine/look_ahead.h"
#include "engine/read_backs.h"
#include "engine/resource_steps.h"
#include "memory/quiet.h"
#include "record/descriptor_access.h"
#include "rules/event.h"

namespace fencepost::engine {
namespace {

using rules::Check;

// A summary with no more reads of draws than this is not worth making again without them.
constexpr uint32_t kFewReadsOfDraws = 32;

template <typename Visit>
void for_each_table_write(const Summary& summary, Visit visit) {
    for (const TableRead& read : summary.table_reads) {
        const bool writes = read.touch == shaders::Touch::Write || read.touch == shaders::Touch::AtomicWrite;
        const Ref<> target = writes && read.set.alive() ? read.set.object->at(read.index).target : Ref<>();
        if (Resource* resource = target.alive() ? resource_of(*target.object) : nullptr) visit(*resource);
    }
}

template <typename Visit>
void for_each_written(const Batch& batch, Visit visit) {
    for (const Execution& execution : std::span(batch.executions).subspan(batch.finished)) {
        const Summary& summary = execution.recording->summary;
        for (const Ref<Resource>& resource : summary.written) {
            if (resource.alive()) visit(*resource.object);
        }
        for_each_table_write(summary, visit);
    }
}

bool is_outdated(Device& device, Recording& recording) {
    Summary& summary = recording.summary;
    // What was not quiet when a recording was made may be by its second run, or its eighth, and so on.
    const bool may_shrink =
        recording.runs > 1 && std::has_single_bit(recording.runs) && std::countr_zero(recording.runs) % 2 == 1;
    if (may_shrink && summary.reads_of_draws > kFewReadsOfDraws) return true;
    const uint64_t seen = std::exchange(recording.quiet_as_of, device.changes.count());
    if (!summary.has_deferred || seen == device.changes.count()) return false;
    const bool is_touched = recording.runs < 2 ||
                            device.changes.any_since(seen, summary.size(),
                                                     [&](const Object* changed) { return summary.can_reach(changed); });
    return is_touched && !deferred_is_quiet(device.catalog(), recording);
}

class Executor {
  public:
    Executor(Check& check, Batch& batch)
        : check_(check),
          device_(check.device()),
          host_(device_.schedule.host()),
          batch_(batch),
          lane_(device_.schedule.lane(batch.lane())),
          order_(lane_.order),
          adviser_(device_.settings.advice ? advice::Adviser::begin_batch(device_, lane_) : nullptr) {}

    void run() {
        order_.drop_finished(host_);
        if (!batch_.waits.empty() || batch_.follows || batch_.has_assumed_edge) wait();
        if (adviser_ != nullptr) adviser_->take_waits(batch_);
        if (!batch_.executions.empty() || !batch_.images.empty()) touch_memory();
        if (!batch_.signals.empty() || !batch_.fences.empty()) signal();
        if (adviser_ != nullptr) adviser_->take_signals(batch_);
    }

  private:
    void wait() {
        for (const SemaphoreUse& wait : batch_.waits) {
            const Batch* source = device_.schedule.find(wait.source);
            if (source == nullptr || (source->signaled.empty() &&
                                      device_.schedule.lane(source->lane()).last_access <= host_[source->lane()]))
                continue;
            // Acquires finish in any order, so one says nothing of another image's.
            const bool is_acquire =
                device_.schedule.lane(source->lane()).kind == LaneKind::Acquire && !source->images.empty();
            const Guarantee own{source->lane(), is_acquire ? group_of(*source->images.front().object) : kNoGroup, 0,
                                source->end, source_scope(wait.source_stages) | kSignals};
            order_.add_semaphore({own, source->signaled}, destination_scope(wait.stages) | kSignals);
        }
        if (batch_.has_assumed_edge || !host_.covers(batch_.follows)) {
            for (const auto& lane : device_.schedule.lanes()) {
                const Tick until = batch_.clock[lane->index];
                if (until > host_[lane->index])
                    order_.add_semaphore({{lane->index, kNoGroup, 0, until, kEveryDeviceStage}, {}}, kEveryDeviceStage);
            }
        }
        order_.commit();
    }

    void signal() {
        if (order_.guarantees().empty() && lane_.last_access <= host_[lane_.index]) return;
        if (!batch_.signals.empty()) batch_.signaled.assign(order_.guarantees().begin(), order_.guarantees().end());
        if (lane_.kind != LaneKind::Commands) return;
        Stages stages = batch_.fences.empty() ? 0 : kAllCommands;
        for (const SemaphoreUse& signal : batch_.signals) stages |= signal.stages;
        order_.add(order_.first_scope({source_scope(stages), AccessSet::all()}, batch_.end), {kSignals});
        order_.commit();
    }

    void touch_memory() {
        lane_.last_access = batch_.end;
        ResourceSteps resources(check_, batch_, lane_);
        for (const Ref<Resource>& image : batch_.images) {
            if (image.alive()) resources.present_or_acquire(*image.object);
        }
        // First of all, since a write can bring deferred reads into any summary of the batch.
        for_each_written(batch_, [&](Resource& resource) {
            prepare_to_write(device_, resource);
            // A read that comes before the write in this batch must not make it quiet.
            resource.history->last_write = batch_.finish();
        });
        for (const Execution& execution : batch_.executions) {
            Recording& recording = *execution.recording;
            if (is_outdated(device_, recording)) summarize(device_.catalog(), recording);
            for (const auto [doubt, commands] : recording.summary.counts)
                device_.commands_by_doubt[static_cast<size_t>(doubt)] += commands;
        }
        for_each_step(batch_, [&](const Execution& execution, const Step& step) {
            if (adviser_ != nullptr) adviser_->before_step(check_, batch_, execution, step);
            take(resources, execution, step);
            if (adviser_ != nullptr) adviser_->after_step(check_, batch_, execution, step);
        });
        if (lane_.pass.start() != 0) lane_.pass.abandon(order_);
        if (events_) events_->finish();
        if (!batch_.table_uses.empty()) device_.has_unindexed_work = true;
    }

    void take(ResourceSteps& resources, const Execution& execution, const Step& step) {
        using Kind = Step::Kind;
        const Summary& summary = execution.recording->summary;
        const Tick tick = execution.base + step.position;
        switch (step.kind) {
            case Kind::Accesses:
                for (const Access& access : Summary::run_of(step, summary.accesses))
                    resources.access(execution, access);
                return;
            case Kind::TableReads:
                for (const TableRead& read : Summary::run_of(step, summary.table_reads)) {
                    look_ahead(read, summary.table_reads);
                    resources.use_table(execution, read);
                }
                return;
            case Kind::Barriers:
                return take_barriers(resources, execution, step);
            case Kind::Event:
                return take_event(execution, step);
            case Kind::Queries:
                return take_queries(summary.uses[step.first].object, step.op->as<QueriesOp>(), execution.end_of(step));
            case Kind::Execute:
                return;
            case Kind::BeginPass:
                return lane_.pass.begin(order_, step.count != 0 ? summary.passes[step.first].get() : nullptr, tick);
            case Kind::Transitions:
                for (const PassTransition& each : Summary::run_of(step, summary.transitions))
                    resources.transition(execution, step, each);
                return;
            case Kind::BeginSubpass:
                return lane_.pass.begin_subpass(order_, step.first, tick);
            case Kind::Targets:
                lane_.pass.targets = Summary::run_of(step, summary.targets);
                return;
            case Kind::EndSubpass:
                return lane_.pass.end_subpass(order_, step.first, tick);
            case Kind::EndPass:
                deliver_results_of_pass(device_, lane_.pass.description());
                return lane_.pass.end(order_);
            case Kind::UseAttachments:
                return resources.use_attachments(execution, step, summary.attachment_uses[step.first]);
            case Kind::UnseenAccess:
                return take_unseen(static_cast<Route>(step.first), step.count != 0, tick);
            case Kind::Unknown:
                // It may be a barrier of any kind, and may write anything.
                order_.add_semaphore({{lane_.index, kNoGroup, 0, tick, kEveryDeviceStage}, order_.guarantees()},
                                     kEveryDeviceStage);
                order_.commit();
                deliver_all_results(device_);
                return take_unseen(Route::UnknownCommand, true, tick);
        }
    }

    void take_unseen(Route route, bool writes, Tick tick) {
        lane_.last_unseen_read = tick;
        if (!writes) return;
        UnseenWrites& unseen = device_.unseen_writes(route);
        unseen.submit = device_.last_submit.load(std::memory_order_relaxed);
        unseen.until.join(batch_.finish());
    }

    void take_queries(const Ref<>& object, const QueriesOp& op, Tick end) {
        auto* pool = static_cast<QueryPool*>(object.pin());
        if (pool == nullptr) return;
        pool->last_named =
            op.effect == QueriesOp::Effect::Unknown ? Point{lane_.index, batch_.end - 1} : Point{lane_.index, end};
        pool->writers.resize(pool->count);
        const auto queries = Interval<uint32_t>::of(op.first, op.count).clipped_to({0, pool->count});
        for (uint32_t query = queries.begin; query < queries.end; ++query)
            pool->writers[query] = op.effect == QueriesOp::Effect::Write ? pool->last_named : Point{};
    }

    void take_event(const Execution& execution, const Step& step) {
        if (!events_) events_.emplace(check_, batch_);
        const auto& op = step.op->as<EventOp>();
        const rules::EventJudge::Source source = events_->judge(execution, step);
        if (op.command != EventCommand::Wait) return;
        if (std::exchange(starts_wait_, op.ends_run)) lane_.awaited_sets.clear();
        const Tick tick = execution.base + step.position;
        if (!source.known) {
            lane_.awaited_sets.push_back(
                {{lane_.index, kNoGroup, 0, tick - 1, kEveryDeviceStage, AccessSet::all()}, {}});
        } else if (source.set != nullptr) {
            const Event::State& state = source.set->state;
            append(lane_.awaited_sets, [&] {
                return FirstScope{{lane_.index, kNoGroup, 0, state.cause.at.tick, source_scope(state.terms->source)},
                                  state.guaranteed_at_set};
            });
        }
    }

    // A wait whose set is not known is taken to follow everything.
    std::span<FirstScope> first_scopes_of(const Barrier& barrier, Tick tick) {
        std::vector<FirstScope>& scopes = lane_.first_scopes;
        if (!barrier.op->of_wait) {
            return {&rebuild(own_scope_, [&] { return order_.first_scope(barrier.scopes.source, tick - 1); }), 1};
        }
        scopes = lane_.awaited_sets;
        for (FirstScope& scope : scopes) {
            const bool is_known = scope.own.available.empty();
            if (!is_known) scope.earlier = order_.guarantees();
            if (is_known) scope.own.available = barrier.scopes.source.accesses;
            if (is_known && barrier.op->version2) scope.own.sources &= barrier.scopes.source.stages;
        }
        return scopes;
    }

    // The barriers of one command do not chain, so resources come first and see none of them.
    void take_barriers(ResourceSteps& resources, const Execution& execution, const Step& step) {
        const auto barriers = Summary::run_of(step, execution.recording->summary.barriers);
        const Tick tick = execution.base + step.position;
        if (adviser_ != nullptr) [[unlikely]] {
            for (const Barrier& barrier : barriers)
                adviser_->add_barrier(lane_, barrier, first_scopes_of(barrier, tick));
            adviser_->end_barriers(lane_);
        }
        for (const Barrier& barrier : barriers) {
            if (barrier.scopes.destination.accesses.has(AccessType::HostRead)) [[unlikely]] {
                deliver_results(device_, lane_.index, barrier, first_scopes_of(barrier, tick));
            }
            if (barrier.kind != Barrier::Kind::Global)
                resources.barrier(execution, step, barrier, first_scopes_of(barrier, tick));
        }
        for (const Barrier& barrier : barriers) {
            const bool is_global = barrier.kind == Barrier::Kind::Global;
            if (!is_global && barrier.repeats_stages) continue;
            for (FirstScope& first : first_scopes_of(barrier, tick)) {
                if (!is_global) first.own.available = {};
                order_.add(first, is_global ? barrier.scopes.destination : Half{barrier.scopes.destination.stages});
            }
        }
        order_.commit();
    }

    Check& check_;
    Device& device_;
    const Clock& host_;
    Batch& batch_;
    Lane& lane_;
    StageOrder& order_;
    advice::Adviser* const adviser_;
    FirstScope own_scope_;
    std::optional<rules::EventJudge> events_;
    bool starts_wait_ = true;
};

}  // namespace

void execute(Check& check, Batch& batch) { Executor(check, batch).run(); }

void withdraw_accesses(Device& device, const Batch& batch) {
    if (!batch.released) return;
    const auto forget = [&](Resource& resource) { forget_history(device, resource); };
    for_each_written(batch, forget);
    for (const Execution& execution : std::span(batch.executions).subspan(batch.finished)) {
        for (const Access& access : execution.recording->summary.accesses) {
            if (access.resource.alive()) forget(*access.resource.object);
        }
    }
    for (const TableUse& use : batch.table_uses) {
        if (Resource* resource = use.target.alive() ? resource_of(*use.target.object) : nullptr) forget(*resource);
    }
    for (const Ref<Resource>& image : batch.images) {
        if (image.alive()) forget(*image.object);
    }
}

}  // namespace fencepost::engine
