#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// A small single-threaded Vulkan program, as data. Objects are numbered slots; destroying one puts a new one there.
namespace fencepost::property {

inline constexpr uint8_t kQueues = 3;
inline constexpr uint8_t kEvents = 2;
inline constexpr uint8_t kFences = 2;
inline constexpr uint8_t kBinaries = 2;
inline constexpr uint8_t kTimelines = 2;
inline constexpr uint8_t kCommandBuffers = 4;
inline constexpr uint8_t kNone = 0xff;

// Bit masks. Neither of the two stages is logically before the other.
inline constexpr uint8_t kTransfer = 1;
inline constexpr uint8_t kCompute = 2;
inline constexpr uint8_t kAllStages = kTransfer | kCompute;
inline constexpr uint8_t kHostStage = 4;

struct Command {
    enum class Kind : uint8_t { Set, Reset, Wait, Barrier, Fill };  // every Fill writes the program's one buffer
    Kind kind = Kind::Fill;
    uint8_t event = 0;
    uint8_t source = 0;
    uint8_t destination = 0;

    bool names_event() const { return kind == Kind::Set || kind == Kind::Reset || kind == Kind::Wait; }
};

struct SemaphoreUse {
    bool timeline = false;
    uint8_t index = 0;
    uint8_t value = 0;
};

struct Batch {
    std::vector<SemaphoreUse> waits;
    std::vector<uint8_t> command_buffers;
    std::vector<SemaphoreUse> signals;
};

enum class Usage : uint8_t { Plain, Simultaneous, OneTime };

struct Call {
    enum class Kind : uint8_t {
        Record,
        Submit,
        WaitFence,
        PollFence,  // a poll repeats until it succeeds
        MissFence,  // a miss is one poll that cannot succeed yet
        ResetFence,
        WaitTimeline,
        PollTimeline,
        MissTimeline,
        SignalTimeline,
        SetEvent,
        ResetEvent,
        PollEvent,
        QueueIdle,
        DeviceIdle,
        ResetPool,
        FreeCommandBuffer,
        DestroyFence,
        DestroyBinary,
        DestroyTimeline,
        DestroyEvent,
        DestroyBuffer,
    };
    Kind kind = Kind::DeviceIdle;
    uint8_t object = 0;  // for a submit, the queue
    uint8_t value = 0;   // of a timeline, or the state of an event
    Usage usage = Usage::Plain;
    std::vector<Command> commands;
    std::vector<Batch> batches;
    uint8_t fence = kNone;
};

struct Program {
    bool late_gpu = false;
    bool submit2 = false;
    std::vector<Call> calls;
};

std::string describe(const Call& call);

}  // namespace fencepost::property
