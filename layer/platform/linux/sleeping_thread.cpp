#include <cstdlib>
#include <string>

#include "platform/linux/short_file.h"
#include "platform/stack_walk.h"

namespace fencepost::platform {

std::vector<uintptr_t> stack_of_sleeping_thread(uint64_t system_id) {
    // The call's number and arguments, then the stack pointer and the next instruction; or "running".
    const std::string path = "/proc/self/task/" + std::to_string(system_id) + "/syscall";
    ShortText before{};
    if (!read_short_file(path.c_str(), before)) return {};
    const std::string_view line = before.data();
    const size_t last = line.rfind(" 0x");
    const size_t second_last = last != std::string_view::npos && last > 0 ? line.rfind(" 0x", last - 1) : last;
    if (second_last == last || second_last == std::string_view::npos) return {};
    StackWalk walk({std::strtoull(&before[last], nullptr, 16), std::strtoull(&before[second_last], nullptr, 16)},
                   StackWalk::Owner::AnotherThread);
    std::vector<uintptr_t> stack = walk.to_the_end();
    ShortText after{};
    if (!read_short_file(path.c_str(), after) || after != before) stack.clear();
    return stack;
}

}  // namespace fencepost::platform
