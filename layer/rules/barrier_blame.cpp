#include "rules/barrier_blame.h"

#include "order/pass_transitions.h"

namespace fencepost::rules {
namespace {

using Kind = Culprit::Kind;

constexpr uint32_t kExternal = VK_SUBPASS_EXTERNAL;
constexpr size_t kMostBatchesSearched = 64;
constexpr size_t kMostListedBetween = 6;

bool runs_in_no_stage(AccessType type) { return stages_of(type) == kAllCommands; }

// The masks that hold all that a subpass can do to a plane, as both halves.
BarrierMasks masks_of_use(const PassDescription& pass, uint32_t subpass, uint32_t plane) {
    BarrierMasks masks;
    const auto add = [&](AccessType type) {
        masks.destination_stages = masks.source_stages |= stages_of(type);
        masks.destination_access |= facts_of(type).access;
        if (is_write(type)) masks.source_access |= facts_of(type).access;
    };
    const PassDescription::Plane& described = pass.planes[plane];
    const bool is_depth = (described.aspects & (kDepthAspect | kStencilAspect)) != 0;
    for (const PassDescription::Reference& each : pass.subpasses[subpass].references) {
        if (each.role == AttachmentRole::Resolve && each.slot == plane) add(AccessType::ColorRead);
        if (each.plane != plane) continue;
        if (each.role == AttachmentRole::Input) add(AccessType::InputAttachmentRead);
        if (each.role == AttachmentRole::ShadingRate) add(AccessType::ShadingRateRead);
        if (each.role == AttachmentRole::DensityMap) add(AccessType::DensityMapRead);
        if (each.role == AttachmentRole::Color) add(AccessType::ColorRead);
        if (each.role == AttachmentRole::Color || each.role == AttachmentRole::Resolve) add(AccessType::ColorWrite);
        if (each.role == AttachmentRole::DepthStencil) add(AccessType::DepthTestRead);
        if (each.role == AttachmentRole::DepthStencil) add(AccessType::DepthTestWrite);
    }
    if (described.first_subpass == subpass && described.load == VK_ATTACHMENT_LOAD_OP_LOAD)
        add(is_depth ? AccessType::DepthLoadRead : AccessType::ColorRead);
    else if (described.first_subpass == subpass && described.load != VK_ATTACHMENT_LOAD_OP_NONE_EXT)
        add(is_depth ? AccessType::DepthLoadWrite : AccessType::ColorWrite);
    if (described.last_subpass == subpass && described.store != VK_ATTACHMENT_STORE_OP_NONE)
        add(is_depth ? AccessType::DepthStoreWrite : AccessType::ColorWrite);
    return masks;
}

// Where a command lies in a render pass.
struct PassPlace {
    const PassDescription* description = nullptr;
    Point begin;  // empty outside a pass
    CallSite call;
    uint32_t subpass = kExternal;
    const PassTransition* transition = nullptr;  // if that is what the access is
};

class Search {
  public:
    Search(const Check& check, const DeviceAccess& later, const Conflict& conflict)
        : check_(check), later_(later), earlier_(conflict.earlier), conflict_(conflict) {
        BarrierMasks& needed = blame_.needed;
        needed.source_stages = stages_of(earlier_.type);
        needed.destination_stages = stages_of(later.type);
        // A load is ordered on behalf of the pass's writes.
        if (later.type == AccessType::DepthLoadRead && !earlier_.writes())
            needed.destination_stages = stages_of(AccessType::DepthTestWrite);
        if (!earlier_.writes()) return;
        needed.source_access = facts_of(earlier_.type).access;
        needed.destination_access = facts_of(later.type).access;
        if (later.atomic && is_write(later.type))
            needed.destination_access |= facts_of(read_of_atomic(later.type)).access;
    }

    Blame run() {
        const bool same_lane = earlier_.lane == later_.at.lane;
        const auto& batches = check_.schedule().lane(later_.at.lane).batches;
        const auto ours =
            std::ranges::lower_bound(batches, later_.at.tick, {}, [](const auto& batch) { return batch->end; });
        for (auto each = batches.begin(); each != batches.end() && each <= ours; ++each) {
            const Batch& batch = **each;
            const bool has_earlier = same_lane && batch.start().tick <= earlier_.tick && earlier_.tick <= batch.end;
            const bool is_near =
                static_cast<size_t>(ours - each) < kMostBatchesSearched && (!same_lane || batch.end >= earlier_.tick);
            if (!same_lane) look_at_semaphores(batch);
            if (!batch.withdrawn && (has_earlier || is_near)) walk(batch);
        }
        blame_.later_is_in_pass = static_cast<bool>(later_place_.begin);
        blame_.in_one_pass = blame_.later_is_in_pass && later_place_.begin == earlier_place_.begin;
        blame_.in_one_subpass = blame_.in_one_pass && later_place_.subpass == earlier_place_.subpass;
        if (same_lane) {
            weigh_subpass_dependencies();
        } else {
            blame_across_lanes();
        }
        return std::move(blame_);
    }

