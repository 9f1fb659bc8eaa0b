#include "driver/execution.h"

#include <algorithm>

#include "driver/control.h"

namespace fencepost::gpu {
namespace {

// A late GPU disappoints a poll or two, but a polling loop has to end.
constexpr uint32_t kPollsBeforeProgress = 3;
// Bounds the memory of a late GPU under a program that never waits.
constexpr size_t kMaxLateSteps = 1 << 20;
constexpr uint64_t kForeverNs = uint64_t{1} << 60;

struct Engine {
    Progress progress = Progress::Immediate;
    bool real_blocking = false;
    uint32_t blocked_threads = 0;
    std::vector<std::shared_ptr<Queue>> busy;  // holds every queue that has steps
};

Engine& engine() { return immortal<Engine>(); }

bool is_wait(const Step& step) { return step.kind == Step::Kind::Wait || step.kind == Step::Kind::WaitEvent; }

bool ends_submit(const Step& step) { return step.kind == Step::Kind::EndOfSubmit; }

void run_front(Queue& queue) {
    const Step& step = queue.steps.front();
    if (step.kind == Step::Kind::Store) step.counter->value = step.value;
    if (step.kind == Step::Kind::Raise) step.counter->value = std::max(step.counter->value, step.value);
    if (step.kind == Step::Kind::Increment) ++step.counter->value;
    if (step.kind == Step::Kind::Work) step.work();
    queue.steps.pop_front();
}

bool can_pass(const Step& step) {
    return !is_wait(step) || step.counter->value >= step.value ||
           (step.kind == Step::Kind::WaitEvent && !engine().real_blocking);
}

bool reach(Counter& counter, uint64_t value);

// Runs the first `count` steps, and as little of the other queues as their waits need.
bool run_steps(Queue& queue, size_t count) {
    queue.running = true;
    for (; count > 0; --count) {
        const Step& step = queue.steps.front();
        if (!can_pass(step) && !reach(*step.counter, step.value)) break;
        run_front(queue);
        driver_changed().notify_all();
    }
    // A submit whose last signal has run is over.
    if (!queue.steps.empty() && ends_submit(queue.steps.front())) run_front(queue);
    queue.running = false;
    return count == 0;
}

// Runs some queue through its next write of at least `least_value` to the counter, the lowest such write first.
bool run_next_write(const Counter& counter, uint64_t least_value) {
    const auto is_write = [&](const Step& step) {
        return step.counter.get() == &counter && !is_wait(step) &&
               (step.kind == Step::Kind::Increment || step.value >= least_value);
    };
    const auto next_write = [&](Queue& queue) {
        return std::find_if(queue.steps.begin(), queue.steps.end(), is_write);
    };

    std::multimap<uint64_t, Queue*> writers;
    for (const auto& queue : engine().busy) {
        if (queue->running) continue;
        if (const auto write = next_write(*queue); write != queue->steps.end())
            writers.emplace(write->value, queue.get());
    }
    for (const auto& [value, queue] : writers) {
        // A failed attempt on one queue may have moved another, even past its write.
        const auto write = next_write(*queue);
        if (write == queue->steps.end() || run_steps(*queue, write - queue->steps.begin() + 1)) return true;
    }
    return false;
}

bool reach(Counter& counter, uint64_t value) {
    while (counter.value < value && run_next_write(counter, value)) {
    }
    return counter.value >= value;
}

void run_all_that_can() {
    for (bool moved = true; moved;) {
        moved = false;
        for (const auto& queue : engine().busy) {
            for (; !queue->steps.empty() && can_pass(queue->steps.front()); moved = true) run_front(*queue);
        }
    }
}

bool is_late() { return engine().progress == Progress::Late; }

}  // namespace

void enqueue(Steps steps, const std::shared_ptr<Queue>& queue) {
    auto& busy = engine().busy;
    std::erase_if(busy, [](const auto& other) { return other->steps.empty(); });
    if (queue->steps.empty()) busy.push_back(queue);
    std::move(steps.begin(), steps.end(), std::back_inserter(queue->steps));
    queue->steps.push_back({Step::Kind::EndOfSubmit});
    if (is_late() && queue->steps.size() > kMaxLateSteps) run_steps(*queue, queue->steps.size() - kMaxLateSteps);
    host_changed_state();
}

void host_changed_state() {
    if (engine().progress == Progress::Immediate) run_all_that_can();
    driver_changed().notify_all();
}

void start_late() { engine().progress = Progress::Late; }

bool blocks_for_real() { return engine().real_blocking; }

bool is_lost(VkDevice device) { return get<Device>(device)->lost; }

bool has_pending_write(const Counter& counter) {
    for (const auto& queue : engine().busy) {
        for (const Step& step : queue->steps) {
            if (step.counter.get() == &counter && !is_wait(step)) return true;
        }
    }
    return false;
}

bool demand(Counter& counter, uint64_t value) { return is_late() ? reach(counter, value) : counter.value >= value; }

bool demand_idle(Queue& queue) { return is_late() ? run_steps(queue, queue.steps.size()) : queue.steps.empty(); }

void demand_all_writes(Counter& counter) {
    while (is_late() && run_next_write(counter, 0)) {
    }
}

void poll(Counter& counter, uint64_t least_value) {
    if (is_late() && ++counter.polls % kPollsBeforeProgress == 0) run_next_write(counter, least_value);
}

VkResult host_wait(VkDevice device, uint64_t timeout_ns, const std::function<bool()>& done) {
    const auto over = [&] { return is_lost(device) || done(); };
    bool in_time = over();
    if (!in_time && timeout_ns > 0) {
        ++engine().blocked_threads;
        driver_changed().notify_all();
        in_time =
            driver_changed().wait_for(driver_mutex(), std::chrono::nanoseconds(std::min(timeout_ns, kForeverNs)), over);
        --engine().blocked_threads;
    }
    if (is_lost(device)) return VK_ERROR_DEVICE_LOST;
    return in_time ? VK_SUCCESS : VK_TIMEOUT;
}

VkResult wait_for_counters(VkDevice device, const std::vector<Target>& targets, bool all, uint64_t timeout_ns) {
    const auto reached = [](const Target& target) { return target.counter->value >= target.value; };
    const auto forced = [&](const Target& target) {
        if (timeout_ns > 0) return demand(*target.counter, target.value);
        if (!reached(target)) poll(*target.counter, target.value);
        return reached(target);
    };
    return host_wait(device, timeout_ns, [&] {
        if (all) return std::all_of(targets.begin(), targets.end(), forced);
        return std::any_of(targets.begin(), targets.end(), reached) ||
               std::any_of(targets.begin(), targets.end(), forced);
    });
}

void set_progress(Progress progress) {
    const std::lock_guard lock(driver_mutex());
    engine().progress = progress;
    host_changed_state();
}

void set_real_blocking(bool block) {
    const std::lock_guard lock(driver_mutex());
    engine().real_blocking = block;
    host_changed_state();
}

bool run_submits(VkQueue queue, uint32_t count) {
    const std::lock_guard lock(driver_mutex());
    const auto state = get<Queue>(queue);
    for (; count > 0; --count) {
        const auto end = std::find_if(state->steps.begin(), state->steps.end(), ends_submit);
        if (end == state->steps.end() || !run_steps(*state, end - state->steps.begin() + 1)) return false;
    }
    return true;
}

void finish() {
    const std::lock_guard lock(driver_mutex());
    run_all_that_can();
    driver_changed().notify_all();
}

void drain() {
    const std::lock_guard lock(driver_mutex());
    run_all_that_can();
    for (const auto& queue : engine().busy) {
        while (!queue->steps.empty()) run_front(*queue);
    }
    driver_changed().notify_all();
}

size_t pending_submits(VkQueue queue) {
    const std::lock_guard lock(driver_mutex());
    const auto state = get<Queue>(queue);
    return std::count_if(state->steps.begin(), state->steps.end(), ends_submit);
}

bool wait_until_blocked(uint32_t count, std::chrono::milliseconds timeout) {
    const std::lock_guard lock(driver_mutex());
    return driver_changed().wait_for(driver_mutex(), timeout, [&] { return engine().blocked_threads >= count; });
}

void lose_device(VkDevice device) {
    const std::lock_guard lock(driver_mutex());
    const auto state = get<Device>(device);
    state->lost = true;
    for (const auto& [position, queue] : state->queues) get<Queue>(queue)->steps.clear();
    driver_changed().notify_all();
}

}  // namespace fencepost::gpu
