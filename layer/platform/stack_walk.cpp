#include "platform/stack_walk.h"

#include <array>
#include <cstring>

#include "platform/compiler.h"
#include "platform/foreign_memory.h"
#include "platform/layer_stack.h"

namespace fencepost::platform {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);
constexpr uintptr_t kSmallestPage = 4096;

FENCEPOST_UNSANITIZED uintptr_t load(uintptr_t address) { return *reinterpret_cast<const uintptr_t*>(address); }

uintptr_t without_signature(uintptr_t return_address) {
#if defined(__aarch64__)
    return return_address & ((uintptr_t{1} << 48) - 1);
#else
    return return_address;
#endif
}

bool is_user_address(uintptr_t address) { return address >= kSmallestPage && address >> 52 == 0; }

// Whether the instruction before `return_address` can have called `function`.
bool may_have_called([[maybe_unused]] uintptr_t return_address, [[maybe_unused]] uintptr_t function) {
#if defined(__x86_64__)
    std::array<uint8_t, 7> code{};
    if (!unwind_rule_at(return_address - 1) ||
        !read_if_accessible(code.data(), reinterpret_cast<const void*>(return_address - code.size()), code.size()))
        return false;
    const auto is_indirect_call = [&](size_t at) { return code[at] == 0xFF && (code[at + 1] & 0x38) == 0x10; };
    if (code[2] != 0xE8) {
        return is_indirect_call(0) || is_indirect_call(1) || is_indirect_call(3) || is_indirect_call(4) ||
               is_indirect_call(5);
    }
    int32_t distance = 0;
    std::memcpy(&distance, &code[3], sizeof distance);
    const uintptr_t target = return_address + distance;
    // A target that is not the start of a function is a stub that leads to another library.
    const auto rule = unwind_rule_at(target);
    return target == function || !rule || rule->function != target;
#else
    return false;
#endif
}

}  // namespace

std::optional<uintptr_t> StackWalk::peek(uintptr_t address) {
    if (address % kWord != 0 || address < kSmallestPage) return std::nullopt;
    if (owner_ == Owner::AnotherThread) {
        uintptr_t value = 0;
        const bool is_read = read_if_accessible(&value, reinterpret_cast<const void*>(address), kWord);
        return is_read ? std::optional(value) : std::nullopt;
    }
    const uintptr_t page = address / kSmallestPage;
    const bool is_in_use = address >= reinterpret_cast<uintptr_t>(FENCEPOST_STACK_ADDRESS()) &&
                           address - stack_switch::room.lowest < stack_switch::room.size;
    if (!is_in_use && page != readable_page_ && !is_readable(reinterpret_cast<const void*>(address), kWord))
        return std::nullopt;
    readable_page_ = page;
    return load(address);
}

std::optional<uintptr_t> StackWalk::read(uintptr_t address) {
    const auto value = peek(address);
    if (value && owner_ == Owner::ThisThread) words_.push_back({address, *value});
    return value;
}

// The kernel does not tell a sleeping thread's frame pointer. It points just below the function's return address.
std::optional<uintptr_t> StackWalk::guess_frame_pointer(const UnwindRule& rule) {
    constexpr uintptr_t kLargestFrame = 16384;
    for (uintptr_t guess = at_.stack_pointer; guess < at_.stack_pointer + kLargestFrame; guess += 2 * kWord) {
        const auto return_address = peek(guess + kWord);
        if (!return_address) break;
        if (may_have_called(*return_address, rule.function)) return guess;
    }
    return std::nullopt;
}

bool StackWalk::step() {
    // A return address may already belong to the next function.
    const std::optional<UnwindRule> rule = unwind_rule_at(at_.return_address - 1);
    if (!rule || !rule->return_address_at) return false;
    std::optional<uintptr_t> anchor = at_.stack_pointer;
    if (rule->base != UnwindRule::Base::FromStackPointer)
        anchor = at_.frame_pointer_slot != 0 ? read(at_.frame_pointer_slot) : guess_frame_pointer(*rule);
    if (!anchor) return false;
    std::optional<uintptr_t> base = *anchor + rule->base_offset;
    if (rule->base == UnwindRule::Base::SavedNearFramePointer) base = read(*base);
    const auto return_address = base ? read(*base + *rule->return_address_at) : std::nullopt;
    if (!base || !return_address || !is_user_address(without_signature(*return_address))) return false;
    if (rule->frame_pointer_at) at_.frame_pointer_slot = *base + *rule->frame_pointer_at;
    if (rule->frame_pointer_is_chained) at_.frame_pointer_slot = *anchor;
    at_.stack_pointer = *base;
    at_.return_address = without_signature(*return_address);
    return true;
}

std::vector<uintptr_t> StackWalk::to_the_end() {
    std::vector<uintptr_t> stack{return_address()};
    while (stack.size() < kMostFrames && step()) stack.push_back(return_address());
    return stack;
}

}  // namespace fencepost::platform
