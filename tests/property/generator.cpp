#include "property/generator.h"

#include <algorithm>
#include <random>
#include <stdexcept>

#include "property/oracle.h"

namespace fencepost::property {
namespace {

using Kind = Call::Kind;

constexpr size_t kMostStates = 200;
constexpr uint32_t kMostAttempts = 80;

// Each program uses only some features, so that a few calls are enough to make them meet.
enum Feature : uint8_t { Events = 1, Fences = 2, Binaries = 4, Timelines = 8, Fills = 16, Lifetimes = 32 };

struct Choice {
    Kind kind;
    uint8_t weight;
    uint8_t features;
    uint8_t objects;
};

constexpr Choice kChoices[] = {
    {Kind::Submit, 40, 0, kQueues},
    {Kind::WaitFence, 5, Fences, kFences},
    {Kind::PollFence, 3, Fences, kFences},
    {Kind::MissFence, 1, Fences, kFences},
    {Kind::ResetFence, 6, Fences, kFences},
    {Kind::WaitTimeline, 5, Timelines, kTimelines},
    {Kind::PollTimeline, 2, Timelines, kTimelines},
    {Kind::MissTimeline, 1, Timelines, kTimelines},
    {Kind::SignalTimeline, 5, Timelines, kTimelines},
    {Kind::SetEvent, 3, Events, kEvents},
    {Kind::ResetEvent, 5, Events, kEvents},
    {Kind::PollEvent, 4, Events, kEvents},
    {Kind::QueueIdle, 3, 0, kQueues},
    {Kind::DeviceIdle, 1, 0, 1},
    {Kind::ResetPool, 1, Lifetimes, 1},
    {Kind::FreeCommandBuffer, 3, Lifetimes, kCommandBuffers},
    {Kind::DestroyFence, 2, Lifetimes | Fences, kFences},
    {Kind::DestroyBinary, 3, Lifetimes | Binaries, kBinaries},
    {Kind::DestroyTimeline, 2, Lifetimes | Timelines, kTimelines},
    {Kind::DestroyEvent, 3, Lifetimes | Events, kEvents},
    {Kind::DestroyBuffer, 3, Lifetimes | Fills, 1},
};

uint8_t features_for(Hazard hazard) {
    if (hazard <= WaitMismatch) return Events;
    if (hazard <= DestroyedInUse) return Lifetimes | Fills;
    if (hazard <= FenceSubmitInUse) return Fences;
    if (hazard <= DoubleSignal) return Binaries;
    return hazard == MemoryRace ? Fills : Timelines;
}

bool is_wait(const Call& call) {
    constexpr Kind kWaits[] = {Kind::WaitFence, Kind::PollFence, Kind::WaitTimeline, Kind::PollTimeline,
                               Kind::PollEvent, Kind::QueueIdle, Kind::DeviceIdle};
    return std::ranges::count(kWaits, call.kind) > 0;
}

void run_to_the_end(Oracle& oracle, std::vector<Call>& calls) {
    while (!oracle.has_ended()) {
        const std::optional<Call> call = oracle.next_closing_call();
        if (!call) break;
        if (!oracle.apply(*call)) throw std::logic_error("the oracle cannot finish a program that it calls legal");
        calls.push_back(*call);
    }
}

Case close(Program program, Oracle oracle) {
    run_to_the_end(oracle, program.calls);
    return {std::move(program), oracle.executions().hazards, oracle.tolerated(), oracle.has_blocked_work()};
}

// Proposes random calls and keeps those that the oracle finds legal. So programs run along the edge of what is allowed.
// Some also keep, as their last call, one that has a hazard chosen in advance.
class Generator {
  public:
    explicit Generator(uint64_t seed) : random_(seed * 0x9e3779b97f4a7c15 >> 33) {}

    Case run() {
        Program program{.late_gpu = chance(50), .submit2 = chance(50)};
        features_ = below(64) | (chance(50) ? Timelines : Binaries);
        Hazards wanted;
        if (chance(85)) {
            const auto hazard = static_cast<Hazard>(below(OtherRule));
            wanted.set(hazard);
            features_ |= features_for(hazard);
        }
        event_count_ = 1 + below(kEvents);
        for (uint8_t& stages : set_stages_) stages = any_stages();
        const size_t legal_calls = below(12);
        const size_t length = legal_calls + 6 + below(14);

        Oracle oracle;
        Oracle trial;
        for (uint32_t attempt = 0; attempt < kMostAttempts && program.calls.size() < length; ++attempt) {
            const std::vector<Call> calls = propose(oracle.executions());
            trial = oracle;
            const auto applies = [&](const Call& call) { return !trial.has_ended() && trial.apply(call); };
            if (!std::all_of(calls.begin(), calls.end(), applies)) continue;
            const Executions& outcome = trial.executions();
            if (outcome.states.size() > kMostStates) continue;
            if (trial.has_ended() && !(program.calls.size() >= legal_calls && makes_an_ending(outcome, wanted)))
                continue;
            if (is_wait(calls.back()) && outcome.surely_done == oracle.executions().surely_done && chance(85)) continue;
            if (calls.back().kind == Kind::Submit && !trial.has_ended() && !is_worth_holding(trial, wanted)) continue;
            std::swap(oracle, trial);
            program.calls.insert(program.calls.end(), calls.begin(), calls.end());
            if (oracle.has_ended()) break;
        }
        return close(std::move(program), std::move(oracle));
    }

