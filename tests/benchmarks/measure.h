#pragma once

#include <array>
#include <chrono>
#include <string>

#include "benchmarks/family.h"

namespace fencepost::bench {

enum class Layer : uint8_t { None, Fencepost, KhronosThreads, KhronosDefault, KhronosSync };
inline constexpr std::array<std::string_view, 5> kLayerNames{"none", "fencepost", "threads", "default", "sync"};

inline bool is_khronos(Layer layer) { return layer >= Layer::KhronosThreads; }

struct Conditions {
    bool system_driver = false;
    std::string khronos_manifests;
    std::chrono::milliseconds duration{150};  // of the timed frames, which are never fewer than three
    std::chrono::seconds time_limit{30};      // for a whole measurement
};

// Trivially copyable, to come back from another process.
struct Measurement {
    enum class Outcome : uint8_t { Crashed, TimedOut, Unsupported, Failed, Measured };
    Outcome outcome = Outcome::Crashed;
    double ns_per_call = 0;
    std::array<char, 512> text{};  // the device and the layer's version, or what went wrong
};

// The time that all threads together spend on a call, in the median frame. Runs in a new process, because both layers
// keep process-wide state, and so that a crash or a hang costs one figure.
Measurement measure(const Family& family, Shape shape, Layer layer, const Conditions& conditions);

}  // namespace fencepost::bench
