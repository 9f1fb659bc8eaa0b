#include "source_tree.h"

#include <algorithm>
#include <fstream>

#include "findings/strings.h"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kContextLines = 3;
constexpr size_t kPathLimit = 4096;
constexpr size_t kDepthLimit = 32;  // of a file under the root
constexpr uintmax_t kFileSizeLimit = uintmax_t{64} << 20;

// Only source code may end up in a report: a checkout holds other things too.
bool has_source_extension(const fs::path& path) {
    static const auto extensions = split(
        ".c .cc .cpp .cxx .c++ .cppm .ixx .h .hh .hpp .hxx .inl .inc .ipp .tpp .cu .m .mm .rs .zig .go .d .odin .nim "
        ".swift",
        " ");
    return std::find(extensions.begin(), extensions.end(), lower_case(path.extension().string())) != extensions.end();
}

std::optional<fs::path> path_within(const fs::path& path, const fs::path& folder) {
    fs::path inside = path.lexically_relative(folder);
    if (inside.empty() || *inside.begin() == "..") return std::nullopt;
    return inside;
}

}  // namespace

SourceTree::SourceTree(const fs::path& root, SourceAccess access) : root_(fs::canonical(root)), access_(access) {}

std::optional<fs::path> SourceTree::readable(const fs::path& path) const {
    std::error_code error;
    fs::path real = fs::canonical(path, error);
    if (error || (access_ == SourceAccess::UnderRoot && !path_within(real, root_))) return std::nullopt;
    if (!has_source_extension(real) || !fs::is_regular_file(real, error)) return std::nullopt;
    return real;
}

std::optional<fs::path> SourceTree::relative_path(const std::string& file) const {
    if (file.size() > kPathLimit) return std::nullopt;
    const fs::path path = fs::path(file).lexically_normal();
    if (auto inside = path_within(path, root_)) return inside;
    // The longest end of the path that exists under the root.
    std::optional<fs::path> longest;
    const std::string whole = '/' + path.relative_path().string();
    for (size_t depth = 0, slash = whole.size(); depth < kDepthLimit && slash > 0; ++depth) {
        slash = whole.rfind('/', slash - 1);
        const std::string end = whole.substr(slash + 1);
        if (!end.starts_with("../") && readable(root_ / end)) longest = end;
    }
    return longest;
}

SourceExcerpt SourceTree::excerpt(const StackFrame& frame) const {
    if (frame.file.empty() || frame.line <= 0) return {};
    std::optional<fs::path> path;
    if (frame.file.size() <= kPathLimit && fs::path(frame.file).is_absolute()) path = readable(frame.file);
    if (!path) path = readable(root_ / relative_path(frame.file).value_or(""));
    // The reason must not tell whether a file outside the root exists.
    if (!path)
        return {{},
                access_ == SourceAccess::UnderRoot ? "is not a source file under the source root" : "was not found"};
    if (std::error_code ignored; fs::file_size(*path, ignored) > kFileSizeLimit) return {{}, "is too large to quote"};
    std::ifstream input(*path);
    if (!input) return {{}, "could not be read"};
    std::vector<SourceLine> lines;
    std::string text;
    for (int number = 1; number - kContextLines <= frame.line && std::getline(input, text); ++number) {
        if (text.ends_with('\r')) text.pop_back();
        if (number + kContextLines >= frame.line) lines.push_back({number, text});
    }
    if (lines.empty() || lines.back().number < frame.line) return {{}, "has changed: it ends before that line"};
    return {lines};
}

}  // namespace fencepost::cli
