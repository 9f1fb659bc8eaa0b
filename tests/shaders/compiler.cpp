#include "compiler.h"

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace fencepost::test {
namespace {

std::string read_file(const std::filesystem::path& path) {
    std::ostringstream contents;
    contents << std::ifstream(path, std::ios::binary).rdbuf();
    return contents.str();
}

Spirv run_tool(const std::string& tool, const std::string& options, std::string_view input) {
    std::filesystem::path directory;
    do {
        directory = std::filesystem::temp_directory_path() / ("fencepost-" + std::to_string(std::random_device()()));
    } while (!std::filesystem::create_directory(directory));
    std::ofstream(directory / "in", std::ios::binary) << input;
    const std::string command = "cd '" + directory.string() + "' && '" + tool + "' " + options + " -o out in >log 2>&1";
    const int status = std::system(command.c_str());
    const std::string log = read_file(directory / "log");
    const std::string output = read_file(directory / "out");
    std::filesystem::remove_all(directory);
    if (status != 0 || output.empty()) throw std::runtime_error(tool + " failed:\n" + log + std::string(input));
    Spirv words(output.size() / sizeof(uint32_t));
    std::memcpy(words.data(), output.data(), words.size() * sizeof(uint32_t));
    return words;
}

}  // namespace

Spirv compile_glsl(const std::string& text, const std::string& stage, const std::string& options) {
    const std::string target = options.find("--target-env") == std::string::npos ? " --target-env vulkan1.2" : "";
    return run_tool(FENCEPOST_GLSLANG, "-V -S " + stage + target + " " + options, text);
}

Spirv compile_hlsl(const std::string& text, const std::string& stage) {
    return run_tool(FENCEPOST_GLSLANG, "-V -D -e main -S " + stage, text);
}

Spirv assemble(const std::string& text) { return run_tool(FENCEPOST_SPIRV_AS, "--target-env spv1.5", text); }

Spirv optimize(const Spirv& code) {
    return run_tool(FENCEPOST_SPIRV_OPT, "-O --skip-validation",
                    {reinterpret_cast<const char*>(code.data()), code.size() * sizeof(uint32_t)});
}

}  // namespace fencepost::test
