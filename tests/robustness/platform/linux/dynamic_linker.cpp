// Not on Windows: its loader lock has other rules; see the DllMain suite.

#include <dlfcn.h>
#include <link.h>

#include "harness/scenario.h"
#include "robustness/plugin.h"

using namespace fencepost;
using namespace fencepost::test;

namespace {

// Runs `body` while this thread holds both of the dynamic linker's locks.
void under_linker_locks(const std::function<void()>& body) {
    const std::string plugin = plugin_that_runs([&] {
        dl_iterate_phdr(
            [](dl_phdr_info*, size_t, void* work) {
                (*static_cast<const std::function<void()>*>(work))();
                return 1;
            },
            const_cast<std::function<void()>*>(&body));
    });
    ASSERT_NE(dlopen(plugin.c_str(), RTLD_NOW), nullptr) << dlerror();
}

}  // namespace

SCENARIO(Linker, AConstructorMayJoinAThreadThatHasAFinding, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        under_linker_locks([&] { spawn("worker", [&] { submit(graphics, {.fence = fence(true)}); }).join(); });
    });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_GT(expect_error("fence.submit-signaled").sides.back().stack.at(0).line, 0);
}

SCENARIO(Linker, AConstructorMayWaitLongerThanTheTimeout, .settings = {{"hang_timeout_ms", "50"}},
         .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        VkSemaphore loaded = timeline();
        const std::jthread loader = spawn("loader", [&] {
            await_finding("hang.stall");
            signal(loaded, 1);
        });
        under_linker_locks([&] { wait(loaded, 1); });
    });
    EXPECT_EQ(child.status, 0) << child.output;
}
