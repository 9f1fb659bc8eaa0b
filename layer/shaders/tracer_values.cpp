// Constants, arithmetic, composites and built-in variables.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "shaders/tracer.h"

namespace fencepost::shaders {
namespace {

struct Binary {
    Op op = Op::Unknown;
    bool swapped = false;
    bool negated = false;
};

// Floats that compare as unordered have no value here, so both kinds of comparison are the same.
Binary binary_of(spv::Op opcode) {
    // clang-format off
    switch (opcode) {
        case spv::OpIAdd: return {Op::Add};
        case spv::OpISub: return {Op::Subtract};
        case spv::OpIMul: return {Op::Multiply};
        case spv::OpUDiv: return {Op::UnsignedDivide};
        case spv::OpSDiv: return {Op::SignedDivide};
        case spv::OpUMod: return {Op::UnsignedModulo};
        case spv::OpSRem: return {Op::SignedRemainder};
        case spv::OpSMod: return {Op::SignedModulo};
        case spv::OpShiftLeftLogical: return {Op::ShiftLeft};
        case spv::OpShiftRightLogical: return {Op::UnsignedShiftRight};
        case spv::OpShiftRightArithmetic: return {Op::SignedShiftRight};
        case spv::OpBitwiseAnd: case spv::OpLogicalAnd: return {Op::And};
        case spv::OpBitwiseOr: case spv::OpLogicalOr: return {Op::Or};
        case spv::OpBitwiseXor: return {Op::Xor};
        case spv::OpIEqual: case spv::OpLogicalEqual: return {Op::Equal};
        case spv::OpINotEqual: case spv::OpLogicalNotEqual: return {Op::Equal, false, true};
        case spv::OpULessThan: return {Op::UnsignedLess};
        case spv::OpUGreaterThan: return {Op::UnsignedLess, true};
        case spv::OpULessThanEqual: return {Op::UnsignedLess, true, true};
        case spv::OpUGreaterThanEqual: return {Op::UnsignedLess, false, true};
        case spv::OpSLessThan: return {Op::SignedLess};
        case spv::OpSGreaterThan: return {Op::SignedLess, true};
        case spv::OpSLessThanEqual: return {Op::SignedLess, true, true};
        case spv::OpSGreaterThanEqual: return {Op::SignedLess, false, true};
        case spv::OpFOrdEqual: case spv::OpFUnordEqual: return {Op::FloatEqual};
        case spv::OpFOrdNotEqual: case spv::OpFUnordNotEqual: return {Op::FloatEqual, false, true};
        case spv::OpFOrdLessThan: case spv::OpFUnordLessThan: return {Op::FloatLess};
        case spv::OpFOrdGreaterThan: case spv::OpFUnordGreaterThan: return {Op::FloatLess, true};
        case spv::OpFOrdLessThanEqual: case spv::OpFUnordLessThanEqual: return {Op::FloatLess, true, true};
        case spv::OpFOrdGreaterThanEqual: case spv::OpFUnordGreaterThanEqual: return {Op::FloatLess, false, true};
        default: return {};
    }
    // clang-format on
}

}  // namespace

void Tracer::define(const Instruction& instruction, Value value) {
    if (instruction.result != 0) values_[instruction.result] = typed(value, instruction.type);
}

// 0 if the type is no scalar. A device address is one.
unsigned Tracer::scalar_width(Id type_id) const {
    const Instruction& type = module_.definition(type_id);
    if (type.opcode == spv::OpTypeInt || type.opcode == spv::OpTypeFloat) return type[0] <= 64 ? type[0] : 0;
    if (type.opcode == spv::OpTypePointer) return type[0] == spv::StorageClassPhysicalStorageBuffer ? 64 : 0;
    return type.opcode == spv::OpTypeBool ? 1 : 0;
}

size_t Tracer::part_count(Id type_id) const {
    const Instruction& type = module_.definition(type_id);
    if (type.opcode == spv::OpTypeVector || type.opcode == spv::OpTypeMatrix) return type[1];
    if (type.opcode == spv::OpTypeArray) return static_cast<uint32_t>(nodes_.constant_of(value(type[1])).value_or(0));
    return type.opcode == spv::OpTypeStruct ? type.size() : 0;
}

Id Tracer::part_type(Id type_id, size_t index) const {
    const Instruction& type = module_.definition(type_id);
    const bool is_uniform = type.opcode == spv::OpTypeVector || type.opcode == spv::OpTypeMatrix ||
                            type.opcode == spv::OpTypeArray || type.opcode == spv::OpTypeRuntimeArray;
    return is_uniform ? type[0] : type.opcode == spv::OpTypeStruct ? type[index] : 0;
}

// Gives an unknown integer or flag an identity, so that two uses of it are known to agree.
Value Tracer::typed(Value value, Id type_id) {
    if (value > kAnythingLoaded) return value;
    const spv::Op opcode = module_.definition(type_id).opcode;
    if (opcode == spv::OpTypeFloat) return value;
    return nodes_.unknown(scalar_width(type_id), value == kAnythingLoaded);
}

Value Tracer::null_of(Id type) {
    const Budget::Level level(budget_);
    if (const unsigned width = scalar_width(type)) return nodes_.constant(0, width);
    if (part_count(type) > kMostParts) return kAnything;
    std::vector<Value> parts(part_count(type));
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = null_of(part_type(type, i));
    return nodes_.composite(parts);
}

Value Tracer::constant(const Instruction& instruction) {
    uint64_t bits = uint64_t{instruction[1]} << 32 | instruction[0];
    switch (instruction.opcode) {
        case spv::OpConstantTrue:
        case spv::OpSpecConstantTrue:
            bits = 1;
            break;
        case spv::OpConstantFalse:
        case spv::OpSpecConstantFalse:
        case spv::OpConstant:
        case spv::OpSpecConstant:
            break;
        case spv::OpConstantComposite:
        case spv::OpSpecConstantComposite:
            return construct(instruction);
        case spv::OpConstantNull:
            return null_of(instruction.type);
        case spv::OpSpecConstantOp:
            return compute({instruction.operands.subspan(1), static_cast<spv::Op>(instruction[0] & spv::OpCodeMask),
                            instruction.type, instruction.result});
        default:
            return compute(instruction);
    }
    const unsigned width = scalar_width(instruction.type);
    if (const auto id = module_.decoration(instruction.result, spv::DecorationSpecId)) {
        budget_.spend(source_.constants.size() / 32);
        const auto given = std::ranges::find(source_.constants, *id, &StageSource::Constant::id);
        if (given != source_.constants.end()) bits = width == 1 ? (given->bits != 0 ? 1 : 0) : given->bits;
    }
    return nodes_.constant(bits, width);
}

// Calls `compute` with the width and up to three operands, for a scalar result or for each component of a vector.
template <typename Compute>
Value Tracer::each_component(const Instruction& instruction, size_t first_operand, Compute compute) {
    const Value a = as_number(value(instruction[first_operand]));
    const Value b = value(instruction[first_operand + 1]);
    const Value c = value(instruction[first_operand + 2]);
    if (const unsigned width = scalar_width(instruction.type)) return compute(width, a, b, c);
    std::array<Value, 4> parts{};
    const size_t count = part_count(instruction.type);
    const unsigned width = scalar_width(part_type(instruction.type, 0));
    if (count > parts.size() || width == 0) return kAnything;
    for (size_t i = 0; i < count; ++i)
        parts[i] = compute(width, nodes_.part(a, i), nodes_.part(b, i), nodes_.part(c, i));
    return nodes_.composite(std::span(parts).first(count));
}

// The result of an instruction that touches no memory.
Value Tracer::compute(const Instruction& instruction) {
    if (const Binary binary = binary_of(instruction.opcode); binary.op != Op::Unknown) {
        return each_component(instruction, 0, [&](unsigned width, Value a, Value b, Value) {
            if (binary.op >= Op::FloatEqual && nodes_.width(a) != 32) return nodes_.unknown(width, false);
            const Value result = nodes_.make(binary.op, width, binary.swapped ? b : a, binary.swapped ? a : b);
            return binary.negated ? nodes_.negation(result) : result;
        });
    }
    const Value first = value(instruction[0]);
    switch (instruction.opcode) {
        case spv::OpUndef:
            return kUndefined;
        case spv::OpCopyObject:
        case spv::OpCopyLogical:
            return first;
        case spv::OpNot:
        case spv::OpLogicalNot:
            return each_component(
                instruction, 0, [&](unsigned width, Value a, Value, Value) { return nodes_.make(Op::Not, width, a); });
        case spv::OpSNegate:
            return each_component(instruction, 0, [&](unsigned width, Value a, Value, Value) {
                return nodes_.make(Op::Multiply, width, a, nodes_.constant(~uint64_t{0}, width));
            });
        case spv::OpUConvert:
        case spv::OpSConvert:
        case spv::OpConvertUToPtr:
        case spv::OpConvertPtrToU:
            return each_component(instruction, 0, [&](unsigned width, Value a, Value, Value) {
                return nodes_.resized(a, width, instruction.opcode == spv::OpSConvert);
            });
        case spv::OpBitcast:
            return reinterpret(as_number(first), instruction.type);
        case spv::OpAny:
        case spv::OpAll: {
            const Op op = instruction.opcode == spv::OpAny ? Op::Or : Op::And;
            Value result = nodes_.part(first, 0);
            for (size_t i = 1; i < nodes_.part_count(first); ++i)
                result = nodes_.make(op, 1, result, nodes_.part(first, i));
            return result;
        }
        case spv::OpSelect:
            if (nodes_.part_count(first) == 0) return choose(first, value(instruction[1]), value(instruction[2]));
            return each_component(instruction, 0, [&](unsigned, Value a, Value b, Value c) { return choose(a, b, c); });
        case spv::OpCompositeConstruct:
            return construct(instruction);
        case spv::OpCompositeExtract: {
            Value part = first;
            for (size_t i = 1; i < instruction.size(); ++i) part = nodes_.part(part, instruction[i]);
            return part;
        }
        case spv::OpCompositeInsert: {
            std::vector<Value> indices;
            for (size_t i = 2; i < instruction.size(); ++i) indices.push_back(nodes_.constant(instruction[i]));
            return insert(value(instruction[1]), instruction.type, indices, first);
        }
        case spv::OpVectorExtractDynamic:
            return extract(first, value(instruction[1]));
        case spv::OpVectorShuffle: {
            const size_t split = part_count(module_.definition(instruction[0]).type);
            std::array<Value, 4> parts{};
            if (instruction.size() < 2 || instruction.size() - 2 > parts.size()) return kAnything;
            for (size_t i = 2; i < instruction.size(); ++i) {
                parts[i - 2] = instruction[i] < split ? nodes_.part(first, instruction[i])
                                                      : nodes_.part(value(instruction[1]), instruction[i] - split);
            }
            return nodes_.composite(std::span(parts).first(instruction.size() - 2));
        }
        default:
            break;
    }
    if (instruction.is_glsl) {
        if (const Value result = compute_extended(instruction); result != kAnything) return result;
    }
    for (size_t i = 0; i < instruction.size(); ++i) {
        if (instruction.is_id(i) && nodes_.is_loaded(value(instruction[i]))) return kAnythingLoaded;
    }
    return kAnything;
}

Value Tracer::compute_extended(const Instruction& instruction) {
    const uint32_t function = instruction[1];
    const bool is_signed = function == GLSLstd450SMin || function == GLSLstd450SMax || function == GLSLstd450SClamp;
    const Op min = is_signed ? Op::SignedMin : Op::UnsignedMin;
    const Op max = is_signed ? Op::SignedMax : Op::UnsignedMax;
    switch (function) {
        case GLSLstd450UMin:
        case GLSLstd450SMin:
            return each_component(
                instruction, 2, [&](unsigned width, Value a, Value b, Value) { return nodes_.make(min, width, a, b); });
        case GLSLstd450UMax:
        case GLSLstd450SMax:
            return each_component(
                instruction, 2, [&](unsigned width, Value a, Value b, Value) { return nodes_.make(max, width, a, b); });
        case GLSLstd450UClamp:
        case GLSLstd450SClamp:
            return each_component(instruction, 2, [&](unsigned width, Value a, Value b, Value c) {
                return nodes_.make(min, width, nodes_.make(max, width, a, b), c);
            });
        case GLSLstd450PackDouble2x32:
        case GLSLstd450UnpackDouble2x32:
            return reinterpret(value(instruction[2]), instruction.type);
        default:
            return kAnything;
    }
}

Value Tracer::construct(const Instruction& instruction) {
    const size_t count = part_count(instruction.type);
    if (count > kMostParts || instruction.size() > count) return kAnything;
    const bool is_vector = module_.definition(instruction.type).opcode == spv::OpTypeVector;
    std::array<Value, kMostParts> parts;
    size_t filled = 0;
    for (const Id operand : instruction.operands) {
        const size_t components = is_vector ? part_count(module_.definition(operand).type) : 0;
        if (std::max<size_t>(components, 1) > count - filled) return kAnything;
        if (components == 0) parts[filled++] = value(operand);
        for (size_t i = 0; i < components; ++i) parts[filled++] = nodes_.part(value(operand), i);
    }
    return nodes_.composite(std::span(parts).first(filled));
}

// The same bits as another type. Only two words and one 64-bit number are converted into each other.
Value Tracer::reinterpret(Value from, Id type) {
    const unsigned width = scalar_width(type);
    const unsigned part_width = scalar_width(part_type(type, 0));
    const Value low = nodes_.part(from, 0);
    if (width != 0 && width == nodes_.width(from)) return from;
    if (part_width != 0 && part_width == nodes_.width(low) && part_count(type) == nodes_.part_count(from)) return from;
    if (width == 64 && nodes_.part_count(from) == 2) {
        const Value high =
            nodes_.multiply(nodes_.resized(nodes_.part(from, 1), 64, false), nodes_.constant(1ULL << 32));
        const Value whole = nodes_.add(nodes_.resized(low, 64, false), high);
        // Halves that vary could be mistaken for an offset from a known address.
        if ((nodes_[whole].traits & ~Node::kCarried) == 0) return whole;
    } else if (nodes_.width(from) == 64 && part_width == 32) {
        const Value high = nodes_.make(Op::UnsignedShiftRight, 64, from, nodes_.constant(32));
        return nodes_.composite(std::array{nodes_.resized(from, 32, false), nodes_.resized(high, 32, false)});
    }
    return nodes_.unknown(0, nodes_.is_loaded(from));
}

Value Tracer::extract(Value composite, Value index) {
    if (const auto position = nodes_.constant_of(index)) return nodes_.part(composite, *position);
    const size_t count = nodes_.part_count(composite);
    if (count == 0 || count > 16 || !nodes_.is_uniform(index)) {
        return nodes_.unknown(0, nodes_.is_loaded(composite) || nodes_.is_loaded(index));
    }
    Value result = nodes_.part(composite, 0);
    for (size_t i = 1; i < count; ++i) {
        const Value chosen = nodes_.make(Op::Equal, 1, index, nodes_.constant(i, nodes_.width(index)));
        result = choose(chosen, nodes_.part(composite, i), result);
    }
    return result;
}

Value Tracer::insert(Value composite, Id type, std::span<const Value> indices, Value part) {
    if (indices.empty()) return part;
    const Budget::Level level(budget_);
    const size_t count = part_count(type);
    const auto position = static_cast<uint64_t>(nodes_.constant_of(indices[0]).value_or(-1));
    if (count > kMostParts || position >= count) {
        return nodes_.unknown(0, nodes_.is_loaded(composite) || nodes_.is_loaded(part));
    }
    std::array<Value, kMostParts> parts;
    for (size_t i = 0; i < count; ++i) parts[i] = nodes_.part(composite, i);
    parts[position] = insert(parts[position], part_type(type, position), indices.subspan(1), part);
    return nodes_.composite(std::span(parts).first(count));
}

// Select, for values of any type.
Value Tracer::choose(Value condition, Value a, Value b) {
    if (a == b || condition == kTrue || b == kUndefined) return a;
    if (condition == kFalse || a == kUndefined) return b;
    const Budget::Level level(budget_);
    if (nodes_.width(condition) != 1) condition = nodes_.unknown(1, nodes_.is_loaded(condition));
    a = as_number(a);
    b = as_number(b);
    const Node left = nodes_[a];
    const Node right = nodes_[b];
    if (left.width != 0 && right.width != 0) return nodes_.make(Op::Select, left.width, condition, a, b);
    if (const size_t count = nodes_.part_count(a); count != 0 && count == nodes_.part_count(b)) {
        std::vector<Value> parts(count);
        for (size_t i = 0; i < count; ++i) parts[i] = choose(condition, nodes_.part(a, i), nodes_.part(b, i));
        return nodes_.composite(parts);
    }
    if (left.op == Op::Pointer && right.op == Op::Pointer && pointers_[left.a].same_but_for_place(pointers_[right.a])) {
        Pointer pointer = pointers_[left.a];
        pointer.element = choose(condition, pointer.element, pointers_[right.a].element);
        pointer.offset = choose(condition, pointer.offset, pointers_[right.a].offset);
        return make_pointer(pointer);
    }
    const auto points = [](const Node& node) {
        return node.op == Op::Pointer || (node.op == Op::Select && node.width == 0);
    };
    if (points(left) && points(right)) return nodes_.opaque(Op::Select, condition, a, b);
    return nodes_.unknown(0, nodes_.is_loaded(a) || nodes_.is_loaded(b));
}

void Tracer::find_group_size(Id entry_point) {
    const auto set = [&](size_t axis, Value size) { trace_.group_size[axis] = nodes_.constant_of(size).value_or(0); };
    for (const Instruction& instruction : module_.globals()) {
        const bool is_mode = instruction.opcode == spv::OpExecutionMode || instruction.opcode == spv::OpExecutionModeId;
        if (is_mode && instruction[0] == entry_point && instruction[1] == spv::ExecutionModeLocalSize) {
            trace_.group_size = {instruction[2], instruction[3], instruction[4]};
        } else if (is_mode && instruction[0] == entry_point && instruction[1] == spv::ExecutionModeLocalSizeId) {
            for (size_t axis = 0; axis < 3; ++axis) set(axis, value(instruction[2 + axis]));
        } else if (instruction.opcode == spv::OpDecorate && instruction[1] == spv::DecorationBuiltIn &&
                   instruction[2] == spv::BuiltInWorkgroupSize &&
                   module_.definition(instruction[0]).opcode != spv::OpVariable) {
            // This constant overrides the modes, which come before it.
            for (size_t axis = 0; axis < 3; ++axis) set(axis, nodes_.part(value(instruction[0]), axis));
        }
    }
    if (std::ranges::any_of(trace_.group_size, [](uint32_t size) { return size == 0 || size > 1U << 16; })) {
        trace_.group_size = {};
    }
}

Value Tracer::built_in(uint32_t kind) {
    const auto& size = trace_.group_size;
    const auto id = [&](IdKind which, uint32_t axis) {
        return nodes_.leaf(Op::InvocationId, 32, static_cast<uint32_t>(which), axis);
    };
    const auto local = [&](uint32_t axis) {
        return size[axis] == 1 ? nodes_.constant(0, 32) : id(IdKind::Local, axis);
    };
    const auto each_axis = [&](auto make) { return nodes_.composite(std::array{make(0), make(1), make(2)}); };
    // A task shader, not the command, may choose how many mesh groups run.
    const bool launched = source_.stage == VK_SHADER_STAGE_COMPUTE_BIT || source_.stage == VK_SHADER_STAGE_TASK_BIT_EXT;

    if (source_.stage == VK_SHADER_STAGE_VERTEX_BIT) {
        if (kind == spv::BuiltInVertexIndex) return id(IdKind::Vertex, 0);
        if (kind == spv::BuiltInInstanceIndex) return id(IdKind::Instance, 1);
        if (kind == spv::BuiltInBaseVertex) return nodes_.leaf(Op::FirstOfLaunch, 32, 0);
        if (kind == spv::BuiltInBaseInstance) return nodes_.leaf(Op::FirstOfLaunch, 32, 1);
    }
    if (size[0] == 0) return kAnything;
    if (kind == spv::BuiltInLocalInvocationId) return each_axis(local);
    if (kind == spv::BuiltInWorkgroupSize)
        return each_axis([&](uint32_t axis) { return nodes_.constant(size[axis], 32); });
    if (kind == spv::BuiltInLocalInvocationIndex) {
        const Value row = nodes_.multiply(local(1), nodes_.constant(size[0], 32));
        const Value slice = nodes_.multiply(local(2), nodes_.constant(uint64_t{size[0]} * size[1], 32));
        return nodes_.add(nodes_.add(local(0), row), slice);
    }
    if (!launched) return kAnything;
    const auto is_flat = [&](uint32_t axis) { return axis == 2 && source_.is_flat; };
    if (kind == spv::BuiltInGlobalInvocationId)
        return each_axis([&](uint32_t axis) { return is_flat(axis) ? local(axis) : id(IdKind::Global, axis); });
    if (kind == spv::BuiltInWorkgroupId) {
        return each_axis([&](uint32_t axis) {
            return is_flat(axis) ? nodes_.constant(0, 32) : id(size[axis] == 1 ? IdKind::Global : IdKind::Group, axis);
        });
    }
    if (kind == spv::BuiltInNumWorkgroups) {
        return each_axis([&](uint32_t axis) { return nodes_.leaf(Op::CountOfLaunch, 32, axis); });
    }
    return kAnything;
}

}  // namespace fencepost::shaders
