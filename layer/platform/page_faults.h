#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

// Protects pages, and handles the faults on them ahead of the program's own handlers.
namespace fencepost::platform {

constexpr uintptr_t kPageBytes = 4096;  // wherever catch_faults works

enum class PageAccess : uint8_t { None, Read, ReadAndWrite };
bool protect_pages(uintptr_t address, size_t size, PageAccess allowed);

// A second address for the same pages, with a protection of its own. Gives 0 unless they are of a shared mapping.
uintptr_t map_again(uintptr_t address, size_t size);
void unmap_pages(uintptr_t address, size_t size);

// The thread and the instruction that made an access.
struct Culprit {
    // Without the frames of memcpy and its like. It is never empty.
    std::span<const uintptr_t> stack_of_program() const;

    std::array<uintptr_t, 48> stack{};  // as return addresses, innermost first
    size_t depth = 0;
    std::array<char, 64> thread_name{};
    uint64_t thread_id = 0;
};

// An access that has faulted. Nothing here is unsafe in the handler.
class Fault {
  public:
    Fault(uintptr_t its_address, void* context);

    void describe(Culprit& culprit) const;
    // Has FaultHandlers::after_step called once the instruction has run. It cannot under a debugger, for one.
    bool step() const;

    uintptr_t address = 0;
    bool is_store = false;

  private:
    void* context_;
};

// These run in signal handlers, with every signal blocked.
struct FaultHandlers {
    bool (*on_fault)(const Fault&);  // true runs the instruction again; false passes the fault to the program
    void (*after_step)();
};

// Puts the layer's handlers in front of the program's, again if the program has replaced them. Returns false if it
// cannot. Calls must not overlap.
bool catch_faults(const FaultHandlers& handlers);

}  // namespace fencepost::platform
