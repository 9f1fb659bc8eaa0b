#include "memory/pending_uses.h"

namespace fencepost {
namespace {

// A recording that names fewer objects is always marked whole.
constexpr size_t kSmallestUnmarked = 64;

void mark(const Clock& host, Object& object, Point use) {
    Object::Marks& marks = object.marks;
    if (marks.last_use.lane != use.lane) {
        marks.used_elsewhere |= !host.covers(marks.last_use);
        marks.last_use = use;
    }
    marks.last_use.tick = std::max(marks.last_use.tick, use.tick);
}

auto marker(const Clock& host, Point use) {
    return [&host, use](const Ref<>& object) {
        if (Object* live = object.pin()) mark(host, *live, use);
    };
}

// Everything in a bound set is marked, whether or not a shader uses it: marks only narrow the search.
void mark_execution(const Clock& host, Lane& lane, const Execution& execution) {
    Recording& recording = *execution.recording;
    if (recording.runs < 2 || recording.summary.size() < kSmallestUnmarked)
        return recording.summary.for_each_reachable(marker(host, {lane.index, execution.end}));
    // Batches come newest first, so a later run is near the end of the list.
    const auto latest = std::span(lane.unmarked).last(std::min<size_t>(lane.unmarked.size(), 8));
    const auto same = std::ranges::find(latest, &recording, &Lane::Unmarked::recording);
    if (same == latest.end()) return lane.unmarked.push_back({&recording, execution.end, recording.summary.size()});
    same->end = std::max(same->end, execution.end);
}

// Puts off until an object is asked about the work that other layers do in every submit.
void mark_new_work(Device& device) {
    const Clock& host = device.schedule.host();
    for (const auto& lane : device.schedule.lanes()) {
        std::erase_if(lane->unmarked, [&](const Lane::Unmarked& each) { return each.end <= host[lane->index]; });
        for (auto each = lane->batches.rbegin(); each != lane->batches.rend() && (*each)->end > lane->indexed_until;
             ++each) {
            for (size_t i = (*each)->finished; i < (*each)->executions.size(); ++i)
                mark_execution(host, *lane, (*each)->executions[i]);
        }
        lane->indexed_until = lane->last_tick;
    }
}

void mark_table_uses(Device& device) {
    for (const auto& lane : device.schedule.lanes()) {
        for (size_t i = lane->released; i > 0 && lane->batches[i - 1]->end > lane->tables_indexed_until; --i) {
            const auto mark_used = marker(device.schedule.host(), lane->batches[i - 1]->finish());
            for (const TableUse& use : lane->batches[i - 1]->table_uses) {
                with_supports(use.target, mark_used);
                with_supports(use.sampler, mark_used);
            }
        }
        // A batch that is still being judged may yet have more.
        if (lane->released > 0)
            lane->tables_indexed_until = std::min(lane->batches[lane->released - 1]->end, lane->judged_until);
    }
}

void ask_unmarked(Device& device, Object& object) {
    const Clock& host = device.schedule.host();
    for (const auto& lane : device.schedule.lanes()) {
        std::erase_if(lane->unmarked, [&](Lane::Unmarked& each) {
            if (each.end <= host[lane->index]) return true;
            Summary& summary = each.recording->summary;
            if (each.questions_left-- == 0) {
                summary.for_each_reachable(marker(host, {lane->index, each.end}));
                return true;
            }
            if (summary.can_reach(&object)) mark(host, object, {lane->index, each.end});
            return false;
        });
    }
}

std::optional<PendingUse> find_in_tables(const Device& device, Batch& batch, const Ref<>& object) {
    for (auto use = batch.table_uses.rbegin(); use != batch.table_uses.rend(); ++use) {
        bool reaches = use->sampler == object;
        const auto look_at = [&](const Ref<>& each) { reaches |= each == object; };
        with_supports(use->target, look_at);
        const Point at{batch.lane(), use->tick};
        if (reaches && use->certainty >= Certainty::Likely && device.schedule.is_pending(at))
            return PendingUse{&batch, at, use->call, use->set, use->certainty == Certainty::Certain};
    }
    return std::nullopt;
}

}  // namespace

const CompleteSummary& complete_summary_of(Device& device, Recording& recording) {
    if (recording.complete) return *recording.complete;
    auto made = std::make_shared<CompleteSummary>();
    replay(device.catalog(), recording, made->summary, Detail::Complete);
    const auto add = [&](const Ref<>& object, const CompleteSummary::Need& need) {
        const auto add_one = [&](const Ref<>& each) {
            if (!each.alive()) return;
            CompleteSummary::Need& known = made->needs[each.object];
            if (need.position > known.position) known = need;
        };
        with_supports(object, add_one);
    };
    for (const Use& use : made->summary.uses) {
        if (use.via != Via::SharedAddress) add(use.object, {use.op->call, use.position, use.through});
        if (use.by_shaders) made->needs_of_shaders[use.object.object] = {use.op->call, use.position};
    }
    for (const Access& access : made->summary.accesses) {
        if (access.via == Via::Name || (access.via == Via::Address && access.grade.happens()))
            add(access.resource, {access.call, access.position});
        if (!access.writes()) made->reads.emplace(access.resource.object, &access);
    }
    recording.complete = std::move(made);
    return *recording.complete;
}

void for_each_batch_near(Device& device, Object& object, const std::function<bool(Batch&)>& visit) {
    if (std::exchange(device.has_unindexed_work, false)) {
        mark_new_work(device);
        mark_table_uses(device);
    }
    ask_unmarked(device, object);
    const Object::Marks marks = object.marks;
    if (!marks.used_elsewhere && device.schedule.host().covers(marks.last_use)) return;
    bool any_pending = false;
    for (const auto& lane : device.schedule.lanes()) {
        if (!marks.used_elsewhere && lane->index != marks.last_use.lane) continue;
        for (auto each = lane->batches.rbegin(); each != lane->batches.rend(); ++each) {
            Batch& batch = **each;
            if (batch.withdrawn || (!marks.used_elsewhere && batch.start().tick > marks.last_use.tick)) continue;
            const bool reaches =
                !batch.table_uses.empty() ||
                std::ranges::any_of(std::span(batch.executions).subspan(batch.finished),
                                    [&](const Execution& run) { return run.recording->summary.can_reach(&object); });
            any_pending |= reaches;
            if (reaches && visit(batch)) return;
        }
    }
    if (!any_pending) object.marks = {};
}

std::optional<PendingUse> find_pending_use(Device& device, Object& object, UseKind kind) {
    std::optional<PendingUse> found;
    for_each_batch_near(device, object, [&](Batch& batch) {
        for (const Execution& execution : std::span(batch.executions).subspan(batch.finished)) {
            if (execution.reported_in_use || !execution.recording->summary.can_reach(&object)) continue;
            const CompleteSummary& complete = complete_summary_of(device, *execution.recording);
            const auto& needs = kind == UseKind::Any ? complete.needs : complete.needs_of_shaders;
            const auto need = needs.find(&object);
            if (need == needs.end()) continue;
            const auto [call, position, through] = need->second;
            const Point at{batch.lane(), execution.base + position};
            if (!device.schedule.is_pending(at) || (through != nullptr && device.accesses_unknown)) continue;
            found = {&batch, at, call};
            if (through != nullptr)
                found->through_set = Ref<DescriptorSet>(through->set, through->handle, through->generation);
            return true;
        }
        const bool is_reported = !batch.executions.empty() && batch.executions.back().reported_in_use;
        if (kind == UseKind::Any && !is_reported) found = find_in_tables(device, batch, &object);
        return found.has_value();
    });
    return found;
}

void forget_pending_uses(Device& device, const Batch& batch) {
    Lane& lane = device.schedule.lane(batch.lane());
    for (const Lane::Unmarked& each : std::exchange(lane.unmarked, {})) {
        if (each.end > device.schedule.host()[lane.index])
            each.recording->summary.for_each_reachable(marker(device.schedule.host(), {lane.index, each.end}));
    }
}

}  // namespace fencepost
