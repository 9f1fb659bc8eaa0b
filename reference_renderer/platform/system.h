// All that differs between Linux and Windows.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>

namespace renderer {

// Debuggers and the layer's reports show it.
void name_this_thread(const std::string& name);

// The sleep can end early.
void sleep_while_equal(const std::atomic<uint32_t>& word, uint32_t value);
void wake_sleepers(std::atomic<uint32_t>& word);

// Has lines end in "\n" alone.
void use_binary_streams();

// Whether stderr is a terminal that takes escape sequences.
bool can_redraw_stderr();

std::filesystem::path own_program();

// Has the loader look for this layer too, unless the user has set VK_ADD_LAYER_PATH.
void offer_layer(const std::filesystem::path& manifest);

// What to do if the loader does not find it then.
const char* advice_on_missing_layer();

}  // namespace renderer
