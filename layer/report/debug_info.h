#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.h"

namespace fencepost::platform {

// The symbols and lines of one binary: DWARF read with elfutils, or a PDB read with dbghelp. No two calls may overlap,
// even on different objects.
class DebugInfo {
  public:
    // On a system without that library, frames have no names.
    explicit DebugInfo(const std::string& path);
    ~DebugInfo();
    DebugInfo(const DebugInfo&) = delete;
    DebugInfo& operator=(const DebugInfo&) = delete;

    // In hexadecimal; empty if the file has none.
    std::string build_id();

    bool exports(std::string_view symbol);

    // The function, file and line at an address, then those that it was inlined into. Empty only if it
    // would be unsafe to look now.
    std::vector<StackFrame> frames_at(uint64_t address);

  private:
    struct Session;
    std::unique_ptr<Session> session_;
};

}  // namespace fencepost::platform
