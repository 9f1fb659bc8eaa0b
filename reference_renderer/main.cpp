#include <stb_image_write.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "benchmark.h"
#include "breaks.h"
#include "renderer.h"
#include "window.h"

namespace renderer {
namespace {

constexpr int kBytesPerPixel = 4;

// Written through a stream, because stbi_write_png does not notice a full disk.
void save_png(const std::string& path, VkExtent2D size, const Buffer& pixels) {
    std::ofstream file(path, std::ios::binary);
    const auto append = [](void* stream, void* bytes, int count) {
        static_cast<std::ofstream*>(stream)->write(static_cast<const char*>(bytes), count);
    };
    const int encoded = stbi_write_png_to_func(append, &file, static_cast<int>(size.width),
                                               static_cast<int>(size.height), kBytesPerPixel, pixels.mapped(), 0);
    if (!encoded || !file.flush()) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

void draw_headless(const Device& device, const Options& options) {
    const VkExtent2D size{options.width, options.height};
    const Buffer picture(device, VkDeviceSize{size.width} * size.height * kBytesPerPixel,
                         VK_BUFFER_USAGE_TRANSFER_DST_BIT, Placement::kMapped, "readback");
    Renderer renderer(device, options);
    for (uint64_t frame = 1; frame <= options.frames; ++frame) {
        renderer.draw(size, frame == options.frames ? &picture : nullptr);
    }
    renderer.finish();
    if (!options.output.empty()) save_png(options.output, size, picture);
}

void draw_in_window(const Device& device, const Options& options, Window& window) {
    Renderer renderer(device, options);
    for (uint64_t frame = 0; frame < options.frames; ++frame) {
        const std::optional<VkExtent2D> size = window.poll();
        if (!size) break;
        renderer.draw(*size);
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
    if (options.benchmark) return run_benchmark(options);

    std::optional<Window> window;
    if (options.window) window.emplace(VkExtent2D{options.width, options.height});
    const Device device(options, window ? &*window : nullptr);
    if (!options.break_name.empty()) plant_break(options.break_name, device, options.threads);
    describe(device, options);
    if (window) {
        draw_in_window(device, options, *window);
    } else {
        draw_headless(device, options);
    }
}

}  // namespace
}  // namespace renderer

int main(int argc, char** argv) {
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
