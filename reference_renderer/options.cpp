#include "options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <limits>
#include <utility>

namespace renderer {

std::optional<int> parse_options(int argc, char** argv, Options& options) {
    CLI::App app{"A multithreaded Vulkan renderer with correct synchronization, and bugs to plant in it."};
    std::pair size{options.width, options.height};
    std::string recording = "primary";
    std::string queues = "families";

    auto* frames = app.add_option("--frames", options.frames, "Frames to draw (16; a window runs until closed)")
                       ->check(CLI::Range(1, std::numeric_limits<int>::max()));
    auto* threads = app.add_option("--threads", options.threads, "Recording threads (4)")->check(CLI::Range(1, 64));
    auto* objects =
        app.add_option("--objects", options.objects, "Objects of 600 vertices (100)")->check(CLI::Range(1, 100'000));
    app.add_option("--size", size, "Picture size (640x360)")
        ->delimiter('x')
        ->option_text("WIDTHxHEIGHT")
        ->check(CLI::Range(1, 4096));
    app.add_option("--recording", recording, "The level of the workers' command buffers (primary)")
        ->check(CLI::IsMember({"primary", "secondary"}));
    app.add_option("--queues", queues, "Use a family for each kind of work (default), one family, or one queue")
        ->check(CLI::IsMember({"families", "one-family", "one"}));
    app.add_option("--device", options.device, "Use the device whose name contains this text");
    auto* output = app.add_option("--output", options.output, "Save the last frame")->option_text("FILE.png");
    auto* window = app.add_flag("--window", options.window, "Draw in a window")->excludes(output);
    auto* wide = app.add_flag("--wide-barriers", options.wide_barriers, "Widen every barrier's stages to ALL_COMMANDS");
    auto* timed = app.add_flag("--gpu-time", options.gpu_time, "Print the GPU's time for a frame");
    auto* planted = app.add_option("--break", options.break_name, "Plant a bug")->option_text("NAME")->excludes(wide);
    app.add_flag("--list-breaks", options.list_breaks, "Print each bug and the rule that reports it");
    auto* limit = app.add_option("--wait-limit", options.wait_limit_seconds,
                                 "Give up on a fence after this many seconds (0, never; 10 with --break)");
    app.add_flag("--benchmark", options.benchmark,
                 "Time 1,000 frames of 5,000 objects on 1, 2, 4 and 8 threads, with and without the layer")
        ->excludes(threads, output, window, planted, timed);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }

    std::tie(options.width, options.height) = size;
    if (recording == "secondary") options.recording = Recording::kSecondary;
    if (queues == "one-family") options.queues = QueuePlan::kOneFamily;
    if (queues == "one") options.queues = QueuePlan::kOne;
    if (options.window && !*frames) options.frames = std::numeric_limits<uint64_t>::max();
    if (options.benchmark && !*frames) options.frames = 1000;
    if (options.benchmark && !*objects) options.objects = 5000;
    if (*planted && !*limit) options.wait_limit_seconds = 10;
    return std::nullopt;
}

}  // namespace renderer
