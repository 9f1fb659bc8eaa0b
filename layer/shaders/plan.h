#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "shaders/operations.h"
#include "shaders/trace.h"

// A plan works out one site's footprint for a launch, in three parts. Operations compute the uniform numbers. Steps
// give each variable, such as an invocation id or an iteration, the range that it takes at the site. The place is then
// a sum of variables with uniform factors.
namespace fencepost::shaders {

enum class StepKind : uint8_t {
    // These define the variable.
    Id,
    Free,       // some value in the window, and below the operand unless that is 0
    Iteration,  // from 0, with no end
    Sum,
    Quotient,  // of the sum and the operand, like those below
    Remainder,
    Mask,
    Min,
    Max,
    // These end a loop: it repeats while sum + operand * variable is...
    RepeatWhileNotNegative,
    RepeatWhileNotZero,
    // These are guards: the site needs sum + operand * variable to be...
    NotNegative,
    Zero,
    NotZero,
};

constexpr bool defines(StepKind kind) { return kind < StepKind::RepeatWhileNotNegative; }
constexpr bool guards(StepKind kind) { return kind >= StepKind::NotNegative; }

// Plans compute with true integers, and shaders with wrapping ones. They agree on values within a type's window.
struct Window {
    // No sum comes near overflow.
    static constexpr int64_t kFarthest = int64_t{1} << 58;

    static Window of(unsigned width, bool is_signed) {
        if (width > 58) return {is_signed ? -kFarthest : 0, kFarthest};
        const int64_t half = int64_t{1} << (width - 1);
        return is_signed ? Window{-half, half - 1} : Window{0, 2 * half - 1};
    }
    bool operator==(const Window&) const = default;

    int64_t least = 0;
    int64_t most = 0;
};

struct Plan {
    static constexpr size_t kMostRegisters = 128;
    static constexpr size_t kMostVariables = 20;
    static constexpr size_t kMostTerms = 8;  // in one sum
    // The constants come first, and then a result for each operation.
    using Register = uint8_t;

    struct Operation {
        bool operator==(const Operation&) const = default;

        Op op{};
        uint8_t width = 0;
        Register a = 0;
        Register b = 0;  // for Size, an index into `measured`
        Register c = 0;
    };
    struct Slice {
        bool operator==(const Slice&) const = default;

        uint8_t begin = 0;
        uint8_t end = 0;
    };
    struct Term {
        bool operator==(const Term&) const = default;

        uint8_t variable = 0;
        Register factor = 0;
    };
    struct Sum {
        bool operator==(const Sum&) const = default;

        Slice terms;
        Register base = 0;
        bool independent = true;  // no two terms have a root in common
        // A bit for each variable that it comes from, of those that come from no other.
        uint32_t roots = 0;
        int32_t literal = 0;  // added to the base
    };
    struct Check {
        bool operator==(const Check&) const = default;

        Sum sum;
        Window window;
    };
    struct Step {
        bool operator==(const Step&) const = default;

        StepKind kind{};
        uint8_t variable = 0;
        Register operand = 0;
        Register when = 0;
        Slice checks;  // the step means nothing unless these pass
        IdKind id{};   // for a guard too, if its variable is an id
        uint8_t axis = 0;
        // For an iteration: the steps that follow say all about when the loop ends. For a guard: nothing else is
        // affected by narrowing the variable.
        bool is_complete = false;
        bool is_needed = true;  // as in Comparison
        uint32_t roots = 0;
        Sum sum;
        Window window;
    };

    bool operator==(const Plan&) const = default;
    bool depends_on_launch() const;
    uint32_t sole_pushed_pointer() const;  // as Site::pointer_offset
    Footprint evaluate(const Launch& launch, const BoundSizes& sizes) const;

    std::vector<int64_t> constants;
    std::vector<Operation> operations;
    std::vector<Term> terms;
    std::vector<Check> checks;
    std::vector<Step> steps;
    std::vector<std::pair<uint32_t, uint32_t>> measured;  // sets and bindings

    // As in Guard.
    Register enabled = 0;
    Register has_unknown = 0;
    Register has_loaded_bound = 0;

    Sum element;
    Slice element_checks;
    uint32_t descriptor_count = 1;  // 0 if unsized

    Access::Shape shape = Access::Shape::Whole;
    std::array<Sum, 3> place;
    std::array<uint32_t, 3> size{};
    Slice place_checks;
    Register level = 0;
    bool place_is_independent = true;  // of itself, and of the element
    bool is_address = false;
    bool reaches_back = false;
    Register anchor = 0;  // the uniform part of an address

    Certainty best = Certainty::Certain;  // in this stage
    Doubt stage_doubt = Doubt::None;
    Doubt shape_doubt = Doubt::None;           // set if only part of the place is touched
    Doubt place_doubt = Doubt::ComplexOffset;  // the reason, if the place turns out to be inexact
};

// Anything in a binding, possibly.
Footprint unknown_footprint(uint32_t descriptor_count, Doubt doubt);

}  // namespace fencepost::shaders
