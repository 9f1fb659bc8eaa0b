#include "advice/needs.h"

namespace fencepost::advice {
namespace {

using Found = ChainLog::Found;

constexpr size_t kMostMet = 2048;
constexpr size_t kMostForgotten = 512;
constexpr size_t kMostUnseenReads = 64;
constexpr size_t kMostUnsignaled = 512;

Point point_of(const PastAccess& access) { return {access.lane, access.tick}; }

Need need_at(const Lane& lane, Tick after, AccessType type) {
    return {
        .after = {lane.index, after}, .subpass = lane.order.subpass_start(), .stages = stages_of(type), .type = type};
}

// No barrier that advice could change lies between two accesses of one pass.
bool is_in_pass(const Lane& lane, const PastAccess& earlier) {
    return lane.pass.start() != 0 && earlier.lane == lane.index && earlier.tick >= lane.pass.start();
}

uint64_t hash_of(const Need& need) {
    const Region& at = need.overlap;
    uint64_t hash = 0;
    for (const uint64_t value : std::initializer_list<uint64_t>{
             need.earlier.tick, need.earlier.lane, static_cast<uint64_t>(need.earlier.type), need.earlier.group,
             Handle(need.resource).value, at.span.begin, at.span.end, at.mips.begin, at.mips.end, at.aspects,
             need.is_alias, need.after.lane, need.stages, static_cast<uint64_t>(need.type),
             static_cast<uint64_t>(need.wanted), need.own_links.end})
        hash = mix(hash, value);
    return hash;
}

bool is_in_readable_layout(const Resource& image) {
    const auto& layouts = image.history->layouts;
    const auto is_readable = [](const LayoutRecord& each) {
        constexpr std::array<Layout, 8> kUnreadable{VK_IMAGE_LAYOUT_UNDEFINED,
                                                    VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                                    VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL,
                                                    VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
                                                    VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                                    VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL,
                                                    VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                                                    VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};
        return std::ranges::find(kUnreadable, each.layout) == kUnreadable.end();
    };
    return layouts.empty() || std::ranges::any_of(layouts.all(), is_readable);
}

bool can_read(Route route, AccessType type, const Resource& resource) {
    if (route == Route::UnknownCommand) return resource.history->mappable;
    if (resource.type == Buffer::kType)
        return route == Route::Table || resource.history->aliased || static_cast<const Buffer&>(resource).address != 0;
    return route == Route::Table && facts_of(type).access != VK_ACCESS_2_UNIFORM_READ_BIT &&
           (resource.history->aliased || is_in_readable_layout(resource));
}

}  // namespace

RegionMap<AccessRecord>& Needs::forgotten_of(Resource& resource) {
    Forgotten& known = forgotten_[&resource];
    if (known.resource != Ref<Resource>(&resource))
        known = {&resource, RegionMap<AccessRecord>(resource.type == Image::kType)};
    return known.records;
}

void Needs::keep(Resource& resource, AccessRecord record) {
    RegionMap<AccessRecord>& forgotten = forgotten_of(resource);
    forgotten.update(record.region, [&](const AccessRecord& each) {
        const bool is_replaced = each.type == record.type && each.lane == record.lane && each.tick <= record.tick &&
                                 record.region.contains(each.region);
        return is_replaced ? Fate::Erase : Fate::Keep;
    });
    forgotten.sweep([&](const AccessRecord& each) { return log_.has_dropped(each.at()); });
    if (forgotten.size() >= kMostForgotten) return pin_since(record);
    // The program may be right without any chain from it.
    if (!host_.covers(record.at())) record.grade = Grade::excuse();
    forgotten.insert(record);
}

void Needs::keep_finished(Resource& resource, const Region& region) {
    const auto keep_if_finished = [&](const AccessRecord& record) {
        if (host_.covers(record.at()) && !log_.has_dropped(record.at())) keep(resource, record);
        return false;
    };
    resource.history->accesses.find(region, keep_if_finished, kMostMet);
}

void Needs::keep_transition(Resource& resource, const Region& region, Point at) {
    AccessRecord record{{.tick = at.tick, .lane = at.lane, .type = AccessType::Transition}};
    record.region = region;
    keep(resource, record);
}

// Lists the earlier accesses that overlap a region, latest first.
void Needs::gather(Resource& resource, const Region& region) {
    met_.clear();
    const auto look_in = [&](Resource& holder, const Region& range) {
        const auto list = [&](const AccessRecord& record) {
            met_.push_back({record, &holder, record.region.clipped_to(range)});
        };
        keep_finished(holder, range);
        forgotten_of(holder).update(range, [&](const AccessRecord& record) {
            if (log_.has_dropped(record.at())) return Fate::Erase;
            list(record);
            return Fate::Keep;
        });
        const size_t before = met_.size();
        const auto list_pending = [&](const AccessRecord& record) {
            if (!host_.covers(record.at())) list(record);
            return met_.size() - before >= kMostMet;
        };
        if (holder.history->accesses.find(range, list_pending) != nullptr) sites_.pin_since(0);
    };
    look_in(resource, region);
    for_each_alias(resource, region, [&](const Alias& alias) { look_in(alias.resource, alias.region); });
    std::ranges::sort(met_, std::greater(), [](const Met& each) { return each.record.tick; });
}

void Needs::pin_since(const PastAccess& earlier) { sites_.pin_since(log_.first_after(point_of(earlier))); }

// Two transitions of a queue need no chain, but that order is not said to hold what came before the first.
void Needs::pin_before_transition(Point at) {
    if (transitions_.size() + 1 >= kMostMet) sites_.pin_since(0);
    for (const auto& [point, since] : transitions_) {
        if (point == at) sites_.pin_since(since);
    }
}

Found Needs::meet(const Need& need) {
    const uint64_t hash = hash_of(need);
    const auto place_of = [&](uint64_t key) -> uint64_t& { return settled_[(key >> 32) % settled_.size()]; };
    const uint64_t in_subpass = mix(hash, need.subpass);
    const uint64_t hopeless = mix(hash, ~uint64_t{0});
    if (place_of(hash) == hash) return Found::Always;
    if (place_of(in_subpass) == in_subpass) return Found::InThisSubpass;
    if (place_of(hopeless) == hopeless) return Found::Nothing;
    const Found found = log_.rest_on_chain(need);
    if (found == Found::Always) place_of(hash) = hash;
    if (found == Found::InThisSubpass) place_of(in_subpass) = in_subpass;
    // The program relies on its host wait, so no barrier that comes later is for this.
    if (found == Found::Nothing && host_.covers(point_of(need.earlier))) place_of(hopeless) = hopeless;
    return found;
}

// After a read, which needed the write to be visible, the next write needs only order.
bool Needs::was_read(const Lane& lane, const Met& write) const {
    return std::ranges::any_of(met_, [&](const Met& each) {
        const AccessRecord& read = each.record;
        return !read.writes() && !write.resource->history->aliased && read.grade.happens() &&
               each.resource == write.resource && read.lane == write.record.lane && read.tick > write.record.tick &&
               !is_in_pass(lane, read) && read.region.contains(write.overlap);
    });
}

// Returns whether nothing is left for a later access of this type to ask. `access` is null for a transition.
bool Needs::meet_all(const Lane& lane, const Need& later, const Access* access) {
    const bool writes = is_write(later.type);
    // Whether the history will let this read stand for the writes of its pass.
    const bool is_attachment = access != nullptr && access->role != PassRole::None;
    const bool has_subpasses = lane.pass.description() != nullptr && lane.pass.description()->subpasses.size() > 1;
    const bool leads_to_writes = is_attachment && (access->stored_later || has_subpasses);
    bool is_settled = true;
    for (const Met& met : met_) {
        const AccessRecord& record = met.record;
        if ((!record.writes() && !writes && !leads_to_writes) || is_in_pass(lane, record)) continue;
        if (access != nullptr && access->follows_load && (record.writes() || access->stored_later)) continue;
        // Between subpasses, a depth test or a resolve counts as loading too, which is less sure.
        if (record.loaded && writes && access != nullptr && !access->atomic && !(is_attachment && has_subpasses))
            continue;

        Need need = later;
        need.earlier = record;
        need.resource = met.resource;
        need.overlap = met.overlap;
        need.is_alias = met.resource != later.resource;
        need.wanted = !record.writes()                                                          ? Ordered::InExecution
                      : access == nullptr || (writes && !access->atomic && was_read(lane, met)) ? Ordered::AndAvailable
                                                                                                : Ordered::AndVisible;
        Found found = meet(need);
        if (found != Found::Nothing && access != nullptr && access->atomic && writes && record.writes()) {
            need.type = read_of_atomic(need.type);
            found = meet(need);
        }
        const bool is_pending = !host_.covers(record.at());
        is_settled = is_settled && (found == Found::Always || !is_pending);
        if (found != Found::Nothing) continue;

        // What is left is a hazard, an order that the search is too strict to find, or a pair that never meets.
        const Ordered ordered = is_pending ? lane.order.orders(record, later.type) : Ordered::No;
        const bool must_be_ordered =
            record.grade.happens() && (record.writes() || writes || access->stored_later) &&
            (access == nullptr || (access->grade.happens() && !(access->atomic && record.atomic)));
        if (is_pending && (must_be_ordered || ordered >= need.wanted)) pin_since(record);
        if (is_pending && access == nullptr && record.type == AccessType::Transition)
            pin_before_transition(record.at());
        // The pair may need less than the rules ask, as two atomics or two writes do.
        if (need.wanted == Ordered::AndVisible && writes) {
            need.wanted = Ordered::AndAvailable;
            meet(need);
        }
    }
    return is_settled;
}

void Needs::follow_unseen_reads(Reader& reader, Need need) {
    // A chain from one read holds the earlier ones of its subpass too.
    std::vector<Group> ordered;
    for (auto read = reader.reads.rbegin(); read != reader.reads.rend(); ++read) {
        if (std::ranges::find(ordered, read->group) != ordered.end()) continue;
        need.earlier = *read;
        if (meet(need) == Found::Nothing) continue;
        if (read->group == kNoGroup) return;
        ordered.push_back(read->group);
    }
    if (ordered.empty() && !host_.covers(reader.dropped)) sites_.pin_since(0);
}

void Needs::note_write(Resource& resource, const Region& region, const Need& later, bool overwrites) {
    if (overwrites && !region.stripes)
        forgotten_of(resource).update(region, [](const AccessRecord&) { return Fate::Cut; });
    // The history takes a write to any part of an image for one over all its aliases.
    for (const Met& each : met_) {
        if (each.resource != &resource && !host_.covers(each.record.at())) keep(*each.resource, each.record);
    }
    for (Reader& reader : readers_) {
        reader.unsettled[&resource] = &resource;
        if (!reader.reads.empty() && can_read(reader.route, reader.type, resource)) follow_unseen_reads(reader, later);
    }
}

void Needs::note_work(const PastAccess& access, const Resource* resource, const Region& region) {
    Unsignaled& unsignaled = unsignaled_[access.lane];
    std::vector<Need>& work = unsignaled.work;
    if (std::exchange(unsignaled.last_link, log_.end()) != log_.end()) unsignaled.since_link = work.size();
    for (size_t i = unsignaled.since_link; resource == nullptr && i < work.size(); ++i) {
        if (work[i].earlier.type != access.type || work[i].earlier.group != access.group) continue;
        work[i].earlier.tick = access.tick;
        return;
    }
    if (work.size() == kMostUnsignaled) {
        unsignaled.dropped = point_of(work[kMostUnsignaled / 2].earlier);
        work.erase(work.begin(), work.begin() + kMostUnsignaled / 2);
        unsignaled.since_link = work.size();
    }
    work.push_back({access, resource, region});
}

// Inside a pass, neither a transition nor a clear is sure to stand for the earlier accesses that it replaces.
void Needs::add_met_by_pass(const Lane& lane, const Resource& image, bool replaces) {
    const Point pass{lane.index, lane.pass.start()};
    if (std::exchange(pass_, pass) != pass) met_by_pass_.clear();
    const size_t own = met_.size();
    for (const Met& each : met_by_pass_) {
        if (each.resource == &image) met_.push_back(each);
    }
    for (Met each : std::span(met_).first(replaces ? own : 0)) {
        if (is_in_pass(lane, each.record)) continue;
        each.record.grade = Grade::excuse();
        met_by_pass_.size() < kMostMet ? met_by_pass_.push_back(each) : pin_since(each.record);
    }
}

void Needs::access(const Lane& lane, const Access& access, Tick tick) {
    Resource& resource = *access.resource.object;
    Need later = need_at(lane, tick, access.type);
    later.resource = &resource;
    gather(resource, access.region);
    std::erase_if(met_, [&](const Met& each) { return each.record.at() == later.after; });
    const bool overwrites =
        access.writes() && access.grade.certainty == Certainty::Certain && access.grade.extent == Extent::Exact;
    if (access.role > PassRole::Load && !access.follows_load) add_met_by_pass(lane, resource, overwrites);
    meet_all(lane, later, &access);
    if (access.writes()) note_write(resource, access.region, later, overwrites);
    note_work({.tick = tick, .lane = lane.index, .group = lane.order.group(), .type = access.type}, nullptr, {});
}

void Needs::transition(const Lane& lane, Resource& resource, const Region& region, Tick tick, Tick after,
                       Interval<uint64_t> own_links, Group group) {
    Need later = need_at(lane, after, AccessType::Transition);
    later.resource = &resource;
    later.own_links = own_links;
    gather(resource, region);
    std::erase_if(met_, [&](const Met& each) { return each.record.at() == Point{lane.index, tick}; });
    if (lane.pass.start() != 0) add_met_by_pass(lane, resource, true);
    meet_all(lane, later, nullptr);
    uint64_t since = log_.end();
    for (const Met& each : met_) {
        if (!host_.covers(each.record.at())) since = std::min(since, log_.first_after(each.record.at()));
    }
    while (!transitions_.empty() && (transitions_.size() >= kMostMet || host_.covers(transitions_.front().first)))
        transitions_.pop_front();
    transitions_.emplace_back(Point{lane.index, tick}, since);
    note_write(resource, region, later, true);
    note_work({.tick = tick, .lane = lane.index, .group = group, .type = AccessType::Transition}, &resource, region);
}

void Needs::unseen_read(const Lane& lane, Route route, AccessType type, Tick tick) {
    auto reader = std::ranges::find_if(readers_, [&](const Reader& each) {
        return each.lane == lane.index && each.route == route && each.type == type;
    });
    if (reader == readers_.end()) {
        reader = readers_.insert(reader, {lane.index, route, type});
        for (const auto& [resource, known] : forgotten_) reader->unsettled[resource] = known.resource;
    }
    const Access read{.type = type, .grade = Grade::excuse()};
    std::erase_if(reader->unsettled, [&](const auto& entry) {
        Resource* resource = entry.second.pin();
        // Only a transition, which lists it again, can bring an image into reach.
        if (resource == nullptr || !resource->history) return true;
        if (!can_read(route, type, *resource))
            return resource->type == Image::kType || host_.covers(resource->history->last_write);
        Need later = need_at(lane, tick, type);
        later.resource = resource;
        gather(*resource, resource->whole);
        return meet_all(lane, later, &read);
    });
    if (type == AccessType::HostRead) return;

    const PastAccess past{.tick = tick, .lane = lane.index, .group = lane.order.group(), .type = type};
    std::deque<PastAccess>& reads = reader->reads;
    if (std::exchange(reader->last_link, log_.end()) == log_.end() && !reads.empty() &&
        reads.back().group == past.group)
        reads.pop_back();
    reads.push_back(past);
    if (reads.size() > kMostUnseenReads) {
        reader->dropped = point_of(reads.front());
        reads.pop_front();
    }
    note_work(past, nullptr, {});
}

void Needs::signal(const Lane& lane, Stages stages, Tick tick) {
    Unsignaled& unsignaled = unsignaled_[lane.index];
    if (waits_for_everything(stages)) {
        unsignaled = {};
        return;
    }
    if (!host_.covers(unsignaled.dropped)) sites_.pin_since(0);
    for (auto each = unsignaled.work.rbegin(); each != unsignaled.work.rend(); ++each) {
        if (host_.covers(point_of(each->earlier))) break;
        Need need = *each;
        need.after = {lane.index, tick};
        need.stages = source_scope(stages);
        if ((stages_of(need.earlier.type) & ~need.stages) == 0) continue;
        meet(need);
        need.wanted = Ordered::AndAvailable;
        if (is_write(need.earlier.type)) meet(need);
    }
}

void Needs::event_command(const Lane& lane, const Event::Use& earlier, Stages stages, Tick tick) {
    const bool is_wait = earlier.kind == EventCommand::Wait;
    const Stages named = waits_for_everything(earlier.stages) ? 0 : named_stages(earlier.stages);
    Need need = need_at(lane, tick, AccessType::Transition);
    need.earlier = {.tick = earlier.origin.at.tick, .lane = lane.index, .type = AccessType::UnknownWrite};
    need.chains_from = is_wait ? destination_scope(earlier.stages) : named;
    need.stages = source_scope(stages) | kAllCommands;
    if (is_wait && (need.chains_from & need.stages) != 0) return;
    if (meet(need) == Found::Nothing && !host_.covers(earlier.origin.at)) pin_since(need.earlier);
}

}  // namespace fencepost::advice
