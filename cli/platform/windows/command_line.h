#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fencepost::cli {

// What CreateProcess takes.
struct CommandLine {
    std::filesystem::path program;
    std::wstring text;
};

// Finds the program as cmd.exe would, and quotes the arguments so that it gets them unchanged. A batch file is given to
// cmd.exe. Throws std::system_error.
CommandLine command_line_for(const std::vector<std::string>& command);

}  // namespace fencepost::cli
