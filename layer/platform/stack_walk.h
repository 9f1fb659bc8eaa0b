#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "platform/compiler.h"
#include "platform/unwind_rule.h"

namespace fencepost::platform {

// Where a walk starts.
struct Registers {
    uintptr_t return_address = 0;
    uintptr_t stack_pointer = 0;
    uintptr_t frame_pointer_slot = 0;  // where the frame pointer is saved; 0 if its value is unknown
};

// Those of the function that declares this, or of its caller. That function must not be inlined. They are valid while
// this exists.
#if defined(_WIN32)
extern "C" void fencepost_get_registers(Registers* registers, uintptr_t* frame_pointer);

struct OwnRegisters : Registers {
    FENCEPOST_ALWAYS_INLINE OwnRegisters() { fencepost_get_registers(this, &frame_pointer); }

    uintptr_t frame_pointer = 0;  // it has no fixed place in a frame
};
#else
struct OwnRegisters : Registers {
    FENCEPOST_ALWAYS_INLINE OwnRegisters()
        : Registers{reinterpret_cast<uintptr_t>(__builtin_return_address(0)),
                    reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),
                    reinterpret_cast<uintptr_t>(__builtin_frame_address(0))} {}
};
#endif

struct StackWord {
    uintptr_t address = 0;
    uintptr_t value = 0;
};

// Follows a stack outwards. It never faults, whatever the stack holds.
class StackWalk {
  public:
    enum class Owner : uint8_t { ThisThread, AnotherThread };

    StackWalk(const Registers& start, Owner owner) : at_(start), owner_(owner) {}

    uintptr_t return_address() const { return at_.return_address; }

    // Moves to the caller. Returns false at the end, or where the stack cannot be followed.
    bool step();

    // The return addresses from here outwards.
    std::vector<uintptr_t> to_the_end();

    // Every word that has steered the walk, in order. From the same start, the same values give the same walk.
    const std::vector<StackWord>& words() const { return words_; }

  private:
    std::optional<uintptr_t> peek(uintptr_t address);
    std::optional<uintptr_t> read(uintptr_t address);
    std::optional<uintptr_t> guess_frame_pointer(const UnwindRule& rule);

    Registers at_;
    Owner owner_;
    uintptr_t readable_page_ = 0;
    std::vector<StackWord> words_;
};

inline constexpr size_t kMostFrames = 64;

// The return addresses of a thread of this process that sleeps in the kernel, innermost first. Its sleep is not
// interrupted. Empty if it is running, or if the system does not say where it is.
std::vector<uintptr_t> stack_of_sleeping_thread(uint64_t system_id);

}  // namespace fencepost::platform
