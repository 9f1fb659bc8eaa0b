// Whole frames that dispatch.

#include <algorithm>
#include <deque>

#include "benchmarks/frame_ring.h"
#include "benchmarks/pipelines.h"
#include "benchmarks/resources.h"

namespace fencepost::bench {
namespace {

using namespace test;

// One word for each invocation of a group.
constexpr uint32_t kSliceWords = 64;
constexpr uint32_t kSliceSize = kSliceWords * sizeof(uint32_t);

constexpr Use kComputed{VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                        VK_ACCESS_2_SHADER_STORAGE_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT};

// A pipeline that computes one slice from another, and the weights that every dispatch reads.
struct Kernel {
    static constexpr VkDescriptorType kSlice = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    static constexpr VkDescriptorType kWeights = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

    explicit Kernel(App& app)
        : set_layout(app.set_layout({{kSlice}, {kSlice}, {kWeights}})),
          pipeline(make_compute_pipeline(
              app, make_layout(app, set_layout, {VK_SHADER_STAGE_COMPUTE_BIT, 0, 2 * sizeof(uint32_t)}),
              Shader::StepCompute)),
          weights(make_buffers(app, 1, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT).front()) {}

    VkDescriptorSetLayout set_layout;
    Pipeline pipeline;
    Buffer weights;
};

// One buffer of slices. It is bound whole and push constants choose the slices, or with `exact` the offsets do.
class Arena {
  public:
    Arena(App& app, const Kernel& kernel, uint32_t slices, bool exact)
        : buffer_(app.buffer({.size = slices * kSliceSize,
                              .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT})),
          set_(app.descriptor_set(kernel.set_layout)),
          layout_(kernel.pipeline.layout),
          exact_(exact) {
        for (const uint32_t binding : {0, 1}) {
            app.write(set_, {.type = Kernel::kSlice,
                             .binding = binding,
                             .buffer = buffer_,
                             .range = exact ? kSliceSize : buffer_.size});
        }
        app.write(set_, {.type = Kernel::kWeights, .binding = 2, .buffer = kernel.weights});
        app.run(app.graphics, [&](VkCommandBuffer commands) {
            app.fill(commands, buffer_);
            memory_barrier(commands, kTransferTarget, kComputed);
        });
        check(vkQueueWaitIdle(app.graphics));
    }

    VkBuffer buffer() const { return buffer_; }

    void dispatch(VkCommandBuffer commands, uint32_t source, uint32_t target) const {
        using Pair = std::array<uint32_t, 2>;
        const Pair offsets = exact_ ? Pair{source * kSliceSize, target * kSliceSize} : Pair{};
        const Pair words = exact_ ? Pair{} : Pair{source * kSliceWords, target * kSliceWords};
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 2, offsets.data());
        vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof words, words.data());
        vkCmdDispatch(commands, 1, 1, 1);
    }

  private:
    Buffer buffer_;
    VkDescriptorSet set_;
    VkPipelineLayout layout_;
    bool exact_;
};

// An item is a dispatch. Several chains advance side by side, with one barrier for each step of them all.
class ComputeChain {
  public:
    ComputeChain(App& app, Shape shape)
        : ring(app, app.graphics, {shape.threads, shape.threads}),
          steps_{shape.items / kChains, shape.threads},
          kernel_(app),
          arena_(app, kernel_, shape.items + kChains, shape.exact_bindings) {}

    void record(VkCommandBuffer commands, uint32_t thread) const {
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel_.pipeline);
        for (uint32_t step = steps_.first(thread), end = steps_.first(thread + 1); step < end; ++step) {
            memory_barrier(commands, kComputed, kComputed);
            for (uint32_t slice = step * kChains; slice < (step + 1) * kChains; ++slice)
                arena_.dispatch(commands, slice, slice + kChains);
        }
    }

    FrameRing ring;

  private:
    static constexpr uint32_t kChains = 4;

    Shape steps_;
    Kernel kernel_;
    Arena arena_;
};

// A thread's queue and its jobs. A job uploads a slice, works on it in steps, and is submitted by itself.
class alignas(64) Worker {
  public:
    Worker(App& app, const Kernel& kernel, VkQueue queue, uint32_t jobs, bool exact)
        : ring_(app, queue, {jobs}),
          pipeline_(kernel.pipeline),
          arena_(app, kernel, jobs * (kSteps + 1), exact),
          staging_(app.buffer({.size = kFramesInFlight * jobs * kSliceSize,
                               .mapped = true,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT})),
          jobs_(jobs) {}

    void run_frame() {
        ring_.record(0, [this](VkCommandBuffer commands, uint32_t job) { record(commands, job); });
        ring_.submit(1);
    }

  private:
    static constexpr uint32_t kSteps = 8;

    void record(VkCommandBuffer commands, uint32_t job) const {
        const uint32_t staged = ring_.slot() * jobs_ + job;
        std::fill_n(staging_.words + staged * kSliceWords, kSliceWords, static_cast<uint32_t>(ring_.frame()));
        const uint32_t first = job * (kSteps + 1);
        const VkBufferCopy region{staged * kSliceSize, first * kSliceSize, kSliceSize};
        memory_barrier(commands, kComputed, kTransferTarget);
        vkCmdCopyBuffer(commands, staging_, arena_.buffer(), 1, &region);
        memory_barrier(commands, kTransferTarget, kComputed);
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
        for (uint32_t slice = first; slice < first + kSteps; ++slice) {
            arena_.dispatch(commands, slice, slice + 1);
            memory_barrier(commands, kComputed, kComputed);
        }
    }

    FrameRing ring_;
    VkPipeline pipeline_;
    Arena arena_;
    Buffer staging_;
    uint32_t jobs_;
};

// An item is a job. The queues share only the kernel.
Frame own_queues(App& app, Shape shape) {
    const std::vector<VkQueue>& queues = app.queues[app.family_of(app.graphics)];
    if (queues.size() < shape.threads) throw Unsupported("too few queues");
    const Kernel kernel(app);
    const auto workers = std::make_shared<std::deque<Worker>>();
    for (uint32_t thread = 0; thread < shape.threads; ++thread) {
        workers->emplace_back(app, kernel, queues[thread], shape.first(thread + 1) - shape.first(thread),
                              shape.exact_bindings);
    }
    return {[workers](uint32_t thread) { (*workers)[thread].run_frame(); }};
}

}  // namespace

std::span<const Family> compute_frames() {
    static constexpr Family kFamilies[] = {
        {"compute-chain", 512, 1, frame_in_flight<ComputeChain>, Family::Kind::WholeFrame},
        {"own-queues", 32, 1, own_queues, Family::Kind::WholeFrame},
    };
    return kFamilies;
}

}  // namespace fencepost::bench
