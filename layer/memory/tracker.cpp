#include "memory/tracker.h"
#include "platform/compiler.h"

namespace fencepost {
namespace {

// An inexact access proves nothing against small ones, so it is compared with only so many of each size.
constexpr size_t kMostMetByInexact = 64;
// Beyond this many records, inexact ones of one kind are joined.
constexpr size_t kMostKeptApart = 32;

// Each is graver than the one before.
enum Gravity { kNone, kUnproved, kLacksVisibility, kLikely, kCertainWrite, kCertainRead };

// Buffer markers follow each other by themselves.
bool is_marker(CallSite call) {
    return call.command() == Command::vkCmdWriteBufferMarkerAMD ||
           call.command() == Command::vkCmdWriteBufferMarker2AMD;
}

// A capture saves its counter after reading it, and one that is resumed writes after the last one's vertices.
bool follows_in_capture(AccessType earlier, AccessType later) {
    return (earlier == AccessType::FeedbackCounterRead && later == AccessType::FeedbackCounterWrite) ||
           (earlier == AccessType::FeedbackWrite && later == AccessType::FeedbackWrite);
}

// Whether every dependency that holds `later` holds `earlier` too.
bool is_same_kind(const AccessRecord& earlier, const AccessRecord& later) {
    return earlier.type == later.type && earlier.lane == later.lane && earlier.tick <= later.tick &&
           earlier.atomic == later.atomic && (later.group == kNoGroup || later.group == earlier.group) &&
           earlier.grade.certainty <= later.grade.certainty &&
           earlier.grade.only_excuses() == later.grade.only_excuses();
}

// Lets an access stand for earlier ones like it, which keeps a history as small as the places that it has.
Fate supersede(const AccessRecord& record, AccessRecord& added, bool is_crowded) {
    if (!is_same_kind(record, added)) return Fate::Keep;
    const bool both_exact = record.grade.extent == Extent::Exact && added.grade.extent == Extent::Exact;
    if (both_exact && !added.region.stripes) return Fate::Cut;
    if (added.grade.extent == Extent::Exact) return added.region.contains(record.region) ? Fate::Erase : Fate::Keep;
    if (record.grade.extent == Extent::Exact) return Fate::Keep;
    if (record.region == added.region && record.grade.extent >= added.grade.extent) return Fate::Erase;
    if (!is_crowded) return Fate::Keep;
    added.region = added.region.joined_with(record.region);
    added.grade.extent = Extent::Perhaps;
    return Fate::Erase;
}

// What is left of an inexact write once part of its region is overwritten may be all of it or none. A read still
// happened where it did.
Fate overwrite(AccessRecord& record, const Region& region) {
    if (region.contains(record.region)) return Fate::Erase;
    if (record.writes() && (record.grade.extent == Extent::Somewhere || region.stripes))
        record.grade.extent = Extent::Perhaps;
    return region.stripes || record.grade.extent != Extent::Exact ? Fate::Keep : Fate::Cut;
}

// Whether they are pieces of one write, of which some barrier named only one. A fix has to cover both.
bool was_parted(const AccessRecord& one, const AccessRecord& other) {
    return one.at() == other.at() && one.type == other.type && one.grade.extent == other.grade.extent &&
           (one.visible != other.visible || one.availability != other.availability);
}

Extent extent_in(const Alias& alias, const Resource& resource, Extent extent) {
    if (!alias.exact) return Extent::Perhaps;
    if (alias.same_contents) return extent == Extent::Exact || alias.takes_all ? extent : Extent::Perhaps;
    const bool surely_lands =
        resource.type == Image::kType || extent == Extent::Exact || (extent == Extent::Somewhere && alias.takes_all);
    return surely_lands ? Extent::Exact : Extent::Perhaps;
}

// A write to part of a buffer leaves most of an image over it as it was.
bool can_overwrite(const Alias& alias, const Resource& resource) {
    return alias.exact && (alias.same_contents || resource.type == Image::kType);
}

void note_entered(History& history, const AccessRecord& record) {
    history.types_seen |= AccessSet::of(record.type);
    if (!record.writes()) return;
    if (history.settled) {
        ByteRange& written = history.settled->written_since;
        written = written.empty() ? record.region.span : written.joined_with(record.region.span);
    }
    history.last_write = record.at();
    history.reads_since_write = 0;
}

void insert(History& history, const Clock& host, const AccessRecord& record) {
    history.accesses.sweep([&](const AccessRecord& each) { return host.covers(each.at()); });
    history.accesses.insert(record);
    note_entered(history, record);
}

}  // namespace

void Tracker::begin() {
    gravity_ = {kNone, kNone};
    checked_ = 0;
    has_cover_ = false;
}

std::span<const Conflict> Tracker::end() {
    if (gravity_[0] == kNone && gravity_[1] == kNone) [[likely]] {
        return {};
    }
    size_t count = 0;
    for (size_t i = 0; i < gravity_.size(); ++i) {
        Conflict& conflict = (*conflicts_)[i];
        if (gravity_[i] == kNone) continue;
        if (gravity_[i] == kUnproved && has_cover_ && uncovered_.empty()) conflict.proved = true;
        (*conflicts_)[count++] = conflict;
    }
    return {conflicts_->data(), count};
}

// Several exact writes can cover an inexact access between them, as those of a mip chain do.
void Tracker::note_cover(const Region& written, const Landing& landing) {
    constexpr size_t kMostPieces = 64;
    if (!std::exchange(has_cover_, true)) uncovered_.assign(1, landing.region);
    for (size_t i = uncovered_.size(); i-- > 0 && uncovered_.size() < kMostPieces;) {
        const Region piece = uncovered_[i];
        if (!piece.overlaps(written)) continue;
        uncovered_.erase(uncovered_.begin() + i);
        piece.for_each_piece_outside(written, [&](const Region& rest) { uncovered_.push_back(rest); });
    }
}

void Tracker::note(AccessRecord& record, const Landing& landing, Grade grade, Ordered ordered, AccessType later) {
    const bool both_happen = record.grade.happens() && grade.happens();
    const bool is_exact = record.grade.extent == Extent::Exact;
    const bool proved =
        both_happen &&
        (landing.extent == Extent::Exact
             ? is_exact || (record.grade.extent == Extent::Somewhere && landing.region.contains(record.region))
             : landing.extent == Extent::Somewhere && is_exact && record.region.contains(landing.region));
    const bool lacks_only_visibility = ordered == Ordered::AndAvailable && writes_;
    if (!proved && lacks_only_visibility) return;
    if (!proved && both_happen && is_exact && landing.extent == Extent::Somewhere && !record.region.stripes &&
        !landing.resource.history->aliased)
        note_cover(record.region, landing);
    const bool certain = std::min(record.grade.certainty, grade.certainty) == Certainty::Certain;
    const int gravity = !proved                 ? kUnproved
                        : lacks_only_visibility ? kLacksVisibility
                        : !certain              ? kLikely
                        : record.writes()       ? kCertainWrite
                                                : kCertainRead;
    const size_t kind = record.lane != lane_.index ? 1 : 0;
    if (!conflicts_) conflicts_.emplace();
    Conflict& gravest = (*conflicts_)[kind];
    if (gravity == gravity_[kind] && gravest.resource == &landing.resource && was_parted(gravest.earlier, record)) {
        gravest.earlier.region = gravest.earlier.region.joined_with(record.region);
        gravest.overlap = gravest.overlap.joined_with(record.region.clipped_to(landing.region));
        gravest.ordered = std::min(gravest.ordered, ordered);
    } else if (gravity > gravity_[kind] || (gravity == gravity_[kind] && record.tick > gravest.earlier.tick)) {
        gravity_[kind] = gravity;
        gravest = {&landing.resource, record, record.region.clipped_to(landing.region), ordered, later, proved};
    }
    record.reported = gravity >= kLikely;
}

// The pass's last use of the texels that a store or resolve follows by itself.
Tick Tracker::last_use_before(const Access& store) const {
    Tick last = 0;
    store.resource.object->history->accesses.find(store.region, [&](const AccessRecord& record) {
        if (record.lane == lane_.index && record.type != AccessType::Transition && (record.writes() || store.writes()))
            last = std::max(last, record.tick);
        return false;
    });
    return last;
}

bool Tracker::precedes_pass(const AccessRecord& record) const {
    return record.lane != lane_.index || record.tick < lane_.pass.start();
}

// Whether a use of an attachment follows an access from before its pass. The store then does too, though its own
// subpass may have no dependency on that access.
bool Tracker::takes_over(const AccessRecord& record, const Access& access) const {
    const PassDescription* pass = lane_.pass.description();
    return pass != nullptr && pass->subpasses.size() > 1 && access.grade.happens() &&
           access.grade.extent == Extent::Exact && precedes_pass(record) &&
           lane_.order.orders(record, access.type) != Ordered::No;
}

bool Tracker::is_ordered_by_pass(const AccessRecord& record, const Access& access) const {
    if (precedes_pass(record)) {
        // A store follows the pass's own use of its texels, which was judged against that write.
        const bool follows_use = record.writes() && last_use_ != 0 && last_use_ >= lane_.pass.start();
        return follows_use || (access.follows_load && (record.writes() || access.stored_later));
    }
    if (access.role == PassRole::Load) return false;
    // A store follows a transition only through a use between them, which was judged itself.
    if (record.type == AccessType::Transition)
        return (access.follows_load && record.loaded) || (access.role == PassRole::Store && last_use_ > record.tick);
    // A resolve follows the draws of its own subpass only.
    if (access.role == PassRole::Store && !access.writes() && record.role == PassRole::Draw)
        return last_use_ >= lane_.order.subpass_start() || lane_.pass.description() == nullptr;
    if (access.role == PassRole::Store) return record.role != PassRole::None || !record.writes();
    if (record.role == PassRole::Load) return true;
    if (record.tick < lane_.order.subpass_start()) return false;
    const auto is_rasterized = [&](PassRole role) {
        return role == PassRole::Draw || (role == PassRole::Input && orders_input_attachments_);
    };
    return is_rasterized(record.role) && is_rasterized(access.role);
}

bool Tracker::may_have_been_read(const AccessRecord& write, const History& history) const {
    const Point capped = history.last_capped_read;
    return write.was_read || lane_.last_unseen_read > write.tick ||
           (capped && (capped.lane == write.lane ? capped.tick > write.tick : !host_.covers(capped)));
}

void Tracker::check(AccessRecord& record, const Landing& landing, const Access& access) {
    if (record.reported || record.grade.only_excuses() || access.grade.only_excuses() ||
        (record.atomic && access.atomic))
        return;
    if (++checked_ == kMostMetByInexact && access.grade.extent != Extent::Exact) reach(Cap::RecordsMetByInexact);
    if (record.loaded && writes_) return;
    if (access.role != PassRole::None && is_ordered_by_pass(record, access)) return;
    // A load that reads stands in for the pass's writes, which follow it.
    const AccessType type = record.writes() || access.writes()     ? access.type
                            : access.type == AccessType::ColorRead ? AccessType::ColorWrite
                                                                   : AccessType::DepthTestWrite;
    const Ordered ordered = lane_.order.orders(record, type);
    if (ordered != Ordered::AndVisible) [[unlikely]] {
        if (access.resolves_depth && !record.writes() && !access.writes() &&
            lane_.order.orders(record, AccessType::ColorWrite) != Ordered::No)
            return;
        if (is_marker(record.call) && is_marker(access.call) && record.lane == lane_.index) return;
        if (follows_in_capture(record.type, access.type) && record.lane == lane_.index) return;
        if (ordered == Ordered::AndAvailable && writes_ && may_have_been_read(record, *landing.resource.history))
            return;
        note(record, landing, access.grade, ordered, access.type);
    } else if (access.atomic && access.writes() && record.writes()) {
        const Ordered for_read = lane_.order.orders(record, read_of_atomic(type));
        if (for_read != Ordered::AndVisible) note(record, landing, access.grade, for_read, read_of_atomic(type));
    }
}

Fate Tracker::meet(AccessRecord& record, const Landing& landing, const Access& access, AccessRecord& added) {
    if (host_.covers(record.at())) return Fate::Erase;
    const bool is_earlier = record.lane != added.lane || record.tick < added.tick;
    record.was_read |= is_earlier && !access.writes();
    const bool stands_for_writes = access.role == PassRole::Load && access.stored_later;
    if (is_earlier && (record.writes() || access.writes() || stands_for_writes)) check(record, landing, access);

    if (access.role != PassRole::None && &landing.resource == access.resource.object && takes_over(record, access)) {
        // An inexact read cannot be cut, but any write that is proved to meet it meets this access too.
        record.loaded |= record.writes() ? !access.writes() && landing.region.contains(record.region)
                                         : record.grade.extent != Extent::Exact;
        if (!record.writes()) return overwrite(record, landing.region);
    }
    if (landing.overwrites) return overwrite(record, landing.region);
    if (&landing.resource != access.resource.object) return Fate::Keep;
    const bool is_crowded = landing.resource.history->accesses.size() > kMostKeptApart;
    // The pass's writes follow its own reads by themselves, so those cannot stand for the reads of an earlier pass.
    if (access.role != PassRole::None && !record.writes() && precedes_pass(record) && !is_crowded) return Fate::Keep;
    if (access.role == PassRole::Load) {
        const bool has_all = landing.region.contains(record.region);
        record.loaded |= record.writes() && has_all;
        // A transition of this pass may meet the loaded part, which no store has replaced by then.
        if (!has_all && record.writes() && !record.loaded && !access.stored_later &&
            record.grade.extent == Extent::Exact && lane_.pass.description() != nullptr) {
            AccessRecord part = record;
            part.region = record.region.clipped_to(landing.region);
            part.loaded = true;
            landing.resource.history->accesses.insert(part);
            return Fate::Cut;
        }
    } else if (access.role != PassRole::None && record.role == PassRole::Load && !record.writes() &&
               record.lane == added.lane && record.tick >= lane_.pass.start()) {
        return Fate::Cut;  // what follows this access follows the load
    }
    const Fate fate = supersede(record, added, is_crowded);
    const bool command_may_write = access.type >= AccessType::FirstOfShaders || access.role != PassRole::None;
    if (fate != Fate::Keep && is_earlier && !access.writes() && command_may_write)
        displaced_.emplace_back(&landing.resource, record);
    return fate;
}

// A read stands for earlier ones like it only to later commands. The writes of its own command must follow them too.
void Tracker::meet_displaced(const Landing& landing, const Access& write) {
    for (auto& [resource, read] : displaced_) {
        if (resource == &landing.resource && read.region.overlaps(landing.region)) check(read, landing, write);
    }
}

std::span<const Conflict> Tracker::access(const Access& access, Tick tick) {
    Resource& resource = *access.resource.object;
    History& history = *resource.history;
    const auto as_record = [&]() FENCEPOST_INLINE_LAMBDA {
        return AccessRecord{{tick, lane_.index, lane_.order.group(), {}, {}, access.type},
                            access.grade,
                            access.role,
                            access.atomic,
                            false,
                            false,
                            false,
                            false,
                            access.call,
                            access.region};
    };
    if (AccessRecord* last = history.accesses.only();
        last != nullptr && !history.aliased && last->region == access.region && host_.covers(last->at())) {
        note_entered(history, rebuild(*last, as_record));  // as in most frames
        return {};
    }
    AccessRecord added = as_record();
    const bool overwrites =
        access.writes() && access.grade.certainty == Certainty::Certain && access.grade.extent == Extent::Exact;
    const size_t most = access.grade.extent == Extent::Exact ? history.accesses.kUnlimited : kMostMetByInexact;
    begin();
    writes_ = access.writes() && !access.atomic;
    last_use_ = access.role == PassRole::Store && lane_.pass.description() != nullptr ? last_use_before(access) : 0;
    if (std::exchange(displaced_at_, tick) != tick) displaced_.clear();
    const auto land = [&](const Landing& landing) {
        History& met = *landing.resource.history;
        if (!access.writes() && met.accesses.size() > most) met.last_capped_read = added.at();
        if (access.writes() && !displaced_.empty()) meet_displaced(landing, access);
        met.accesses.update(
            landing.region, [&](AccessRecord& record) { return meet(record, landing, access, added); }, most);
    };
    land({resource, access.region, access.grade.extent, overwrites});
    for_each_alias(resource, access.region, [&](const Alias& alias) {
        land({alias.resource, alias.region, extent_in(alias, resource, access.grade.extent),
              overwrites && can_overwrite(alias, resource)});
    });
    insert(history, host_, added);
    return end();
}

std::span<const Conflict> Tracker::transition(Resource& image, const Region& region, std::span<const FirstScope> firsts,
                                              const Half& second, Tick tick, CallSite call, Group group,
                                              bool keeps_layout) {
    // It stands for the pass's writes that it replaces, which STORE_OP_NONE still stores.
    const bool follows_drawing = group != kNoGroup && is_drawn({region, &image});
    Grade grade;
    if (image.sparse) grade.lower_to(Certainty::Possible, Doubt::SparseResource);
    // It is available at once, but in no stage unless its dependency names one.
    AccessRecord added{{tick, lane_.index, group, {}, second.accesses, AccessType::Transition}, grade};
    if (follows_drawing) added.role = PassRole::Draw;
    added.make_available(tick, second.stages);
    added.keeps_layout = keeps_layout;
    added.call = call;
    added.region = region;
    begin();
    writes_ = true;
    const auto land = [&](const Landing& landing) {
        landing.resource.history->accesses.update(landing.region, [&](AccessRecord& record) {
            if (host_.covers(record.at())) return Fate::Erase;
            // The changes of layout on one queue run in order. Ownership transfers have no such promise.
            const bool is_in_order = record.type == AccessType::Transition && record.lane == lane_.index &&
                                     (record.tick == tick || (!record.keeps_layout && !keeps_layout));
            const bool is_exempt =
                record.reported || record.loaded || record.grade.only_excuses() || grade.only_excuses() || is_in_order;
            const Ordered enough = record.writes() ? Ordered::AndAvailable : Ordered::InExecution;
            Ordered ordered = is_exempt ? enough : Ordered::No;
            for (size_t i = 0; i < firsts.size() && ordered < enough; ++i)
                ordered = std::max(ordered, firsts[i].covers(record));
            if (ordered < enough) ordered = std::max(ordered, lane_.order.orders(record, AccessType::Transition));
            if (ordered < enough) note(record, landing, grade, ordered, AccessType::Transition);
            return landing.overwrites ? overwrite(record, landing.region) : Fate::Keep;
        });
    };
    land({image, region, Extent::Exact, true});
    for_each_alias(image, region, [&](const Alias& alias) {
        land({alias.resource, alias.region, extent_in(alias, image, Extent::Exact), can_overwrite(alias, image)});
    });
    insert(*image.history, host_, added);
    return end();
}

void Tracker::make_visible(Resource& resource, const Region& region, const FirstScope& first, const Half& second,
                           Tick tick) {
    bool all_visible = true;
    const auto land = [&](RegionMap<AccessRecord>& records, const Region& range, const Region& searched) {
        records.update(searched, [&](AccessRecord& record) {
            if (host_.covers(record.at())) return Fate::Erase;
            if (!record.writes()) return Fate::Keep;
            const bool directly = first.makes_available(record);
            if (!directly && record.visible.contains(second.accesses)) return Fate::Keep;
            if (!directly && first.covers(record) < Ordered::AndAvailable) {
                all_visible = false;
                return Fate::Keep;
            }
            const auto apply = [&](AccessRecord& part) {
                if (directly) part.make_available(tick, second.stages);
                part.visible |= second.accesses;
            };
            if (range.contains(record.region)) {
                apply(record);
                return Fate::Keep;
            }
            if (record.grade.extent == Extent::Somewhere) record.grade.extent = Extent::Perhaps;
            AccessRecord inside = record;
            inside.region = record.region.clipped_to(range);
            apply(inside);
            records.insert(inside);
            return Fate::Cut;
        });
    };
    History& history = *resource.history;
    const bool is_wide = history.accesses.size() > kMostKeptApart && region.contains(resource.whole);
    const auto& settled = history.settled;
    const bool repeats = is_wide && settled && settled->lane == lane_.index &&
                         settled->second.stages == second.stages && settled->second.accesses == second.accesses;
    land(history.accesses, region, repeats ? region.clipped_to({.span = settled->written_since}) : region);
    if (is_wide)
        history.settled = all_visible ? std::optional(History::Settled{second, lane_.index, {0, 0}}) : std::nullopt;
    for_each_alias(resource, region,
                   [&](const Alias& alias) { land(alias.resource.history->accesses, alias.region, alias.region); });
}

bool Tracker::is_drawn(const Access& store) const {
    return store.resource.object->history->accesses.find(store.region, [&](const AccessRecord& record) {
        return record.writes() && record.grade.happens() && record.role != PassRole::None &&
               record.lane == lane_.index && record.tick >= lane_.pass.start();
    }) != nullptr;
}

void add_deferred_read(History& history, const Clock& host, const AccessRecord& read) {
    AccessRecord added = read;
    const bool is_crowded = history.accesses.size() > kMostKeptApart;
    history.accesses.update(
        read.region, [&](const AccessRecord& record) { return supersede(record, added, is_crowded); },
        kMostMetByInexact);
    insert(history, host, added);
}

bool has_device_write(Resource& resource, const Region& region, const Clock* forget_before) {
    bool found = false;
    const auto look_in = [&](History& history, const Region& range) {
        if (!history.last_write) return;
        history.accesses.update(range, [&](const AccessRecord& record) {
            if (forget_before != nullptr && forget_before->covers(record.at())) return Fate::Erase;
            found |= record.writes();
            return Fate::Keep;
        });
    };
    look_in(*resource.history, region);
    for_each_alias(resource, region, [&](const Alias& alias) { look_in(*alias.resource.history, alias.region); });
    return found;
}

}  // namespace fencepost
