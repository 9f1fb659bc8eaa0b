// Not on Windows: it has no FIFO, and ends other threads before the layer learns of an exit.

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "harness/scenario.h"

using namespace fencepost;
using namespace fencepost::test;

SCENARIO(Process, ExitWaitsForAFindingThatIsBeingLogged, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        // The JSON log comes first, and a full pipe stops the worker there for a while.
        const std::string pipe = sandbox->path("pipe");
        ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
        const int reader = ::open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
        const int capacity = fcntl(reader, F_GETPIPE_SZ);
        restart({{"log_json", pipe}});
        const auto queued = [reader] {
            int bytes = 0;
            ioctl(reader, FIONREAD, &bytes);
            return bytes;
        };
        VkFence signaled = named(fence(true), std::string(2 * capacity, 'x'));
        spawn("worker", [=, this] { submit(graphics, {.fence = signaled}); }).detach();
        while (queued() < capacity / 2) std::this_thread::yield();
        std::exit(0);
    });
    EXPECT_EQ(child.status, 0) << child.output;
    const std::string text = sandbox->text_log();
    EXPECT_LT(text.find("error: fence.submit-signaled"), text.find("summary: 1 error"));
}
