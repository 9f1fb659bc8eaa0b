#include "source_tree.h"

#include <algorithm>
#include <fstream>

#include "findings/strings.h"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kContextLines = 3;

// A log can name any file. Only source code may end up in a report that is then passed around.
bool is_source_file(const fs::path& path) {
    static const auto extensions = split(
        ".c .cc .cpp .cxx .c++ .cppm .ixx .h .hh .hpp .hxx .inl .inc .ipp .tpp .cu .m .mm .rs .zig .go .d .odin .nim "
        ".swift",
        " ");
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    return !error && fs::is_regular_file(real, error) &&
           std::find(extensions.begin(), extensions.end(), lower_case(real.extension().string())) != extensions.end();
}

}  // namespace

SourceTree::SourceTree(const fs::path& root) : root_(fs::canonical(root)) {}

std::optional<fs::path> SourceTree::relative_path(const std::string& file) const {
    if (file.size() > 4096) return std::nullopt;
    const fs::path path = fs::path(file).lexically_normal();
    const fs::path inside = path.lexically_relative(root_);
    if (!inside.empty() && *inside.begin() != "..") return inside;
    // The longest end of the path that exists under the root.
    for (std::string rest = path.relative_path(); !rest.empty();) {
        if (!rest.starts_with("../") && is_source_file(root_ / rest)) return rest;
        const size_t slash = rest.find('/');
        rest = slash == std::string::npos ? "" : rest.substr(slash + 1);
    }
    return std::nullopt;
}

std::vector<SourceLine> SourceTree::excerpt(const StackFrame& frame) const {
    fs::path path = frame.file;
    if (path.is_relative() || !is_source_file(path)) path = root_ / relative_path(frame.file).value_or("");
    if (frame.line <= 0 || !is_source_file(path)) return {};
    std::vector<SourceLine> lines;
    std::ifstream input(path);
    std::string text;
    for (int number = 1; number - kContextLines <= frame.line && std::getline(input, text); ++number) {
        if (text.ends_with('\r')) text.pop_back();
        if (number + kContextLines >= frame.line) lines.push_back({number, text});
    }
    if (!lines.empty() && lines.back().number < frame.line) lines.clear();
    return lines;
}

}  // namespace fencepost::cli
