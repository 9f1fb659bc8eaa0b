#include "driver/call.h"

#include <algorithm>
#include <unordered_map>

#include "driver/execution.h"

namespace fencepost::gpu {

struct Gate::State {
    std::string command;
    When when = When::BeforeEffect;
    bool reached = false;
    bool released = false;
};

namespace {

constexpr size_t kMaxCollisions = 1000;

struct Failure {
    std::string command;
    VkResult result = VK_SUCCESS;
    uint32_t calls_left = 0;
};

struct Controls {
    std::vector<Failure> failures;
    std::vector<std::string> hidden;
    std::vector<Collision> collisions;
    std::unordered_map<std::string_view, uint64_t> counts;
};

struct Traffic {
    std::vector<const Call*> inside;
    std::vector<std::shared_ptr<Gate::State>> gates;
};

std::optional<VkResult> take_failure(std::string_view command) {
    auto& failures = immortal<Controls>().failures;
    std::optional<VkResult> result;
    for (Failure& failure : failures) {
        if ((failure.command.empty() || failure.command == command) && --failure.calls_left == 0) {
            result = failure.result;
        }
    }
    std::erase_if(failures, [](const Failure& failure) { return failure.calls_left == 0; });
    return result;
}

}  // namespace

Call::Call(std::string_view command, bool has_result, std::span<const uint64_t> claims) : command_(command) {
    const std::lock_guard lock(driver_mutex());
    for (const uint64_t claim : claims) {
        if (claim == 0) continue;
        const auto object = find_object(claim);
        if (const auto* command_buffer = dynamic_cast<const CommandBuffer*>(object.get())) {
            claims_.push_back(value_of(command_buffer->pool));
        } else if (const auto* device = dynamic_cast<const Device*>(object.get())) {
            for (const auto& [position, queue] : device->queues) claims_.push_back(value_of(queue));
        } else {
            claims_.push_back(claim);
        }
    }
    note_collisions();
    immortal<Traffic>().inside.push_back(this);
    ++immortal<Controls>().counts[command];
    if (has_result) failure_ = take_failure(command);
    stop_at_gate(Gate::When::BeforeEffect);
}

Call::~Call() {
    const std::lock_guard lock(driver_mutex());
    stop_at_gate(Gate::When::AfterEffect);
    std::erase(immortal<Traffic>().inside, this);
}

bool Call::takes_effect() const {
    if (!failure_ || failure_ == VK_SUBOPTIMAL_KHR) return true;
    return command_ == "vkQueuePresentKHR" &&
           (failure_ == VK_ERROR_OUT_OF_DATE_KHR || failure_ == VK_ERROR_SURFACE_LOST_KHR ||
            failure_ == VK_ERROR_FULL_SCREEN_EXCLUSIVE_MODE_LOST_EXT);
}

void Call::note_collisions() const {
    auto& collisions = immortal<Controls>().collisions;
    for (const Call* other : immortal<Traffic>().inside) {
        const auto both =
            std::find_first_of(claims_.begin(), claims_.end(), other->claims_.begin(), other->claims_.end());
        if (both != claims_.end() && collisions.size() < kMaxCollisions) {
            collisions.push_back({*both, std::string(other->command_), std::string(command_)});
        }
    }
}

void Call::stop_at_gate(Gate::When when) const {
    // The copy keeps the state alive while the gate's owner destroys it.
    for (std::shared_ptr gate : immortal<Traffic>().gates) {  // NOLINT(performance-for-range-copy)
        if (gate->reached || gate->when != when || gate->command != command_) continue;
        gate->reached = true;
        driver_changed().notify_all();
        driver_changed().wait(driver_mutex(), [&] { return gate->released; });
        return;
    }
}

Gate::Gate(std::string_view command, When when) : state_(std::make_shared<State>(State{std::string(command), when})) {
    const std::lock_guard lock(driver_mutex());
    immortal<Traffic>().gates.push_back(state_);
}

Gate::~Gate() { release(); }

bool Gate::wait_until_reached(std::chrono::milliseconds timeout) {
    const std::lock_guard lock(driver_mutex());
    return driver_changed().wait_for(driver_mutex(), timeout, [&] { return state_->reached; });
}

void Gate::release() {
    const std::lock_guard lock(driver_mutex());
    state_->released = true;
    std::erase(immortal<Traffic>().gates, state_);
    driver_changed().notify_all();
}

void fail_call(std::string_view command, VkResult result, uint32_t nth) {
    const std::lock_guard lock(driver_mutex());
    immortal<Controls>().failures.push_back({std::string(command), result, nth});
}

size_t failures_pending() {
    const std::lock_guard lock(driver_mutex());
    return immortal<Controls>().failures.size();
}

void hide_command(std::string_view command) {
    const std::lock_guard lock(driver_mutex());
    immortal<Controls>().hidden.emplace_back(command);
}

bool is_hidden(std::string_view command) {
    const std::lock_guard lock(driver_mutex());
    const auto& hidden = immortal<Controls>().hidden;
    return std::find(hidden.begin(), hidden.end(), command) != hidden.end();
}

uint64_t call_count(std::string_view command) {
    const std::lock_guard lock(driver_mutex());
    const auto& counts = immortal<Controls>().counts;
    const auto found = counts.find(command);
    return found == counts.end() ? 0 : found->second;
}

std::vector<Collision> collisions() {
    const std::lock_guard lock(driver_mutex());
    return immortal<Controls>().collisions;
}

void reset() {
    set_progress(Progress::Immediate);
    set_real_blocking(false);
    set_handles(Handles::Unique);
    set_min_image_count(1);
    const std::lock_guard lock(driver_mutex());
    immortal<Controls>() = {};
}

}  // namespace fencepost::gpu
