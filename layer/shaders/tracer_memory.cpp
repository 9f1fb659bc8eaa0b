// Variables, pointers, loads and stores.
#include "shaders/tracer.h"

namespace fencepost::shaders {

void Tracer::declare(const Instruction& variable) {
    Pointer pointer{.type = module_.definition(variable.type)[1]};
    const auto give_slot = [&](Value contents) {
        pointer.space = Pointer::Space::Local;
        pointer.root = slots_.size();
        slots_.push_back(contents);
    };
    switch (variable[0]) {
        case spv::StorageClassFunction:
        case spv::StorageClassPrivate:
            give_slot(variable.size() > 1 ? value(variable[1]) : kUndefined);
            break;
        case spv::StorageClassInput:
            if (const auto kind = module_.decoration(variable.result, spv::DecorationBuiltIn)) {
                give_slot(built_in(*kind));
            } else if (source_.stage == VK_SHADER_STAGE_VERTEX_BIT) {
                trace_.vertex_inputs |= locations_of(variable.result, pointer.type);
            }
            break;
        case spv::StorageClassOutput:
            if (source_.stage == VK_SHADER_STAGE_FRAGMENT_BIT) {
                trace_.color_outputs |= static_cast<uint32_t>(locations_of(variable.result, pointer.type));
            } else {
                trace_.feedback_buffers |= feedback_buffers_of(variable.result, pointer.type);
            }
            break;
        case spv::StorageClassPushConstant:
            pointer.space = Pointer::Space::Push;
            break;
        case spv::StorageClassUniform:
        case spv::StorageClassUniformConstant:
        case spv::StorageClassStorageBuffer:
            pointer = declare_resource(variable, pointer.type);
            break;
        default:
            break;
    }
    define(variable, make_pointer(pointer));
}

void Tracer::execute(const Instruction& instruction) {
    switch (instruction.opcode) {
        case spv::OpPhi:
        case spv::OpSelectionMerge:
        case spv::OpLoopMerge:
            return;
        case spv::OpVariable:
            return declare(instruction);
        case spv::OpLoad:
            return define(instruction, load(instruction[0]));
        case spv::OpStore:
            return store(instruction[0], value(instruction[1]));
        case spv::OpCopyMemory:
            return store(instruction[0], load(instruction[1]));
        case spv::OpAccessChain:
        case spv::OpInBoundsAccessChain:
        case spv::OpPtrAccessChain:
        case spv::OpInBoundsPtrAccessChain:
            return define(instruction, follow_chain(pointer_value(instruction[0]), instruction));
        case spv::OpDemoteToHelperInvocation:
            // Helpers store nothing, and need not run.
            path_ = narrowed(path_, nodes_.unknown(1, false));
            ++open_edges_;
            return;
        // These pass pointers on, or compare them.
        case spv::OpCopyObject:
        case spv::OpSelect:
        case spv::OpBitcast:
        case spv::OpConvertPtrToU:
        case spv::OpCompositeConstruct:
        case spv::OpCompositeInsert:
        case spv::OpPtrEqual:
        case spv::OpPtrNotEqual:
        case spv::OpPtrDiff:
            return define(instruction, compute(instruction));
        default:
            if (access_resource(instruction)) return;
            assume_the_worst(instruction);
            define(instruction, compute(instruction));
    }
}

Value Tracer::make_pointer(const Pointer& pointer) {
    pointers_.push_back(pointer);
    return nodes_.opaque(Op::Pointer, pointers_.size() - 1);
}

// A device address is kept as a number until it is used.
Value Tracer::pointer_value(Id id) {
    const Value given = value(id);
    if (nodes_[given].op == Op::Pointer) return given;
    const Instruction& type = module_.type_of(id);
    if (type.opcode != spv::OpTypePointer || type[0] != spv::StorageClassPhysicalStorageBuffer) return given;
    const Value address = nodes_.width(given) == 64 ? given : nodes_.unknown(64, true);
    return make_pointer({.space = Pointer::Space::Address, .type = type[1], .offset = address});
}

Value Tracer::as_number(Value value) const {
    const Node node = nodes_[value];
    if (node.op != Op::Pointer || pointers_[node.a].space != Pointer::Space::Address) return value;
    // A number would forget how the matrix that it points into is laid out.
    return pointers_[node.a].layout == Pointer::MatrixLayout{} ? pointers_[node.a].offset : kAnything;
}

Value Tracer::follow_chain(Value base, const Instruction& chain) {
    const Budget::Level level(budget_);
    const Node node = nodes_[base];
    if (node.op == Op::Select && node.width == 0) {
        const Value first = follow_chain(node.b, chain);
        return nodes_.opaque(Op::Select, node.a, first, follow_chain(node.c, chain));
    }
    if (node.op != Op::Pointer) return kAnything;
    Pointer pointer = pointers_[node.a];
    if (pointer.space == Pointer::Space::Untracked) return base;
    budget_.spend(chain.size());
    size_t next = 1;
    if (chain.opcode == spv::OpPtrAccessChain || chain.opcode == spv::OpInBoundsPtrAccessChain) {
        const Value count = value(chain[next++]);
        const auto stride = module_.decoration(module_.definition(chain[0]).type, spv::DecorationArrayStride);
        const bool is_block = pointer.space == Pointer::Space::Resource &&
                              module_.decoration(pointer.type, spv::DecorationBlock).has_value();
        const Instruction& count_type = module_.type_of(chain[1]);
        const Value may_be_negative = count_type[1] != 0 || count_type[0] == 64 ? kTrue : kFalse;
        const Value step = nodes_.make(Op::PointerStep, 64, count, may_be_negative);
        if (is_block) {
            pointer.element = nodes_.add(pointer.element, step);
        } else if (stride && pointer.space != Pointer::Space::Local) {
            pointer.offset = nodes_.add(pointer.offset, nodes_.multiply(step, nodes_.constant(*stride)));
        } else if (step != kZero) {
            return kAnything;
        }
    }
    if (pointer.space == Pointer::Space::Local) {
        std::vector<Value> indices = indices_of(pointer);
        for (; next < chain.size(); ++next) indices.push_back(nodes_.make(Op::Resize, 64, value(chain[next])));
        pointer.offset = nodes_.composite(indices);
    }
    for (; next < chain.size(); ++next) descend(pointer, value(chain[next]));
    return make_pointer(pointer);
}

std::vector<Value> Tracer::indices_of(const Pointer& local) const {
    std::vector<Value> indices(nodes_.part_count(local.offset));
    budget_.spend(indices.size() / 4);
    for (size_t i = 0; i < indices.size(); ++i) indices[i] = nodes_.part(local.offset, i);
    return indices;
}

// Moves a pointer to memory with an explicit layout, or to descriptors, to one part of what it points to.
void Tracer::descend(Pointer& pointer, Value index) {
    const Id outer = pointer.type;
    const Instruction& type = module_.definition(outer);
    if (type.opcode == spv::OpTypeStruct) {
        const auto member = static_cast<uint32_t>(nodes_.constant_of(index).value_or(-1));
        const auto offset = module_.decoration(outer, spv::DecorationOffset, member);
        if (member >= type.size() || !offset) throw Unreadable{};
        pointer.type = type[member];
        pointer.offset = nodes_.add(pointer.offset, nodes_.constant(*offset));
        pointer.layout = {};
        const spv::Op opcode = module_.definition(pointer.type).opcode;
        if (opcode != spv::OpTypeMatrix && opcode != spv::OpTypeArray && opcode != spv::OpTypeRuntimeArray) return;
        if (const auto stride = module_.decoration(outer, spv::DecorationMatrixStride, member)) {
            const bool by_rows = module_.decoration(outer, spv::DecorationRowMajor, member).has_value();
            (by_rows ? pointer.layout.row_stride : pointer.layout.column_stride) = *stride;
        }
        return;
    }

    pointer.type = part_type(outer, 0);
    const size_t length = part_count(outer);
    // An array of one is an old way to declare an unsized array.
    const Value position = nodes_.make(Op::Index, 64, index, nodes_.constant(length == 1 ? 0 : length));
    if (pointer.among_descriptors) {
        pointer.element = nodes_.add(nodes_.multiply(pointer.element, nodes_.constant(length)), position);
        pointer.among_descriptors = module_.definition(pointer.type).opcode == spv::OpTypeArray;
        return;
    }
    uint32_t stride = 0;
    if (type.opcode == spv::OpTypeMatrix) {
        const bool by_rows = pointer.layout.row_stride != 0;
        stride = by_rows ? scalar_width(part_type(pointer.type, 0)) / 8 : pointer.layout.column_stride;
    } else if (type.opcode == spv::OpTypeVector) {
        stride = pointer.layout.row_stride != 0 ? pointer.layout.row_stride : scalar_width(pointer.type) / 8;
        pointer.layout = {};
    } else {
        stride = module_.decoration(outer, spv::DecorationArrayStride).value_or(0);
    }
    require(stride != 0);
    pointer.offset = nodes_.add(pointer.offset, nodes_.multiply(position, nodes_.constant(stride)));
}

Value Tracer::load(Id pointer_id) {
    const Value target = value(pointer_id);
    const Instruction& type = module_.type_of(pointer_id);
    // Loading an image or a sampler only takes hold of the descriptor.
    if (type[0] == spv::StorageClassUniformConstant) return target;
    if (nodes_[target].op == Op::Pointer) {
        const Pointer pointer = pointers_[nodes_[target].a];
        if (pointer.space == Pointer::Space::Untracked) return kAnythingLoaded;
        if (pointer.space == Pointer::Space::Push) return load_pushed(pointer);
        if (pointer.space == Pointer::Space::Local) {
            require(pointer.root < slots_.size());
            Value part = slots_[pointer.root];
            for (const Value index : indices_of(pointer)) part = extract(part, index);
            return part;
        }
    }
    touch(pointer_id, Touch::Read);
    return kAnythingLoaded;
}

Value Tracer::load_pushed(const Pointer& pointer) {
    const Budget::Level level(budget_);
    if (const unsigned width = scalar_width(pointer.type)) {
        return width % 8 == 0 ? nodes_.make(Op::Push, width, pointer.offset) : kAnything;
    }
    // Matrices are no part of an address or a guard.
    if (part_count(pointer.type) > kMostParts || module_.definition(pointer.type).opcode == spv::OpTypeMatrix) {
        return kAnything;
    }
    std::vector<Value> parts(part_count(pointer.type));
    for (size_t i = 0; i < parts.size(); ++i) {
        Pointer part = pointer;
        descend(part, nodes_.constant(i));
        parts[i] = load_pushed(part);
    }
    return nodes_.composite(parts);
}

void Tracer::store(Id pointer_id, Value stored) {
    const Node target = nodes_[value(pointer_id)];
    if (target.op == Op::Pointer && pointers_[target.a].space == Pointer::Space::Local) {
        const Pointer& pointer = pointers_[target.a];
        require(pointer.root < slots_.size());
        slots_[pointer.root] = insert(slots_[pointer.root], pointer.type, indices_of(pointer), stored);
    } else {
        clobber(pointer_id);
        touch(pointer_id, Touch::Write);
    }
}

bool Tracer::may_point_to_slot(const Instruction& pointer_type) {
    return pointer_type.opcode != spv::OpTypePointer || pointer_type[0] == spv::StorageClassFunction ||
           pointer_type[0] == spv::StorageClassPrivate;
}

// Forgets the contents of any of the invocation's own variables that the pointer may name.
void Tracer::clobber(Id pointer_id) {
    if (!may_point_to_slot(module_.type_of(pointer_id))) return;
    const Node target = nodes_[value(pointer_id)];
    if (target.op == Op::Pointer && pointers_[target.a].root < slots_.size()) {
        slots_[pointers_[target.a].root] = kAnything;
    } else {
        budget_.spend(slots_.size() / 32);
        std::ranges::fill(slots_, kAnything);
    }
}

}  // namespace fencepost::shaders
