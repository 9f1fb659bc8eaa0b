#include "renderer_run.h"

#include <sys/wait.h>

#include <cstdlib>
#include <sstream>
#include <system_error>
#include <utility>

namespace fencepost::test {
namespace {

void add_option(const char* variable, const std::string& option) {
    const char* others = std::getenv(variable);
    setenv(variable, (std::string(others ? others : "") + " " + option).c_str(), 1);
}

}  // namespace

RendererRun::RendererRun(const std::string& arguments)
    : pipe_(popen(("exec timeout 150 '" FENCEPOST_RENDERER "' " + arguments + " 2>&1").c_str(), "r")) {
    if (!pipe_) throw std::system_error(errno, std::generic_category(), FENCEPOST_RENDERER);
}

RendererRun::~RendererRun() {
    if (pipe_) pclose(pipe_);
}

Outcome RendererRun::finish() {
    std::string output;
    for (int letter = std::fgetc(pipe_); letter != EOF; letter = std::fgetc(pipe_)) {
        output.push_back(static_cast<char>(letter));
    }
    const int status = pclose(std::exchange(pipe_, nullptr));
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), output};
}

std::string choose_gpu(Sandbox& sandbox, const std::string& gpu) {
    setenv("VK_INSTANCE_LAYERS", kLayerName, 1);
    std::string small = "--size 96x64 --objects 24 ";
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
    setenv("FENCEPOST_GPU_QUEUES", queues.c_str(), 1);
    setenv("FENCEPOST_GPU_MODE", mode.c_str(), 1);
    return small;
}

}  // namespace fencepost::test
