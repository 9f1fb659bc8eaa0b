#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.h"

struct Dwfl;
struct Dwfl_Module;

namespace fencepost::platform {

// The symbols and DWARF of one ELF file, read with elfutils. Not thread-safe.
class DebugInfo {
  public:
    // On a system without libdw, frames have no names.
    explicit DebugInfo(const std::string& path);
    ~DebugInfo();
    DebugInfo(const DebugInfo&) = delete;
    DebugInfo& operator=(const DebugInfo&) = delete;

    // In hexadecimal; empty if the file has none.
    std::string build_id();

    bool defines(std::string_view global_symbol);

    // The function, file and line at a link-time address, then those that it was inlined into. Never empty.
    std::vector<StackFrame> frames_at(uint64_t address);

  private:
    Dwfl* session_ = nullptr;
    Dwfl_Module* module_ = nullptr;
};

}  // namespace fencepost::platform
