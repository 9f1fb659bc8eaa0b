#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "findings/finding.h"

namespace fencepost::cli {

struct SourceLine {
    int number = 0;
    std::string text;
};

// Finds the source files that a log names, which may have been built in another directory or on another machine.
class SourceTree {
  public:
    explicit SourceTree(const std::filesystem::path& root);

    const std::filesystem::path& root() const { return root_; }

    // The file's path from the root, if it or its counterpart is there.
    std::optional<std::filesystem::path> relative_path(const std::string& file) const;

    // The lines around a frame, or none if its file is not to be found.
    std::vector<SourceLine> excerpt(const StackFrame& frame) const;

  private:
    std::filesystem::path root_;
};

}  // namespace fencepost::cli
