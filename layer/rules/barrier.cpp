#include "rules/barrier.h"

#include "findings/strings.h"
#include "rules/barrier_fix.h"
#include "rules/descriptor_slot.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

// One of the two accesses, as a report tells of it.
struct Party {
    std::string_view role() const {
        if (type == AccessType::PresentRead) return lane_kind == LaneKind::Acquire ? "acquire" : "present";
        if (transfer != nullptr) return releases() ? "release" : "acquire";
        return type == AccessType::Transition ? "transition" : writes() ? "write" : "read";
    }
    bool writes() const { return is_write(type) || stands_for_writes; }
    bool releases() const { return transfer->kind == Barrier::Kind::Release; }
    std::string_view verb() const {
        if (transfer != nullptr) return role();
        return type == AccessType::Transition ? "change the layout of" : writes() ? "write" : "read";
    }

    Resource& resource;
    const Region& region;
    AccessType type;
    Grade grade;
    PassRole pass_role;
    Point at;
    CallSite call;
    LaneKind lane_kind;
    bool stands_for_writes = false;     // a load that reads is checked for the pass's writes as well
    const Barrier* transfer = nullptr;  // set if it changes the owner, and no layout
};

// The history keeps an ownership transfer as a transition, so only its recording tells the two apart.
void find_transfer(const Schedule& schedule, Party& party) {
    const Batch* batch = party.type == AccessType::Transition ? schedule.find(party.at) : nullptr;
    if (batch == nullptr) return;
    for_each_step(*batch, [&](const Execution& execution, const Step& step) {
        if (step.kind != Step::Kind::Barriers || execution.base + step.position != party.at.tick) return;
        for (const Barrier& each : Summary::run_of(step, execution.recording->summary.barriers)) {
            const bool is_transfer = each.kind == Barrier::Kind::Release || each.kind == Barrier::Kind::Acquire;
            if (is_transfer && !each.handover().changes_layout() && each.resource.object == &party.resource &&
                each.region.overlaps(party.region))
                party.transfer = &each;
        }
    });
}

std::string_view role_of(const Culprit& culprit) {
    if (culprit.kind == Culprit::Kind::SemaphoreWait) return "wait";
    return culprit.kind == Culprit::Kind::SemaphoreSignal ? "signal" : "barrier";
}

class ConflictReport {
  public:
    ConflictReport(Check& check, const DeviceAccess& later, const Conflict& conflict)
        : check_(check),
          later_(later),
          conflict_(conflict),
          first_{*conflict.resource,    conflict.earlier.region,
                 conflict.earlier.type, conflict.earlier.grade,
                 conflict.earlier.role, conflict.earlier.at(),
                 conflict.earlier.call, check.schedule().lane(conflict.earlier.lane).kind},
          second_{later.resource,
                  later.region,
                  later.type,
                  later.grade,
                  later.role,
                  later.at,
                  later.call,
                  check.schedule().lane(later.at.lane).kind,
                  later.role == PassRole::Load && !is_write(later.type) && !conflict.earlier.writes()} {}

    void report() {
        const bool across_lanes = first_.at.lane != second_.at.lane;
        if (across_lanes && check_.device().order_is_hidden(later_.batch)) return;
        const bool is_race = !later_.follows(first_.at) && !involves_presentation();
        if (conflict_.proved) return is_race ? report_race() : report_hazard(severity(), std::nullopt);

        // Legal programs have these in every frame, so a repeat is not even counted. With another barrier between them
        // the same two calls are no repeat, since that barrier may show intent.
        const History& history = later_.history();
        const bool has_barrier =
            history.last_barrier.lane == first_.at.lane && history.last_barrier.tick >= first_.at.tick;
        const uint64_t calls = mix(first_.call.address(), second_.call.address());
        if (!check_.device().unproved.is_new(mix(calls, has_barrier ? history.last_barrier_key : 0))) return;
        Blame blame = is_race ? Blame{} : find_blame(check_, later_, conflict_);
        if (shows_intent(later_, conflict_, blame)) return report_hazard(Severity::Warning, std::move(blame));
        report_unproved(is_race, blame);
    }

  private:
    Draft open(Rule rule, Severity severity) {
        Draft finding = check_.report(rule, severity, &second_.resource, first_.call, second_.call);
        if (!finding) return finding;
        find_transfer(check_.schedule(), first_);
        find_transfer(check_.schedule(), second_);
        return finding;
    }

