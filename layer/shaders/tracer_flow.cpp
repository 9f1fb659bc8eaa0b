// Branches and calls.
#include <algorithm>
#include <map>
#include <utility>

#include "shaders/static_use.h"
#include "shaders/tracer.h"

namespace fencepost::shaders {

Trace trace_shader(const StageSource& source, Expressions& expressions, Budget& budget) {
    Module module(source.code->words, budget);
    try {
        return Tracer(source, module, expressions, budget, true).run();
    } catch (const Tracer::PointerStrays&) {
        return Tracer(source, module, expressions, budget, false).run();
    }
}

Tracer::Tracer(const StageSource& source, Module& module, Expressions& expressions, Budget& budget,
               bool carries_pointers)
    : source_(source),
      module_(module),
      nodes_(expressions),
      budget_(budget),
      carries_pointers_(carries_pointers),
      values_(module.id_bound(), kAnything) {}

Trace Tracer::run() {
    const Id entry_point = module_.entry_point(source_.entry_point, source_.stage);
    for (const Instruction& instruction : module_.globals()) {
        if (instruction.type != 0 && instruction.opcode != spv::OpVariable) define(instruction, constant(instruction));
    }
    find_group_size(entry_point);
    const StaticUse use = find_static_use(module_, entry_point, budget_);
    trace_.has_control_barrier = use.has_control_barrier;
    for (const Id variable : use.variables) declare(module_.definition(variable));
    global_slots_ = slots_.size();
    call(entry_point);

    // In order, so that a long series of loops needs no deep recursion.
    for (uint32_t i = 0; i < carried_.size(); ++i)
        resolve(nodes_.leaf(Op::Carried, nodes_.width(carried_[i].first), i));
    add_first_iterations();
    for (Path& path : trace_.paths) path.condition = resolve(path.condition);
    for (Access& access : trace_.accesses) {
        access.element = resolve(access.element);
        access.level = resolve(access.level);
        for (Value& coordinate : access.place) coordinate = resolve(coordinate);
    }
    return std::move(trace_);
}

// Gives the result, or none if the function never returns.
std::optional<Value> Tracer::call(Id function_id) {
    const Budget::Level level(budget_);
    Frame frame{module_.function(function_id)};
    const std::vector<Block>& blocks = frame.function.blocks;
    budget_.spend(blocks.size());
    frame.stops.resize(blocks.size());
    const uint32_t caller_path = path_;
    const uint32_t caller_loop = loop_;
    const size_t caller_edges = open_edges_;
    const size_t caller_slots = slots_.size();

    for (; frame.position < blocks.size(); ++frame.position) {
        if (!enter_block(frame)) continue;
        const auto instructions = blocks[frame.position].instructions;
        bool alive = true;
        for (const Instruction& instruction : instructions.first(instructions.size() - 1)) {
            budget_.spend(1 + instruction.size() / 4);
            if (instruction.opcode != spv::OpFunctionCall) {
                require(instruction.opcode != spv::OpVariable || frame.position == 0);
                execute(instruction);
                continue;
            }
            const auto parameters = module_.function(instruction[0]).instructions;
            for (size_t i = 0; parameters[i].opcode == spv::OpFunctionParameter; ++i) {
                budget_.spend(1);
                define(parameters[i], value(instruction[i + 1]));
            }
            const std::optional<Value> result = call(instruction[0]);
            alive = result.has_value();
            if (!result) break;
            define(instruction, *result);
        }
        if (alive) leave_block(frame, instructions.back());
    }

    loop_ = caller_loop;
    if (frame.returns.empty()) return std::nullopt;
    Edge exit = join(frame.returns);
    const Value result = exit.slots.back();
    path_ = open_edges_ == caller_edges ? caller_path : exit.path;
    slots_ = std::move(exit.slots);
    slots_.resize(caller_slots);
    return result;
}

// Whether control gets there.
bool Tracer::enter_block(Frame& frame) {
    while (!frame.loops.empty() && frame.loops.back().merge <= frame.position) {
        frame.loops.pop_back();
        loop_ = trace_.loops[loop_].parent;
    }
    const Block& block = frame.function.blocks[frame.position];
    const size_t phi_count =
        std::ranges::find_if(block.instructions,
                             [](const Instruction& instruction) { return instruction.opcode != spv::OpPhi; }) -
        block.instructions.begin();
    if (frame.position == 0) {
        require(phi_count == 0 && block.continue_target == 0);
    } else {
        Frame::Stop& stop = frame.stops[frame.position];
        if (stop.arrivals.empty()) return false;
        Edge edge = join(stop.arrivals);
        path_ = stop.entry_path && stop.open_edges == open_edges_ ? *stop.entry_path : edge.path;
        slots_ = std::move(edge.slots);
    }
    if (block.continue_target != 0) open_loop(frame, phi_count);
    const size_t first_phi = slots_.size() - phi_count;
    for (size_t i = 0; i < phi_count; ++i) define(block.instructions[i], slots_[first_phi + i]);
    slots_.resize(first_phi);
    return true;
}

// Gives the position of its merge block.
uint32_t Tracer::open_construct(Frame& frame) {
    const uint32_t position = module_.position(frame.function.blocks[frame.position].merge, frame.function);
    Frame::Stop& merge = frame.stops[position];
    // Old compilers let a merge block be a continue target too.
    if (merge.arrivals.empty()) {
        merge.entry_path = path_;
        merge.open_edges = open_edges_;
    }
    return position;
}

void Tracer::leave_block(Frame& frame, const Instruction& branch) {
    const Block& block = frame.function.blocks[frame.position];
    if (block.merge != 0 && block.continue_target == 0) open_construct(frame);
    switch (branch.opcode) {
        case spv::OpBranch:
            return go_to(frame, branch[0], path_);
        case spv::OpBranchConditional: {
            const Value condition = nodes_.width(value(branch[0])) == 1 ? value(branch[0]) : nodes_.unknown(1, false);
            if (condition != kFalse) go_to(frame, branch[1], narrowed(path_, condition));
            if (condition != kTrue) go_to(frame, branch[2], narrowed(path_, nodes_.negation(condition)));
            return;
        }
        case spv::OpSwitch:
            return leave_switch(frame, branch);
        case spv::OpReturn:
        case spv::OpReturnValue:
            frame.returns.push_back({path_, std::move(slots_)});
            frame.returns.back().slots.push_back(value(branch[0]));
            ++open_edges_;
            return;
        case spv::OpUnreachable:
            return;
        default:
            // The invocation ends.
            execute(branch);
            ++open_edges_;
    }
}

void Tracer::leave_switch(Frame& frame, const Instruction& branch) {
    const Value selector = value(branch[0]);
    const size_t step = module_.type_of(branch[0])[0] > 32 ? 3 : 2;
    std::map<Id, Value> conditions;
    for (size_t i = 2; i + step <= branch.size(); i += step) {
        const uint64_t bits = step == 3 ? uint64_t{branch[i + 1]} << 32 | branch[i] : branch[i];
        const Value matches = nodes_.make(Op::Equal, 1, selector, nodes_.constant(bits, nodes_.width(selector)));
        Value& condition = conditions.try_emplace(branch[i + step - 1], kFalse).first->second;
        condition = nodes_.either(condition, matches);
        budget_.spend(1);
    }
    uint32_t rest = path_;
    for (const auto& [label, condition] : conditions) {
        if (condition == kFalse || label == branch[1]) continue;
        // Cases that exclude each other step by step are easier to join, but a long chain of them is too deep to
        // evaluate.
        go_to(frame, label, narrowed(nodes_.is_uniform(condition) ? path_ : rest, condition));
        if (condition == kTrue) return;
        rest = narrowed(rest, nodes_.negation(condition));
    }
    go_to(frame, branch[1], rest);
}

void Tracer::go_to(Frame& frame, Id label, uint32_t path) {
    const uint32_t position = module_.position(label, frame.function);
    budget_.spend(1 + slots_.size() / 32);
    Edge edge{path, slots_};
    for (const Instruction& phi : frame.function.blocks[position].instructions) {
        if (phi.opcode != spv::OpPhi) break;
        budget_.spend(1 + phi.size() / 16);
        size_t i = 0;
        while (i < phi.size() && phi[i + 1] != frame.function.blocks[frame.position].label) i += 2;
        edge.slots.push_back(value(phi[i]));
    }
    if (position > frame.position) {
        frame.stops[position].arrivals.push_back(std::move(edge));
        ++open_edges_;
        return;
    }
    // A loop has one back edge.
    require(!frame.loops.empty() && frame.loops.back().header == position);
    const std::vector<Value> carried = std::exchange(frame.loops.back().slots, {});
    require(carried.size() == edge.slots.size());
    for (size_t i = 0; i < carried.size(); ++i) close_carried(carried[i], edge.slots[i]);
    trace_.loops[loop_].repeat_path = path;
}

uint32_t Tracer::narrowed(uint32_t path, Value condition) {
    if (condition == kTrue) return path;
    trace_.paths.push_back({path, condition});
    return trace_.paths.size() - 1;
}

// Moves the edges up the tree of paths, deepest first, and merges those that meet.
Tracer::Edge Tracer::join(std::vector<Edge>& edges) {
    open_edges_ -= edges.size();
    if (edges.size() == 1) return std::move(edges[0]);

    struct Climber {
        Value below = kTrue;  // what else must hold, beyond the path that it has got to
        Value turn = kTrue;   // the first part of that
        std::vector<Value> slots;
    };
    std::map<uint32_t, Climber> climbers;
    const auto arrive = [&](uint32_t path, Climber climber) {
        const auto met = climbers.find(path);
        if (met == climbers.end()) return void(climbers.emplace(path, std::move(climber)));
        Climber& other = met->second;
        require(other.slots.size() == climber.slots.size());
        budget_.spend(other.slots.size() / 32);
        const Value condition = nodes_.are_opposite(climber.turn, other.turn) ? climber.turn : climber.below;
        for (size_t i = 0; i < other.slots.size(); ++i) {
            if (climber.slots[i] != other.slots[i])
                other.slots[i] = choose(condition, climber.slots[i], other.slots[i]);
        }
        other.below = nodes_.either(other.below, climber.below);
        other.turn = kTrue;
    };
    for (Edge& edge : edges) arrive(edge.path, {.slots = std::move(edge.slots)});
    while (climbers.size() > 1) {
        budget_.spend(2);
        auto deepest = climbers.extract(std::prev(climbers.end()));
        const Path path = trace_.paths[deepest.key()];
        Climber& climber = deepest.mapped();
        arrive(path.parent, {nodes_.both(path.condition, climber.below), path.condition, std::move(climber.slots)});
    }
    auto& [path, climber] = *climbers.begin();
    return {narrowed(path, climber.below), std::move(climber.slots)};
}

}  // namespace fencepost::shaders
