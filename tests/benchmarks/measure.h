#pragma once

#include <array>
#include <chrono>
#include <string>

#include "benchmarks/family.h"

namespace fencepost::bench {

enum class Layer : uint8_t { None, Fencepost, KhronosThreads, KhronosDefault, KhronosSync };
inline constexpr std::array<std::string_view, 5> kLayerNames{"none", "fencepost", "threads", "default", "sync"};

inline std::string_view name_of(Layer layer) { return kLayerNames[static_cast<size_t>(layer)]; }
inline bool is_khronos(Layer layer) { return layer >= Layer::KhronosThreads; }

struct Conditions {
    bool system_driver = false;
    std::string khronos_manifests;
    // Of Fencepost's timed frames. The others neither sample nor hold, so a quarter of it gives their mean.
    std::chrono::milliseconds duration{1000};
};

// Trivially copyable, to come back from another process.
struct Measurement {
    enum class Outcome : uint8_t { Crashed, TimedOut, Unsupported, Failed, Measured };
    Outcome outcome = Outcome::Crashed;
    double busy_ns = 0;            // of all threads together in the mean frame, without their waits for each other
    double wall_ns = 0;            // of the mean frame
    double worst_wall_ns = 0;      // of the slowest frame
    double peak_kib = 0;           // of the process's resident memory
    std::array<char, 512> text{};  // the device and the layer's version, or what went wrong
};

// Runs in a new process, because both layers keep process-wide state, and so that a crash or a hang costs one figure.
Measurement measure(const Family& family, Shape shape, Layer layer, const Conditions& conditions);

}  // namespace fencepost::bench
