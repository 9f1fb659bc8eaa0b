#pragma once

#include <cstdint>
#include <string>

namespace fencepost::cli {

// "STATUS_ACCESS_VIOLATION (0xC0000005: ...)" for a status that Windows gave a process. Nothing for a program's own.
std::string describe_fatal_status(uint32_t status);

}  // namespace fencepost::cli