  private:
    void walk(const Batch& batch) {
        const bool same_lane = earlier_.lane == batch.lane();
        for_each_step(batch, [&](const Execution& execution, const Step& step) {
            const Point at{batch.lane(), execution.base + step.position};
            if (at.tick > later_.at.tick) return;
            const Summary& summary = execution.recording->summary;
            // Stores come at the same tick as the end of their subpass.
            const bool ends = step.kind == Step::Kind::EndSubpass || step.kind == Step::Kind::EndPass;
            if (ends && at.tick == later_.at.tick) return;
            follow_passes(summary, step, at);
            later_place_ = place_at(summary, step, at, later_.at.tick, later_.type, later_.resource, later_place_);
            if (same_lane && (at.tick < earlier_.tick || (at.tick == earlier_.tick && !ends)))
                earlier_place_ =
                    place_at(summary, step, at, earlier_.tick, earlier_.type, *conflict_.resource, earlier_place_);
            if (same_lane && at.tick < earlier_.tick) return;
            if (step.kind == Step::Kind::Event) follow_event(step.op->as<EventOp>());
            if (step.kind != Step::Kind::Barriers) return;
            for (const Barrier& barrier : Summary::run_of(step, summary.barriers))
                weigh_barrier(barrier, at, same_lane);
            waits_for_later_set_ = false;
        });
    }

    void follow_passes(const Summary& summary, const Step& step, Point at) {
        if (step.kind == Step::Kind::BeginPass)
            place_ = {step.count != 0 ? summary.passes[step.first].get() : nullptr, at, step.op->call};
        if (step.kind == Step::Kind::BeginSubpass) place_.subpass = step.first;
        if (step.kind == Step::Kind::EndPass) place_ = {};
        // A barrier inside a subpass does nothing for what follows the subpass.
        if (step.kind == Step::Kind::EndSubpass && culprit_is_in_pass_) blame_.culprit.reset();
        if (step.kind == Step::Kind::EndSubpass) culprit_is_in_pass_ = false;
    }

    PassPlace place_at(const Summary& summary, const Step& step, Point at, Tick tick, AccessType type,
                       const Resource& image, const PassPlace& known) const {
        if (known.transition != nullptr) return known;
        PassPlace place = place_;
        if (step.kind != Step::Kind::Transitions || at.tick != tick || type != AccessType::Transition) return place;
        for (const PassTransition& each : Summary::run_of(step, summary.transitions)) {
            if (each.image.object == &image && each.old_layout != each.new_layout) place.transition = &each;
        }
        return place;
    }

    void follow_event(const EventOp& op) {
        if (op.command == EventCommand::Set) later_sets_.push_back(op.event.object);
        if (op.command == EventCommand::Wait)
            waits_for_later_set_ |= std::ranges::count(later_sets_, op.event.object) != 0;
    }

    // Gives what is wrong with the halves that matter, and the masks that put it right.
    void correct(Culprit& culprit, bool source_matters, bool destination_matters) const {
        const BarrierMasks& needed = blame_.needed;
        BarrierMasks& masks = culprit.corrected = culprit.masks;
        Culprit::Faults& faults = culprit.faults;
        constexpr VkAccessFlags2 kAny = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT;
        constexpr Stages kEnds = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;
        // The end of the pipe that stands for no stage is dropped, but the one that stands for all may be needed.
        const auto add = [](Stages& mask, Stages stages, Stages none) { mask = (mask & ~(none & kEnds)) | stages; };
        if (source_matters) {
            faults.source_stages = needed.source_access != 0
                                       ? !access_scope(masks.source_stages, kAny).has(earlier_.type)
                                       : (source_scope(masks.source_stages) & needed.source_stages) == 0;
            if (faults.source_stages)
                add(masks.source_stages, needed.source_stages, VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT);
            faults.source_access =
                needed.source_access != 0 && !access_scope(masks.source_stages, masks.source_access).has(earlier_.type);
            if (faults.source_access) masks.source_access |= needed.source_access;
        }
        if (!destination_matters) return;
        faults.destination_stages =
            needed.destination_access != 0
                ? !access_scope(masks.destination_stages, kAny).has(later_.type)
                : (destination_scope(masks.destination_stages) & needed.destination_stages) == 0;
        if (faults.destination_stages)
            add(masks.destination_stages, needed.destination_stages, VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT);
        faults.destination_access = needed.destination_access != 0 &&
                                    !access_scope(masks.destination_stages, masks.destination_access).has(later_.type);
        if (faults.destination_access) masks.destination_access |= needed.destination_access;
    }

