#pragma once

#include <optional>

#include "property/executions.h"

namespace fencepost::property {

// Says, call by call, which hazards a program can run into. It is written from the specification and docs/rules.md,
// and shares nothing with the layer.
class Oracle {
  public:
    // False if the call makes no sense here, such as a wait that would never end. The oracle is then of no more use.
    bool apply(const Call& call);
    // The next call on the way to an idle device, for a program that has no hazard so far. None once it is there.
    std::optional<Call> next_closing_call() const;

    const Executions& executions() const { return device_; }
    // What the layer may report, but need not.
    Hazards tolerated() const { return device_.tolerated | permitted_; }
    // The first hazard ends a program: what the device does after it is undefined.
    bool has_ended() const { return device_.hazards.any() || device_.tolerated.any(); }
    bool has_blocked_work() const { return !device_.can_run(device_.submitted()); }

  private:
    struct CommandBuffer {
        enum class Phase : uint8_t { Empty, Executable, Invalid };
        Phase phase = Phase::Empty;
        Usage usage = Usage::Plain;
        uint8_t length = 0;
        std::array<Command, 6> commands;
    };
    // One submission of a command buffer.
    struct Run {
        uint8_t command_buffer = 0;
        uint8_t end = 0;  // one past its last operation
        Operations commands = 0;
        Operations finish = 0;
        bool seen_by_event = false;
    };
    struct Fence {
        bool signaled_or_pending = false;
        Operations signal = 0;
    };

    void flag_if(bool condition, Hazard hazard);
    template <typename Predicate>
    bool any_pending_run(const Predicate& matches) const;
    bool is_pending(uint8_t command_buffer) const;
    bool wait_for(Operations operations);
    void empty_command_buffer(uint8_t index);
    void check_destroyed(Operations uses);
    template <typename Predicate>
    void destroy_recorded(Operations uses, const Predicate& names_it);

    bool submit(const Call& call);
    uint8_t add(Operation operation);
    void add_waits(Operation start, const std::vector<SemaphoreUse>& waits);
    bool add_command_buffer(const Operation& place, uint8_t index);
    void add_command(Operation operation);
    Operations add_signals(Operation finish, const std::vector<SemaphoreUse>& signals);
    Operations earlier_in_scope(Operations earlier, uint8_t stages) const;

    void check_for_deadlock();
    std::optional<Call> helping_call() const;
    void signal_from_host(uint8_t timeline, uint8_t value);
    void write_event_from_host(uint8_t event, bool set);
    bool poll_event(uint8_t event, bool set);

    Executions device_;
    uint8_t submits_ = 0;
    Hazards permitted_;  // like the tolerated ones, but the program goes on
    Operations starts_ = 0;
    Operations commands_ = 0;
    Operations dependencies_ = 0;  // barriers and event waits
    Operations consumed_[kBinaries]{};
    Operations binary_waits_[kBinaries]{};
    Operations timeline_waits_[kTimelines]{};
    std::array<CommandBuffer, kCommandBuffers> command_buffers_;
    std::array<Fence, kFences> fences_;
    std::vector<Run> runs_;
};

}  // namespace fencepost::property
