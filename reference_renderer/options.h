#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace renderer {

enum class Recording : uint8_t { kPrimary, kSecondary };

// The most that the renderer may use. It falls back down this list on a device that has less.
enum class QueuePlan : uint8_t { kFamilies, kOneFamily, kOne };

struct Options {
    uint64_t frames = 16;
    uint32_t threads = 4;
    uint32_t objects = 100;
    uint32_t width = 640;
    uint32_t height = 360;
    uint32_t wait_limit_seconds = 0;
    Recording recording = Recording::kPrimary;
    QueuePlan queues = QueuePlan::kFamilies;
    std::string device;
    std::string output;
    std::string break_name;
    bool window = false;
    bool benchmark = false;
    bool gpu_time = false;
    bool wide_barriers = false;
    bool list_breaks = false;
    bool one_triangle_draws = false;  // Set by the benchmark: the same work for the CPU, and little for the GPU.
};

// Returns an exit status if the program has nothing more to do: after --help, or a mistake that it has explained.
std::optional<int> parse_options(int argc, char** argv, Options& options);

}  // namespace renderer
