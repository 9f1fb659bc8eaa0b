#include "api/region_map.h"

#include <utility>

#include "api/api.h"
#include "platform/compiler.h"

namespace fencepost {
namespace {

constexpr size_t kMostSpareNodes = 64;

// Each class holds lengths up to four times those of the one before.
uint32_t class_of(ByteRange interval) { return (std::bit_width(interval.size() | 1) - 1) / 2; }

// Where the first interval of a class that can overlap `interval` would start.
uint64_t earliest_start(ByteRange interval, uint32_t length_class) {
    return interval.begin - std::min(interval.begin, ~uint64_t{0} >> (62 - 2 * length_class));
}

// Moves each of 16 bits to twice its place.
uint64_t spread(uint32_t coordinate) {
    uint64_t bits = std::min(coordinate, 0xFFFFU);
    bits = (bits | bits << 8) & 0x00FF00FF;
    bits = (bits | bits << 4) & 0x0F0F0F0F;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

// Rises with each of its arguments, so the corners of a box bound all its texels.
uint64_t place_of(uint64_t layer, uint32_t mip, uint32_t x, uint32_t y) {
    return (std::min<uint64_t>(layer, 0xFFFFF) << 5 | std::min(mip, 31U)) << 32 | spread(y) << 1 | spread(x);
}

}  // namespace

ByteRange image_interval(const Region& region) {
    return {place_of(region.span.begin, region.mips.begin, region.x.begin, region.y.begin),
            place_of(region.span.end - 1, region.mips.end - 1, region.x.end - 1, region.y.end - 1) + 1};
}

size_t IntervalIndex::home_of(ByteRange interval) const {
    return scramble(interval.begin ^ scramble(interval.end) >> 20) >> 36 & (by_interval_.size() - 1);
}

inline size_t IntervalIndex::slot_of(ByteRange interval) const {
    size_t slot = home_of(interval);
    while (by_interval_[slot] != nullptr && by_interval_[slot]->interval != interval)
        slot = (slot + 1) & (by_interval_.size() - 1);
    return slot;
}

// The nodes behind it are placed again, so that no search ends at the gap.
void IntervalIndex::unlist(const Node& node) {
    size_t slot = slot_of(node.interval);
    by_interval_[slot] = nullptr;
    while (Node* moved = std::exchange(by_interval_[slot = (slot + 1) & (by_interval_.size() - 1)], nullptr))
        by_interval_[slot_of(moved->interval)] = moved;
}

void IntervalIndex::drop_empty_nodes(LengthClass& members) {
    node_count_ -= std::erase_if(members.nodes, [&](auto& each) {
        if (each.second.first == kNone) unlist(each.second);
        return each.second.first == kNone;
    });
}

FENCEPOST_NOINLINE IntervalIndex::Node& IntervalIndex::add_node(ByteRange interval) {
    const uint32_t length_class = class_of(interval);
    LengthClass& members = classes_[length_class];
    if (members.nodes.size() > 2 * members.entries + kMostSpareNodes) drop_empty_nodes(members);
    if (8 * node_count_ > by_interval_.size()) {
        for (Node* node : std::exchange(by_interval_, std::vector<Node*>(2 * by_interval_.size()))) {
            if (node != nullptr) by_interval_[slot_of(node->interval)] = node;
        }
    }

    bool alone = true;
    auto each = members.nodes.lower_bound(earliest_start(interval, length_class));
    for (; each != members.nodes.end() && each->first < interval.end; ++each) {
        if (each->second.interval.overlaps(interval)) alone = each->second.alone = false;
    }
    Node& node = members.nodes.emplace_hint(each, interval.begin, Node{interval, kNone, alone})->second;
    ++node_count_;
    by_interval_[slot_of(interval)] = &node;
    return node;
}

void IntervalIndex::push_back(ByteRange interval) {
    Node* const known = by_interval_[slot_of(interval)];
    Node& node = known != nullptr ? *known : add_node(interval);
    const auto entry = static_cast<uint32_t>(links_.size());
    append(links_, [&] { return Link{&node, kNone, node.first}; });
    if (node.first != kNone) links_[node.first].previous = entry;
    node.first = entry;
    ++classes_[class_of(interval)].entries;
    used_classes_ |= 1U << class_of(interval);
}

void IntervalIndex::erase(uint32_t entry) {
    const auto repoint = [&](const Link& link, uint32_t from_previous, uint32_t from_next) {
        (link.previous != kNone ? links_[link.previous].next : link.node->first) = from_previous;
        if (link.next != kNone) links_[link.next].previous = from_next;
    };
    const Link erased = links_[entry];
    repoint(erased, erased.next, erased.previous);
    if (entry + 1 != links_.size()) repoint(links_[entry] = links_.back(), entry, entry);
    links_.pop_back();
    const uint32_t length_class = class_of(erased.node->interval);
    if (--classes_[length_class].entries == 0) used_classes_ &= ~(1U << length_class);
}

const std::vector<uint32_t>& IntervalIndex::find(ByteRange interval, size_t most) {
    found_.clear();
    size_t limit = 0;
    const auto take = [&](const Node& node) {
        for (uint32_t entry = node.first; entry != kNone && found_.size() < limit; entry = links_[entry].next)
            found_.push_back(entry);
    };
    const Node* same = by_interval_[slot_of(interval)];
    for (uint32_t rest = used_classes_; rest != 0; rest &= rest - 1) {
        const auto length_class = static_cast<uint32_t>(std::countr_zero(rest));
        limit = found_.size() + std::min(most, links_.size());
        if (same != nullptr && length_class == class_of(interval) && same->alone) {
            take(*same);
            continue;
        }
        LengthClass& members = classes_[length_class];
        size_t empty_nodes = 0;
        for (auto each = members.nodes.lower_bound(earliest_start(interval, length_class));
             each != members.nodes.end() && each->first < interval.end && found_.size() < limit; ++each) {
            empty_nodes += each->second.first == kNone ? 1 : 0;
            if (each->second.interval.end > interval.begin) take(each->second);
        }
        // Dropping them costs no more than passing them has.
        passed_empty_nodes_ += empty_nodes;
        if (empty_nodes > kMostSpareNodes && passed_empty_nodes_ > members.nodes.size()) {
            drop_empty_nodes(members);
            passed_empty_nodes_ = 0;
            same = by_interval_[slot_of(interval)];
        }
    }
    if (found_.size() > 2) {
        std::ranges::sort(found_, std::greater());
    } else if (found_.size() == 2 && found_[0] < found_[1]) {
        std::swap(found_[0], found_[1]);
    }
    return found_;
}

}  // namespace fencepost
