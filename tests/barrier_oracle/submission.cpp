#include "barrier_oracle/submission.h"

#include <algorithm>

#include "barrier_oracle/recorder.h"
#include "driver/control.h"

namespace fencepost::barrier_oracle {
namespace {

using test::check;

constexpr uint64_t kPatienceNs = std::chrono::nanoseconds(gpu::kPatience).count();
constexpr uint64_t kValue = 1;  // of every timeline, since each link has its own

struct Batch {
    const Command* begin;
    std::vector<VkCommandBuffer> commands;
    std::vector<VkSemaphoreSubmitInfo> waits;
    std::vector<VkSemaphoreSubmitInfo> signals;
    std::vector<size_t> host_waits;  // links
    VkFence fence = VK_NULL_HANDLE;
    bool awaits_binary = false;
};

using Call = std::vector<const Batch*>;

class Submission {
  public:
    Submission(Objects& objects, const Program& program, const CallSites& call)
        : objects_(objects), app_(objects.app), program_(program), call_(call) {}

    void run() {
        Recorder recorder(objects_, program_, call_);
        for (int batch = 0; batch < program_.size(); batch = program_.end_of_batch(batch)) {
            const bool repeats = program_.repeated != kNone && program_.end_of_batch(batch) == program_.size();
            batches_.push_back({&program_.commands[batch],
                                repeats ? this->batch(program_.repeated).commands : recorder.record_batch(batch)});
        }
        if (VkCommandBuffer layouts = recorder.record_initial_layouts()) {
            check(app_.submit(app_.graphics, layouts));
            check(vkDeviceWaitIdle(app_.device));
        }
        for (size_t number = 0; number < program_.links.size(); ++number) connect(number);
        for (const Call& call : calls()) {
            for (const size_t link : call[0]->host_waits) wait_on_host(link);
            program_.version_2 ? submit_2(call) : submit_1(call);
        }
    }

  private:
    Batch& batch(int id) {
        return *std::find_if(batches_.begin(), batches_.end(), [&](const Batch& each) { return each.begin->id == id; });
    }

    VkQueue queue_of(const Batch& batch) const {
        return batch.begin->queue == 0 ? app_.graphics : program_.compute_family ? app_.compute : app_.graphics2;
    }

    void connect(size_t number) {
        const Link& link = program_.links[number];
        Batch& from = batch(link.from);
        Batch& to = batch(link.to);
        VkSemaphore& semaphore = semaphores_.emplace_back();
        if (link.is_semaphore()) {
            semaphore = objects_.own(link.kind == Link::Binary ? app_.semaphore() : app_.timeline());
            from.signals.push_back({VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, semaphore, kValue, link.signal});
        }
        if (link.kind == Link::Fence && !from.fence) from.fence = objects_.own(app_.fence());
        if (link.kind == Link::Binary) to.awaits_binary = true;
        if (link.is_host_wait()) return to.host_waits.push_back(number);
        to.waits.push_back({VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, semaphore, kValue, link.wait});
    }

    // Whether the layer has to hold the second call back until it sees the first.
    static bool can_swap(const Call& first, const Call& second) {
        const auto awaits_first = [&](const VkSemaphoreSubmitInfo& wait) {
            return std::any_of(first.back()->signals.begin(), first.back()->signals.end(),
                               [&](const VkSemaphoreSubmitInfo& signal) { return signal.semaphore == wait.semaphore; });
        };
        const Batch& head = *second[0];
        return head.begin->submitted_early && head.begin->queue != first[0]->begin->queue && head.host_waits.empty() &&
               first[0]->host_waits.empty() && std::any_of(head.waits.begin(), head.waits.end(), awaits_first) &&
               std::none_of(second.begin(), second.end(), [](const Batch* each) { return each->awaits_binary; });
    }

    std::vector<Call> calls() const {
        std::vector<Call> calls;
        const Batch* last = nullptr;
        for (const Batch& each : batches_) {
            const bool joins = last && each.begin->joins_submit && each.begin->queue == last->begin->queue &&
                               !last->fence && each.host_waits.empty();
            if (!joins) calls.emplace_back();
            calls.back().push_back(&each);
            last = &each;
        }
        for (size_t first = 0; first + 1 < calls.size(); ++first) {
            if (!can_swap(calls[first], calls[first + 1])) continue;
            std::swap(calls[first], calls[first + 1]);
            ++first;
        }
        return calls;
    }

    void wait_on_host(size_t number) {
        const Link& link = program_.links[number];
        if (link.kind == Link::HostTimeline) check(app_.wait(semaphores_[number], kValue, kPatienceNs));
        if (link.kind == Link::Fence) check(app_.wait(batch(link.from).fence, kPatienceNs));
        if (link.kind == Link::QueueIdle) check(vkQueueWaitIdle(queue_of(batch(link.from))));
        if (link.kind == Link::DeviceIdle) check(vkDeviceWaitIdle(app_.device));
    }

    void submit_1(const Call& call) {
        struct Arrays {
            std::vector<VkSemaphore> waits;
            std::vector<VkPipelineStageFlags> stages;
            std::vector<VkSemaphore> signals;
            std::vector<uint64_t> values;
            VkTimelineSemaphoreSubmitInfo timeline;
        };
        std::vector<Arrays> arrays(call.size());
        std::vector<VkSubmitInfo> infos;
        for (const Batch* each : call) {
            auto& [waits, stages, signals, values, timeline] = arrays[infos.size()];
            for (const VkSemaphoreSubmitInfo& wait : each->waits) {
                waits.push_back(wait.semaphore);
                stages.push_back(wait.stageMask);
            }
            for (const VkSemaphoreSubmitInfo& signal : each->signals) signals.push_back(signal.semaphore);
            values.assign(waits.size() + signals.size(), kValue);
            timeline = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                        nullptr,
                        count(waits),
                        values.data(),
                        count(signals),
                        values.data()};
            infos.push_back({VK_STRUCTURE_TYPE_SUBMIT_INFO, &timeline, count(waits), waits.data(), stages.data(),
                             count(each->commands), each->commands.data(), count(signals), signals.data()});
        }
        call_(vkQueueSubmit, queue_of(*call[0]), count(infos), infos.data(), call.back()->fence);
    }

    void submit_2(const Call& call) {
        std::vector<std::vector<VkCommandBufferSubmitInfo>> arrays(call.size());
        std::vector<VkSubmitInfo2> infos;
        for (const Batch* each : call) {
            std::vector<VkCommandBufferSubmitInfo>& commands = arrays[infos.size()];
            for (VkCommandBuffer one : each->commands) {
                commands.push_back({VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, one});
            }
            infos.push_back({VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, count(each->waits), each->waits.data(),
                             count(commands), commands.data(), count(each->signals), each->signals.data()});
        }
        call_(vkQueueSubmit2, queue_of(*call[0]), count(infos), infos.data(), call.back()->fence);
    }

    Objects& objects_;
    test::App& app_;
    const Program& program_;
    const CallSites& call_;
    std::vector<Batch> batches_;
    std::vector<VkSemaphore> semaphores_;  // by link
};

}  // namespace

void record_and_submit(Objects& objects, const Program& program, const CallSites& call) {
    Submission(objects, program, call).run();
}

}  // namespace fencepost::barrier_oracle