    // Of two that are as likely, the later is taken.
    void accuse(const Culprit& culprit, int likelihood, bool in_pass = false) {
        const Culprit::Faults& faults = culprit.faults;
        if (!faults.source() && !faults.destination() && !faults.range) return;
        likelihood -= 2 * (faults.source_stages + faults.destination_stages + faults.range) + faults.source() +
                      faults.destination();
        if (blame_.culprit && likelihood < likelihood_) return;
        blame_.culprit = culprit;
        likelihood_ = likelihood;
        culprit_is_in_pass_ = in_pass;
    }

    // One that names no resource is only suspected if it comes close.
    static bool comes_close(const Culprit::Faults& faults) {
        return !faults.source() || !faults.destination() || (!faults.source_stages && !faults.destination_stages);
    }

    static bool makes(const Barrier& barrier, AccessType type, const Resource& resource, const Region& region) {
        return type == AccessType::Transition && barrier.kind != Barrier::Kind::Ranged &&
               barrier.resource.object == &resource && barrier.region.overlaps(region);
    }

    // Where the two accesses meet, in the resource of either.
    Region meeting_in(const Resource& resource) const {
        if (&resource == conflict_.resource) return conflict_.overlap;
        const std::optional<Alias> alias = alias_between(*conflict_.resource, conflict_.overlap, later_.resource);
        return alias && alias->region.overlaps(later_.region) ? alias->region.clipped_to(later_.region) : later_.region;
    }

    void weigh_barrier(const Barrier& barrier, Point at, bool same_lane) {
        const BarrierOp& op = *barrier.op;
        Culprit culprit{op.of_wait ? Kind::EventWait : Kind::Barrier, at, op.call, op.masks};
        culprit.version2 = op.version2;
        culprit.barrier = &barrier;
        if (op.starts_group || !barrier.repeats_stages) {
            if (blame_.between.size() == kMostListedBetween) blame_.between.erase(blame_.between.begin());
            blame_.between.push_back(culprit);
        }
        const bool names_it =
            (barrier.resource.object == &later_.resource || barrier.resource.object == conflict_.resource);
        const bool is_earlier = same_lane && at.tick == earlier_.tick;
        if (is_earlier || at.tick == later_.at.tick) {
            const bool makes_it = is_earlier ? makes(barrier, earlier_.type, *conflict_.resource, conflict_.overlap)
                                             : makes(barrier, later_.type, later_.resource, later_.region);
            if (!makes_it) return;
            // No masks can put what comes after an event's set in its first scope.
            if (!is_earlier && op.of_wait && !waits_for_later_set_) {
                blame_.event_set_too_early = true;
                return;
            }
            if (!is_earlier) own_ = culprit;
            if (!same_lane) return;
            correct(culprit, !is_earlier, is_earlier);
            return accuse(culprit, 100);
        }
        const bool in_pass = static_cast<bool>(place_.begin);
        if (!same_lane || runs_in_no_stage(earlier_.type) || runs_in_no_stage(later_.type)) return;
        if (in_pass && (place_.begin != earlier_place_.begin || place_.subpass != earlier_place_.subpass)) return;
        if (barrier.kind != Barrier::Kind::Global && !names_it) return;
        if (op.of_wait && !waits_for_later_set_) {
            blame_.event_set_too_early = true;
            return;
        }
        correct(culprit, true, true);
        if (names_it) culprit.meeting = meeting_in(*barrier.resource.object);
        culprit.faults.range =
            names_it && earlier_.writes() && !barrier.region.contains(culprit.meeting.whole_subresources());
        const bool is_elsewhere = names_it && !barrier.region.overlaps(culprit.meeting);
        if (names_it && !is_elsewhere) return accuse(culprit, 20, in_pass);
        const bool masks_are_right = !culprit.faults.source() && !culprit.faults.destination();
        if (is_elsewhere ? masks_are_right : comes_close(culprit.faults)) accuse(culprit, 10, in_pass);
    }

