#include "advice/adviser.h"

#include <bit>

#include "advice/report.h"
#include "memory/quiet.h"
#include "order/origins.h"
#include "rules/wording.h"

namespace fencepost::advice {
namespace {

constexpr size_t kMostParts = 64;
constexpr size_t kMostHolders = 16;

constexpr Stages kIndirect = VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT;
constexpr Stages kAttachments = VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT |
                                VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT |
                                VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;
constexpr Stages kFramebuffer = kAttachments | VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;
constexpr Stages kDraw = kFramebuffer | VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT;

Stages stages_of_work(const Op& op) {
    switch (op.kind) {
        case OpKind::Access:
        case OpKind::AccessByAddress:
            return stages_of(op.as<AccessOp>().access) & ~kAllCommands;
        case OpKind::BeginRenderPass:
        case OpKind::BeginRendering:
        case OpKind::ClearAttachment:
            return kAttachments;
        case OpKind::Draw:
        case OpKind::DrawIndexed:
        case OpKind::Dispatch:
        case OpKind::LaunchIndirect:
            return op.bind_point == BindPoint::Graphics  ? kDraw
                   : op.bind_point == BindPoint::Compute ? VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT
                                                         : VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR;
        default:
            return 0;
    }
}

// The single stages that a mask spells out, which its queue must support.
Stages spelled_out(Stages mask) { return mask & named_stages(mask) & ~kAllCommands; }

// Between framebuffer stages, a dependency by region orders only the accesses of one pixel.
bool is_local(bool by_region, Stages source, Stages destination) {
    return by_region && (source & kFramebuffer) != 0 && (destination & kFramebuffer) != 0;
}

// A pass also adds what follows from its transitions lying between dependencies, which is less sure than those.
bool is_sure(const PassDescription& pass, const StageOrder::Added& added) {
    const auto is_it = [&](const PassDescription::SubpassDependency& each) {
        const bool leads_in = each.from == VK_SUBPASS_EXTERNAL;
        const bool leads_out = each.to == VK_SUBPASS_EXTERNAL;
        return leads_in == (added.first.from == 0) && leads_out == (added.subpass == 0) &&
               each.scopes.source.stages == added.first.sources &&
               each.scopes.destination.stages == added.second.stages &&
               each.scopes.destination.accesses == added.second.accesses &&
               !is_local(each.by_region && (leads_in || leads_out), added.first.sources, added.second.stages);
    };
    return added.first.sources == kAllCommands || std::ranges::any_of(pass.dependencies, is_it);
}

// A set that holds no resource counts as quiet, but has no read to leave out.
bool defers_reads(const Use& use) {
    if (!use.deferred || !use.object.alive() || use.object.object->type != DescriptorSet::kType) return use.deferred;
    bool holds_any = false;
    for_each_plain_descriptor(static_cast<const DescriptorSet&>(*use.object.object),
                              [&](const Descriptor& each) { holds_any |= static_cast<bool>(each.target); });
    return holds_any;
}

bool defers_reads(const Batch& batch) {
    const auto in_execution = [](const Execution& execution) {
        return std::ranges::any_of(execution.recording->summary.uses, [](const Use& use) { return defers_reads(use); });
    };
    return std::ranges::any_of(batch.executions, in_execution) ||
           std::ranges::any_of(batch.table_uses, &TableUse::deferred);
}

}  // namespace

Adviser* Adviser::begin_batch(Device& device, Lane& lane) {
    if (!device.adviser) device.adviser = std::make_shared<Adviser>(device);
    lane.order.journal = &device.adviser->journal_;
    return device.adviser.get();
}

void Adviser::give_up(std::string_view reason) {
    if (gave_up_.empty()) gave_up_ = reason;
}

void Adviser::add_link(const Link& link) {
    for (LaneWork::Unseen& each : work_[link.at.lane].unseen_waits) {
        const Stages reach = link.second.stages | (link.has_transition ? kAllCommands : 0);
        if ((link.first.sources & each.reach) == 0 || (reach & ~each.reach) == 0) continue;
        if (link.subpass == 0) each.reach |= link.second.stages;
        if (link.part != nullptr) site_->pin();
    }
    log_.add(link);
}

void Adviser::take_journal(Point at, bool of_waits) {
    const Lane& lane = device_.schedule.lane(at.lane);
    for (const StageOrder::Added& each : journal_) {
        add_link({.first = each.first,
                  .second = each.second,
                  .at = at,
                  .pass = lane.pass.start(),
                  .subpass = each.subpass,
                  .is_semaphore = of_waits,
                  .is_doubtful = pass_ != nullptr && !is_sure(*pass_, each)});
    }
    journal_.clear();
}

void Adviser::wait_for_unseen(Point at, Stages reach) {
    auto& waits = work_[at.lane].unseen_waits;
    std::erase_if(waits, [&](const LaneWork::Unseen& each) { return each.awaited == reach; });
    waits.push_back({reach, reach, at});
}

void Adviser::take_waits(const Batch& batch) {
    const Clock& host = device_.schedule.host();
    std::erase_if(work_[batch.lane()].unseen_waits, [&](const LaneWork::Unseen& each) {
        return host.covers(Point{each.until.lane, each.until.tick + 1});
    });
    take_journal(batch.start(), true);
    for (const SemaphoreUse& wait : batch.waits) {
        log_.allow(batch.lane(), spelled_out(wait.stages));
        if (wait.source && !host.covers(wait.source)) continue;
        if (!wait.source) wait_for_unseen(batch.start(), destination_scope(wait.stages));
        // The order leaves out a wait whose signal has finished, and may not know which that was.
        for (const auto& lane : device_.schedule.lanes()) {
            if (wait.source && wait.source.lane != lane->index) continue;
            const Tick until = wait.source ? wait.source.tick : host[lane->index];
            log_.add({.first = {lane->index, kNoGroup, 0, until, source_scope(wait.source_stages)},
                      .second = {destination_scope(wait.stages), AccessSet::all()},
                      .at = batch.start(),
                      .is_semaphore = true});
        }
    }
}

void Adviser::take_signals(const Batch& batch) {
    const Lane& lane = device_.schedule.lane(batch.lane());
    bool signals_all = !batch.fences.empty();
    for (const SemaphoreUse& signal : batch.signals) {
        log_.allow(lane.index, spelled_out(signal.stages));
        const Semaphore* semaphore = signal.semaphore.pin();
        if (waits_for_everything(signal.stages)) {
            signals_all = true;
        } else if (semaphore == nullptr || semaphore->is_timeline || semaphore->shared) {
            needs_.signal(lane, signal.stages, batch.end);
        }
    }
    if (signals_all) needs_.signal(lane, kAllCommands, batch.end);
    take_journal(batch.finish(), false);
    // Marks where the batch ends among the links of other lanes.
    log_.add({.at = batch.finish()});
    if (defers_reads(batch)) give_up("Some reads were left out of the history.");
}

void Adviser::take_event(const Lane& lane, const EventOp& op, Tick tick) {
    log_.allow(lane.index, spelled_out(op.terms.source | op.destination));
    const Event* event = op.event.pin();
    if (op.command == EventCommand::Wait || waits_for_everything(op.terms.source)) return;
    if (event == nullptr || event->shared) return sites_.pin_since(0);
    for (const Event::Use& earlier : event->state.uses) {
        const bool one_resets = (earlier.kind == EventCommand::Reset) != (op.command == EventCommand::Reset);
        if (!one_resets || earlier.superseded) continue;
        if (earlier.origin.at.lane == lane.index) {
            needs_.event_command(lane, earlier, op.terms.source, tick);
        } else if (!device_.schedule.host().covers(earlier.origin.at)) {
            sites_.pin_since(log_.first_after(earlier.origin.at));
        }
    }
}

void Adviser::take_unseen(const Lane& lane, const Step& step, Tick tick) {
    if (step.count != 0) return give_up("A shader writes through a table or an address that could not be followed.");
    if (is_write(step.type)) return give_up("A shader reads a table of descriptors of any type.");
    log_.allow(lane.index, stages_of(step.type));
    needs_.unseen_read(lane, static_cast<Route>(step.first), step.type, tick);
}

void Adviser::before_step(const rules::Check& check, const Batch& batch, const Execution& execution, const Step& step) {
    const Lane& lane = device_.schedule.lane(batch.lane());
    const Tick tick = execution.base + step.position;
    if (step.kind == Step::Kind::Unknown) give_up("A command that the layer does not know was submitted.");
    if (step.kind == Step::Kind::UnseenAccess) take_unseen(lane, step, tick);
    if (step.kind == Step::Kind::Event) take_event(lane, step.op->as<EventOp>(), tick);
    if (step.kind == Step::Kind::Barriers) begin_barriers(check, batch, execution, step);
    pass_ = lane.pass.description();
}

void Adviser::after_step(const rules::Check& check, const Batch& batch, const Execution& execution, const Step& step) {
    if (step.kind == Step::Kind::Barriers) journal_.clear();
    take_journal({batch.lane(), execution.base + step.position}, false);
    pass_ = nullptr;
    count_work(check, batch, execution, step);
}

// Most draws have no step, so the commands up to the next one are counted in the log.
void Adviser::count_work(const rules::Check& check, const Batch& batch, const Execution& execution, const Step& step) {
    const Lane& lane = device_.schedule.lane(batch.lane());
    const Recording& recording = *execution.recording;
    const bool is_last = &step == &recording.summary.steps.back();
    const size_t end = is_last ? recording.size() : recording.offset_of(*(&step + 1)->op);
    LaneWork& work = work_[lane.index];
    Stages all = 0;
    bool is_counted = false;
    const Op* last = nullptr;
    for (size_t offset = recording.offset_of(*step.op); offset < end;) {
        const Op& op = recording.op_at(offset);
        offset += op.size;
        const Stages stages = stages_of_work(op);
        if (op.kind > OpKind::EndLabel && !op.continues) is_counted = false;
        all |= stages;
        if ((stages & ~kIndirect) == 0 || std::exchange(is_counted, true)) continue;
        for (Site* holder : work.holders) {
            if (holder->held.empty())
                holder->next = rules::side_of(
                    check, origin_in(batch, execution,
                                     step.position + recording.offset_of(op) - recording.offset_of(*step.op), op.call));
            holder->hold(stages, 1);
        }
        last = &op;
    }
    if (last != nullptr) work.last_command = unlabelled_origin(batch, execution, step.position, last->call);
    work.has_work_since |= all != 0;
    log_.allow(lane.index, all);
    for (; all != 0; all &= all - 1) work.last_in_stage[std::countr_zero(all)] = execution.base + step.position;
}

Stages Adviser::work_after(Point point) {
    const auto& last_in_stage = work_[point.lane].last_in_stage;
    Stages stages = 0;
    for (size_t bit = 0; bit < last_in_stage.size(); ++bit) {
        if (last_in_stage[bit] != 0 && last_in_stage[bit] >= point.tick) stages |= Stages{1} << bit;
    }
    return stages;
}

void Adviser::fit_parts(const rules::Check& check, Site& site, std::span<const Barrier> barriers) {
    const size_t count = site.version2 ? barriers.size() : 1;
    site.varies |= !site.parts.empty() && count != site.parts.size();
    BarrierMasks of_command;
    for (const Barrier& each : barriers) of_command = of_command | each.op->masks;
    for (size_t i = 0; i < count; ++i) {
        const BarrierMasks& masks = site.version2 ? barriers[i].op->masks : of_command;
        const ObjectType type = site.version2 ? barriers[i].op->type : ObjectType::None;
        if (i == site.parts.size()) {
            const uint32_t index = i > 0 && site.parts.back().type == type ? site.parts.back().index + 1 : 0;
            Part& part = site.parts.emplace_back(Part{.given = masks, .type = type, .index = index});
            if (barriers[i].resource) part.object = rules::named_object(check.scope, barriers[i].resource);
        }
        Part& part = site.parts[i];
        site.varies |= part.given != masks || part.type != type;
        part.given = part.given | masks;
    }
}

void Adviser::begin_barriers(const rules::Check& check, const Batch& batch, const Execution& execution,
                             const Step& step) {
    const Lane& lane = device_.schedule.lane(batch.lane());
    const auto barriers = Summary::run_of(step, execution.recording->summary.barriers);
    const BarrierOp& op = *barriers.front().op;
    barriers_at_ = {lane.index, execution.base + step.position};
    next_barrier_ = 0;
    lent_ = !op.version2 && op.type == ObjectType::None ? op.masks : BarrierMasks{};
    site_ = op.of_wait ? nullptr : sites_.find_or_add(op.call);
    if (site_ == nullptr) return;

    Site& site = *site_;
    const uint32_t family = execution.recording->facts.family;
    if (site.runs == 0) {
        site.side = rules::side_of(check, origin_in(batch, execution, step.position, op.call));
        site.previous = rules::side_of(check, work_[lane.index].last_command);
        site.first_run = barriers_at_;
        site.family = family;
        site.version2 = op.version2;
    }
    site.varies |= family != site.family;
    // In a pass, a barrier goes with a self-dependency.
    if (barriers.size() > kMostParts || lane.pass.start() != 0 || op.call.stack() == nullptr) site.pin();
    sites_.note_run(site, log_.end());
    if (site.is_pinned) {
        site_ = nullptr;
        return;
    }
    fit_parts(check, site, barriers);
    site.work_before |= work_after({lane.index, device_.schedule.host()[lane.index] + 1});
    LaneWork& work = work_[lane.index];
    if (std::exchange(work.has_work_since, false)) work.holders.clear();
    if (work.holders.size() < kMostHolders && std::ranges::find(work.holders, &site) == work.holders.end())
        work.holders.push_back(&site);
}

void Adviser::add_barrier(const Lane& lane, const Barrier& barrier, std::span<const FirstScope> firsts) {
    using enum Barrier::Kind;
    const BarrierOp& op = *barrier.op;
    Part* part = site_ != nullptr ? &site_->parts[site_->version2 ? next_barrier_++ : 0] : nullptr;
    Resource* resource = barrier.resource.alive() ? barrier.resource.object : nullptr;
    const bool is_lost = barrier.kind != Global && resource == nullptr;
    const bool is_plain = barrier.kind <= Transition;
    const bool is_by_region = lane.pass.start() == 0 &&
                              is_local(op.by_region, barrier.scopes.source.stages, barrier.scopes.destination.stages);
    log_.allow(lane.index, spelled_out(op.masks.source_stages | op.masks.destination_stages));
    if (part != nullptr) {
        part->has_transition |= barrier.kind == Transition;
        if (!is_plain || is_lost || is_by_region ||
            ((op.masks.source_stages | op.masks.destination_stages) & kHostStage) != 0) {
            part->is_pinned = true;
            part->set_needed(part->given);
        }
    }
    if (resource != nullptr) {
        history_of(device_, *resource);
        needs_.keep_finished(*resource, barrier.region);
    }

    Link link{.second = barrier.scopes.destination,
              .at = barriers_at_,
              .pass = lane.pass.start(),
              .subpass = lane.order.subpass_start(),
              .resource = resource,
              .region = barrier.region,
              .part = part != nullptr && !part->is_pinned ? part : nullptr,
              .has_transition = barrier.kind != Global && barrier.kind != Ranged,
              .is_doubtful = is_by_region};
    const Interval<uint64_t> own_links = is_lost ? Interval<uint64_t>{0, 0} : add_links(lane, barrier, link, firsts);
    if (link.has_transition && resource != nullptr) {
        // That of an event can start as soon as the event is set.
        Tick after = barriers_at_.tick - 1;
        for (const FirstScope& first : firsts) after = std::min(after, first.own.until);
        transitions_.push_back({&barrier, own_links, after});
    }
    shows_host_ |= barrier.scopes.destination.accesses.has(AccessType::HostRead);
}

// Gives those whose first halves its transition follows.
Interval<uint64_t> Adviser::add_links(const Lane& lane, const Barrier& barrier, const Link& link,
                                      std::span<const FirstScope> firsts) {
    const uint64_t begin = log_.end();
    const bool releases = barrier.kind == Barrier::Kind::Release;
    const bool acquires = barrier.kind == Barrier::Kind::Acquire;
    // The rules take the half that a release or an acquire lacks for the widest.
    if (acquires)
        add_link({.first = lane.order.first_scope(Half::everything(), link.at.tick - 1).own,
                  .at = link.at,
                  .is_doubtful = true});
    for (size_t i = 0; i < firsts.size() && !acquires; ++i) {
        if (barrier.op->of_wait && !lane.awaited_sets[i].own.available.empty()) {
            wait_for_unseen(link.at, link.second.stages);
            continue;
        }
        Link with_first = link;
        with_first.first = firsts[i].own;
        if (releases) with_first.second = {};
        // The rules lend a ranged barrier the access masks of its command's global ones, so only the rest is sure.
        if (link.resource != nullptr && (lent_.source_access | lent_.destination_access) != 0) {
            BarrierMasks own = barrier.op->masks;
            own.source_access &= ~lent_.source_access;
            own.destination_access &= ~lent_.destination_access;
            const Dependency sure(own);
            Link without_loan = with_first;
            without_loan.first.available = with_first.first.available & sure.source.accesses;
            without_loan.second.accesses = with_first.second.accesses & sure.destination.accesses;
            add_link(without_loan);
            with_first.is_doubtful = true;
        }
        // Of several global barriers, it is not known which has which access masks.
        if (barrier.op->unites) {
            Link makes_available = with_first;
            Link makes_visible = with_first;
            makes_available.second.accesses = makes_visible.first.available = {};
            add_link(makes_available);
            add_link(makes_visible);
            with_first.is_doubtful = true;
        }
        add_link(with_first);
    }
    const uint64_t end = log_.end();
    if (link.has_transition && (releases || acquires || begin == end)) {
        Link second_half = link;
        if (releases) second_half.second = Half::everything();
        second_half.is_doubtful |= releases;
        log_.add(second_half);
    }
    return {begin, end};
}

void Adviser::end_barriers(const Lane& lane) {
    const Tick tick = barriers_at_.tick;
    for (const auto& [barrier, links, after] : transitions_) {
        Resource& resource = *barrier->resource.object;
        needs_.transition(lane, resource, barrier->region, tick, after, links, kNoGroup);
        if (barrier->kind == Barrier::Kind::External) needs_.keep_transition(resource, barrier->region, barriers_at_);
    }
    if (std::exchange(shows_host_, false)) needs_.unseen_read(lane, Route::UnknownCommand, AccessType::HostRead, tick);
    transitions_.clear();
    site_ = nullptr;
}

void Adviser::access(const Lane& lane, const Access& access, Tick tick) {
    if (access.type == AccessType::UnknownWrite) give_up("A command that is not modelled was submitted.");
    if (access.resource.object->sparse) give_up("It is not known which sparse resources share memory.");
    log_.allow(lane.index, stages_of(access.type) & ~kAllCommands);
    needs_.access(lane, access, tick);
}

void Adviser::pass_transition(const Lane& lane, const PassTransition& transition, std::span<const FirstScope> firsts,
                              const Half& second, Tick tick, Group group) {
    if (transition.has_alias) give_up("Attachments of one render pass share memory.");
    const Point at{lane.index, tick};
    const uint64_t first_link = log_.end();
    for (const FirstScope& first : firsts) log_.add({.first = first.own, .at = at, .pass = lane.pass.start()});
    Resource& image = *transition.image.object;
    needs_.transition(lane, image, transition.region, tick, tick, {first_link, log_.end()}, group);
    log_.add({.second = second, .at = at, .resource = &image, .region = transition.region, .has_transition = true});
}

void Adviser::report(rules::Check& check) {
    const auto has_met = [&](Doubt doubt) { return device_.commands_by_doubt[static_cast<size_t>(doubt)] != 0; };
    if (device_.unordered || device_.accesses_unknown) give_up("The layer lost track of what the device does.");
    if (has_met(Doubt::UnreadShader) || has_met(Doubt::UnseenDescriptors))
        give_up("Some shaders, or their descriptors, could not be read.");
    // Neither of these hides an access from advice.
    if ((device_.caps.reached() & ~(Caps::bit_of(Cap::RecordsMetByInexact) | Caps::bit_of(Cap::HangProbes))) != 0)
        give_up("The layer reached a limit, which another note names.");
    if (sites_.is_full()) give_up("Barriers are recorded from too many call stacks.");
    if (!gave_up_.empty()) return check.note_limit("advice", "No advice is given on this device's barriers.", gave_up_);
    report_sites(check, sites_.all(), [&](Point point) { return work_after(point); });
}

}  // namespace fencepost::advice
