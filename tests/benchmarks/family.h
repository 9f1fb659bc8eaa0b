#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "harness/app.h"

namespace fencepost::bench {

struct Shape {
    uint32_t items = 0;  // in a frame, over all threads
    uint32_t threads = 1;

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
    std::string_view name;
    uint32_t items = 0;  // at the small size
    uint32_t calls_per_item = 1;
    Frame (*prepare)(test::App& app, Shape shape) = nullptr;  // null times App::open and close themselves
    bool once = false;                                        // a single frame on one thread, with no warm-up
};

std::span<const Family> recording_families();
std::span<const Family> host_families();

// Small zeroed buffers that share one allocation, which stays mapped only if asked.
inline constexpr VkDeviceSize kBufferSize = 256;
std::vector<test::Buffer> make_buffers(test::App& app, uint32_t count, VkBufferUsageFlags usage, bool mapped = false);

// Sets of one uniform buffer each.
std::vector<VkDescriptorSet> make_sets(test::App& app, VkDescriptorSetLayout layout,
                                       const std::vector<test::Buffer>& uniforms);

}  // namespace fencepost::bench
