#include <stb_image_write.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "benchmark.h"
#include "breaks/breaks.h"
#include "platform/system.h"
#include "renderer.h"
#include "samples.h"
#include "window.h"

namespace renderer {
namespace {

constexpr int kBytesPerPixel = 4;

// Written through a stream, because stbi_write_png does not notice a full disk.
void save_png(const std::string& path, VkExtent2D size, const std::vector<std::byte>& pixels) {
    std::ofstream file(path, std::ios::binary);
    const auto append = [](void* stream, void* bytes, int count) {
        static_cast<std::ofstream*>(stream)->write(static_cast<const char*>(bytes), count);
    };
    const int encoded = stbi_write_png_to_func(append, &file, static_cast<int>(size.width),
                                               static_cast<int>(size.height), kBytesPerPixel, pixels.data(), 0);
    if (!encoded || !file.flush()) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

void draw_headless(const Device& device, const Options& options, const Renderer::Observer& observer, DrawFrame draw) {
    const VkExtent2D size{options.width, options.height};
    const Buffer readback(device, VkDeviceSize{size.width} * size.height * kBytesPerPixel,
                          VK_BUFFER_USAGE_TRANSFER_DST_BIT, Placement::kReadback, "readback");
    Renderer renderer(device, options, observer);
    for (uint64_t frame = 1; frame <= options.frames; ++frame) {
        draw(renderer, size, frame == options.frames ? &readback : nullptr);
    }
    renderer.finish();
    const std::vector<std::byte> pixels = readback.read();
    if (!options.output.empty()) save_png(options.output, size, pixels);
}

void draw_in_window(const Device& device, const Options& options, const Renderer::Observer& observer, DrawFrame draw,
                    Window& window) {
    Renderer renderer(device, options, observer);
    for (uint64_t frame = 0; frame < options.frames; ++frame) {
        const std::optional<VkExtent2D> size = window.poll();
        if (!size) break;
        draw(renderer, *size, nullptr);
    }
    renderer.finish();
}

void describe(const Device& device, const Options& options) {
    const auto place = [](const Queue& queue) {
        return std::to_string(queue.family) + "." + std::to_string(queue.index);
    };
    const Queues& queues = device.queues();
    std::printf("%s; queues (family.index): graphics %s, compute %s, transfer %s; workers: %u; objects: %u\n",
                device.properties().deviceName, place(queues.graphics).c_str(), place(queues.compute).c_str(),
                place(queues.transfer).c_str(), options.threads, options.objects);
    std::fflush(stdout);
}

void run(const Options& options) {
    if (options.list_breaks) return list_breaks();
    Barriers::wide = options.wide_barriers;
    if (options.benchmark) return run_benchmark(options);

    std::optional<Window> window;
    if (options.window) window.emplace(VkExtent2D{options.width, options.height});
    const Device device(options, window ? &*window : nullptr);
    if (options.gpu_time && !device.has_timestamps())
        throw std::runtime_error("--gpu-time needs a device with timestamps");
    const DrawFrame draw = options.break_name.empty() ? draw_frame : plant_break(device, options);
    describe(device, options);

    Samples gpu_times;
    const auto observer = [&](const Frame& frame, Clock::duration) {
        if (const std::optional<double> time = frame.gpu_milliseconds()) gpu_times.add(*time);
    };
    if (window) {
        draw_in_window(device, options, observer, draw, *window);
    } else {
        draw_headless(device, options, observer, draw);
    }
    if (options.gpu_time) {
        std::printf("GPU time: %.4f ms a frame (median of %s; quartiles %.4f and %.4f)\n", gpu_times.median(),
                    std::to_string(gpu_times.count()).c_str(), gpu_times.quantile(0.25), gpu_times.quantile(0.75));
    }
}

}  // namespace
}  // namespace renderer

int main(int argc, char** argv) {
    renderer::use_binary_streams();
    try {
        renderer::Options options;
        if (const std::optional<int> status = renderer::parse_options(argc, argv, options)) return *status;
        renderer::run(options);
        return EXIT_SUCCESS;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "fencepost-renderer: %s\n", error.what());
        const bool usage_error = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
        return usage_error ? 2 : EXIT_FAILURE;
    }
}