    void weigh_dependencies(const PassPlace& pass, uint32_t from, uint32_t to, bool source_matters,
                            bool destination_matters) {
        // No dependency can serve an attachment that no subpass uses.
        if (pass.description == nullptr || (from == kExternal && to == kExternal)) return;
        const bool is_own = source_matters != destination_matters;
        bool any = false;
        const auto& all = pass.description->dependencies;
        for (uint32_t index = 0; index < all.size(); ++index) {
            if (all[index].from != from || all[index].to != to) continue;
            any = true;
            Culprit culprit{Kind::SubpassDependency, pass.begin, pass.call, all[index].masks};
            culprit.version2 = all[index].version2;
            culprit.dependency_index = index;
            culprit.from = from;
            culprit.to = to;
            correct(culprit, source_matters, destination_matters);
            if (is_own || comes_close(culprit.faults) || from != kExternal) accuse(culprit, is_own ? 100 : 12);
            if (is_own && source_matters) own_ = culprit;
        }
        if (any || (!is_own && (from == kExternal || to == kExternal))) return;
        Culprit culprit{Kind::ImpliedDependency, pass.begin, pass.call};
        const PassTransition* transition = is_own ? pass.transition : nullptr;
        culprit.is_implied = transition != nullptr && transition->from == from && transition->to == to &&
                             implies_dependency(*pass.description, *transition);
        if (culprit.is_implied) {
            culprit.masks = implied_dependency(from == kExternal);
        } else if (transition != nullptr) {
            fill_other_half(culprit.masks, pass, source_matters ? to : from, source_matters);
        }
        culprit.from = from;
        culprit.to = to;
        correct(culprit, source_matters, destination_matters);
        accuse(culprit, 100);
        if (source_matters) own_ = culprit;
    }

    // A new dependency around a transition has to serve the subpass on its other side as well.
    static void fill_other_half(BarrierMasks& masks, const PassPlace& pass, uint32_t subpass, bool is_destination) {
        if (subpass == kExternal) return;
        const BarrierMasks use = masks_of_use(*pass.description, subpass, pass.transition->plane);
        masks = is_destination ? BarrierMasks{0, 0, use.destination_stages, use.destination_access}
                               : BarrierMasks{use.source_stages, use.source_access, 0, 0};
    }

    // Only a dependency whose scope holds the other access can help. Where none could, a barrier is needed.
    void weigh_dependencies_before(const PassTransition& transition) {
        if (!blame_.in_one_pass && transition.from != kExternal) return;
        const uint32_t from = blame_.in_one_pass ? earlier_place_.subpass : kExternal;
        weigh_dependencies(later_place_, from, transition.to, true, false);
    }
    void weigh_dependencies_after(const PassTransition& transition) {
        if (!blame_.in_one_pass && transition.to != kExternal) return;
        const uint32_t to = blame_.in_one_pass ? later_place_.subpass : kExternal;
        weigh_dependencies(earlier_place_, transition.from, to, false, true);
    }

    void weigh_subpass_dependencies() {
        if (later_place_.transition != nullptr) return weigh_dependencies_before(*later_place_.transition);
        if (earlier_place_.transition != nullptr) return weigh_dependencies_after(*earlier_place_.transition);
        if (runs_in_no_stage(earlier_.type) || runs_in_no_stage(later_.type)) return;
        if (blame_.in_one_subpass) return;
        if (blame_.in_one_pass)
            return weigh_dependencies(later_place_, earlier_place_.subpass, later_place_.subpass, true, true);
        weigh_dependencies(earlier_place_, earlier_place_.subpass, kExternal, true, true);
        weigh_dependencies(later_place_, kExternal, later_place_.subpass, true, true);
    }

    void look_at_semaphores(const Batch& batch) {
        for (const SemaphoreUse& wait : batch.waits) {
            const Batch* source = check_.schedule().find(wait.source);
            if (source == nullptr) continue;
            const bool is_direct = source->lane() == earlier_.lane && source->end >= earlier_.tick;
            if (!is_direct && !source->clock.covers(earlier_.at())) continue;
            // Of acquires, only that of this image will do.
            if (earlier_.type == AccessType::PresentRead && is_direct && source->start().tick != earlier_.tick)
                continue;
            later_sets_.clear();
            waiter_ = &batch;
            wait_ = &wait;
            signaler_ = source;
        }
    }

