// Two threads use one object, one long after the other. ThreadSanitizer makes the status 66 if it reports a race.

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <iostream>
#include <map>
#include <thread>

#include "harness/app.h"
#include "harness/sandbox.h"

using namespace fencepost::test;

namespace {

using Use = std::function<void(int thread)>;

std::map<std::string, Use> make_uses(App& app) {
    VkCommandPool pool = app.command_pool();
    const std::vector buffers{app.command_buffer({.pool = pool}), app.command_buffer({.pool = pool})};
    for (VkCommandBuffer commands : buffers) app.begin(commands);
    VkCommandBuffer finished = app.record({}, {.pool = pool});
    VkDescriptorSet set = app.descriptor_set(app.set_layout());
    VkDescriptorSet flagged =
        app.descriptor_set(app.set_layout({{.flags = VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT, .count = 100}}));
    VkBuffer data = app.buffer();
    VkEvent flag = app.event();
    VkFence done = app.fence();
    VkSemaphore progress = app.timeline();
    return {
        {"pool", [=](int thread) { vkCmdSetLineWidth(buffers[thread], 1); }},
        {"queue", [&app](int) { vkQueueSubmit(app.graphics, 0, nullptr, VK_NULL_HANDLE); }},
        {"set", [=, &app](int) { app.write(set, {.buffer = data}); }},
        {"event",
         [=, &app](int thread) { thread ? void(vkResetEvent(app.device, flag)) : app.set_event(buffers[0], flag); }},
        {"recording",
         [=, &app](int thread) {
             thread ? void(app.submit(app.graphics, buffers[0])) : void(vkEndCommandBuffer(buffers[0]));
         }},
        // These need no lock.
        {"reaper",
         [=, &app](int thread) {
             if (thread == 0) {
                 app.submit(app.graphics, {.commands = {finished}, .signals = {{progress, 1}}, .fence = done});
                 return;
             }
             app.wait(progress, 1);
             vkFreeCommandBuffers(app.device, pool, 1, &finished);
             app.reset(done);
         }},
        {"readers", [=, &app](int) { vkGetEventStatus(app.device, flag); }},
        {"siblings",
         [=, &app](int thread) {
             thread ? void(app.submit(app.graphics, finished)) : vkCmdSetLineWidth(buffers[0], 1);
         }},
        {"descriptors",
         [=, &app](int thread) {
             for (uint32_t element = thread; element < 100; element += 2) {
                 app.write(flagged, {.element = element, .buffer = data});
             }
         }},
        {"recycled",
         [&app](int) {
             const VkEventCreateInfo info{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
             VkEvent own = VK_NULL_HANDLE;
             check(vkCreateEvent(app.device, &info, nullptr, &own));
             vkSetEvent(app.device, own);
             vkDestroyEvent(app.device, own, nullptr);
         }},
    };
}

// Keeps calls apart in time and still orders nothing, since ThreadSanitizer sees neither relaxed atomics nor a bare
// futex as an edge. A waiter sleeps: spinning would push its call out of the history that gives the report its stack.
class Turns {
  public:
    void wait_for(int turn) {
        for (int now = current(); now != turn; now = current()) syscall(SYS_futex, &turn_, FUTEX_WAIT, now, nullptr);
    }
    void advance() {
        turn_.fetch_add(1, std::memory_order_relaxed);
        syscall(SYS_futex, &turn_, FUTEX_WAKE, INT_MAX);
    }

  private:
    int current() const { return turn_.load(std::memory_order_relaxed); }

    std::atomic<int> turn_ = 0;
};

void first_user(const Use& use) { use(0); }
void second_user(const Use& use) { use(1); }

int run(const std::string& object, bool locked) {
    const Sandbox sandbox;
    // The ordinary simulated GPU takes a mutex in every call, which would order the two threads.
    setenv("FENCEPOST_GPU_MODE", "null", 1);
    App app({.layers = {kLayerName}});
    const Use unlocked_use = make_uses(app).at(object);
    std::mutex mutex;
    const Use use = [&](int thread) {
        std::unique_lock lock(mutex, std::defer_lock);
        if (locked) lock.lock();
        unlocked_use(thread);
    };

    Turns turns;
    const auto take_turn = [&](int turn, void (*user)(const Use&)) {
        turns.wait_for(turn);
        user(use);
        turns.advance();
        turns.wait_for(2);
    };
    std::thread first(take_turn, 0, first_user);
    std::thread second(take_turn, 1, second_user);
    first.join();
    second.join();
    app.close();

    const Log log = sandbox.log();
    std::cout << sandbox.text_log();
    return log.starts.size() == 1 && log.findings.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

int main(int count, char** arguments) try {
    if (count != 3) throw std::invalid_argument("usage: tsan_application OBJECT unlocked|mutex");
    return run(arguments[1], arguments[2] == std::string("mutex"));
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
}
