#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "findings/finding.h"

struct Dwfl;
struct Dwfl_Module;

namespace fencepost::platform {

// The symbols and DWARF of one ELF file, read with elfutils. Not thread-safe.
class DebugInfo {
  public:
    // libdw is loaded on demand, so a run with no finding does not pay for it. Without it, frames have no names.
    static void load_library();

    explicit DebugInfo(const std::string& path);
    ~DebugInfo();
    DebugInfo(const DebugInfo&) = delete;
    DebugInfo& operator=(const DebugInfo&) = delete;

    // The function, file and line at a link-time address, then those that it was inlined into. Never empty.
    std::vector<StackFrame> frames_at(uint64_t address);

  private:
    Dwfl* session_ = nullptr;
    Dwfl_Module* module_ = nullptr;
};

}  // namespace fencepost::platform
