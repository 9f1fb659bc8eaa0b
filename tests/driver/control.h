#pragma once

#include <vulkan/vulkan_core.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#ifdef _WIN32
#define GPU_EXPORT __declspec(dllexport)
#else
#define GPU_EXPORT __attribute__((visibility("default")))
#endif

// A test's controls over the simulated GPU. They are thread-safe and apply to the whole process.
namespace fencepost::gpu {

// Long enough that only a broken test reaches it.
inline constexpr std::chrono::milliseconds kPatience{20'000};

// Puts every control back to its default, and forgets call counts and collisions.
GPU_EXPORT void reset();

enum class Progress : uint8_t {
    Immediate,  // work runs as soon as its waits are met
    Late,       // only what a host wait forces, or the third fruitless poll of one object
    Paused,     // only by run_submits and finish; host waits really block
};
GPU_EXPORT void set_progress(Progress progress);

// By default a wait for an unset event, an unsignalable binary semaphore or an unwritten query passes.
GPU_EXPORT void set_real_blocking(bool block);

// Runs the oldest `count` submit, bind or present calls of a queue, and what they wait for. False if they are stuck.
GPU_EXPORT bool run_submits(VkQueue queue, uint32_t count = 1);
// Runs all that can run.
GPU_EXPORT void finish();
// Runs everything, ignoring waits: the way out of a deadlock.
GPU_EXPORT void drain();
GPU_EXPORT size_t pending_submits(VkQueue queue);

// Returns once `count` threads sleep in host waits; false if that does not happen in time.
GPU_EXPORT bool wait_until_blocked(uint32_t count = 1, std::chrono::milliseconds timeout = kPatience);

// Signals as another API would, unseen by any layer. The value is for timelines.
GPU_EXPORT void signal_externally(VkSemaphore semaphore, uint64_t value = 0);
GPU_EXPORT void signal_externally(VkFence fence);
// Looks at a timeline as another API would. False if the GPU cannot get to the value now.
GPU_EXPORT bool await_externally(VkSemaphore semaphore, uint64_t value);
// A Win32 handle of a new, unsignaled fence or semaphore of another API.
GPU_EXPORT void* foreign_handle();
// Direct3D's side of the memory's keyed mutex. False if the GPU cannot release it with that key now.
GPU_EXPORT bool acquire_externally(VkDeviceMemory memory, uint64_t key);
GPU_EXPORT void release_externally(VkDeviceMemory memory, uint64_t key);
// For an exported file descriptor.
GPU_EXPORT void close_descriptor(int descriptor);

// From now on the device's submits, waits and polls give VK_ERROR_DEVICE_LOST, those under way too.
GPU_EXPORT void lose_device(VkDevice device);

// Acquire and present on it give VK_ERROR_OUT_OF_DATE_KHR; a present still consumes its semaphores.
GPU_EXPORT void make_out_of_date(VkSwapchainKHR swapchain);
// What surfaces give as minImageCount, 1 by default. The presentation engine keeps one image fewer than that.
GPU_EXPORT void set_min_image_count(uint32_t count);
// The next acquire gives this image, if it is free. Images otherwise rotate.
GPU_EXPORT void prefer_image(VkSwapchainKHR swapchain, uint32_t index);

// The `nth` call of `command` from now returns `result` and does nothing; "" counts every command with a result.
// A call still takes effect where the spec says so: VK_SUBOPTIMAL_KHR, and presents that lose their surface.
GPU_EXPORT void fail_call(std::string_view command, VkResult result, uint32_t nth = 1);
// How many failures have been asked for and not yet delivered.
GPU_EXPORT size_t failures_pending();

// Look-ups of the command give null. Call it before the device is created.
GPU_EXPORT void hide_command(std::string_view command);

enum class Handles : uint8_t {
    Unique,
    Recurring,  // a destroyed object's value goes to the next object of its type
    Shared,     // all samplers have one value; likewise views, layouts, pipelines and other objects with no state
};
GPU_EXPORT void set_handles(Handles handles);

GPU_EXPORT uint64_t call_count(std::string_view command);

// Two calls that were inside the driver at once and both needed one object to themselves.
struct Collision {
    uint64_t object = 0;  // for recording, the pool
    std::string first;
    std::string second;
};
// The first thousand.
GPU_EXPORT std::vector<Collision> collisions();

// Stops the next call of `command` inside the driver, until it is released or the gate is destroyed.
class GPU_EXPORT Gate {
  public:
    enum class When : uint8_t { BeforeEffect, AfterEffect };
    struct State;

    explicit Gate(std::string_view command, When when = When::BeforeEffect);
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate();

    // False if no call arrives in time.
    bool wait_until_reached(std::chrono::milliseconds timeout = kPatience);
    void release();

  private:
    std::shared_ptr<State> state_;
};

}  // namespace fencepost::gpu
