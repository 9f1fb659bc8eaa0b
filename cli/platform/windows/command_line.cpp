#include "platform/windows/command_line.h"

#include <algorithm>
#include <cctype>
#include <span>

#include "findings/strings.h"
#include "platform/host.h"
#include "platform/paths.h"
#include "platform/windows/system_calls.h"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> folders_to_search(const fs::path& name) {
    if (name.has_parent_path()) return {fs::path()};
    std::vector<fs::path> folders;
    if (NeedCurrentDirectoryForExePathW(name.c_str()) != 0) folders.emplace_back();
    const std::string list = variable("PATH").value_or("");
    for (const std::string_view folder : split(list, ";")) folders.push_back(platform::path_of(unquote(folder)));
    return folders;
}

fs::path find_program(const std::string& name) {
    const fs::path given = platform::path_of(name);
    const std::string list = lower_case(variable("PATHEXT").value_or(".com;.exe;.bat;.cmd"));
    std::vector<std::string_view> extensions = split(list, ";");
    if (given.has_extension()) extensions.insert(extensions.begin(), "");
    for (const fs::path& folder : folders_to_search(given)) {
        for (const std::string_view extension : extensions) {
            const fs::path path = folder / platform::path_of(name + std::string(extension));
            const DWORD attributes = GetFileAttributesW(path.c_str());
            if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
                // This also drops the dots and spaces after a name, which would hide that it is a batch file.
                return text_from(
                    [&](wchar_t* text, DWORD size) { return GetFullPathNameW(path.c_str(), size, text, nullptr); });
            }
        }
    }
    throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory), "cannot run " + name);
}

// Backslashes are plain text, except before a quote.
std::string quote(std::string_view argument, std::string_view for_quote, std::string_view for_percent) {
    std::string text = "\"";
    size_t backslashes = 0;
    for (const char letter : argument) {
        if (letter == '"') {
            text.append(backslashes, '\\').append(for_quote);
        } else if (letter == '%') {
            text += for_percent;
        } else {
            text += letter;
        }
        backslashes = letter == '\\' ? backslashes + 1 : 0;
    }
    return text.append(backslashes, '\\') + '"';
}

std::string for_program(const std::string& argument) {
    const bool is_plain = !argument.empty() && argument.find_first_of(" \t\n\v\"") == std::string::npos;
    return is_plain ? argument : quote(argument, "\\\"", "%");
}

// cmd.exe knows no backslash escape, and expands %NAME% even in quotes. An empty slice of %cd% after each percent sign
// keeps it from finding a name.
std::string for_batch_file(const std::string& argument) {
    if (argument.find_first_of("\r\n") != std::string::npos) {
        throw std::system_error(std::make_error_code(std::errc::invalid_argument),
                                "cannot pass a line break to a batch file");
    }
    const bool is_plain = !argument.empty() && std::all_of(argument.begin(), argument.end(), [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               std::string_view("#$*+-./:?@\\_").find(letter) != std::string_view::npos;
    });
    return is_plain ? argument : quote(argument, "\"\"", "%%cd:~,%");
}

}  // namespace

CommandLine command_line_for(const std::vector<std::string>& command) {
    const fs::path program = find_program(command[0]);
    const std::string extension = lower_case(platform::text_of(program.extension()));
    const bool is_batch_file = extension == ".bat" || extension == ".cmd";
    const auto quoted = is_batch_file ? for_batch_file : for_program;
    std::string text = quoted(with_backslashes(program));
    for (const std::string& argument : std::span(command).subspan(1)) text += ' ' + quoted(argument);
    if (!is_batch_file) return {program, platform::widen(text)};
    return {system_folder() / "cmd.exe", platform::widen("cmd.exe /d /e:on /v:off /s /c \"" + text + '"')};
}

}  // namespace fencepost::cli