    bool involves_presentation() const {
        return first_.type == AccessType::PresentRead || second_.type == AccessType::PresentRead;
    }
    bool lacks_only_visibility() const { return conflict_.ordered == Ordered::AndAvailable && is_write(second_.type); }
    bool loads_after_store() const {
        return first_.pass_role == PassRole::Store && second_.pass_role == PassRole::Load &&
               first_.at.lane == second_.at.lane && conflict_.ordered == Ordered::No && !is_write(second_.type);
    }
    Severity severity() const {
        const bool certain = std::min(first_.grade.certainty, second_.grade.certainty) == Certainty::Certain;
        return certain && !lacks_only_visibility() && !loads_after_store() ? Severity::Error : Severity::Warning;
    }
    Rule rule() const {
        return !is_write(first_.type)   ? Rule::BarrierWriteAfterRead
               : is_write(second_.type) ? Rule::BarrierWriteAfterWrite
                                        : Rule::BarrierReadAfterWrite;
    }

    std::string detail_of(const Party& party) const {
        const std::string what =
            text(party.grade.extent == Extent::Exact ? "" : "within ", describe_region(party.resource, party.region),
                 &first_.resource != &second_.resource ? text(" of ", describe(check_, &party.resource)) : "");
        if (party.type == AccessType::PresentRead)
            return party.lane_kind == LaneKind::Acquire
                       ? "The presentation engine reads the image until this call's semaphore or fence is signaled."
                       : "The presentation engine reads the image once this call's waits are met.";
        if (party.transfer != nullptr) {
            const Handover& handover = party.transfer->handover();
            return party.releases() ? text("Releases ", what, " to family ", handover.to_family, ".")
                                    : text("Acquires ", what, " from family ", handover.from_family, ".");
        }
        if (party.type == AccessType::Transition) return text("Changes the layout of ", what, ".");
        const bool version2 = check_.device().uses_barrier2;
        if (party.stands_for_writes)
            return text("The pass loads and then writes ", what, ", from ",
                        join(stage_names(stages_of(party.type), version2), "|"), " on.");
        const std::string_view who = party.pass_role == PassRole::Load    ? "The load operation"
                                     : party.pass_role == PassRole::Store ? "The store or resolve"
                                                                          : "";
        const std::string_view verb =
            is_write(party.type) ? (who.empty() ? "Writes " : " writes ") : (who.empty() ? "Reads " : " reads ");
        return sentences(text(who, verb, what, " in ", join(stage_names(stages_of(party.type), version2), "|"), ", as ",
                              describe_access_bits(facts_of(party.type).access, version2), "."),
                         describe_slot(check_, party.at, party.resource, party.region, party.type));
    }

    void add_sides(Draft& finding) const {
        if (&first_.resource != &second_.resource) finding.object(&first_.resource);
        finding.side(first_.role(), origin_at(check_.schedule(), first_.at, first_.call), detail_of(first_))
            .side(second_.role(), later_.origin(check_), detail_of(second_));
    }

    std::string aliasing() const {
        return &first_.resource != &second_.resource
                   ? text(" It shares memory with ", describe(check_, &first_.resource), ".")
                   : "";
    }

    // Tells of a wait for too low a value of a timeline that would have ordered the two.
    std::string short_wait(const Batch& first) const {
        for (const SemaphoreUse& wait : later_.batch.waits) {
            for (const SemaphoreUse& signal : first.signals) {
                if (!(wait.semaphore == signal.semaphore) || wait.value >= signal.value) continue;
                return text("Submit ", submits_until(later_.batch.origin.submit), " waits for ",
                            describe(check_, wait.semaphore), " to reach ", wait.value, ", but submit ",
                            submits_until(first.origin.submit), " signals ", signal.value, ". ");
            }
        }
        return {};
    }

