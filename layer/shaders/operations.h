#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

// The arithmetic that reduction folds and that evaluation runs. A number of any width is kept sign-extended to 64 bits,
// so true, of width 1, is -1.
namespace fencepost::shaders {

enum class Op : uint8_t {
    // Leaves, whose fields are plain numbers.
    Constant,
    FirstOfLaunch,  // a: the axis
    CountOfLaunch,  // a: the axis
    InvocationId,   // a: an IdKind, b: the axis
    Iteration,      // a: the loop; counts from 0
    Carried,        // a: which value, of those that loops carry from one iteration to the next
    Unknown,
    Composite,
    Pointer,
    // With one operand.
    Push,  // at byte a
    Size,  // of element a of resource b, along axis c
    Not,
    Resize,  // extends the sign, or truncates
    // With two.
    ZeroExtend,   // b: the bits of a
    Index,        // a as 64 bits; it is valid only below b, unless b is 0
    PointerStep,  // a as 64 bits; b is true if it may be negative
    Add,
    Subtract,
    Multiply,
    UnsignedDivide,
    SignedDivide,
    UnsignedModulo,
    SignedRemainder,
    SignedModulo,
    ShiftLeft,
    UnsignedShiftRight,
    SignedShiftRight,
    And,
    Or,
    Xor,
    UnsignedMin,
    UnsignedMax,
    SignedMin,
    SignedMax,
    Equal,
    UnsignedLess,
    SignedLess,
    FloatEqual,
    FloatLess,
    // With three.
    Select,
};

enum class IdKind : uint8_t { None, Global, Local, Group, Vertex, Instance };

constexpr int operand_count(Op op) { return op < Op::Push ? 0 : op < Op::ZeroExtend ? 1 : op < Op::Select ? 2 : 3; }

// A number that the launch does not tell, or that SPIR-V leaves undefined.
constexpr int64_t kNoValue = std::numeric_limits<int64_t>::min() + 0x5EED;

constexpr int64_t sign_extended(uint64_t bits, unsigned width) {
    return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}
constexpr uint64_t mask_of(unsigned width) { return ~uint64_t{0} >> (64 - width); }

// Devices differ on NaNs and denormals.
inline int64_t compare_floats(Op op, int64_t a, int64_t b) {
    const auto left = std::bit_cast<float>(static_cast<uint32_t>(a));
    const auto right = std::bit_cast<float>(static_cast<uint32_t>(b));
    const auto is_plain = [](int64_t bits, float value) { return (bits & 0x7FFFFFFF) == 0 || std::isnormal(value); };
    if (!is_plain(a, left) || !is_plain(b, right)) return kNoValue;
    return (op == Op::FloatLess ? left < right : left == right) ? -1 : 0;
}

inline int64_t divide_signed(Op op, int64_t a, int64_t b) {
    if (b == 0 || (b == -1 && a == std::numeric_limits<int64_t>::min())) return kNoValue;
    if (op == Op::SignedDivide) return a / b;
    // Vulkan leaves these undefined for negative operands.
    return a < 0 || b < 0 ? kNoValue : a % b;
}

// For the operations from Not on. `width` is that of the result, from 1 to 64.
inline int64_t apply(Op op, unsigned width, int64_t a, int64_t b, int64_t c) {
    if (op == Op::Select) return a == kNoValue ? kNoValue : a != 0 ? b : c;
    if (a == kNoValue || b == kNoValue) [[unlikely]] {
        if (op == Op::And && (a == 0 || b == 0)) return 0;
        return op == Op::Or && (a == -1 || b == -1) ? -1 : kNoValue;
    }
    const auto x = static_cast<uint64_t>(a);
    const auto y = static_cast<uint64_t>(b);
    const uint64_t mask = mask_of(width);
    switch (op) {
        case Op::Not:
            return ~a;
        case Op::Resize:
        case Op::Index:
        case Op::PointerStep:
            return sign_extended(x, width);
        case Op::Add:
            return sign_extended(x + y, width);
        case Op::Subtract:
            return sign_extended(x - y, width);
        case Op::Multiply:
            return sign_extended(x * y, width);
        case Op::UnsignedDivide:
            return (y & mask) == 0 ? kNoValue : sign_extended((x & mask) / (y & mask), width);
        case Op::UnsignedModulo:
            return (y & mask) == 0 ? kNoValue : sign_extended((x & mask) % (y & mask), width);
        case Op::SignedDivide:
        case Op::SignedRemainder:
        case Op::SignedModulo:
            return divide_signed(op, a, b);
        case Op::ShiftLeft:
            return y >= width ? kNoValue : sign_extended(x << y, width);
        case Op::UnsignedShiftRight:
            return y >= width ? kNoValue : sign_extended((x & mask) >> y, width);
        case Op::SignedShiftRight:
            return y >= width ? kNoValue : a >> y;
        case Op::ZeroExtend:
        case Op::And:
            return a & b;
        case Op::Or:
            return a | b;
        case Op::Xor:
            return a ^ b;
        case Op::UnsignedMin:
            return x < y ? a : b;
        case Op::UnsignedMax:
            return x < y ? b : a;
        case Op::SignedMin:
            return std::min(a, b);
        case Op::SignedMax:
            return std::max(a, b);
        case Op::Equal:
            return a == b ? -1 : 0;
        case Op::UnsignedLess:
            return x < y ? -1 : 0;
        case Op::SignedLess:
            return a < b ? -1 : 0;
        case Op::FloatEqual:
        case Op::FloatLess:
            return compare_floats(op, a, b);
        default:
            return kNoValue;
    }
}

}  // namespace fencepost::shaders
