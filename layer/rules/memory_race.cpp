#include "rules/memory_race.h"

#include "memory/accesses.h"
#include "memory/rivals.h"
#include "order/walk.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

struct Run {
    const Batch* batch;
    const Execution* execution;
    const Accesses* accesses;
};

// Buffers are compared by the memory that they are bound to, so that aliases meet.
struct Site {
    const Object* space = nullptr;
    Region region;
};

Site site_of(const Resource& resource, const Region& region) {
    if (resource.ownership.reported) return {};
    if (resource.type == Image::kType)
        return {static_cast<const Image&>(resource).inexact ? nullptr : &resource, region};
    return {resource.memory(), {.span = region.span.moved_by(resource.memory_offset)}};
}

Site site_of(const Access& access) {
    const Resource* resource = access.grade != Grade::Possible ? access.resource.pin() : nullptr;
    return resource != nullptr ? site_of(*resource, access.region) : Site{};
}

struct Write {
    Site site;
    uint64_t furthest_end = 0;  // of this and the earlier writes in the same space
    const Run* run = nullptr;
    const Access* access = nullptr;
};

std::pair<const Object*, uint64_t> order_of(const Write& write) {
    return {write.site.space, write.site.region.span.begin};
}

std::vector<Write> sorted_writes(const std::vector<Run>& runs) {
    std::vector<Write> writes;
    for (const Run& run : runs) {
        for (const uint32_t index : run.accesses->writes) {
            const Access& access = run.accesses->all[index];
            if (const Site site = site_of(access); site.space != nullptr)
                writes.push_back({site, site.region.span.end, &run, &access});
        }
    }
    std::ranges::sort(writes, {}, order_of);
    for (size_t i = 1; i < writes.size(); ++i) {
        if (writes[i].site.space == writes[i - 1].site.space)
            writes[i].furthest_end = std::max(writes[i].furthest_end, writes[i - 1].furthest_end);
    }
    return writes;
}

Point point_of(const Run& run, const Access& access) { return run.execution->at(run.batch->lane(), access.place); }

// Tells of a wait for too low a value of a timeline that would have ordered the two.
std::string short_wait(const Check& check, const Batch& first, const Batch& second) {
    for (const SemaphoreUse& wait : second.waits) {
        for (const SemaphoreUse& signal : first.signals) {
            if (!(wait.semaphore == signal.semaphore) || wait.value >= signal.value) continue;
            return text("Submit ", second.origin.submit, " waits for ", describe(check, wait.semaphore), " to reach ",
                        wait.value, ", but submit ", first.origin.submit, " signals ", signal.value, ". ");
        }
    }
    return {};
}

void report(Check& check, const Run& first_run, const Access& first, const Run& second_run, const Access& second) {
    Resource& resource = *second.resource.object;
    resource.ownership.reported = first.resource.object->ownership.reported = true;
    const bool certain = first.grade == Grade::Certain && second.grade == Grade::Certain;
    Draft finding = check.report(Rule::MemoryCrossQueueRace, certain ? Severity::Error : Severity::Warning, &resource,
                                 first.place.op->call, second.place.op->call);
    if (!finding) return;
    const auto verb = [](const Access& access) { return access.writes() ? "write" : "read"; };
    const auto detail = [&](const Access& access) {
        const bool transitions = access.kind == AccessKind::Transition || access.transfers();
        return text(transitions       ? "Changes the layout of "
                    : access.writes() ? "Writes "
                                      : "Reads ",
                    describe_region(*access.resource.object, access.region), " of ", describe(check, access.resource),
                    access.grade == Grade::Declared ? " in a shader." : ".");
    };
    const Point earlier = point_of(first_run, first);
    finding
        .says("Queue \"", lane_name(check, second_run.batch->lane()), "\" can ", verb(second), " ",
              describe(check, &resource), " while ", describe_queue(check, earlier), " ", verb(first), "s it.")
        .why("No semaphore or host wait orders them, and barriers do not reach across queues. ",
             short_wait(check, *first_run.batch, *second_run.batch), why_pending(check, earlier))
        .fix("Make ", describe_submit(check, second_run.batch->origin), " wait on a semaphore that submit ",
             first_run.batch->origin.submit, " signals, or give each queue or frame its own copy.")
        .object(first.resource == second.resource ? Ref<>() : Ref<>(first.resource))
        .side(verb(first), Walk::origin_of(*first_run.batch, *first_run.execution, first.place), detail(first))
        .side(verb(second), Walk::origin_of(*second_run.batch, *second_run.execution, second.place), detail(second))
        .missing_edge(0, 1);
}

