#pragma once

#include "harness/app.h"
#include "harness/sandbox.h"
#include "property/hazard.h"
#include "property/program.h"

namespace fencepost::property {

// The layer's errors and warnings for one program.
struct Reported {
    Hazards rules;
    std::string text;
};

// Runs programs through the loader and the layer, on the simulated GPU.
class Runner {
  public:
    Runner();
    ~Runner();
    Reported run(const Program& program);

  private:
    template <typename Result, typename... Parameters>
    Result vk(Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) const;

    void open();
    void create_objects();
    void destroy_objects();
    void make(const Call& call);
    void record(const Call& call);
    void submit(const Call& call);
    void submit2(const Call& call);
    void create(Call::Kind destruction, uint8_t slot);
    void destroy(Call::Kind destruction, uint8_t slot);
    VkResult wait(uint8_t timeline, uint64_t value, uint64_t timeout);
    VkSemaphore semaphore(const SemaphoreUse& use) const { return (use.timeline ? timelines_ : binaries_)[use.index]; }
    VkFence fence(const Call& call) const { return call.fence == kNone ? VK_NULL_HANDLE : fences_[call.fence]; }
    VkQueue queue(const Call& call) const { return app_.queues[0][call.object]; }

    test::Sandbox sandbox_;
    Reported reported_;
    test::App app_;
    size_t call_site_ = 0;
    bool submit2_ = false;
    VkDeviceMemory memory_ = VK_NULL_HANDLE;
    VkCommandPool pool_ = VK_NULL_HANDLE;
    VkBuffer buffer_ = VK_NULL_HANDLE;
    VkCommandBuffer command_buffers_[kCommandBuffers]{};
    VkEvent events_[kEvents]{};
    VkFence fences_[kFences]{};
    VkSemaphore binaries_[kBinaries]{};
    VkSemaphore timelines_[kTimelines]{};
};

}  // namespace fencepost::property
