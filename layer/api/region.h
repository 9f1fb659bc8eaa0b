#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace fencepost {

// From `begin` up to, but not including, `end`. The default is everything.
template <typename T>
struct Interval {
    static constexpr T kMost = std::numeric_limits<T>::max();

    // A count too great to fit, such as VK_WHOLE_SIZE, runs to the end.
    static Interval of(uint64_t first, uint64_t count) {
        const T begin = static_cast<T>(std::min<uint64_t>(first, kMost));
        return {begin, count > uint64_t{kMost} - begin ? kMost : static_cast<T>(begin + count)};
    }

    bool empty() const { return begin >= end; }
    T size() const { return empty() ? 0 : end - begin; }
    bool overlaps(const Interval& other) const { return !clipped_to(other).empty(); }
    bool contains(const Interval& other) const { return begin <= other.begin && other.end <= end; }
    Interval clipped_to(const Interval& other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }
    Interval moved_by(uint64_t offset) const { return of(begin + offset, size()); }

    // Takes this as relative to the start of `outer`.
    Interval inside(const Interval& outer) const { return moved_by(outer.begin).clipped_to(outer); }
    bool operator==(const Interval&) const = default;

    T begin = 0;
    T end = kMost;
};

using ByteRange = Interval<uint64_t>;

// Part of a buffer (`span` is bytes, the rest everything) or of an image (`span` is array layers).
struct Region {
    bool empty() const { return !overlaps(*this); }
    bool overlaps(const Region& other) const {
        return span.overlaps(other.span) && (aspects & other.aspects) != 0 && mips.overlaps(other.mips) &&
               x.overlaps(other.x) && y.overlaps(other.y) && z.overlaps(other.z);
    }
    bool contains(const Region& other) const {
        return span.contains(other.span) && (other.aspects & ~aspects) == 0 && mips.contains(other.mips) &&
               x.contains(other.x) && y.contains(other.y) && z.contains(other.z);
    }
    Region inside(const Region& outer) const {
        return {span.inside(outer.span), x.inside(outer.x),       y.inside(outer.y),
                z.inside(outer.z),       mips.inside(outer.mips), static_cast<uint16_t>(aspects & outer.aspects)};
    }
    Region whole_subresources() const { return {.span = span, .mips = mips, .aspects = aspects}; }
    bool operator==(const Region&) const = default;

    ByteRange span;
    Interval<uint32_t> x;
    Interval<uint32_t> y;
    Interval<uint16_t> z;
    Interval<uint8_t> mips;
    uint16_t aspects = 0xFFFF;
};

// How sure it is that an access happens: bound does not mean accessed.
enum class Grade : uint8_t { Possible, Declared, Certain };

// A transition changes an image's layout and keeps its contents, whatever they are worth.
enum class AccessKind : uint8_t { Read, Write, ReadWrite, Atomic, Transition, Release, Acquire };

// The parameters on which the two halves of an ownership transfer must agree.
struct Handover {
    bool changes_layout() const { return old_layout != new_layout; }
    bool operator==(const Handover&) const = default;

    uint32_t from_family = 0;
    uint32_t to_family = 0;
    int32_t old_layout = 0;
    int32_t new_layout = 0;
};

}  // namespace fencepost
