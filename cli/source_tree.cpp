#include "source_tree.h"

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "findings/strings.h"
#include "logged_paths.h"
#include "platform/host.h"
#include "platform/paths.h"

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
    const std::string extension = lower_case(platform::text_of(path.extension()));
    return std::find(extensions.begin(), extensions.end(), extension) != extensions.end();
}

std::optional<fs::path> path_within(const fs::path& path, const fs::path& folder) {
    fs::path inside = path.lexically_relative(folder);
    if (inside.empty() || *inside.begin() == "..") return std::nullopt;
    return inside;
}

fs::path existing_root(const fs::path& root) {
    if (std::optional<fs::path> real = real_path(root)) return *real;
    throw std::runtime_error("cannot open the source root " + platform::text_of(root));
}

// The name as it is in the folder. A name that is there exactly wins over one in another case.
fs::path name_on_disk(const fs::path& folder, const fs::path& name) {
    const std::string wanted = lower_case(platform::text_of(name));
    fs::path found = name;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        const fs::path other = entry->path().filename();
        if (other == name) return name;
        if (lower_case(platform::text_of(other)) == wanted) found = other;
    }
    return found;
}

fs::path path_on_disk(const fs::path& root, const fs::path& inside) {
    fs::path spelled;
    for (const fs::path& name : inside) spelled /= name_on_disk(root / spelled, name);
    return spelled;
}

}  // namespace

SourceTree::SourceTree(const fs::path& root, SourceAccess access) : root_(existing_root(root)), access_(access) {}

std::optional<fs::path> SourceTree::readable(const fs::path& path) const {
    std::optional<fs::path> real = real_path(path);
    if (!real || (access_ == SourceAccess::UnderRoot && !path_within(*real, root_))) return std::nullopt;
    if (std::error_code error; !has_source_extension(*real) || !fs::is_regular_file(*real, error)) return std::nullopt;
    return real;
}

std::optional<fs::path> SourceTree::search(const std::string& file) const {
    // Windows compilers record a path in whatever case it was typed, and some in lower case.
    const bool in_any_case = has_drive(file) || is_on_network(file);
    const auto spelled = [&](const fs::path& inside) { return in_any_case ? path_on_disk(root_, inside) : inside; };
    const fs::path path = platform::path_of(file).lexically_normal();
    if (const auto inside = path_within(path, root_)) return spelled(*inside);
    // The longest end of the path that exists under the root.
    std::optional<fs::path> longest;
    const std::string whole = '/' + platform::text_of(path.relative_path());
    for (size_t depth = 0, slash = whole.size(); depth < kDepthLimit && slash > 0; ++depth) {
        slash = whole.rfind('/', slash - 1);
        const fs::path end = platform::path_of(whole.substr(slash + 1));
        if (end.empty() || end.has_root_path() || *end.begin() == "..") continue;
        if (fs::path inside = spelled(end); readable(root_ / inside)) longest = std::move(inside);
    }
    return longest;
}

std::optional<fs::path> SourceTree::relative_path(const std::string& file) const {
    if (file.size() > kPathLimit) return std::nullopt;
    const auto [entry, is_new] = searched_.try_emplace(file);
    if (is_new) entry->second = search(file);
    return entry->second;
}

bool SourceTree::may_try_as_it_is(const std::string& file) const {
    if (file.size() > kPathLimit || !platform::path_of(file).has_root_directory()) return false;
    // Merely looking at such a path has Windows log on to the server that it names.
    return access_ == SourceAccess::Anywhere || !(is_on_network(file) || file.starts_with("/?"));
}

SourceExcerpt SourceTree::excerpt(const StackFrame& frame) const {
    if (frame.file.empty() || frame.line <= 0) return {};
    std::optional<fs::path> path;
    if (may_try_as_it_is(frame.file)) path = readable(platform::path_of(frame.file));
    if (!path) path = readable(root_ / relative_path(frame.file).value_or(""));
    // The reason must not tell whether a file outside the root exists.
    if (!path)
        return {{},
                access_ == SourceAccess::UnderRoot ? "is not a source file under the source root" : "was not found"};
    if (std::error_code ignored; fs::file_size(*path, ignored) > kFileSizeLimit) return {{}, "is too large to quote"};
    std::ifstream input(*path, std::ios::binary);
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
