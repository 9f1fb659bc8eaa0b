#pragma once

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "shaders/budget.h"
#include "shaders/operations.h"

namespace fencepost::shaders {

// Names a node of Expressions. Equal values are equal numbers, except for the three that stand for anything.
using Value = uint32_t;

constexpr Value kAnything = 0;
constexpr Value kAnythingLoaded = 1;  // depends on the contents of memory
constexpr Value kUndefined = 2;
constexpr Value kFalse = 3;
constexpr Value kTrue = 4;
constexpr Value kZero = 5;  // of 64 bits
constexpr Value kOne = 6;

struct Node {
    // What it depends on. With none of these it is uniform: the launch gives it one value for all invocations.
    static constexpr uint8_t kVarying = 1;
    static constexpr uint8_t kUnknown = 2;
    static constexpr uint8_t kLoaded = 4;
    static constexpr uint8_t kCarried = 8;

    bool operator==(const Node&) const = default;

    Op op = Op::Unknown;
    uint8_t width = 0;  // 0 unless it is a scalar
    uint8_t traits = 0;
    uint8_t depth = 0;
    uint32_t a = 0;
    uint32_t b = 0;
    uint32_t c = 0;
};

// The values that a shader computes, as a graph that is folded and simplified while it is built.
class Expressions {
  public:
    explicit Expressions(Budget& budget);

    // By value, since adding a node moves the others.
    Node operator[](Value value) const { return nodes_[value]; }
    size_t size() const { return nodes_.size(); }
    unsigned width(Value value) const { return nodes_[value].width; }
    bool is_uniform(Value value) const { return nodes_[value].traits == 0; }
    bool is_loaded(Value value) const { return (nodes_[value].traits & Node::kLoaded) != 0; }
    std::optional<int64_t> constant_of(Value value) const;

    Value constant(uint64_t bits, unsigned width = 64);
    Value leaf(Op op, unsigned width, uint32_t a, uint32_t b = 0);
    // A scalar that differs from every other; with a width of 0, anything.
    Value unknown(unsigned width, bool loaded);
    Value make(Op op, unsigned width, Value a, Value b = 0, Value c = 0);

    Value add(Value a, Value b) { return make(Op::Add, width(a), a, b); }
    Value multiply(Value a, Value b) { return make(Op::Multiply, width(a), a, b); }
    Value both(Value a, Value b) { return make(Op::And, 1, a, b); }
    Value either(Value a, Value b) { return make(Op::Or, 1, a, b); }
    Value negation(Value a) { return make(Op::Not, 1, a); }
    Value resized(Value value, unsigned width, bool is_signed);
    bool are_opposite(Value a, Value b) const;

    Value composite(std::span<const Value> parts);
    size_t part_count(Value value) const { return nodes_[value].op == Op::Composite ? nodes_[value].b : 0; }
    Value part(Value value, size_t index) const;
    // A value that is no scalar, such as a pointer or a choice between two.
    Value opaque(Op op, uint32_t a, uint32_t b = 0, uint32_t c = 0);

  private:
    struct Hash {
        size_t operator()(const Node& node) const;
    };

    Value append(const Node& node);
    Value intern(const Node& node);
    std::optional<Value> simplified(Op op, unsigned width, Value a, Value b);
    std::optional<Value> absorbed(Op op, unsigned width, Value a, Value b);
    std::optional<Value> simplified_choice(unsigned width, Value condition, Value a, Value b);
    int low_zero_bits(Value value) const;

    Budget& budget_;
    std::vector<Node> nodes_;
    std::vector<Value> parts_;
    std::pmr::monotonic_buffer_resource arena_{1 << 14};
    std::pmr::unordered_map<Node, Value, Hash> known_{256, &arena_};
};

}  // namespace fencepost::shaders