  private:
    // The standard distributions differ between libraries.
    uint8_t below(uint32_t bound) { return (random_() >> 8) % bound; }
    bool chance(uint32_t percent) { return below(100) < percent; }
    bool uses(uint8_t features) const { return (features_ & features) == features; }
    uint8_t any_stages() { return 1 + below(kAllStages); }

    // Mostly one hazard alone, so that a second cannot hide a miss.
    bool makes_an_ending(const Executions& outcome, const Hazards& wanted) {
        if (outcome.hazards.none()) return chance(5);
        return outcome.hazards == wanted || ((outcome.hazards & wanted).any() && chance(10));
    }

    // Blocked work shows its hazards only when it is let go, and most random work has several.
    bool is_worth_holding(const Oracle& oracle, const Hazards& wanted) {
        if (!oracle.has_blocked_work() || chance(10)) return true;
        Oracle ahead = oracle;
        std::vector<Call> closing;
        run_to_the_end(ahead, closing);
        return (ahead.executions().hazards & ~wanted).none();
    }

    // At, or a little past, the highest value in sight.
    uint8_t near_value(const Executions& device, uint8_t timeline) {
        const uint8_t highest = device.timeline_value(timeline, chance(70) ? device.submitted() : device.possibly_done);
        return std::max(1, highest - 1 + below(5));
    }

    Command command() {
        if (!uses(Events) || (uses(Fills) && chance(25))) return {Command::Kind::Fill};
        const uint8_t event = below(event_count_);
        const uint8_t pick = below(100);
        if (pick < 32) return {Command::Kind::Set, event, set_stages_[event]};
        if (pick < 56) return {Command::Kind::Reset, event, any_stages()};
        if (pick < 86) return {Command::Kind::Wait, event, chance(15) ? kHostStage : set_stages_[event], any_stages()};
        return {Command::Kind::Barrier, 0, any_stages(), any_stages()};
    }

    Call record(uint8_t command_buffer) {
        Call call{Kind::Record, command_buffer};
        if (chance(40)) call.usage = chance(70) ? Usage::Simultaneous : Usage::OneTime;
        call.commands.resize(uses(Events) ? 1 + below(4) : uses(Fills) && chance(70));
        for (Command& slot : call.commands) slot = command();
        return call;
    }

    std::vector<SemaphoreUse> semaphores(const Executions& device, bool signals) {
        std::vector<SemaphoreUse> chosen;
        while (chosen.size() < 2 && chance(chosen.empty() ? (signals ? 60 : 45) : 20)) {
            if (uses(Timelines) && (!uses(Binaries) || chance(50))) {
                const uint8_t timeline = below(kTimelines);
                const uint8_t value = near_value(device, timeline);
                chosen.push_back({true, timeline, static_cast<uint8_t>(signals ? value + 1 : std::max(1, value - 1))});
            } else {
                chosen.push_back({false, below(kBinaries)});
            }
        }
        return chosen;
    }

    // A submit comes with the recordings that it needs, except when it reuses older ones.
    std::vector<Call> submit(const Executions& device, uint8_t queue) {
        if (!uses(Events) || chance(50)) queue_ = queue;
        std::vector<Call> calls;
        Call call{Kind::Submit, queue_};
        call.batches.resize(chance(80) ? 1 : below(3));
        for (Batch& batch : call.batches) {
            batch.waits = semaphores(device, false);
            batch.signals = semaphores(device, true);
            batch.command_buffers.resize(chance(65) ? 1 : below(3));
            for (uint8_t& command_buffer : batch.command_buffers) {
                command_buffer = below(kCommandBuffers);
                if (chance(75)) calls.push_back(record(command_buffer));
            }
        }
        if (uses(Fences) && chance(50)) call.fence = below(kFences);
        calls.push_back(std::move(call));
        return calls;
    }

    std::vector<Call> propose(const Executions& device) {
        const Choice* choice = nullptr;
        while (!choice || !uses(choice->features) || below(kChoices[0].weight) >= choice->weight) {
            choice = &kChoices[below(std::size(kChoices))];
        }
        Call call{choice->kind, below(choice->objects)};
        switch (call.kind) {
            case Kind::Submit:
                return submit(device, call.object);
            case Kind::WaitTimeline:
                call.value = std::max(0, device.timeline_value(call.object, device.possibly_done) - below(3));
                break;
            case Kind::PollTimeline:
                call.value = device.timeline_value(call.object, device.possibly_done);
                break;
            case Kind::MissTimeline:
            case Kind::SignalTimeline:
                call.value = near_value(device, call.object);
                break;
            case Kind::PollEvent:
                call.value = chance(70);
                [[fallthrough]];
            case Kind::SetEvent:
            case Kind::ResetEvent:
                call.object %= event_count_;
                break;
            default:
                break;
        }
        return {call};
    }

    std::minstd_rand random_;
    uint8_t features_ = 0;
    uint8_t event_count_ = kEvents;
    uint8_t queue_ = 0;
    std::array<uint8_t, kEvents> set_stages_{};  // all sets of one event have the same mask
};

}  // namespace

Case generate(uint64_t seed) { return Generator(seed).run(); }

std::optional<Case> judge(const Program& program) {
    Oracle oracle;
    Program kept{program.late_gpu, program.submit2};
    for (const Call& call : program.calls) {
        if (oracle.has_ended()) break;
        if (!oracle.apply(call)) return std::nullopt;
        kept.calls.push_back(call);
    }
    return close(std::move(kept), std::move(oracle));
}

}  // namespace fencepost::property
