#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "harness/app.h"

namespace fencepost::bench {

inline constexpr uint32_t kMaxThreads = 16;
inline constexpr uint32_t kLargeScale = 10;

struct Shape {
    uint32_t items = 0;  // in a frame, over all threads
    uint32_t threads = 1;
    // For a layer that takes a shader to access all that is bound. The calls stay the same; only their ranges narrow.
    bool exact_bindings = false;

    // A thread's items are those from first(thread) up to first(thread + 1).
    uint32_t first(uint32_t thread) const { return static_cast<uint32_t>(uint64_t{items} * thread / threads); }
};

// What is timed: all threads run `parallel` at once, then the main thread runs `serial`.
struct Frame {
    std::function<void(uint32_t thread)> parallel;
    std::function<void()> serial;
};

// Thrown by a family that this device cannot run.
struct Unsupported : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Family {
    enum class Kind : uint8_t {
        Calls,       // frames of a few kinds of call
        Once,        // a single frame on one thread, with no warm-up
        WholeFrame,  // frames as an engine makes them, which are not divided into calls
    };

    std::string_view name;
    uint32_t items = 0;  // at the small size
    uint32_t calls_per_item = 1;
    Frame (*prepare)(test::App& app, Shape shape) = nullptr;  // null times App::open and close themselves
    Kind kind = Kind::Calls;
};

inline bool is_whole_frame(const Family& family) { return family.kind == Family::Kind::WholeFrame; }

std::span<const Family> recording_families();
std::span<const Family> host_families();
std::span<const Family> graphics_frames();
std::span<const Family> compute_frames();

}  // namespace fencepost::bench
