#include "platform/system.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

namespace renderer {

void name_this_thread(const std::string& name) { pthread_setname_np(pthread_self(), name.c_str()); }

void sleep_while_equal(const std::atomic<uint32_t>& word, uint32_t value) { word.wait(value); }

void wake_sleepers(std::atomic<uint32_t>& word) { word.notify_all(); }

void use_binary_streams() {}

bool can_redraw_stderr() { return isatty(STDERR_FILENO) != 0; }

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

void offer_layer(const std::filesystem::path& manifest) {
    setenv("VK_ADD_LAYER_PATH", manifest.parent_path().c_str(), /*overwrite=*/0);
}

const char* advice_on_missing_layer() {
    return "set VK_ADD_LAYER_PATH to the folder of its manifest, and unset VK_LAYER_PATH";
}

}  // namespace renderer
