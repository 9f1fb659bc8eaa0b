// Random calls on live handles, in any order. Nearly all such programs are wrong, and the layer must survive them.
// FENCEPOST_FUZZ_SECONDS says for how long, and FENCEPOST_FUZZ_SEED where to start.

#include <algorithm>
#include <cstdlib>
#include <random>

#include "harness/scenario.h"

using namespace fencepost;
using namespace fencepost::test;

namespace {

uint64_t from_environment(const char* name, uint64_t otherwise) noexcept {
    const char* value = std::getenv(name);
    return value != nullptr ? std::strtoull(value, nullptr, 10) : otherwise;
}

// Read before a sandbox hides them.
const uint64_t kSeconds = from_environment("FENCEPOST_FUZZ_SECONDS", 2);
const uint64_t kFirstSeed = from_environment("FENCEPOST_FUZZ_SEED", 1);

class Fuzzer {
  public:
    Fuzzer(App& app, uint64_t seed) : app_(app), random_(seed) {
        for (int i = 0; i < 4; ++i) {
            fences_.push_back(app.fence(coin()));
            events_.push_back(app.event());
            binaries_.push_back(app.semaphore());
            timelines_.push_back(app.timeline());
            buffers_.push_back(new_buffer());
            images_.push_back(app.image({.levels = 2, .layers = 2}));
            sets_.push_back(app.descriptor_set(layout_, set_pool_));
            primaries_.push_back(app.command_buffer({.pool = any(pools_)}));
            secondaries_.push_back(app.command_buffer({.secondary = true, .pool = any(pools_)}));
        }
    }

    void step() {
        app_.api = coin() ? Api::Sync1 : Api::Sync2;
        const std::array actions{&Fuzzer::record, &Fuzzer::record, &Fuzzer::submit,  &Fuzzer::submit,
                                 &Fuzzer::host,   &Fuzzer::host,   &Fuzzer::replace, &Fuzzer::present};
        (this->*any(actions))();
    }

  private:
    uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }
    bool coin() { return below(2) == 0; }
    template <typename Items>
    auto any(Items& items) -> decltype(items[0]) {
        return items[below(items.size())];
    }
    VkQueue queue() { return std::array{app_.graphics, app_.graphics2, app_.compute, app_.transfer}[below(4)]; }
    VkPipelineStageFlags stage() { return 1U << below(17); }
    VkFence maybe_fence() { return coin() ? any(fences_) : VK_NULL_HANDLE; }
    Buffer new_buffer() { return app_.buffer({.mapped = coin(), .concurrent = below(4) == 0}); }

    std::vector<SemaphoreUse> semaphores() {
        std::vector<SemaphoreUse> uses(below(3));
        for (auto& use : uses) use = {coin() ? any(binaries_) : any(timelines_), below(2 + steps_ / 8), stage()};
        return uses;
    }

