#include "platform/host.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace fencepost::cli {

std::vector<std::string> program_arguments(int argc, char** argv) { return {argv, argv + argc}; }

std::vector<std::string> expand_wildcards(const std::string& argument) { return {argument}; }

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::optional<std::string> variable(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) return std::nullopt;
    return value;
}

void set_variable(const std::string& name, const std::string& value) { setenv(name.c_str(), value.c_str(), 1); }

void use_binary_streams() {}

std::FILE* create_file(const std::string& path) { return std::fopen(path.c_str(), "we"); }

bool write_text(std::FILE* file, std::string_view text) {
    return std::fwrite(text.data(), 1, text.size(), file) == text.size();
}

std::string create_temporary_file() {
    std::string path = std::filesystem::absolute(std::filesystem::temp_directory_path() / "fencepost-XXXXXX");
    const int descriptor = mkstemp(path.data());
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot create " + path);
    close(descriptor);
    return path;
}

std::optional<std::filesystem::path> real_path(const std::filesystem::path& path) {
    std::error_code error;
    std::filesystem::path real = std::filesystem::canonical(path, error);
    if (error) return std::nullopt;
    return real;
}

}  // namespace fencepost::cli
