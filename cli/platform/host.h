// What the tool needs of the system, apart from processes and the Vulkan loader. All text is UTF-8.
#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fencepost::cli {

// The arguments as they were given, with the program's name first.
std::vector<std::string> program_arguments(int argc, char** argv);

// The files that a pattern names, where the shell leaves that to the program. Otherwise the argument itself.
std::vector<std::string> expand_wildcards(const std::string& argument);

std::filesystem::path own_program();

std::optional<std::string> variable(const std::string& name);
void set_variable(const std::string& name, const std::string& value);

// Has the standard streams pass bytes unchanged.
void use_binary_streams();

// Both set errno if they fail. No child inherits the file.
std::FILE* create_file(const std::string& path);
bool write_text(std::FILE* file, std::string_view text);

// Creates an empty file that no other run has, and gives its absolute path.
std::string create_temporary_file();

// With every link resolved. Nothing if the file does not exist.
std::optional<std::filesystem::path> real_path(const std::filesystem::path& path);

}  // namespace fencepost::cli
