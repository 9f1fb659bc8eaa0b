#include "benchmark.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string_view>

#include "renderer.h"

namespace renderer {
namespace {

constexpr const char* kLayerName = "VK_LAYER_FENCEPOST_sync";
constexpr uint64_t kProgressPeriod = 50;

class Samples {
  public:
    void add(double value) { values_.push_back(value); }
    void add(Clock::duration time) { add(std::chrono::duration<double, std::milli>(time).count()); }

    double median() {
        if (values_.empty()) return 0;
        std::sort(values_.begin(), values_.end());
        return values_[values_.size() / 2];
    }

  private:
    std::vector<double> values_;
};

// The CPU frame is its three stages end to end, hand-overs included. Only the wait for the GPU is left out.
struct Timings {
    Samples draws, prepare, record, submit, cpu, gpu;

    void add(const Frame& frame, Clock::duration preparing) {
        Clock::time_point recorded = frame.started;
        uint32_t frame_draws = 0;
        for (const Share& share : frame.shares) {
            recorded = std::max(recorded, share.finished);
            frame_draws += share.draws_recorded;
        }
        draws.add(frame_draws);
        prepare.add(preparing);
        record.add(recorded - frame.started);
        submit.add(frame.submit_returned - recorded);
        cpu.add(preparing + (frame.submit_returned - frame.started));
        if (!frame.timestamps) return;
        std::array<uint64_t, 2> ticks{};
        check(vkGetQueryPoolResults(frame.device.handle(), frame.timestamps.get(), 0, count_of(ticks), sizeof ticks,
                                    ticks.data(), sizeof ticks[0], VK_QUERY_RESULT_64_BIT),
              "vkGetQueryPoolResults");
        gpu.add(static_cast<double>(ticks[1] - ticks[0]) * frame.device.properties().limits.timestampPeriod / 1e6);
    }
};

bool has_fencepost(const std::vector<VkLayerProperties>& layers) {
    return std::any_of(layers.begin(), layers.end(),
                       [](const VkLayerProperties& layer) { return std::string_view(layer.layerName) == kLayerName; });
}

// Looks in the tree that this program is installed in, unless the user has named a place.
void find_layer() {
    const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    setenv("VK_ADD_LAYER_PATH", (prefix / "share/vulkan/explicit_layer.d").c_str(), /*overwrite=*/0);
    if (!has_fencepost(enumerate<VkLayerProperties>(vkEnumerateInstanceLayerProperties))) {
        throw std::runtime_error(std::string("cannot find ") + kLayerName +
                                 "; set VK_ADD_LAYER_PATH to the folder of its manifest, and unset VK_LAYER_PATH");
    }
}

Timings measure(const Device& device, const Options& options, const char* layer) {
    const bool terminal = isatty(STDERR_FILENO) != 0;
    Timings timings;
    Renderer renderer(device, options, [&](const Frame& frame, Clock::duration time) { timings.add(frame, time); });
    for (uint64_t frame = 0; frame < options.frames; ++frame) {
        if (terminal ? frame % kProgressPeriod == 0 : frame == 0) {
            std::fprintf(stderr, "layer %s, %u threads: frame %s of %s%c", layer, options.threads,
                         std::to_string(frame + 1).c_str(), std::to_string(options.frames).c_str(),
                         terminal ? '\r' : '\n');
        }
        renderer.draw({options.width, options.height});
    }
    renderer.finish();
    if (terminal) std::fputs("\033[K", stderr);
    return timings;
}

void measure_thread_counts(const Device& device, Options options, const char* layer) {
    Timings alone;
    for (const uint32_t threads : {1U, 2U, 4U, 8U}) {
        options.threads = threads;
        Timings timings = measure(device, options, layer);
        if (threads == 1) alone = timings;
        std::printf("%-5s %7u %6.0f %8.3f %8.3f %8.3f %8.3f %8.3f %8.2fx %8.2fx\n", layer, threads,
                    timings.draws.median(), timings.prepare.median(), timings.record.median(), timings.submit.median(),
                    timings.cpu.median(), timings.gpu.median(), alone.record.median() / timings.record.median(),
                    alone.cpu.median() / timings.cpu.median());
        std::fflush(stdout);
    }
}

}  // namespace

void run_benchmark(const Options& options) {
    find_layer();
    {
        const Device device(options, nullptr);
        if (has_fencepost(enumerate<VkLayerProperties>(vkEnumerateDeviceLayerProperties, device.physical()))) {
            throw std::runtime_error("the layer is already on; run --benchmark without it, and it adds it itself");
        }
        std::printf("%s, %u objects, median ms of %s frames\n", device.properties().deviceName, options.objects,
                    std::to_string(options.frames).c_str());
        std::puts("layer threads  draws  prepare   record   submit      CPU      GPU  record-up   CPU-up");
        measure_thread_counts(device, options, "off");
    }
    measure_thread_counts(Device(options, nullptr, {kLayerName}), options, "on");
}

}  // namespace renderer