void add_runs(Device& device, const Batch& batch, std::vector<Run>& runs) {
    for (size_t i = batch.finished; i < batch.executions.size(); ++i) {
        const Execution& execution = batch.executions[i];
        if (!execution.recording->facts.has_accesses) continue;
        runs.push_back({&batch, &execution, &accesses_of(device, *execution.recording, Accesses::Depth::AllWrites)});
    }
}

// Says whether `accept` holds for one of the writes that overlap a site.
template <typename Accept>
bool any_overlap(const std::vector<Write>& writes, const Site& site, Accept accept) {
    if (site.space == nullptr) return false;
    auto write = std::ranges::lower_bound(writes, std::pair(site.space, site.region.span.end), {}, order_of);
    while (write != writes.begin() && (--write)->site.space == site.space &&
           write->furthest_end > site.region.span.begin) {
        if (write->site.region.overlaps(site.region) && accept(*write)) return true;
    }
    return false;
}

// Calls `meet` for each access of `runs` that overlaps a write of `writers`.
template <typename Meet>
void find_overlaps(Device& device, const std::vector<Run>& writers, const std::vector<Run>& runs, Meet meet) {
    std::vector<Write> writes = sorted_writes(writers);
    if (writes.empty()) return;
    bool lists_moved = false;
    for (const Run& run : runs) {
        lists_moved |= include_draws_if(device, *run.execution->recording, [&](const Resource& resource) {
            return any_overlap(writes, site_of(resource, resource.whole), [](const Write&) { return true; });
        });
    }
    // One recording can be on both sides.
    if (lists_moved) writes = sorted_writes(writers);
    for (const Run& run : runs) {
        for (const Access& access : run.accesses->all) {
            if (access.transfers() && !access.writes()) continue;
            any_overlap(writes, site_of(access), [&](const Write& write) {
                const bool one_transfer = access.transfers() && write.access->transfers();
                const bool atomics = access.kind == AccessKind::Atomic && write.access->kind == AccessKind::Atomic;
                return !one_transfer && !atomics && meet(write, run, access);
            });
        }
    }
}

}  // namespace

void judge_cross_queue_accesses(Check& check, Batch& batch) {
    Device& device = check.device();
    if (device.queues.size() < 2 || device.accesses_unknown ||
        !check.scope.settings.enabled(Rule::MemoryCrossQueueRace))
        return;
    if (!batch.any_recording(&Recording::Facts::has_accesses) || order_is_hidden(device, batch)) return;
    std::vector<Run> theirs;
    for (const Batch* rival : find_rivals(device, batch)) add_runs(device, *rival, theirs);
    if (theirs.empty()) return;
    std::vector<Run> ours;
    add_runs(device, batch, ours);
    const auto meet = [&](const Run& their_run, const Access& their_access, const Run& our_run,
                          const Access& our_access) {
        if (batch.clock.covers(point_of(their_run, their_access))) return false;
        if (!our_access.resource.object->ownership.reported)
            report(check, their_run, their_access, our_run, our_access);
        return true;
    };
    find_overlaps(device, theirs, ours, [&](const Write& write, const Run& run, const Access& access) {
        return meet(*write.run, *write.access, run, access);
    });
    find_overlaps(device, ours, theirs, [&](const Write& write, const Run& run, const Access& access) {
        return meet(run, access, *write.run, *write.access);
    });
}

}  // namespace fencepost::rules
