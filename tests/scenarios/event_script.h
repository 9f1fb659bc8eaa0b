#pragma once

#include "harness/scenario.h"

// The life of one event as a list of steps. A script is played with both versions of the commands, and with its device
// commands spread over command buffers, secondaries and submits in several ways, none of which may change the verdict.
namespace fencepost::test::script {

using Stages = VkPipelineStageFlags;
inline constexpr Stages kAll = kAllCommands;
inline constexpr Stages kTop = VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT;
inline constexpr Stages kBottom = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
inline constexpr Stages kHost = VK_PIPELINE_STAGE_HOST_BIT;
inline constexpr Stages kCopy = VK_PIPELINE_STAGE_TRANSFER_BIT;
inline constexpr Stages kCompute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
inline constexpr Stages kVertex = VK_PIPELINE_STAGE_VERTEX_SHADER_BIT;
inline constexpr Stages kFragment = VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT;
inline constexpr Stages kColor = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
inline constexpr Stages kGraphics = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT;

struct Step {
    enum class Kind : uint8_t {
        Set,
        Wait,
        Reset,
        Barrier,
        Submit,
        Switch,
        Signal,
        After,
        HostSet,
        HostReset,
        HostSignal,
        Idle,
        Poll
    };
    Kind kind{};
    Stages source = 0;
    Stages destination = 0;
    uint64_t value = 0;
    VkQueue App::*queue = nullptr;
};

// Device commands.
constexpr Step set(Stages source = kCopy, Stages destination = kCompute) {
    return {Step::Kind::Set, source, destination};
}
constexpr Step wait(Stages source = kCopy, Stages destination = kCompute) {
    return {Step::Kind::Wait, source, destination};
}
constexpr Step reset(Stages source = kCompute) { return {Step::Kind::Reset, source}; }
constexpr Step barrier(Stages source = kAll, Stages destination = kAll) {
    return {Step::Kind::Barrier, source, destination};
}

// Each of the others first submits the commands before it. The values are those of one timeline.
inline constexpr Step kSubmit{Step::Kind::Submit};
inline constexpr Step kOnGraphics{.kind = Step::Kind::Switch, .queue = &App::graphics};
inline constexpr Step kOnGraphics2{.kind = Step::Kind::Switch, .queue = &App::graphics2};
inline constexpr Step kOnCompute{.kind = Step::Kind::Switch, .queue = &App::compute};
constexpr Step signal(uint64_t value, Stages source = kAll) { return {Step::Kind::Signal, source, 0, value}; }
constexpr Step after(uint64_t value, Stages destination = kAll) { return {Step::Kind::After, 0, destination, value}; }
constexpr Step host_signal(uint64_t value) { return {Step::Kind::HostSignal, 0, 0, value}; }
inline constexpr Step kHostSet{Step::Kind::HostSet};
inline constexpr Step kHostReset{Step::Kind::HostReset};
inline constexpr Step kIdle{Step::Kind::Idle};  // of the current queue
inline constexpr Step kPollUntilSet{.kind = Step::Kind::Poll, .value = VK_EVENT_SET};
inline constexpr Step kPollUntilReset{.kind = Step::Kind::Poll, .value = VK_EVENT_RESET};

enum class Only : uint8_t { Any, Sync1, Sync2, WholeSubmits };

struct Case {
    const char* name;
    std::initializer_list<Step> steps;
    Only only = Only::Any;
};

// Adds a test for each case, which must give exactly `finding`, once; or no error or warning, if that is empty.
bool add_cases(const char* suite, const char* finding, std::initializer_list<Case> cases,
               const char* file = __builtin_FILE(), int line = __builtin_LINE()) noexcept;

}  // namespace fencepost::test::script
