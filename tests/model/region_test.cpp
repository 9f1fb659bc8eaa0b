#include <gtest/gtest.h>
#include <vulkan/vulkan_core.h>

#include <bitset>
#include <random>

#include "api/region_map.h"

namespace fencepost {
namespace {

// A resource small enough to list. Its *cells* are its bytes, or its texels of each aspect.
class SmallResource {
  public:
    static constexpr size_t kCells = 768;
    using Cells = std::bitset<kCells>;

    SmallResource(bool is_image, uint32_t seed) : is_image_(is_image), random_(seed) {}

    uint32_t below(uint32_t end) { return random_() % end; }

    Region any_box() {
        if (!is_image_) {
            const uint32_t begin = below(kCells);
            return {.span = ByteRange::of(begin, 1 + below(1U << below(9))).clipped_to({0, kCells})};
        }
        return {any<uint64_t>(3), any<uint32_t>(8), any<uint32_t>(4),
                any<uint16_t>(2), any<uint8_t>(2),  static_cast<uint16_t>(1 + below(3))};
    }

    Region any_striped(uint32_t period) {
        Region region = any_box();
        region.stripes = {period, below(period), 1 + below(period - 1)};
        return region;
    }

    Cells cells_of(const Region& region) const {
        Cells cells;
        for (uint32_t cell = 0; cell < kCells; ++cell)
            cells[cell] = is_image_ ? has_texel(region, cell) : has_byte(region, cell);
        return cells;
    }

  private:
    template <typename T>
    static bool has(const Interval<T>& interval, uint32_t at) {
        return interval.begin <= at && at < interval.end;
    }

    static bool has_byte(const Region& region, uint32_t byte) {
        const auto [period, phase, width] = region.stripes;
        return has(region.span, byte) && (period == 0 || (byte + period - phase) % period < width);
    }

    static bool has_texel(const Region& region, uint32_t cell) {
        return has(region.x, cell % 8) && has(region.y, cell / 8 % 4) && has(region.z, cell / 32 % 2) &&
               has(region.mips, cell / 64 % 2) && (region.aspects >> (cell / 128 % 2) & 1) != 0 &&
               has(region.span, cell / 256);
    }

    // As in the layer, one that reaches the edge runs on to the end.
    template <typename T>
    Interval<T> any(uint32_t size) {
        const uint32_t begin = below(size);
        const uint32_t end = begin + 1 + below(size - begin);
        return {static_cast<T>(begin), end == size ? Interval<T>::kMost : static_cast<T>(end)};
    }

