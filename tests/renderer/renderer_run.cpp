#include "renderer_run.h"

#include <cstdlib>
#include <sstream>
#include <system_error>
#include <utility>

#include "platform/shell.h"

namespace fencepost::test {
namespace {

void add_option(const char* variable, const std::string& option) {
    const char* others = std::getenv(variable);
    set_variable(variable, std::string(others ? others : "") + " " + option);
}

}  // namespace

RendererRun::RendererRun(const std::string& arguments) : pipe_(start_in_shell(FENCEPOST_RENDERER, arguments)) {
    if (!pipe_) throw std::system_error(errno, std::generic_category(), FENCEPOST_RENDERER);
}

RendererRun::~RendererRun() {
    if (pipe_) finish_in_shell(pipe_);
}

Outcome RendererRun::finish() {
    std::string output;
    for (int letter = std::fgetc(pipe_); letter != EOF; letter = std::fgetc(pipe_)) {
        output.push_back(static_cast<char>(letter));
    }
    return {finish_in_shell(std::exchange(pipe_, nullptr)), output};
}

std::string choose_gpu(Sandbox& sandbox, const std::string& gpu, const std::string& size) {
    set_variable("VK_INSTANCE_LAYERS", kLayerName);
    std::string small = "--size " + size + " --objects 24 ";
    if (gpu == "lavapipe") {
        sandbox.use_system_driver();
        add_option("TSAN_OPTIONS", "suppressions='" FENCEPOST_SOURCE_DIR "/tests/renderer/lavapipe.tsan'");
        // lavapipe leaks when it is unloaded. The runs on the simulated GPU look for leaks of our own.
        add_option("ASAN_OPTIONS", "detect_leaks=0");
        return small + "--device llvmpipe ";
    }
    std::string queues;
    std::string mode;
    std::istringstream(gpu) >> queues >> mode;
    set_variable("FENCEPOST_GPU_QUEUES", queues);
    set_variable("FENCEPOST_GPU_MODE", mode);
    return small;
}

}  // namespace fencepost::test
