#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "shaders/module.h"
#include "shaders/trace.h"

namespace fencepost::shaders {

// Follows an entry point once, with expressions for values. It takes both sides of a branch, enters every call, and
// goes through a loop's body once.
class Tracer {
  public:
    // Thrown if a loop moves a pointer from one variable to another. A tracer that carries no pointers copes.
    struct PointerStrays {};

    Tracer(const StageSource& source, Module& module, Expressions& expressions, Budget& budget, bool carries_pointers);

    Trace run();

  private:
    // Composites with more parts are not tracked.
    static constexpr size_t kMostParts = 64;

    // Also stands for the image or sampler that is loaded through it.
    struct Pointer {
        enum class Space : uint8_t { Untracked, Local, Push, Resource, Address };

        bool same_but_for_place(const Pointer& other) const {
            return space == other.space && root == other.root && type == other.type && layout == other.layout &&
                   space != Space::Local && texel == kAnything && other.texel == kAnything;
        }

        struct MatrixLayout {
            bool operator==(const MatrixLayout&) const = default;

            uint32_t column_stride = 0;
            uint32_t row_stride = 0;  // between the components of a vector, unless 0
        };

        Space space = Space::Untracked;
        bool among_descriptors = false;  // it points to an array of them
        uint32_t root = 0;               // the slot or the resource
        Id type = 0;                     // what it points to
        MatrixLayout layout;
        Value element = kZero;
        Value offset = kZero;  // bytes; for Local, a composite of indices
        Value texel = kAnything;
    };

    // Control on its way to a block. After the slots come the values for the block's phis, or a function's result.
    struct Edge {
        uint32_t path = 0;
        std::vector<Value> slots;
    };

    // The state of one call.
    struct Frame {
        struct Stop {
            std::vector<Edge> arrivals;
            // For a merge block: the state when its construct was entered.
            std::optional<uint32_t> entry_path;
            size_t open_edges = 0;
        };
        struct OpenLoop {
            uint32_t header = 0;
            uint32_t merge = 0;
            std::vector<Value> slots;  // at the start of an iteration
        };

        const Function& function;
        std::vector<Stop> stops;
        std::vector<OpenLoop> loops;
        std::vector<Edge> returns;
        uint32_t position = 0;
    };

    struct CarriedValue {
        uint32_t loop = 0;
        Value first = kAnything;
        std::optional<Value> next;  // none if the loop never repeats
    };

    // tracer_flow.cpp
    std::optional<Value> call(Id function_id);
    bool enter_block(Frame& frame);
    uint32_t open_construct(Frame& frame);
    void leave_block(Frame& frame, const Instruction& branch);
    void leave_switch(Frame& frame, const Instruction& branch);
    void go_to(Frame& frame, Id label, uint32_t path);
    uint32_t narrowed(uint32_t path, Value condition);
    Edge join(std::vector<Edge>& edges);

    // tracer_loops.cpp
    void open_loop(Frame& frame, size_t phi_count);
    void mark_stored(const Instruction& instruction, std::vector<bool>& stored);
    Value carry(Value first);
    void close_carried(Value carried, Value next);
    Value resolve(Value value);
    Value resolve_carried(Value value);
    std::optional<Value> step_between(Value carried, Value next);
    Value at_first(Value value, uint32_t loop);
    std::optional<uint32_t> first_path(const Access& access);
    void add_first_iterations();

    // tracer_values.cpp
    Value value(Id id) const { return id < values_.size() ? values_[id] : kAnything; }
    void define(const Instruction& instruction, Value value);
    unsigned scalar_width(Id type) const;
    size_t part_count(Id type) const;
    Id part_type(Id type, size_t index) const;
    Value typed(Value value, Id type);
    Value null_of(Id type);
    Value constant(const Instruction& instruction);
    Value compute(const Instruction& instruction);
    Value compute_extended(const Instruction& instruction);
    template <typename Compute>
    Value each_component(const Instruction& instruction, size_t first_operand, Compute compute);
    Value construct(const Instruction& instruction);
    Value reinterpret(Value from, Id type);
    Value extract(Value composite, Value index);
    Value insert(Value composite, Id type, std::span<const Value> indices, Value part);
    Value choose(Value condition, Value a, Value b);
    void find_group_size(Id entry_point);
    Value built_in(uint32_t kind);

    // tracer_memory.cpp
    void declare(const Instruction& variable);
    void execute(const Instruction& instruction);
    Value make_pointer(const Pointer& pointer);
    Value pointer_value(Id id);
    Value as_number(Value value) const;
    Value follow_chain(Value base, const Instruction& chain);
    void descend(Pointer& pointer, Value index);
    Value load(Id pointer_id);
    Value load_pushed(const Pointer& pointer);
    void store(Id pointer_id, Value stored);
    static bool may_point_to_slot(const Instruction& pointer_type);
    void clobber(Id pointer_id);
    std::vector<Value> indices_of(const Pointer& local) const;

    // tracer_resources.cpp
    Pointer declare_resource(const Instruction& variable, Id type);
    uint64_t locations_of(Id variable, Id type);
    uint32_t feedback_buffers_of(Id variable, Id type);
    uint32_t location_count(Id type);
    void each_target(Id id, Value target, const std::function<void(const Pointer&)>& visit);
    void touch(Id pointer_id, Touch touch);
    void touch_bytes(const Pointer& pointer, Touch touch);
    void touch_onwards(Id pointer_id, Touch touch);
    void touch_whole(const Pointer& pointer, Touch touch, Doubt doubt);
    void touch_texel(const Pointer& image, Touch touch, Value coordinate, Value level);
    void access_image(const Instruction& instruction, Touch touch, size_t mask_operand);
    void record(const Pointer& pointer, Access access);
    bool access_resource(const Instruction& instruction);
    void assume_the_worst(const Instruction& instruction);
    const Instruction& image_type(const Pointer& image) const;
    Value image_size(const Instruction& query);
    Value array_length(const Instruction& query);

    const StageSource& source_;
    Module& module_;
    Expressions& nodes_;
    Budget& budget_;
    const bool carries_pointers_;
    Trace trace_;

    std::vector<Value> values_;  // by id
    std::vector<Pointer> pointers_;
    std::vector<CarriedValue> carried_;
    std::vector<std::optional<Value>> resolved_;
    std::map<std::pair<Value, uint32_t>, Value> first_values_;  // by value and loop
    std::vector<Value> slots_;  // the contents of the variables that an invocation has to itself
    size_t global_slots_ = 0;
    uint32_t path_ = 0;
    uint32_t loop_ = 0;
    // Edges that have not arrived, and those that end the invocation. If a construct leaves this as it found it, all
    // control that entered it has reached its merge block.
    size_t open_edges_ = 0;
};

}  // namespace fencepost::shaders