    bool is_image_;
    std::mt19937 random_;
};

using Cells = SmallResource::Cells;

struct Entry {
    Region region;
    int number = 0;
};

TEST(Interval, WholeSizeRunsToTheEndWithoutWrapping) {
    EXPECT_EQ(ByteRange::of(16, VK_WHOLE_SIZE), (ByteRange{16, ByteRange::kMost}));
    EXPECT_EQ(ByteRange::of(16, VK_WHOLE_SIZE).moved_by(64), (ByteRange{80, ByteRange::kMost}));
    EXPECT_EQ(Interval<uint8_t>::of(2, VK_REMAINING_MIP_LEVELS), (Interval<uint8_t>{2, 255}));
}

TEST(Interval, NeighboursAndEmptyOnesDoNotOverlap) {
    EXPECT_FALSE(ByteRange::of(0, 16).overlaps(ByteRange::of(16, 16)));
    EXPECT_TRUE(ByteRange::of(0, 17).overlaps(ByteRange::of(16, 16)));
    EXPECT_FALSE(ByteRange::of(8, 0).overlaps(ByteRange::of(0, 16)));
}

TEST(Region, AnAccessThroughADescriptorIsMovedAndClippedToItsRange) {
    const Region access{.span = {4, 100}, .stripes = {16, 4, 8}};
    EXPECT_EQ(access.inside({.span = {30, 94}}), (Region{.span = {34, 94}, .stripes = {16, 2, 8}}));
}

TEST(Region, StripesOverlapExactlyWhereTheyShareAByte) {
    SmallResource buffer(false, 1);
    int overlapping = 0;
    for (int round = 0; round < 4000; ++round) {
        const uint32_t period = 2 + buffer.below(23);
        const Region first = buffer.any_striped(period);
        Region second = round % 3 == 0 ? buffer.any_box() : buffer.any_striped(round % 3 == 1 ? period : 12);
        second.span = ByteRange::of(first.span.begin + buffer.below(8), second.span.size());
        const Cells common = buffer.cells_of(first) & buffer.cells_of(second);
        ASSERT_EQ(first.overlaps(second), common.any()) << "round " << round;
        ASSERT_EQ(second.overlaps(first), common.any()) << "round " << round;
        ASSERT_TRUE(!second.contains(first) || common == buffer.cells_of(first)) << "round " << round;
        overlapping += common.any() ? 1 : 0;
    }
    EXPECT_GT(overlapping, 400);
    EXPECT_LT(overlapping, 3600);
}

class Ranges : public testing::TestWithParam<bool> {};

TEST_P(Ranges, BoxesAgreeWithTheirCells) {
    SmallResource resource(GetParam(), 2);
    for (int round = 0; round < 2000; ++round) {
        SCOPED_TRACE(round);
        const Region first = resource.any_box();
        const Region second = resource.any_box();
        const Cells ours = resource.cells_of(first);
        const Cells theirs = resource.cells_of(second);
        ASSERT_EQ(first.overlaps(second), (ours & theirs).any());
        ASSERT_EQ(first.contains(second), (theirs & ~ours).none());
        ASSERT_EQ(resource.cells_of(first.clipped_to(second)), ours & theirs);
        ASSERT_TRUE(((ours | theirs) & ~resource.cells_of(first.joined_with(second))).none());
        if (!first.overlaps(second)) continue;

        Cells outside;
        first.for_each_piece_outside(second, [&](const Region& piece) {
            const Cells cells = resource.cells_of(piece);
            EXPECT_TRUE(cells.any());
            EXPECT_TRUE((outside & cells).none());
            outside |= cells;
        });
        ASSERT_EQ(outside, ours & ~theirs);
    }
}

TEST_P(Ranges, EachCellOfAMapHasTheLastEntryAssignedToIt) {
    SmallResource resource(GetParam(), 3);
    RegionMap<Entry> map(GetParam());
    std::array<int, SmallResource::kCells> expected{};
    size_t longest = 0;
    for (int round = 1; round <= 400; ++round) {
        const Region region = resource.any_box();
        const bool erases = resource.below(5) == 0;
        if (erases) {
            map.update(region, [](const Entry&) { return Fate::Cut; });
        } else {
            map.take(region) = {region, round};
        }
        const Cells changed = resource.cells_of(region);
        for (size_t cell = 0; cell < expected.size(); ++cell) {
            if (changed[cell]) expected[cell] = erases ? 0 : round;
        }
        longest = std::max(longest, map.size());
        if (round % 10 != 0) continue;

        // Adding shows a cell that has two entries.
        std::array<int, SmallResource::kCells> actual{};
        for (const Entry& entry : map.all()) {
            const Cells cells = resource.cells_of(entry.region);
            for (size_t cell = 0; cell < actual.size(); ++cell) actual[cell] += cells[cell] ? entry.number : 0;
        }
        ASSERT_EQ(actual, expected) << "round " << round;
    }
    EXPECT_GT(longest, 24U) << "too short to have had an index";
}

TEST_P(Ranges, AMapVisitsEachOverlappingEntryOnce) {
    SmallResource resource(GetParam(), 4);
    RegionMap<Entry> map(GetParam());
    std::map<int, Cells> live;
    for (int round = 0; round < 1000; ++round) {
        SCOPED_TRACE(round);
        const Region added = resource.any_box();
        map.insert({added, round});
        live[round] = resource.cells_of(added);

        const Region asked = resource.any_box();
        const Cells cells = resource.cells_of(asked);
        std::vector<int> expected;
        for (const auto& [number, its_cells] : live) {
            if ((its_cells & cells).any()) expected.push_back(number);
        }
        ASSERT_EQ(map.find(asked, [](const Entry&) { return true; }) != nullptr, !expected.empty());

        std::vector<int> visited;
        map.update(asked, [&](const Entry& entry) {
            visited.push_back(entry.number);
            if (resource.below(20) != 0) return Fate::Keep;
            live.erase(entry.number);
            return Fate::Erase;
        });
        std::ranges::sort(visited);
        ASSERT_EQ(visited, expected);
        ASSERT_EQ(map.size(), live.size());
    }
    EXPECT_GT(map.size(), 24U) << "too short to have had an index";
}

TEST_P(Ranges, SweepingBoundsAMapAndKeepsWhatIsFresh) {
    RegionMap<Entry> map(GetParam());
    for (int number = 0; number < 1000; ++number) {
        map.sweep([&](const Entry& entry) { return entry.number < number - 5; });
        map.insert({{.span = ByteRange::of(number, 1)}, number});
        ASSERT_LT(map.size(), 50U);
        const Entry* oldest = map.find({.span = ByteRange::of(std::max(number - 5, 0), 1)}, [](auto&) { return true; });
        ASSERT_NE(oldest, nullptr);
        ASSERT_EQ(oldest->number, std::max(number - 5, 0));
    }
}

INSTANTIATE_TEST_SUITE_P(Of, Ranges, testing::Bool(), [](const auto& each) { return each.param ? "Image" : "Buffer"; });

}  // namespace
}  // namespace fencepost
