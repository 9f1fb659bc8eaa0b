// Values that change from one iteration to the next.
#include <algorithm>

#include "shaders/tracer.h"

namespace fencepost::shaders {

// Whatever the loop may change gets a placeholder, which `resolve` explains once the back edge has been seen.
void Tracer::open_loop(Frame& frame, size_t phi_count) {
    const std::vector<Block>& blocks = frame.function.blocks;
    const uint32_t merge = open_construct(frame);
    require(merge > frame.position);
    trace_.loops.push_back({loop_, path_, path_});
    loop_ = trace_.loops.size() - 1;

    std::vector<bool> stored(slots_.size() - phi_count);
    for (uint32_t position = frame.position; position < merge; ++position) {
        budget_.spend(1 + blocks[position].instructions.size() / 2);
        for (const Instruction& instruction : blocks[position].instructions) mark_stored(instruction, stored);
    }
    budget_.spend(slots_.size() / 16);
    std::vector<Value> carried(slots_.size(), kAnything);
    for (size_t i = 0; i < slots_.size(); ++i) {
        if (i >= stored.size() || stored[i]) carried[i] = slots_[i] = carry(slots_[i]);
    }
    frame.loops.push_back({frame.position, merge, std::move(carried)});
}

void Tracer::mark_stored(const Instruction& instruction, std::vector<bool>& stored) {
    const auto derives = [](spv::Op opcode) {
        return opcode == spv::OpAccessChain || opcode == spv::OpInBoundsAccessChain || opcode == spv::OpCopyObject;
    };
    const auto mark_first = [&](size_t count) {
        budget_.spend(count / 64);
        std::fill_n(stored.begin(), std::min(count, stored.size()), true);
    };
    if (instruction.opcode == spv::OpLoad || derives(instruction.opcode)) return;
    if (instruction.opcode == spv::OpFunctionCall) mark_first(global_slots_);
    budget_.spend(instruction.size() / 8);
    for (size_t i = 0; i < instruction.size(); ++i) {
        const Instruction& type = module_.type_of(instruction[i]);
        const bool is_pointer = type.opcode == spv::OpTypePointer || (i == 0 && instruction.opcode == spv::OpStore);
        if (!instruction.is_id(i) || !is_pointer || !may_point_to_slot(type)) continue;
        const Instruction* root = &module_.definition(instruction[i]);
        for (; derives(root->opcode); root = &module_.definition((*root)[0])) budget_.spend(1);
        const Node node = nodes_[value(root->result)];
        const bool is_settled = root->opcode == spv::OpVariable || root->opcode == spv::OpFunctionParameter;
        if (!is_settled || node.op != Op::Pointer) {
            mark_first(stored.size());
        } else if (const Pointer& local = pointers_[node.a];
                   local.space == Pointer::Space::Local && local.root < stored.size()) {
            stored[local.root] = true;
        }
    }
}

Value Tracer::carry(Value first) {
    const Budget::Level level(budget_);
    first = as_number(first);
    const Node node = nodes_[first];
    if (node.width != 0) {
        carried_.push_back({loop_, first});
        return nodes_.leaf(Op::Carried, node.width, carried_.size() - 1);
    }
    if (node.op == Op::Composite) {
        std::vector<Value> parts(node.b);
        for (size_t i = 0; i < parts.size(); ++i) parts[i] = carry(nodes_.part(first, i));
        return nodes_.composite(parts);
    }
    if (node.op == Op::Pointer && carries_pointers_ && pointers_[node.a].space == Pointer::Space::Resource) {
        Pointer pointer = pointers_[node.a];
        pointer.element = carry(pointer.element);
        pointer.offset = carry(pointer.offset);
        return make_pointer(pointer);
    }
    return nodes_.unknown(0, nodes_.is_loaded(first));
}

void Tracer::close_carried(Value carried, Value next) {
    if (carried <= kUndefined) return;
    const Budget::Level level(budget_);
    const Node node = nodes_[carried];
    if (node.op == Op::Carried) {
        carried_[node.a].next = as_number(next);
    } else if (node.op == Op::Composite) {
        for (size_t i = 0; i < node.b; ++i) close_carried(nodes_.part(carried, i), nodes_.part(next, i));
    } else if (node.op == Op::Pointer) {
        const Node moved = nodes_[next];
        if (moved.op != Op::Pointer || !pointers_[node.a].same_but_for_place(pointers_[moved.a])) throw PointerStrays{};
        close_carried(pointers_[node.a].element, pointers_[moved.a].element);
        close_carried(pointers_[node.a].offset, pointers_[moved.a].offset);
    }
}

// The same value in terms of iterations, without placeholders.
Value Tracer::resolve(Value value) {
    const Node node = nodes_[value];
    if ((node.traits & Node::kCarried) == 0) return value;
    if (value >= resolved_.size()) resolved_.resize(nodes_.size());
    if (const std::optional<Value> known = resolved_[value]) return *known;
    const Budget::Level level(budget_);
    Value result = kAnything;
    if (node.op == Op::Carried) {
        result = resolve_carried(value);
    } else if (node.width != 0) {
        Value operands[] = {node.a, node.b, node.c};
        for (Value& operand : std::span(operands, operand_count(node.op))) operand = resolve(operand);
        result = nodes_.make(node.op, node.width, operands[0], operands[1], operands[2]);
    }
    resolved_[value] = result;
    return result;
}

Value Tracer::resolve_carried(Value value) {
    const unsigned width = nodes_.width(value);
    const CarriedValue carried = carried_[nodes_[value].a];
    if (!carried.next) return resolve(carried.first);
    // This also stands if the step turns out to depend on the value itself.
    const Value unknown = nodes_.unknown(width, nodes_.is_loaded(carried.first) || nodes_.is_loaded(*carried.next));
    resolved_[value] = unknown;
    const std::optional<Value> raw_step = step_between(value, *carried.next);
    if (!raw_step || (nodes_[*raw_step].traits & (Node::kUnknown | Node::kVarying)) != 0) return unknown;
    const Value step = resolve(*raw_step);
    if (!nodes_.is_uniform(step)) return unknown;
    const Value iteration = nodes_.resized(nodes_.leaf(Op::Iteration, 64, carried.loop), width, true);
    return nodes_.add(resolve(carried.first), nodes_.multiply(iteration, step));
}

// What is added to `carried` to give `next`.
std::optional<Value> Tracer::step_between(Value carried, Value next) {
    const Node node = nodes_[next];
    if (next == carried) return nodes_.constant(0, node.width);
    if (next < carried || (node.traits & Node::kCarried) == 0) return std::nullopt;
    const Budget::Level level(budget_);
    if (node.op == Op::Add || node.op == Op::Subtract) {
        if (const auto step = step_between(carried, node.a)) return nodes_.make(node.op, node.width, *step, node.b);
        const auto step = node.op == Op::Add ? step_between(carried, node.b) : std::nullopt;
        if (step) return nodes_.add(*step, node.a);
    } else if (node.op == Op::Carried) {
        // An inner loop that could have changed it, and did not.
        const CarriedValue inner = carried_[node.a];
        if (!inner.next || nodes_.constant_of(step_between(next, *inner.next).value_or(kAnything)) == 0) {
            return step_between(carried, inner.first);
        }
    }
    return std::nullopt;
}

// The value in the first iteration of `loop`, and of the loops around it.
Value Tracer::at_first(Value value, uint32_t loop) {
    const Node node = nodes_[value];
    if ((node.traits & Node::kCarried) == 0 || node.width == 0) return value;
    if (const auto known = first_values_.find({value, loop}); known != first_values_.end()) return known->second;
    const Budget::Level level(budget_);
    Value result = value;
    if (node.op == Op::Carried) {
        uint32_t enclosing = loop;
        for (; enclosing > carried_[node.a].loop; enclosing = trace_.loops[enclosing].parent) budget_.spend(1);
        if (enclosing == carried_[node.a].loop) result = at_first(carried_[node.a].first, loop);
    } else {
        Value operands[] = {node.a, node.b, node.c};
        for (Value& operand : std::span(operands, operand_count(node.op))) operand = at_first(operand, loop);
        result = nodes_.make(node.op, node.width, operands[0], operands[1], operands[2]);
    }
    return first_values_[{value, loop}] = result;
}

// The way to an access in the first iteration, if that can be evaluated though later ones cannot.
std::optional<uint32_t> Tracer::first_path(const Access& access) {
    const auto is_unknown = [&](Value condition) { return (nodes_[resolve(condition)].traits & Node::kUnknown) != 0; };
    std::vector<Value> conditions;
    bool gains = false;
    for (uint32_t path = access.path; path != 0; path = trace_.paths[path].parent) {
        budget_.spend(1);
        const Value condition = trace_.paths[path].condition;
        conditions.push_back(at_first(condition, access.loop));
        if (conditions.back() == kFalse || is_unknown(conditions.back())) return std::nullopt;
        gains |= is_unknown(condition);
    }
    if (!gains) return std::nullopt;
    uint32_t path = 0;
    for (auto condition = conditions.rbegin(); condition != conditions.rend(); ++condition)
        path = narrowed(path, *condition);
    return path;
}

// A loop that cannot be counted leaves its accesses Possible, so those of its first iteration are listed again.
void Tracer::add_first_iterations() {
    std::vector<Access> all;
    std::unordered_map<uint64_t, std::optional<uint32_t>> paths;
    for (const Access& access : trace_.accesses) {
        all.push_back(access);
        if (access.loop == 0) continue;
        const auto [known, is_new] = paths.try_emplace(uint64_t{access.loop} << 32 | access.path);
        if (is_new) known->second = first_path(access);
        const std::optional<uint32_t> path = known->second;
        if (!path) continue;
        Access& first = all.emplace_back(access);
        first.path = *path;
        first.loop = 0;
        first.is_first_iteration = true;
        first.element = at_first(access.element, access.loop);
        first.level = at_first(access.level, access.loop);
        for (Value& coordinate : first.place) coordinate = at_first(coordinate, access.loop);
    }
    trace_.accesses = std::move(all);
}

}  // namespace fencepost::shaders
