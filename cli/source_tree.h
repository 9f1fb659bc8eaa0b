#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "findings/finding.h"

namespace fencepost::cli {

struct SourceLine {
    int number = 0;
    std::string text;
};

struct SourceExcerpt {
    std::vector<SourceLine> lines;
    std::string why_none;  // "is not under the source root"
};

// A log from elsewhere can name any file, and the page that quotes it is passed around.
enum class SourceAccess : uint8_t { UnderRoot, Anywhere };

// Finds the source files that a log names, which may have been built in another directory or on another machine.
// Their paths have forward slashes.
class SourceTree {
  public:
    explicit SourceTree(const std::filesystem::path& root, SourceAccess access = SourceAccess::UnderRoot);

    const std::filesystem::path& root() const { return root_; }

    // The file's path from the root, if it or its counterpart is there.
    std::optional<std::filesystem::path> relative_path(const std::string& file) const;

    // The lines around a frame. With neither lines nor a reason if the frame has no file and line.
    SourceExcerpt excerpt(const StackFrame& frame) const;

  private:
    // The real path, if `path` is source code that may be read.
    std::optional<std::filesystem::path> readable(const std::filesystem::path& path) const;

    std::optional<std::filesystem::path> search(const std::string& file) const;
    bool may_try_as_it_is(const std::string& file) const;

    std::filesystem::path root_;
    SourceAccess access_;
    mutable std::map<std::string, std::optional<std::filesystem::path>> searched_;
};

}  // namespace fencepost::cli