    void command(VkCommandBuffer commands) {
        switch (below(14)) {
            case 0:
                return app_.set_event(commands, any(events_), stage(), stage());
            case 1:
                return app_.wait_event(commands, any(events_), stage(), stage());
            case 2:
                return app_.reset_event(commands, any(events_), stage());
            case 3:
                return app_.barrier(commands, {.source = stage(), .destination = stage()});
            case 4:
                return app_.barrier(commands,
                                    {.buffer = any(buffers_), .from = queue(), .to = queue(), .offset = below(2) * 64});
            case 5:
                return app_.barrier(commands, {.image = any(images_),
                                               .from = queue(),
                                               .to = queue(),
                                               .old_layout = static_cast<VkImageLayout>(below(3))});
            case 6:
                return app_.copy(commands, any(buffers_), any(buffers_));
            case 7:
                return app_.dispatch(commands, pipeline_, {any(sets_)});
            case 8:
                return vkCmdExecuteCommands(commands, 1, &any(secondaries_));
            case 9:
                return coin() ? app_.begin_label(commands, "label") : app_.end_label(commands);
            case 10:
                return vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, queries_, below(4));
            case 11:
                return coin() ? app_.begin_pass(commands, target_) : vkCmdEndRenderPass(commands);
            case 12:
                return vkCmdBindIndexBuffer(commands, any(buffers_), 0, VK_INDEX_TYPE_UINT16);
            default:
                return vkCmdDrawIndexed(commands, below(300), 1, below(9), 0, 0);
        }
    }

    void record() {
        VkCommandBuffer commands = below(3) == 0 ? any(secondaries_) : any(primaries_);
        const bool secondary = std::ranges::find(secondaries_, commands) != secondaries_.end();
        if (below(8) != 0)
            app_.begin(commands, {.flags = std::array{0U, kOneTime, kSimultaneous}[below(3)], .secondary = secondary});
        for (uint32_t left = below(7); left > 0; --left) command(commands);
        if (below(8) != 0) vkEndCommandBuffer(commands);
    }

    void submit() {
        ++steps_;
        std::vector<Batch> batches(1 + below(2));
        for (Batch& batch : batches) {
            batch = {.waits = semaphores(), .signals = semaphores(), .fence = maybe_fence()};
            for (uint32_t left = below(3); left > 0; --left) batch.commands.push_back(any(primaries_));
        }
        const bool is_sparse = below(8) == 0;
        if (!is_sparse && below(16) == 0)
            gpu::fail_call(app_.api == Api::Sync1 ? "vkQueueSubmit" : "vkQueueSubmit2", VK_ERROR_OUT_OF_DEVICE_MEMORY);
        is_sparse ? app_.bind_sparse(queue(), batches[0]) : app_.submit_batches(queue(), batches);
    }

    void host() {
        std::array<uint64_t, 8> results{};
        switch (below(14)) {
            case 0:
                app_.wait(any(fences_), 0);
                break;
            case 1:
                app_.reset(any(fences_));
                break;
            case 2:
                app_.wait(any(timelines_), below(8), 0);
                break;
            case 3:
                app_.signal(any(timelines_), below(2 + steps_ / 8));
                break;
            case 4:
                app_.counter(any(timelines_));
                break;
            case 5:
                (coin() ? vkSetEvent : vkResetEvent)(app_.device, any(events_));
                break;
            case 6:
                vkGetEventStatus(app_.device, any(events_));
                break;
            case 7:
                vkGetQueryPoolResults(app_.device, queries_, 0, 4, sizeof results, results.data(), 16,
                                      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
                break;
            case 8:
                app_.write(any(sets_), {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .buffer = any(buffers_)});
                break;
            case 9:
                coin() ? app_.begin_label(queue(), "label") : app_.end_label(queue());
                break;
            case 10:
                touch_memory(any(buffers_));
                break;
            case 11:
                export_semaphore();
                break;
            case 12:
                gpu::finish();
                break;
            default:
                if (below(4) != 0) break;
                gpu::drain();
                vkQueueWaitIdle(queue());
        }
    }

    void touch_memory(Buffer& buffer) {
        if (buffer.words == nullptr) {
            buffer.words = app_.map(buffer.memory);
        } else if (coin()) {
            ++buffer.words[below(buffer.size / 4)];
        } else {
            vkUnmapMemory(app_.device, buffer.memory);
            buffer.words = nullptr;
        }
    }

    void export_semaphore() {
        if (below(4) != 0) return;
        const bool whole = coin();
        const VkSemaphoreGetFdInfoKHR info{
            VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, whole && coin() ? any(timelines_) : any(binaries_),
            whole ? VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT : VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT};
        int descriptor = -1;
        app_.proc<PFN_vkGetSemaphoreFdKHR>("vkGetSemaphoreFdKHR")(app_.device, &info, &descriptor);
        if (descriptor >= 0) gpu::close_descriptor(descriptor);
    }

    template <typename Handle, typename Make>
    void renew(Handle& handle, Make make) {
        app_.destroy(handle);
        handle = make();
    }

    void replace() {
        switch (below(9)) {
            case 0:
                return renew(any(fences_), [&] { return app_.fence(coin()); });
            case 1:
                return renew(any(events_), [&] { return app_.named(app_.event(), "event"); });
            case 2:
                return renew(any(binaries_), [&] { return app_.semaphore(); });
            case 3:
                return renew(any(timelines_), [&] { return app_.timeline(below(4)); });
            case 4: {
                Buffer& buffer = any(buffers_);
                if (coin()) app_.destroy(buffer.handle);
                app_.destroy(buffer.memory);
                buffer = new_buffer();
                return;
            }
            case 5:
                vkResetCommandPool(app_.device, any(pools_), 0);
                return;
            case 6:
                vkResetDescriptorPool(app_.device, set_pool_, 0);
                for (VkDescriptorSet& set : sets_) set = app_.descriptor_set(layout_, set_pool_);
                return;
            case 7:
                return renew(swapchain_.handle, [&] { return app_.swapchain({.surface = swapchain_.surface}).handle; });
            default:
                for (VkCommandPool& pool : pools_) renew(pool, [&] { return app_.command_pool(queue()); });
                for (VkCommandBuffer& each : primaries_) each = app_.command_buffer({.pool = any(pools_)});
                for (VkCommandBuffer& each : secondaries_)
                    each = app_.command_buffer({.secondary = true, .pool = any(pools_)});
        }
    }

    void present() {
        uint32_t image = below(3);
        if (coin()) vkAcquireNextImageKHR(app_.device, swapchain_, 0, any(binaries_), maybe_fence(), &image);
        if (coin())
            app_.present(queue(), swapchain_,
                         {.image = image, .waits = {any(binaries_)}, .fence = maybe_fence(), .id = below(9)});
    }

    App& app_;
    std::mt19937_64 random_;
    uint32_t steps_ = 0;
    std::vector<VkCommandPool> pools_{app_.command_pool(), app_.command_pool(app_.compute)};
    VkDescriptorSetLayout layout_ = app_.set_layout({{.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}});
    VkDescriptorPool set_pool_ = app_.descriptor_pool();
    Pipeline pipeline_ = app_.compute_pipeline("write_storage.comp", {layout_});
    VkQueryPool queries_ = app_.query_pool(4);
    RenderTarget target_ = app_.render_target();
    Swapchain swapchain_ = app_.swapchain();
    std::vector<VkFence> fences_;
    std::vector<VkEvent> events_;
    std::vector<VkSemaphore> binaries_;
    std::vector<VkSemaphore> timelines_;
    std::vector<Buffer> buffers_;
    std::vector<Image> images_;
    std::vector<VkDescriptorSet> sets_;
    std::vector<VkCommandBuffer> primaries_;
    std::vector<VkCommandBuffer> secondaries_;
};

}  // namespace

SCENARIO(Fuzz, CallsInAnyOrder, .settings = {{"hang_timeout_ms", "16"}}, .speeds = kLate) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(kSeconds);
    uint64_t seed = kFirstSeed;
    do {
        restart();
        std::printf("seed %lu\r", seed);
        std::fflush(stdout);
        gpu::set_handles(seed % 2 == 0 ? gpu::Handles::Recurring : gpu::Handles::Unique);
        gpu::set_progress(seed % 3 == 0 ? gpu::Progress::Immediate : gpu::Progress::Late);
        Fuzzer fuzzer(*this, seed++);
        for (int i = 0; i < 2000; ++i) fuzzer.step();
        gpu::drain();
        finish_run();
        const Log log = sandbox->log();
        ASSERT_EQ(log.summaries.size(), 1U);
        ASSERT_FALSE(log.findings.empty());
        // An exception inside the layer shows as this note.
        for (const LoggedFinding& finding : log.findings) ASSERT_FALSE(finding.mentions("Nothing more is checked"));
    } while (std::chrono::steady_clock::now() < end);
    std::printf("%lu programs of 2000 steps\n", seed - kFirstSeed);
}
