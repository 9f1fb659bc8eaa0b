#include "platform/windows/exit_status.h"

#include <fmt/format.h>

namespace fencepost::cli {
namespace {

struct FatalStatus {
    uint32_t code;
    const char* name;
    const char* meaning;
};

constexpr FatalStatus kFatalStatuses[] = {
    {0x20474343, "an exception", "a C++ exception was not caught"},
    {0x40000015, "STATUS_FATAL_APP_EXIT", "it called abort"},
    {0x80000001, "STATUS_GUARD_PAGE_VIOLATION", "it touched a guard page"},
    {0x80000002, "STATUS_DATATYPE_MISALIGNMENT", "a misaligned access"},
    {0x80000003, "STATUS_BREAKPOINT", "a breakpoint with no debugger"},
    {0xC0000005, "STATUS_ACCESS_VIOLATION", "an access violation"},
    {0xC0000006, "STATUS_IN_PAGE_ERROR", "a mapped page could not be read"},
    {0xC0000008, "STATUS_INVALID_HANDLE", "it used an invalid handle"},
    {0xC0000017, "STATUS_NO_MEMORY", "it ran out of memory"},
    {0xC000001D, "STATUS_ILLEGAL_INSTRUCTION", "an illegal instruction"},
    {0xC000007B, "STATUS_INVALID_IMAGE_FORMAT", "a DLL is damaged, or is for another processor"},
    {0xC000008E, "STATUS_FLOAT_DIVIDE_BY_ZERO", "a floating-point division by zero"},
    {0xC0000090, "STATUS_FLOAT_INVALID_OPERATION", "an invalid floating-point operation"},
    {0xC0000094, "STATUS_INTEGER_DIVIDE_BY_ZERO", "a division by zero"},
    {0xC0000095, "STATUS_INTEGER_OVERFLOW", "an integer overflow"},
    {0xC0000096, "STATUS_PRIVILEGED_INSTRUCTION", "a privileged instruction"},
    {0xC00000FD, "STATUS_STACK_OVERFLOW", "a stack overflow"},
    {0xC0000135, "STATUS_DLL_NOT_FOUND", "a DLL that it needs was not found"},
    {0xC0000139, "STATUS_ENTRYPOINT_NOT_FOUND", "a DLL lacks a function that it needs"},
    {0xC000013A, "STATUS_CONTROL_C_EXIT", "Ctrl-C or Ctrl-Break"},
    {0xC0000142, "STATUS_DLL_INIT_FAILED", "a DLL could not start"},
    {0xC0000374, "STATUS_HEAP_CORRUPTION", "its heap is corrupt"},
    {0xC0000409, "STATUS_STACK_BUFFER_OVERRUN", "it called abort, or failed a security check"},
    {0xC0000417, "STATUS_INVALID_CRUNTIME_PARAMETER", "the C library was given an invalid argument"},
    {0xC000041D, "STATUS_FATAL_USER_CALLBACK_EXCEPTION", "an exception in a window procedure"},
    {0xC0000420, "STATUS_ASSERTION_FAILURE", "an assertion failed"},
    {0xC0000602, "STATUS_FAIL_FAST_EXCEPTION", "it failed fast"},
    {0xE06D7363, "an exception", "a C++ exception was not caught"},
};

}  // namespace

std::string describe_fatal_status(uint32_t status) {
    for (const auto& [code, name, meaning] : kFatalStatuses) {
        if (code == status) return fmt::format("{} (0x{:08X}: {})", name, code, meaning);
    }
    // Any other error of the system's. A program's own -1 has more bits set.
    return status >> 28 == 0xC ? fmt::format("the system error 0x{:08X}", status) : "";
}

}  // namespace fencepost::cli
