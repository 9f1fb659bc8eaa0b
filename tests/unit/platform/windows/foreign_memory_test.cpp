#include "platform/foreign_memory.h"

#include <gtest/gtest.h>
#include <windows.h>

#include <numeric>
#include <vector>

namespace fencepost {
namespace {

TEST(ForeignMemory, TellsProtectedGuardedAndDecommittedPages) {
    constexpr size_t kPage = 4096;
    constexpr size_t kSize = 200 * kPage;
    auto* bytes = static_cast<uint8_t*>(VirtualAlloc(nullptr, kSize, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
    std::iota(bytes, bytes + kSize, uint8_t{0});
    std::vector<uint8_t> copy(kSize);
    EXPECT_TRUE(read_if_accessible(copy.data(), bytes, kSize));
    EXPECT_TRUE(std::equal(copy.begin(), copy.end(), bytes));

    uint8_t* hole = bytes + 150 * kPage;
    const auto expect_hole = [&] {
        EXPECT_FALSE(is_readable(hole - 1, 2));
        EXPECT_FALSE(is_readable(hole + kPage - 1, 2));
        EXPECT_TRUE(is_readable(bytes + 1, 150 * kPage - 1));
        EXPECT_TRUE(is_readable(hole + kPage, kPage));
        EXPECT_FALSE(read_if_accessible(copy.data(), bytes, kSize));
    };
    DWORD before = 0;
    VirtualProtect(hole, kPage, PAGE_READWRITE | PAGE_GUARD, &before);
    expect_hole();
    VirtualProtect(hole, kPage, PAGE_NOACCESS, &before);
    EXPECT_NE(before & PAGE_GUARD, 0U) << "the program's guard has been used up";
    expect_hole();
    VirtualFree(hole, kPage, MEM_DECOMMIT);
    expect_hole();
    VirtualFree(bytes, 0, MEM_RELEASE);
    EXPECT_FALSE(read_if_accessible(copy.data(), bytes, 1));
}

}  // namespace
}  // namespace fencepost
