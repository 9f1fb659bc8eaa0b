#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

// Text is UTF-8 on every system, whatever the application's code page, and has forward slashes.
namespace fencepost::platform {

std::filesystem::path path_of(std::string_view text);
std::string text_of(const std::filesystem::path& path);

// As fopen, for a stream that no child process inherits.
std::FILE* open_for_reading(const std::string& path);

}  // namespace fencepost::platform
