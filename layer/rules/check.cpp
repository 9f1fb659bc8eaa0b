#include "rules/check.h"

#include "findings/strings.h"
#include "report/reporter.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

constexpr ptrdiff_t kBatchesAroundASide = 2;

void add_to_picture(const Check& check, const Batch& batch, Ordering& picture) {
    const uint64_t submit = id_of_turn(batch.origin.submit);
    if (std::ranges::find(picture.submits, submit, &Ordering::Submit::submit) == picture.submits.end()) {
        picture.submits.push_back({submit, lane_name(check, batch.lane()), name_of(batch.origin.call.command()),
                                   batch.origin.frame, check.schedule().host().covers(batch.finish())});
    }
}

void add_edges_into(const Check& check, const Batch& batch, Ordering& picture) {
    for (const SemaphoreUse& wait : batch.waits) {
        const Batch* source = check.schedule().find(wait.source);
        if (source == nullptr) continue;
        add_to_picture(check, *source, picture);
        const std::string name = short_name(check, wait.semaphore);
        picture.edges.push_back({id_of_turn(source->origin.submit), id_of_turn(batch.origin.submit),
                                 wait.value != 0 ? "timeline" : "semaphore",
                                 wait.value != 0 ? text(name, " = ", wait.value) : name});
    }
}

// For the call that this thread is in.
void complete_stack(Side& side) {
    if (std::exchange(side.lacks_callers, false)) side.return_addresses = stack_from(side.return_addresses.front());
}

}  // namespace

Draft& Draft::spec(std::string_view vuid) {
    if (!vuid.empty()) finding_->vuids.push_back(text("VUID-", vuid));
    return *this;
}

Draft& Draft::object(const Ref<>& object) {
    if (!object) return *this;
    NamedObject& named = finding_->objects.emplace_back(named_object(check_->scope, object));
    if (named.name.empty()) add_traits(named, object);
    return *this;
}

Draft& Draft::side(std::string_view role, const Origin& origin, std::string detail) {
    Side side = side_of(*check_, origin);
    side.role = role;
    side.detail = std::move(detail);
    if (origin.submit != 0 && origin.submit == check_->submit && origin.call == check_->call) complete_stack(side);
    if (origin.submit != 0) points_.push_back(origin.at);
    finding_->sides.push_back(std::move(side));
    return *this;
}

Draft& Draft::side_here(std::string_view role, std::string detail) {
    side(role, check_->here(), std::move(detail));
    complete_stack(finding_->sides.back());
    return *this;
}

Draft& Draft::missing_edge(uint32_t from, uint32_t to, std::string_view what) {
    finding_->ordering.missing = {from, to, std::string(what)};
    return submits_around_sides();
}

Draft& Draft::submits_around_sides() {
    const Schedule& schedule = check_->schedule();
    Ordering& picture = finding_->ordering;
    std::vector<const Batch*> shown;
    for (const Point point : points_) {
        const auto& batches = schedule.lane(point.lane).batches;
        const auto at = std::ranges::lower_bound(batches, point.tick, {}, [](const auto& batch) { return batch->end; });
        const auto first = at - std::min(kBatchesAroundASide, at - batches.begin());
        for (auto each = first; each != batches.end() && each <= at + std::min(kBatchesAroundASide, batches.end() - at);
             ++each) {
            if (std::ranges::find(shown, each->get()) == shown.end()) shown.push_back(each->get());
        }
    }
    for (const Batch* batch : shown) {
        add_to_picture(*check_, *batch, picture);
        add_edges_into(*check_, *batch, picture);
    }
    for (const auto& lane : schedule.lanes()) {
        const auto is_here = [&](Point point) { return point.lane == lane->index; };
        const uint64_t finished = id_of_turn(lane->last_finished);
        const bool drawn =
            std::ranges::find(picture.submits, finished, &Ordering::Submit::submit) != picture.submits.end();
        if (lane->last_finished == 0 || drawn || std::ranges::none_of(points_, is_here)) continue;
        const char* command = lane->kind == LaneKind::Acquire   ? "vkAcquireNextImageKHR"
                              : lane->kind == LaneKind::Present ? "vkQueuePresentKHR"
                                                                : "";
        picture.submits.push_back(
            {finished, lane_name(*check_, lane->index), command, lane->last_finished_frame, true});
        const Proof& proof = check_->device().last_proof;
        if (proof.submit == lane->last_finished && proof.object) {
            picture.edges.push_back(
                {finished, std::nullopt, proof.value != 0 ? "timeline" : "fence", short_name(*check_, proof.object)});
        }
    }
    std::ranges::sort(picture.submits, {}, [](const Ordering::Submit& each) { return turn_of_id(each.submit); });
    return *this;
}

Draft Check::report(Rule rule, Severity severity, const Ref<>& object, CallSite first, CallSite second) {
    // Suppressions go by name, and handle values recur.
    const uint64_t name =
        object && !scope.settings.suppressions.empty() ? stable_hash(named_object(scope, object).name) : 0;
    const auto id = report::admit({rule, severity, first.without_stack().bits(), second.without_stack().bits(), name,
                                   Handle(first.stack()).value, Handle(second.stack()).value});
    if (!id) return {};
    if (severity != Severity::Note) {
        want_stacks_at(first);
        want_stacks_at(second);
    }
    Finding& finding = findings_.emplace_back();
    finding.rule = rule;
    finding.severity = severity;
    finding.frame = scope.frame;
    finding.id = *id;
    Draft draft(*this, finding);
    draft.object(object);
    return draft;
}

void Check::note_limit(const char* topic, std::string_view message, std::string_view why) {
    const CallSite key(Command::None, reinterpret_cast<uintptr_t>(topic));
    if (Draft note = report(Rule::LayerLimit, Severity::Note, {}, key)) note.says(message).why(why);
}

void Check::publish_all() {
    const Working in_messengers(thread, Working::For::Others);
    std::vector<Finding> findings = take_findings();
    report::publish(findings, scope.instance);
}

}  // namespace fencepost::rules
