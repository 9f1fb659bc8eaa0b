#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "driver/objects.h"

// The GPU itself. Every fence, semaphore, event and query is a counter, and a queue is a list of steps that wait for
// and write counters. All functions need the driver's mutex held.
namespace fencepost::gpu {

struct Counter : Object {
    uint64_t value = 0;
    uint32_t polls = 0;
    // For a binary semaphore: its nth wait passes once n signals have run.
    uint64_t signals_submitted = 0;
    uint64_t waits_submitted = 0;
};

struct Step {
    enum class Kind : uint8_t {
        Wait,       // until the counter is at least `value`
        WaitEvent,  // the same, but only under real blocking
        Store,
        Raise,  // never lowers the counter
        Increment,
        Work,
        EndOfSubmit,
    };
    Kind kind = Kind::Work;
    std::shared_ptr<Counter> counter;
    uint64_t value = 0;
    std::function<void()> work;
};
using Steps = std::vector<Step>;

struct Device : Object {
    bool lost = false;
    bool does_nothing = false;
    std::map<std::array<uint32_t, 3>, VkQueue> queues;  // by family, flags and index
};

struct Queue : Object {
    VkDevice device = VK_NULL_HANDLE;
    std::deque<Step> steps;
    bool running = false;
};

struct CommandBuffer : Object {
    VkCommandPool pool = VK_NULL_HANDLE;
    Steps steps;
};

// A fence or a semaphore.
struct Sync : Object {
    bool timeline = false;  // or a Direct3D fence
    std::shared_ptr<Counter> permanent = std::make_shared<Counter>();
    std::shared_ptr<Counter> temporary;

    const std::shared_ptr<Counter>& payload() const { return temporary ? temporary : permanent; }
};

// All memory has one.
struct KeyedMutex : Object {
    std::map<uint64_t, std::shared_ptr<Counter>> releases;  // by key
};

void record(VkCommandBuffer commands, Step step);
void add_wait(Steps& steps, VkSemaphore semaphore, uint64_t value = 0);
void add_signal(Steps& steps, VkSemaphore semaphore, uint64_t value = 0);
void add_signal(Steps& steps, VkFence fence);
// Of the keyed mutexes in a submit's pNext chain.
void add_mutex_acquires(Steps& steps, const void* chain);
void add_mutex_releases(Steps& steps, const void* chain);

// One call's worth of work. With no queue it runs on its own, as the presentation engine's does.
void enqueue(Steps steps, const std::shared_ptr<Queue>& queue = std::make_shared<Queue>());
// Call after the host has written a counter.
void host_changed_state();

// For FENCEPOST_GPU_MODE=late.
void start_late();
bool blocks_for_real();
bool is_lost(VkDevice device);
bool has_pending_write(const Counter& counter);

// What the host's looks do to a late GPU. `demand` says whether the counter has reached the value.
bool demand(Counter& counter, uint64_t value);
bool demand_idle(Queue& queue);
void demand_all_writes(Counter& counter);
void poll(Counter& counter, uint64_t least_value);

// Sleeps, with the mutex released, until `done` holds. Gives VK_SUCCESS, VK_TIMEOUT or VK_ERROR_DEVICE_LOST.
VkResult host_wait(VkDevice device, uint64_t timeout_ns, const std::function<bool()>& done);

struct Target {
    std::shared_ptr<Counter> counter;
    uint64_t value = 0;
};
// A timeout of zero is a poll.
VkResult wait_for_counters(VkDevice device, const std::vector<Target>& targets, bool all, uint64_t timeout_ns);

}  // namespace fencepost::gpu
