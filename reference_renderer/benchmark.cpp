#include "benchmark.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string_view>

#include "platform/system.h"
#include "renderer.h"
#include "samples.h"

namespace renderer {
namespace {

constexpr const char* kLayerName = "VK_LAYER_FENCEPOST_sync";
constexpr uint64_t kProgressPeriod = 50;
constexpr size_t kIntervalWindow = 2 * kFramesInFlight;

// Latency is the three stages end to end. The interval is the time from one frame to the next, averaged over a few
// frames because a pipeline can deliver them in bursts.
struct Timings {
    Samples draws, prepare, record, submit, latency, interval, gpu;
    std::vector<Clock::time_point> starts;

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
        latency.add(preparing + (frame.submit_returned - frame.started));
        if (starts.size() >= kIntervalWindow) {
            interval.add((frame.started - starts[starts.size() - kIntervalWindow]) / int{kIntervalWindow});
        }
        starts.push_back(frame.started);
        if (const std::optional<double> time = frame.gpu_milliseconds()) gpu.add(*time);
    }
};

bool has_fencepost(const std::vector<VkLayerProperties>& layers) {
    return std::any_of(layers.begin(), layers.end(),
                       [](const VkLayerProperties& layer) { return std::string_view(layer.layerName) == kLayerName; });
}

// Looks in the tree that this program is installed in, unless the user has named a place.
void find_layer() {
    offer_layer(own_program().parent_path().parent_path() / "share/vulkan/explicit_layer.d/VkLayer_fencepost.json");
    if (!has_fencepost(enumerate<VkLayerProperties>(vkEnumerateInstanceLayerProperties))) {
        throw std::runtime_error(std::string("cannot find ") + kLayerName + "; " + advice_on_missing_layer());
    }
}

Timings measure(const Device& device, const Options& options, const char* layer) {
    const bool terminal = can_redraw_stderr();
    Timings timings;
    Renderer renderer(device, options, [&](const Frame& frame, Clock::duration time) { timings.add(frame, time); });
    for (uint64_t frame = 0; frame < options.frames; ++frame) {
        if (terminal ? frame % kProgressPeriod == 0 : frame == 0) {
            if (terminal) std::fputs("\033[K", stderr);
            std::fprintf(stderr, "layer %s, threads %u, %s: frame %s of %s%c", layer, options.threads,
                         options.one_triangle_draws ? "light" : "full", std::to_string(frame + 1).c_str(),
                         std::to_string(options.frames).c_str(), terminal ? '\r' : '\n');
        }
        renderer.draw({options.width, options.height});
    }
    renderer.finish();
    if (terminal) std::fputs("\033[K", stderr);
    return timings;
}

// The full scene is limited by the GPU, which hides how often the CPU could deliver a frame. The light one shows that.
void measure_thread_counts(const Device& device, Options options, const char* layer) {
    Timings alone;
    for (const uint32_t threads : {1U, 2U, 4U, 8U}) {
        options.threads = threads;
        options.one_triangle_draws = false;
        Timings full = measure(device, options, layer);
        options.one_triangle_draws = true;
        Timings light = measure(device, options, layer);
        if (threads == 1) alone = light;
        std::printf("%-5s %7u %6.0f | %7.3f %7.3f %7.3f %7.3f %7.3f | %7.3f %5.2fx %7.3f %5.2fx %7.3f\n", layer,
                    threads, full.draws.median(), full.prepare.median(), full.record.median(), full.submit.median(),
                    full.latency.median(), full.gpu.median(), light.record.median(),
                    alone.record.median() / light.record.median(), light.interval.median(),
                    alone.interval.median() / light.interval.median(), light.gpu.median());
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
        std::puts("                     | full scene                              | one triangle a draw");
        std::puts(
            "layer threads  draws | prepare  record  submit latency     GPU |         record      CPU frame     GPU");
        measure_thread_counts(device, options, "off");
    }
    measure_thread_counts(Device(options, nullptr, {kLayerName}), options, "on");
}

}  // namespace renderer
