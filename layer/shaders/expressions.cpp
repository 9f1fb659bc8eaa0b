#include "shaders/expressions.h"

#include <utility>

namespace fencepost::shaders {
namespace {

// Deeper expressions become unknown, which bounds every recursion over them.
constexpr uint8_t kDeepest = 48;

bool is_commutative(Op op) {
    return op == Op::Add || op == Op::Multiply || (op >= Op::And && op <= Op::Equal) || op == Op::FloatEqual;
}

}  // namespace

size_t Expressions::Hash::operator()(const Node& node) const {
    const uint64_t head = uint64_t{node.c} << 16 | static_cast<unsigned>(node.op) << 8 | node.width;
    return (uint64_t{node.b} << 32 | node.a) * 0x9E3779B97F4A7C15ULL + head * 0xC2B2AE3D27D4EB4FULL;
}

Expressions::Expressions(Budget& budget) : budget_(budget) {
    nodes_.reserve(512);
    append({.traits = Node::kUnknown});
    append({.traits = Node::kUnknown | Node::kLoaded});
    append({.traits = Node::kUnknown});
    constant(0, 1);
    constant(1, 1);
    constant(0);
    constant(1);
}

Value Expressions::append(const Node& node) {
    budget_.spend(1);
    nodes_.push_back(node);
    return nodes_.size() - 1;
}

Value Expressions::intern(const Node& node) {
    const auto [entry, is_new] = known_.try_emplace(node, nodes_.size());
    if (is_new) append(node);
    return entry->second;
}

std::optional<int64_t> Expressions::constant_of(Value value) const {
    const Node& node = nodes_[value];
    if (node.op != Op::Constant) return std::nullopt;
    return static_cast<int64_t>(uint64_t{node.b} << 32 | node.a);
}

Value Expressions::constant(uint64_t bits, unsigned width) {
    if (width == 0) return kAnything;
    const auto extended = static_cast<uint64_t>(sign_extended(bits, width));
    return intern({.op = Op::Constant,
                   .width = static_cast<uint8_t>(width),
                   .a = static_cast<uint32_t>(extended),
                   .b = static_cast<uint32_t>(extended >> 32)});
}

Value Expressions::leaf(Op op, unsigned width, uint32_t a, uint32_t b) {
    uint8_t traits = 0;
    if (op == Op::InvocationId || op == Op::Iteration) traits = Node::kVarying;
    if (op == Op::Carried) traits = Node::kCarried;
    return intern({op, static_cast<uint8_t>(width), traits, 0, a, b});
}

Value Expressions::unknown(unsigned width, bool loaded) {
    const Value anything = loaded ? kAnythingLoaded : kAnything;
    return width == 0 ? anything : append({Op::Unknown, static_cast<uint8_t>(width), nodes_[anything].traits});
}

Value Expressions::make(Op op, unsigned width, Value a, Value b, Value c) {
    if (is_commutative(op) && (constant_of(a) || (!constant_of(b) && a > b))) std::swap(a, b);
    const Value operands[] = {a, b, c};
    Node node{op, static_cast<uint8_t>(width), 0, 0, a, b, c};
    bool all_constant = op >= Op::Not;
    bool all_scalar = width != 0;
    for (const Value operand : std::span(operands, operand_count(op))) {
        node.traits |= nodes_[operand].traits;
        node.depth = std::max<uint8_t>(node.depth, nodes_[operand].depth + 1);
        all_constant &= nodes_[operand].op == Op::Constant;
        all_scalar &= nodes_[operand].width != 0;
    }
    const bool loaded = (node.traits & Node::kLoaded) != 0;
    if (!all_scalar) return unknown(width, loaded);
    if (all_constant) {
        const auto number = [&](Value value) { return constant_of(value).value_or(0); };
        const int64_t result = apply(op, width, number(a), number(b), number(c));
        return result == kNoValue ? unknown(width, false) : constant(result, width);
    }
    if (const auto simple = op == Op::Select ? simplified_choice(width, a, b, c) : simplified(op, width, a, b)) {
        return *simple;
    }
    return node.depth > kDeepest ? unknown(width, loaded) : intern(node);
}

// A constant operand of a commutative operation is `b`.
std::optional<Value> Expressions::simplified(Op op, unsigned width, Value a, Value b) {
    const Node left = nodes_[a];
    const std::optional<int64_t> right = operand_count(op) == 2 ? constant_of(b) : std::nullopt;
    switch (op) {
        case Op::Not:
            if (left.op == Op::Not) return left.a;
            break;
        case Op::Resize:
            if (left.width == width) return a;
            break;
        case Op::Add:
            if (right == 0) return a;
            // Constants gather at the top, where neighbouring accesses show as such.
            if (left.op == Op::Add && constant_of(left.b)) {
                if (right) return make(op, width, left.a, make(op, width, left.b, b));
                return make(op, width, make(op, width, left.a, b), left.b);
            }
            if (const Node other = nodes_[b]; other.op == Op::Add && constant_of(other.b)) {
                return make(op, width, make(op, width, a, other.a), other.b);
            }
            break;
        case Op::Subtract:
            if (a == b) return constant(0, width);
            if (right) return make(Op::Add, width, a, constant(-static_cast<uint64_t>(*right), width));
            break;
        case Op::Multiply:
            if (right == 0) return b;
            if (right == 1) return a;
            break;
        case Op::UnsignedDivide:
        case Op::SignedDivide:
            if (right == 1) return a;
            break;
        case Op::ShiftLeft:
            if (right && *right >= 0 && *right < width) return multiply(a, constant(uint64_t{1} << *right, width));
            break;
        case Op::And:
            if (a == b || right == -1) return a;
            if (right == 0 || are_opposite(a, b)) return constant(0, width);
            return absorbed(op, width, a, b);
        case Op::Or:
            if (a == b || right == 0) return a;
            if (right == -1 || are_opposite(a, b)) return constant(~uint64_t{0}, width);
            if (right && std::cmp_less_equal(std::bit_width(static_cast<uint64_t>(*right)), low_zero_bits(a))) {
                return make(Op::Add, width, a, b);
            }
            return absorbed(op, width, a, b);
        case Op::Equal:
            if (a == b) return kTrue;
            // A flag that went through an integer.
            if (right && left.op == Op::Select && constant_of(left.b) && constant_of(left.c)) {
                return make(Op::Select, 1, left.a, make(op, 1, left.b, b), make(op, 1, left.c, b));
            }
            break;
        case Op::UnsignedLess:
            if (right == 0) return kFalse;
            break;
        default:
            break;
    }
    return std::nullopt;
}

// `a || (!a && x)` is `a || x`, and likewise with the two exchanged. Early returns make these.
std::optional<Value> Expressions::absorbed(Op op, unsigned width, Value a, Value b) {
    const Op dual = op == Op::And ? Op::Or : Op::And;
    for (const auto& [one, other] : {std::pair(a, nodes_[b]), std::pair(b, nodes_[a])}) {
        if (other.op != dual) continue;
        if (are_opposite(one, other.a)) return make(op, width, one, other.b);
        if (are_opposite(one, other.b)) return make(op, width, one, other.a);
    }
    return std::nullopt;
}

std::optional<Value> Expressions::simplified_choice(unsigned width, Value condition, Value a, Value b) {
    if (a == b || condition == kTrue) return a;
    if (condition == kFalse) return b;
    if (width != 1) return std::nullopt;
    // This is how compilers write && and ||.
    if (a == kTrue || a == condition) return either(condition, b);
    if (b == kFalse || b == condition) return both(condition, a);
    if (a == kFalse || are_opposite(a, condition)) return both(negation(condition), b);
    if (b == kTrue || are_opposite(b, condition)) return either(negation(condition), a);
    return std::nullopt;
}

int Expressions::low_zero_bits(Value value) const {
    const Node& node = nodes_[value];
    if (const auto number = constant_of(value)) return std::countr_zero(static_cast<uint64_t>(*number));
    budget_.spend(1);
    if (node.op == Op::Multiply && constant_of(node.b)) return low_zero_bits(node.b);
    return node.op == Op::Add ? std::min(low_zero_bits(node.a), low_zero_bits(node.b)) : 0;
}

Value Expressions::resized(Value value, unsigned to, bool is_signed) {
    const unsigned from = width(value);
    if (is_signed || from == 0 || to <= from) return make(Op::Resize, to, value);
    return make(Op::ZeroExtend, to, value, constant(mask_of(from), to));
}

bool Expressions::are_opposite(Value a, Value b) const {
    return (nodes_[a].op == Op::Not && nodes_[a].a == b) || (nodes_[b].op == Op::Not && nodes_[b].a == a);
}

Value Expressions::composite(std::span<const Value> parts) {
    budget_.spend(parts.size() / 4);
    Node node{
        Op::Composite, 0, Node::kUnknown, 0, static_cast<uint32_t>(parts_.size()), static_cast<uint32_t>(parts.size())};
    bool says_nothing = true;
    for (const Value part : parts) {
        node.traits |= nodes_[part].traits;
        says_nothing &= part == kAnything || part == kAnythingLoaded;
    }
    if (says_nothing) return unknown(0, (node.traits & Node::kLoaded) != 0);
    parts_.insert(parts_.end(), parts.begin(), parts.end());
    return append(node);
}

Value Expressions::part(Value value, size_t index) const {
    if (index < part_count(value)) return parts_[nodes_[value].a + index];
    return value == kUndefined ? kUndefined : is_loaded(value) ? kAnythingLoaded : kAnything;
}

Value Expressions::opaque(Op op, uint32_t a, uint32_t b, uint32_t c) {
    return append({op, 0, Node::kUnknown, 0, a, b, c});
}

}  // namespace fencepost::shaders
