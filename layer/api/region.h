#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "api/caps.h"
#include "api/in_place.h"
#include "api/stripes.h"
#include "platform/compiler.h"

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
    bool overlaps(const Interval& other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
    bool contains(const Interval& other) const { return begin <= other.begin && other.end <= end; }
    Interval clipped_to(const Interval& other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }
    Interval joined_with(const Interval& other) const {
        return {std::min(begin, other.begin), std::max(end, other.end)};
    }
    Interval moved_by(uint64_t offset) const { return of(begin + offset, size()); }

    // Takes this as relative to the start of `outer`.
    Interval inside(const Interval& outer) const { return moved_by(outer.begin).clipped_to(outer); }
    bool operator==(const Interval&) const = default;

    T begin = 0;
    T end = kMost;
};

using ByteRange = Interval<uint64_t>;

// Part of a buffer (`span` and `stripes` are bytes, the rest everything) or of an image (`span` is array layers).
// A box that reaches an image's edge runs on to the end, so that whole subresources have one form.
struct Region {
    bool empty() const { return span.empty() || aspects == 0 || mips.empty() || x.empty() || y.empty() || z.empty(); }
    FENCEPOST_ALWAYS_INLINE bool overlaps(const Region& other) const {
        return mips.overlaps(other.mips) && span.overlaps(other.span) && (aspects & other.aspects) != 0 &&
               x.overlaps(other.x) && y.overlaps(other.y) && z.overlaps(other.z) &&
               ((!stripes && !other.stripes) || stripes_meet(other));
    }
    FENCEPOST_ALWAYS_INLINE bool contains(const Region& other) const {
        return span.contains(other.span) && (other.aspects & ~aspects) == 0 && mips.contains(other.mips) &&
               x.contains(other.x) && y.contains(other.y) && z.contains(other.z) &&
               (!stripes || stripes == other.stripes);
    }
    // Keeps its own stripes.
    FENCEPOST_ALWAYS_INLINE Region clipped_to(const Region& other) const {
        return {span.clipped_to(other.span),
                x.clipped_to(other.x),
                y.clipped_to(other.y),
                z.clipped_to(other.z),
                mips.clipped_to(other.mips),
                static_cast<uint16_t>(aspects & other.aspects),
                stripes};
    }
    // Takes this as relative to the start of `outer`.
    Region inside(const Region& outer) const {
        return {span.inside(outer.span),
                x.inside(outer.x),
                y.inside(outer.y),
                z.inside(outer.z),
                mips.inside(outer.mips),
                static_cast<uint16_t>(aspects & outer.aspects),
                stripes.moved_by(outer.span.begin)};
    }
    Region whole_subresources() const { return {.span = span, .mips = mips, .aspects = aspects}; }
    // The least box around both.
    Region joined_with(const Region& other) const {
        return {span.joined_with(other.span), x.joined_with(other.x),
                y.joined_with(other.y),       z.joined_with(other.z),
                mips.joined_with(other.mips), static_cast<uint16_t>(aspects | other.aspects)};
    }
    bool is_whole_subresources() const {
        return x == Interval<uint32_t>() && y == Interval<uint32_t>() && z == Interval<uint16_t>() && !stripes;
    }
    // Most that differ do so at once, and words compare faster than fields.
    FENCEPOST_ALWAYS_INLINE bool operator==(const Region& other) const {
        return span.begin == other.span.begin && mips.begin == other.mips.begin &&
               std::memcmp(this, &other, kBytesOfFields) == 0;
    }

    // Visits boxes that make up what is left once `hole`, which overlaps this, is taken out. Its stripes are ignored.
    template <typename Visit>
    void for_each_piece_outside(const Region& hole, Visit visit) const {
        Region rest = *this;
        if ((rest.aspects & ~hole.aspects) != 0) {
            Region piece = rest;
            piece.aspects &= ~hole.aspects;
            visit(piece);
            rest.aspects &= hole.aspects;
        }
        const auto cut = [&](auto axis) {
            if ((rest.*axis).begin < (hole.*axis).begin) {
                Region piece = rest;
                (rest.*axis).begin = (piece.*axis).end = (hole.*axis).begin;
                visit(piece);
            }
            if ((rest.*axis).end > (hole.*axis).end) {
                Region piece = rest;
                (rest.*axis).end = (piece.*axis).begin = (hole.*axis).end;
                visit(piece);
            }
        };
        cut(&Region::span);
        cut(&Region::mips);
        cut(&Region::z);
        cut(&Region::y);
        cut(&Region::x);
    }

    ByteRange span;
    Interval<uint32_t> x;
    Interval<uint32_t> y;
    Interval<uint16_t> z;
    Interval<uint8_t> mips;
    uint16_t aspects = 0xFFFF;
    Stripes stripes;

    static constexpr size_t kBytesOfFields =
        sizeof span + sizeof x + sizeof y + sizeof z + sizeof mips + sizeof aspects + sizeof stripes;

  private:
    bool stripes_meet(const Region& other) const;
};
static_assert(offsetof(Region, stripes) + sizeof(Stripes) == Region::kBytesOfFields, "padding would be compared");

}  // namespace fencepost
