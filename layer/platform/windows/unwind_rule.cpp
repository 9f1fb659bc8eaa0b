#include "platform/unwind_rule.h"

#include <windows.h>

#include <span>

// RtlVirtualUnwind does not say which words it has read, and faults on a stack that is not what it seems. So this reads
// the same tables, as "x64 exception handling" in Microsoft's documentation describes them.
namespace fencepost::platform {
namespace {

struct UnwindInfo {
    uint8_t version_and_flags;
    uint8_t prolog_size;
    uint8_t slot_count;
    uint8_t frame_register_and_offset;
};

enum Operation : uint8_t {
    kPush,
    kAllocateLarge,
    kAllocateSmall,
    kSetFramePointer,
    kSave,
    kSaveFar,
    kEpilog,
    kSaveVector = 8,
    kSaveVectorFar,
};

constexpr int kRbp = 5;
constexpr int64_t kWord = 8;
constexpr int kLongestChain = 32;

// Undoes a prolog from its end. Places count from the register that the rule starts from.
class Prolog {
  public:
    // `reached` is the offset of the instruction in the function.
    bool undo(const UnwindInfo& info, uint64_t reached) {
        const std::span slots(reinterpret_cast<const uint16_t*>(&info + 1), info.slot_count);
        for (size_t index = 0; index < slots.size();) {
            const bool has_run = (slots[index] & 0xFF) <= reached;
            const int operation = slots[index] >> 8 & 15;
            const int detail = slots[index] >> 12;
            const bool is_far =
                operation == kSaveFar || operation == kSaveVectorFar || (operation == kAllocateLarge && detail != 0);
            const bool is_near =
                !is_far && (operation == kAllocateLarge || operation == kSave || operation == kSaveVector);
            const int64_t operand = is_far    ? slots[index + 1] | int64_t{slots[index + 2]} << 16
                                    : is_near ? slots[index + 1] * kWord
                                              : 0;
            index += is_far ? 3 : is_near ? 2 : 1;
            if (has_run && !undo_one(info, operation, detail, operand)) return false;
        }
        return true;
    }

    UnwindRule rule(uintptr_t function) const {
        const int64_t base = stack_pointer_ + kWord;
        UnwindRule made{function, from_, base, -kWord};
        if (saved_at_) made.frame_pointer_at = fixed_part_ + *saved_at_ - base;
        if (pushed_at_) made.frame_pointer_at = *pushed_at_ - base;
        return made;
    }

  private:
    bool undo_one(const UnwindInfo& info, int operation, int detail, int64_t operand) {
        switch (operation) {
            case kPush:
                if (detail == kRbp) pushed_at_ = stack_pointer_;
                stack_pointer_ += kWord;
                return true;
            case kAllocateLarge:
                stack_pointer_ += operand;
                return true;
            case kAllocateSmall:
                stack_pointer_ += (detail + 1) * kWord;
                return true;
            case kSetFramePointer:
                from_ = UnwindRule::Base::FromFramePointer;
                stack_pointer_ = fixed_part_ = (info.frame_register_and_offset >> 4) * int64_t{-16};
                return (info.frame_register_and_offset & 15) == kRbp;
            case kSave:
            case kSaveFar:
                if (detail == kRbp) saved_at_ = operand;
                return true;
            default:
                return operation == kEpilog || operation == kSaveVector || operation == kSaveVectorFar;
        }
    }

    UnwindRule::Base from_ = UnwindRule::Base::FromStackPointer;
    int64_t stack_pointer_ = 0;
    int64_t fixed_part_ = 0;           // its lowest address
    std::optional<int64_t> saved_at_;  // from the fixed part
    std::optional<int64_t> pushed_at_;
};

}  // namespace

std::optional<UnwindRule> unwind_rule_at(uintptr_t instruction) {
    DWORD64 image = 0;
    const RUNTIME_FUNCTION* entry = RtlLookupFunctionEntry(instruction, &image, nullptr);
    Prolog prolog;
    if (entry == nullptr) {
        // A function that calls none needs no entry.
        MEMORY_BASIC_INFORMATION page{};
        VirtualQuery(reinterpret_cast<void*>(instruction), &page, sizeof page);
        return page.Type == MEM_IMAGE && page.Protect == PAGE_EXECUTE_READ ? std::optional(prolog.rule(0))
                                                                           : std::nullopt;
    }
    uint64_t reached = instruction - image - entry->BeginAddress;
    for (int link = 0; link < kLongestChain; ++link, reached = UINT64_MAX) {
        const auto& info = *reinterpret_cast<const UnwindInfo*>(image + entry->UnwindData);
        if (!prolog.undo(info, reached)) break;
        if ((info.version_and_flags >> 3 & UNW_FLAG_CHAININFO) == 0) return prolog.rule(image + entry->BeginAddress);
        entry = reinterpret_cast<const RUNTIME_FUNCTION*>(&info + 1 + (info.slot_count + 1) / 2);
    }
    return std::nullopt;
}

}  // namespace fencepost::platform