    static Stages widened(Stages stages, Stages needed) {
        return needed != kAllCommands && named_stages(stages) != 0 ? stages | needed : needed;
    }

    bool wait_falls_short() const {
        const Stages chained = own_ ? source_scope(own_->masks.source_stages) : 0;
        return (destination_scope(wait_->stages) & (blame_.needed.destination_stages | chained)) == 0;
    }

    void blame_across_lanes() {
        if (later_place_.transition != nullptr) weigh_dependencies_before(*later_place_.transition);
        blame_.culprit.reset();
        if (wait_ == nullptr) return;
        const auto blame_semaphore = [&](Kind kind, const Batch& batch, Stages stages, Stages needed) {
            Culprit culprit{kind, batch.start(), batch.origin.call, {.destination_stages = stages}};
            culprit.corrected.destination_stages = widened(stages, needed);
            culprit.semaphore = wait_->semaphore;
            culprit.version2 = batch.origin.call.command() != Command::vkQueueSubmit;
            blame_.culprit = culprit;
        };
        const bool is_direct = signaler_->lane() == earlier_.lane;
        const FirstScope signal{{signaler_->lane(), kNoGroup, 0, signaler_->end, source_scope(wait_->source_stages)},
                                signaler_->signaled};
        if (signal.covers(earlier_) == Ordered::No) {
            blame_semaphore(Kind::SemaphoreSignal, *signaler_, wait_->source_stages,
                            is_direct ? stages_of(earlier_.type) : kAllCommands);
            if (!wait_falls_short()) return;
            blame_.culprit->wait_stages = widened(wait_->stages, blame_.needed.destination_stages);
            blame_.culprit->wait_is_version2 = waiter_->origin.call.command() != Command::vkQueueSubmit;
            return;
        }
        if (later_.type != AccessType::Transition || !own_ || destination_scope(wait_->stages) == 0)
            return blame_semaphore(Kind::SemaphoreWait, *waiter_, wait_->stages, blame_.needed.destination_stages);
        own_->corrected = own_->masks;
        own_->corrected.source_stages =
            (own_->masks.source_stages & ~VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT) | wait_->stages;
        own_->faults = {.source_stages = true};
        own_->awaited = wait_->stages;
        own_->semaphore = wait_->semaphore;
        blame_.culprit = own_;
    }

    const Check& check_;
    const DeviceAccess& later_;
    const AccessRecord& earlier_;
    const Conflict& conflict_;
    Blame blame_;
    int likelihood_ = 0;
    bool culprit_is_in_pass_ = false;
    PassPlace place_;
    PassPlace earlier_place_;
    PassPlace later_place_;
    std::vector<const Event*> later_sets_;
    bool waits_for_later_set_ = false;
    std::optional<Culprit> own_;  // the dependency whose transition the later access is
    const Batch* waiter_ = nullptr;
    const Batch* signaler_ = nullptr;
    const SemaphoreUse* wait_ = nullptr;
};

}  // namespace

Blame find_blame(const Check& check, const DeviceAccess& later, const Conflict& conflict) {
    return Search(check, later, conflict).run();
}

bool shows_intent(const DeviceAccess& later, const Conflict& conflict, const Blame& blame) {
    if (!blame.culprit || blame.culprit->barrier == nullptr || !later.grade.happens() ||
        !conflict.earlier.grade.happens())
        return false;
    const Culprit& culprit = *blame.culprit;
    const Barrier& barrier = *culprit.barrier;
    if (barrier.kind == Barrier::Kind::Global || culprit.faults.range ||
        culprit.faults.source() == culprit.faults.destination())
        return false;
    if (barrier.resource.object != &later.resource || (barrier.scopes.destination.stages & kHostStage) != 0)
        return false;

    AccessSet others = later.history().types_seen;
    for (const Execution& execution : later.batch.executions) {
        for (const Access& access : execution.recording->summary.accesses) {
            if (access.resource.object == &later.resource) others |= AccessSet::of(access.type);
        }
    }
    const Stages stages = culprit.faults.source() ? barrier.scopes.source.stages : barrier.scopes.destination.stages;
    for (size_t index = 0; index < kAccessTypes; ++index) {
        const auto type = static_cast<AccessType>(index);
        const bool is_other =
            others.has(type) && type != later.type && type != conflict.earlier.type && !runs_in_no_stage(type);
        if (is_other && (stages_of(type) & stages) != 0) return false;
    }
    return true;
}

}  // namespace fencepost::rules