    void report_race() {
        Draft finding = open(Rule::MemoryCrossQueueRace, severity());
        if (!finding) return;
        const Batch& first = *check_.schedule().find(first_.at);
        finding
            .says("Queue \"", lane_name(check_, second_.at.lane), "\" can ", second_.writes() ? "write " : "read ",
                  describe(check_, &second_.resource), " while ", describe_queue(check_, first_.at),
                  is_write(first_.type) ? " writes" : " reads", " it.")
            .why("No semaphore or host wait orders them, and barriers do not reach across queues. ", short_wait(first),
                 why_pending(check_, first_.at), aliasing())
            .fix("Make ", describe_submit(check_, later_.batch.origin), " wait on a semaphore that submit ",
                 submits_until(first.origin.submit), " signals, or give each queue or frame its own copy.");
        add_sides(finding);
        finding.missing_edge(0, 1).finding().causes = {
            cause_of(check_, Rule::MemoryCrossQueueRace, first.start(), later_.batch.origin.submit)};
    }

    std::string headline() const {
        const std::string name = describe(check_, &second_.resource);
        const std::string_view first = name_of(first_.call.command());
        const std::string_view second = name_of(second_.call.command());
        const std::string_view verb = second_.verb();
        if (first_.type == AccessType::PresentRead)
            return text(second, " can ", verb, " ", name, " while the presentation engine still reads it.");
        if (second_.type == AccessType::PresentRead)
            return text(name, " can be presented before the ", first_.role(), " by ", first, " has finished.");
        if (!is_write(first_.type)) return text(second, " can ", verb, " ", name, " before ", first, " has read it.");
        return text(second, " can ", verb, " ", name, " before the ", first_.role(), " by ", first,
                    conflict_.ordered == Ordered::AndAvailable ? " is visible to it." : " has landed.");
    }

    std::string reason(const Blame& blame) const {
        if (first_.at.lane != second_.at.lane && later_.follows(first_.at))
            return second_.type == AccessType::Transition
                       ? text("A semaphore orders only the stages that it names. ",
                              second_.transfer != nullptr ? "An ownership transfer" : "A layout transition",
                              " runs in none, so its barrier must chain from them.")
                       : "A semaphore orders only the stages that its signal and its wait name.";
        if (first_.lane_kind == LaneKind::Acquire)
            return "An acquire returns an index before the image is free, and nothing here waits for its semaphore or "
                   "fence.";
        if (first_.lane_kind == LaneKind::Present) return "The image has been presented, and not acquired again.";
        if (second_.type == AccessType::PresentRead)
            return "A present waits only for its semaphores, not for earlier work on its queue, and none of them "
                   "follows that work.";
        if (conflict_.ordered == Ordered::InExecution)
            return "The two run in order, but no source access mask makes the write available, so it can still be in a "
                   "cache.";
        if (conflict_.ordered == Ordered::AndAvailable)
            return text("The ", first_.role(),
                        " is finished and available, but no destination access mask makes it visible to this access.",
                        lacks_only_visibility() ? " Between two writes, drivers are unlikely to need that." : "");
        return text(
            "Commands on one queue can overlap, even across command buffers and submits, and no dependency orders "
            "these two.",
            blame.event_set_too_early ? " An event is waited on between them, but its set comes before both." : "",
            loads_after_store()
                ? " Drivers mostly keep a load after the last pass's store, but the specification does not promise it."
                : "");
    }

    void add_stage_steps(Finding& finding, const Blame& blame) const {
        const bool version2 = check_.device().uses_barrier2;
        const auto add_access = [&](const Party& party, uint32_t side) {
            const Stages stages = stages_of(party.type);
            finding.stage_steps.push_back({name_of(party.call.command()),
                                           stage_names(stages != kAllCommands ? stages : 0, version2),
                                           {},
                                           false,
                                           side});
        };
        const auto add_barrier = [&](const Culprit& barrier, std::optional<uint32_t> side) {
            const auto names = [&](Stages stages) { return stage_names(stages, barrier.version2); };
            const std::vector<std::string> semaphore{"semaphore"};
            if (barrier.awaited != 0)
                finding.stage_steps.push_back({"semaphore wait", semaphore, names(barrier.awaited), true});
            StageStep step{name_of(barrier.call.command()), names(barrier.masks.source_stages),
                           names(barrier.masks.destination_stages), true, side};
            if (barrier.kind == Culprit::Kind::SemaphoreWait) step.source = semaphore;
            if (barrier.kind == Culprit::Kind::SemaphoreSignal)
                step.source = std::exchange(step.destination, semaphore);
            finding.stage_steps.push_back(std::move(step));
        };
        if (first_.at.lane != second_.at.lane && !blame.culprit) return;
        add_access(first_, 0);
        bool is_shown = !blame.culprit;
        for (const Culprit& each : blame.between) {
            if (!is_shown && (each.at.lane != blame.culprit->at.lane || each.at.tick >= blame.culprit->at.tick)) {
                add_barrier(*blame.culprit, 2);
                is_shown = true;
            }
            if (!blame.culprit || each.at != blame.culprit->at) add_barrier(each, std::nullopt);
        }
        if (!is_shown) add_barrier(*blame.culprit, 2);
        add_access(second_, 1);
    }

