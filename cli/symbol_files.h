#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "findings/finding.h"
#include "report/debug_info.h"

namespace fencepost::cli {

// Unstripped binaries and debug files, found by build id.
class SymbolFiles {
  public:
    // Searches the directories and all below them.
    explicit SymbolFiles(const std::vector<std::string>& directories);

    // Gives functions, files and lines to the frames that lack them.
    void complete(Finding& finding);

    // How many frames have been given a name or a line.
    uint64_t frames_completed() const { return frames_completed_; }

  private:
    struct File {
        std::string path;
        std::unique_ptr<platform::DebugInfo> opened;
    };

    void complete(std::vector<StackFrame>& stack);
    std::vector<StackFrame> look_up(const StackFrame& frame);

    std::multimap<std::string, File> files_;  // by build id
    uint64_t frames_completed_ = 0;
};

}  // namespace fencepost::cli
