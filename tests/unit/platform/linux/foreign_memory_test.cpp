// Not on Windows: it has a twin there, and no seccomp.

#include "platform/foreign_memory.h"

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <thread>
#include <vector>

namespace fencepost {
namespace {

void check_protected_and_unmapped_pages() {
    const auto page = static_cast<size_t>(getpagesize());
    const size_t size = 200 * page;
    auto* bytes = static_cast<uint8_t*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    std::iota(bytes, bytes + size, uint8_t{0});
    std::vector<uint8_t> copy(size);
    EXPECT_TRUE(is_readable(bytes, size));
    EXPECT_TRUE(read_if_accessible(copy.data(), bytes, size));
    EXPECT_TRUE(std::equal(copy.begin(), copy.end(), bytes));

    uint8_t* hole = bytes + 150 * page;
    const auto expect_hole = [&] {
        EXPECT_FALSE(is_readable(bytes, size));
        EXPECT_FALSE(is_readable(hole - 1, 2));
        EXPECT_FALSE(is_readable(hole + page - 1, 2));
        EXPECT_TRUE(is_readable(bytes + 1, 150 * page - 1));
        EXPECT_TRUE(is_readable(hole + page, page));
        EXPECT_TRUE(is_readable(hole, 0));
        EXPECT_FALSE(read_if_accessible(copy.data(), bytes, size));
        EXPECT_FALSE(read_if_accessible(copy.data(), hole, 1));
    };
    mprotect(hole, page, PROT_NONE);
    expect_hole();
    munmap(hole, page);
    expect_hole();
    munmap(bytes, size);
}

TEST(ForeignMemory, TellsProtectedAndUnmappedPages) { check_protected_and_unmapped_pages(); }

TEST(ForeignMemory, WorksWhereProcessVmCallsAreRefused) {
    // The filter applies to this thread alone.
    std::thread([] {
        sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                               BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 0, 1),
                               BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                               BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        const sock_fprog program{std::size(rules), rules};
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
            GTEST_SKIP() << "no seccomp";
        check_protected_and_unmapped_pages();
    }).join();
}

}  // namespace
}  // namespace fencepost