    void write_presentation_fix(Draft& finding) const {
        if (first_.lane_kind == LaneKind::Present) {
            finding.fix("Use only the image whose index the last acquire gave, and only until it is presented.");
        } else if (first_.lane_kind == LaneKind::Acquire) {
            finding.fix("Make this submit wait on the acquire's semaphore, at the stage that first uses the image.");
        } else {
            finding.fix(
                "Signal a semaphore from the submit that last writes the image, and make the present wait on it.");
        }
    }

    void report_hazard(Severity severity, std::optional<Blame> blame) {
        Draft finding = open(rule(), severity);
        if (!finding) return;
        if (!blame) blame = find_blame(check_, later_, conflict_);
        finding.says(headline())
            .why(reason(*blame), aliasing(),
                 conflict_.proved
                     ? ""
                     : " Where the two land is not known, but a barrier names this range and serves nothing else.");
        add_sides(finding);
        // One command, or one barrier, is one mistake however many resources it has.
        constexpr Rule kFamily = Rule::BarrierReadAfterWrite;
        std::vector<uint64_t> causes{cause_of(check_, kFamily, first_.at, 1), cause_of(check_, kFamily, second_.at, 2)};
        if (const std::optional<Culprit>& culprit = blame->culprit) {
            finding.side(role_of(*culprit), origin_at(check_.schedule(), culprit->at, culprit->call),
                         describe_faults(check_, *culprit));
            causes.push_back(cause_of(check_, kFamily, culprit->at, 3));
            want_stacks_at(culprit->call);
        }
        const bool lacks_wait = involves_presentation() && !blame->culprit;
        if (lacks_wait) {
            write_presentation_fix(finding);
        } else {
            write_fix(check_, later_, conflict_, *blame, first_.role(), second_.role(), finding.finding());
        }
        add_stage_steps(finding.finding(), *blame);
        const std::string_view missing = lacks_wait ? "wait" : blame->culprit ? role_of(*blame->culprit) : "barrier";
        finding.missing_edge(0, 1, missing).finding().causes = std::move(causes);
    }

    void report_unproved(bool is_race, const Blame& blame) {
        Draft note = open(Rule::BarrierUnproved, Severity::Note);
        if (!note) return;
        const Doubt doubt = std::max(first_.grade.doubt, second_.grade.doubt);
        note.says("No dependency orders the ", second_.role(), " of ", describe(check_, &second_.resource), " by ",
                  name_of(second_.call.command()), " after the ", first_.role(), " by ", name_of(first_.call.command()),
                  ", and they may overlap.")
            .why("Whether they touch the same memory is not known: ",
                 doubt != Doubt::None ? describe_doubt(doubt) : "where one of them lands cannot be worked out", ".",
                 aliasing());
        add_sides(note);
        note.missing_edge(0, 1);
        if (is_race || first_.at.lane != second_.at.lane) {
            note.fix("Nothing, if they never meet. Otherwise order the two submits with a semaphore.");
            return;
        }
        Blame unblamed = blame;
        unblamed.culprit.reset();
        add_stage_steps(note.finding(), unblamed);
        write_fix(check_, later_, conflict_, unblamed, first_.role(), second_.role(), note.finding());
        note.finding().fix.replace(0, 1, "Nothing, if they never meet. Otherwise r");
    }

    Check& check_;
    const DeviceAccess& later_;
    const Conflict& conflict_;
    Party first_;
    Party second_;
};

}  // namespace

void report_conflict(Check& check, const DeviceAccess& later, const Conflict& conflict) {
    DeviceAccess at_fault = later;
    at_fault.type = conflict.later;
    ConflictReport(check, at_fault, conflict).report();
}

}  // namespace fencepost::rules
