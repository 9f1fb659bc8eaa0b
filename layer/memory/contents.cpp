#include "memory/contents.h"

namespace fencepost {
namespace {

using State = ContentRecord::State;

uint64_t subresources(const Region& part) { return part.span.size() * part.mips.size() * std::popcount(part.aspects); }

uint64_t times_mapped(const Resource& resource) {
    const Memory* memory = resource.memory();
    return memory != nullptr ? memory->state.times_mapped : 0;
}

uint32_t owner_on(const Resource& resource, uint32_t family) {
    return resource.history->follows_owners && resource.needs_transfers ? family : Quiet::kNoFamily;
}

bool follows_definedness(const Resource& resource) {
    if (resource.type != Image::kType || !static_cast<const Image&>(resource).follows_contents) return false;
    const Memory* memory = resource.memory();
    return memory == nullptr || !memory->external;
}

}  // namespace

void write_contents(Resource& resource, const Region& region, Grade grade, uint32_t family, const Origin& cause) {
    History& history = *resource.history;
    const Region whole = region.whole_subresources();
    const uint32_t owner = owner_on(resource, family);
    const bool is_exact = grade.extent == Extent::Exact && !region.stripes;
    if (owner != Quiet::kNoFamily && grade.happens() && (is_exact || resource.type == Image::kType)) {
        history.sole_owner = history.contents.empty() || history.sole_owner == owner ? owner : Quiet::kNoFamily;
        ContentRecord& record = history.contents.take(whole);
        record.state = State::Defined;
        record.certainty = is_exact ? grade.certainty : Certainty::Likely;
        record.owner = owner;
        record.times_mapped = times_mapped(resource);
        record.cause = cause;
        return;
    }
    // A write that may not happen, or not here, leaves this family what it owns either way.
    if (owner != Quiet::kNoFamily && history.sole_owner == owner) return;
    history.contents.update(whole, [&](const ContentRecord& record) {
        return record.state == State::Defined && record.owner == owner ? Fate::Keep : Fate::Cut;
    });
}

void discard_contents(Resource& resource, const Region& region, State why, const Origin& cause) {
    if (!region.is_whole_subresources()) return;
    if (!follows_definedness(resource)) return forget_contents(resource, region);
    resource.history->sole_owner = Quiet::kNoFamily;
    ContentRecord& record = resource.history->contents.take(region);
    record.state = why;
    record.certainty = Certainty::Certain;
    record.owner = Quiet::kNoFamily;
    record.cause = cause;
}

void take_ownership(Resource& resource, const Region& region, uint32_t family, const Origin& cause) {
    if (why_undefined(*resource.history, region) == nullptr) write_contents(resource, region, {}, family, cause);
}

void forget_contents(Resource& resource, const Region& region) {
    resource.history->contents.update(region.whole_subresources(), [](const ContentRecord&) { return Fate::Cut; });
}

void write_over_aliases(Resource& resource, const Region& region, Grade grade, const Origin& cause) {
    for_each_alias(resource, region, [&](const Alias& alias) {
        const bool surely_lands = grade.certainty == Certainty::Certain && alias.exact && !alias.same_contents &&
                                  (resource.type == Image::kType || grade.extent == Extent::Exact);
        if (!surely_lands || alias.resource.type != Image::kType) return forget_contents(alias.resource, alias.region);
        discard_contents(alias.resource, alias.region, State::AliasedOver, cause);
        set_layout(alias.resource, alias.region, kUndefinedLayout, cause);
    });
}

void merge_records(History& history, const Region& region) {
    const auto merge = [&](auto& map, auto are_alike) {
        const auto* first = map.size() > kMostUnmerged ? map.find(region, [](const auto&) { return true; }) : nullptr;
        if (first == nullptr) return;
        uint64_t left = subresources(region);
        size_t count = 0;
        auto latest = *first;
        map.find(region, [&](const auto& each) {
            if (!are_alike(each, latest)) return true;
            if (each.cause.submit > latest.cause.submit) latest = each;
            left -= subresources(each.region.clipped_to(region));
            ++count;
            return false;
        });
        if (left != 0 || count <= kMostUnmerged) return;
        latest.region = region;
        map.take(region) = latest;
    };
    merge(history.layouts, [](const LayoutRecord& a, const LayoutRecord& b) { return a.layout == b.layout; });
    merge(history.contents, [](const ContentRecord& a, const ContentRecord& b) {
        return a.state == b.state && a.owner == b.owner && a.certainty == b.certainty;
    });
}

// Only undefined and owned parts have records, and no two of them overlap.
const ContentRecord* why_undefined(const History& history, const Region& region) {
    uint64_t left = subresources(region);
    const ContentRecord* last = history.contents.find(region, [&](const ContentRecord& record) {
        if (record.state == State::Defined) return true;
        left -= subresources(record.region.clipped_to(region));
        return left == 0;
    });
    return left == 0 ? last : nullptr;
}

void set_layout(Resource& image, const Region& region, Layout layout, const Origin& cause) {
    const Memory* memory = image.memory();
    if (static_cast<const Image&>(image).initial_layout == kAnyLayout || (memory != nullptr && memory->external))
        return;
    LayoutRecord& record = image.history->layouts.take(region);
    record.layout = layout;
    record.cause = cause;
}

}  // namespace fencepost
