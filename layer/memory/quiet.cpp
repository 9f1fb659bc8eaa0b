#include "memory/quiet.h"

#include "memory/pending_uses.h"
#include "memory/tracker.h"

namespace fencepost {
namespace {

// Each end of a quiet spell costs a replay, so a resource that has had one needs many more reads to start the next.
void be_more_patient(History& history) {
    history.reads_until_quiet = std::min(4 * history.reads_until_quiet + 16, 1U << 28);
    history.reads_since_write = 0;
}

void add_reads_of(Device& device, Batch& batch, Resource& resource) {
    const Clock& host = device.schedule.host();
    // In which subpass a deferred read lay is not kept, so the dependencies of any may hold it.
    const auto add = [&](Tick tick, AccessType type, Grade grade, CallSite call, const Region& region) {
        if (tick <= host[batch.lane()]) return;
        AccessRecord read{{tick, batch.lane(), kEveryGroup, {}, {}, type}, grade};
        read.call = call;
        read.region = region;
        add_deferred_read(*resource.history, host, read);
    };
    for (const Execution& execution : std::span(batch.executions).subspan(batch.finished)) {
        Recording& recording = *execution.recording;
        if (!recording.has_ever_deferred || !recording.summary.can_reach(&resource)) continue;
        const auto [first, last] = complete_summary_of(device, recording).reads.equal_range(&resource);
        for (auto each = first; each != last; ++each) {
            const Access& read = *each->second;
            const bool is_of_a_draw =
                read.via != Via::Name || read.type == AccessType::IndexRead || read.type == AccessType::VertexRead;
            if (is_of_a_draw) add(execution.base + read.position, read.type, read.grade, read.call, read.region);
        }
    }
    for (const TableUse& use : batch.table_uses) {
        if (!use.deferred || !use.target.alive() || resource_of(*use.target.object) != &resource) continue;
        add(use.tick, use.type, {use.certainty, Extent::Somewhere, use.doubt}, use.call,
            static_cast<const View&>(*use.target.object).region);
    }
}

}  // namespace

void start_history(Device& device, Resource& resource) {
    const bool is_image = resource.type == Image::kType;
    resource.history = std::make_shared<History>(is_image);
    History& history = *resource.history;
    Memory* memory = resource.memory();
    const bool is_external = memory != nullptr && memory->external;
    // Advice needs to see every read.
    if (device.settings.advice) history.reads_until_quiet = ~0U;
    history.mappable = memory != nullptr && memory->mappable && !is_external;
    history.follows_owners = resource.exclusive && device.has_several_families && !resource.sparse;
    history.follows_contents = history.follows_owners && resource.needs_transfers;
    if (const auto* image = is_image && !is_external ? static_cast<const Image*>(&resource) : nullptr) {
        const Origin creation{.submit = resource.born_submit};
        if (image->initial_layout != kAnyLayout)
            history.layouts.insert({resource.whole, image->initial_layout, creation});
        if (image->follows_contents)
            history.contents.insert(
                {.region = resource.whole, .state = ContentRecord::State::NeverWritten, .cause = creation});
        history.follows_contents |= image->follows_contents;
    }
    if (memory == nullptr || resource.bytes_in_memory().empty()) return;

    std::vector<Resource*> quiet_aliases;
    const Region bytes{.span = resource.bytes_in_memory()};
    memory->state.used.update(bytes, [&](const Placement& each) {
        if (!each.resource.alive()) return Fate::Erase;
        history.aliased = each.resource.object->history->aliased = true;
        if (each.resource.object->quiet.get()) quiet_aliases.push_back(each.resource.object);
        return Fate::Keep;
    });
    memory->state.used.insert({bytes, &resource});
    for (Resource* alias : quiet_aliases) fetch_deferred_reads(device, *alias);
}

void fetch_deferred_reads(Device& device, Resource& resource) {
    resource.quiet = Quiet();
    device.changes.add(resource);
    be_more_patient(*resource.history);
    for_each_batch_near(device, resource, [&](Batch& batch) {
        if (batch.start().tick <= device.schedule.lane(batch.lane()).judged_until)
            add_reads_of(device, batch, resource);
        return false;
    });
}

void try_to_make_quiet(const Clock& host, Resource& resource) {
    History& history = *resource.history;
    const auto& layouts = history.layouts.all();
    const Layout layout = layouts.empty() ? kAnyLayout : layouts.front().layout;
    uint32_t owner = Quiet::kNoFamily;
    const bool is_plain =
        std::ranges::none_of(history.accesses.all(),
                             [&](const AccessRecord& each) { return each.writes() && !host.covers(each.at()); }) &&
        std::ranges::all_of(layouts, [&](const LayoutRecord& each) { return each.layout == layout; }) &&
        std::ranges::all_of(history.contents.all(), [&](const ContentRecord& each) {
            if (owner == Quiet::kNoFamily) owner = each.owner;
            return each.state == ContentRecord::State::Defined &&
                   (each.owner == owner || each.owner == Quiet::kNoFamily);
        });
    if (is_plain) {
        resource.quiet = Quiet(layout, owner);
    } else {
        be_more_patient(history);
    }
}

void forget_history(Device& device, Resource& resource) {
    prepare_to_write(device, resource);
    History& history = *resource.history;
    history.accesses.clear();
    history.layouts.clear();
    history.contents.clear();
    history.releases.clear();
    history.lost_releases = true;
}

bool may_be_written_unseen(Device& device, Resource& resource, const Region& region,
                           std::optional<uint64_t> since_submit) {
    const auto is_used = [&](Route route) {
        const UnseenWrites& writes = device.unseen_writes(route);
        if (writes.submit == 0 || since_submit) return writes.submit != 0 && writes.submit >= *since_submit;
        return !device.schedule.host().covers(writes.until);
    };
    if (device.accesses_unknown || is_used(Route::UnknownCommand)) return true;
    const bool by_address = is_used(Route::Address);
    const bool by_table = is_used(Route::Table);
    const auto is_reached = [&](const Resource& each) {
        return (by_address && each.has(Route::Address)) || (by_table && each.has(Route::Table));
    };
    bool reached = is_reached(resource);
    if (Memory* memory = !reached && (by_address || by_table) ? resource.memory() : nullptr) {
        memory->reachable.for_each_at(
            resource.type == Buffer::kType ? region.span.moved_by(resource.memory_offset) : resource.bytes_in_memory(),
            [&](const Placement& each) { reached |= is_reached(*each.resource.object); });
    }
    return reached;
}

}  // namespace fencepost
