#include "api/region_map.h"

namespace fencepost {
namespace {

// Each class holds lengths up to four times those of the one before.
uint32_t class_of(ByteRange interval) { return (std::bit_width(interval.size() | 1) - 1) / 2; }
uint64_t longest_in(uint32_t length_class) { return ~uint64_t{0} >> (62 - 2 * length_class); }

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

void IntervalIndex::push_back(ByteRange interval) {
    const uint32_t length_class = class_of(interval);
    Sorted& sorted = classes_[length_class];
    const Entry entry{interval.end, static_cast<uint32_t>(places_.size())};
    Place& place = places_.emplace_back(Place{sorted.end(), length_class});
    used_classes_ |= 1U << length_class;
    if (!spare_) {
        place.node = sorted.emplace_hint(sorted.end(), interval.begin, entry);
        return;
    }
    spare_.key() = interval.begin;
    spare_.mapped() = entry;
    place.node =
        sorted.insert(after_spare_.length_class == length_class ? after_spare_.node : sorted.end(), std::move(spare_));
    spare_ = {};
}

void IntervalIndex::erase(uint32_t entry) {
    const Place place = places_[entry];
    Sorted& sorted = classes_[place.length_class];
    places_[entry] = places_.back();
    places_[entry].node->second.number = entry;
    places_.pop_back();
    after_spare_ = {std::next(place.node), place.length_class};
    spare_ = sorted.extract(place.node);
    if (sorted.empty()) used_classes_ &= ~(1U << place.length_class);
}

const std::vector<uint32_t>& IntervalIndex::find(ByteRange interval, size_t most) {
    found_.clear();
    for (uint32_t rest = used_classes_; rest != 0; rest &= rest - 1) {
        const auto length_class = static_cast<uint32_t>(std::countr_zero(rest));
        const Sorted& sorted = classes_[length_class];
        const uint64_t earliest = interval.begin - std::min(interval.begin, longest_in(length_class));
        const size_t limit = found_.size() + std::min(most, places_.size());
        for (auto each = sorted.lower_bound(earliest);
             each != sorted.end() && each->first < interval.end && found_.size() < limit; ++each) {
            if (each->second.end > interval.begin) found_.push_back(each->second.number);
        }
    }
    if (found_.size() > 1) std::ranges::sort(found_, std::greater());
    return found_;
}

}  // namespace fencepost
