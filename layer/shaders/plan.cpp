#include "shaders/plan.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "platform/compiler.h"

namespace fencepost::shaders {
namespace {

constexpr int64_t kFarthest = Window::kFarthest;
// Ids are below this, and a variable that gets to it has no known end.
constexpr int64_t kEndless = std::numeric_limits<int32_t>::max();

bool is_near(int64_t value) { return value >= -kFarthest && value <= kFarthest; }

int64_t floor_divide(int64_t a, int64_t b) { return b == 1 ? a : a / b - (a % b < 0 ? 1 : 0); }

// The values that a variable or a sum takes.
struct Range {
    int64_t low;
    int64_t high;
    // Its value in one chosen invocation and iteration, or kNoValue. If that one passes every guard, the access
    // happens.
    int64_t witness;
    bool dense;  // it takes every value from low to high
};

// The values that a sum takes, each as the start of a run.
struct Spread {
    int64_t low = 0;   // without the base
    int64_t high = 0;  // the start of the last run
    int64_t period = 0;
    int64_t width = 0;
    bool exact = true;
    bool endless = false;
};

class Evaluation {
  public:
    // The arrays are written before they are read, and clearing them would double the time.
    Evaluation(const Plan& plan, const Launch& launch) : plan_(plan), launch_(launch) {}

    void run(const BoundSizes& sizes, Footprint& footprint) {
        compute(sizes);
        if (registers_[plan_.enabled] == 0) return;
        for (const Plan::Step& step : plan_.steps) {
            if (defines(step.kind)) {
                define(step);
            } else if (!guards(step.kind)) {
                end_loop(step);
            } else if (registers_[step.when] != 0 && !guard(step)) {
                return;
            }
        }
        grade(footprint);
    }

    // Whether an id is too great for 31 bits, so that nothing found holds.
    bool overflowed() const { return overflowed_; }

  private:
    void compute(const BoundSizes& sizes) {
        int64_t* result = std::ranges::copy(plan_.constants, registers_.data()).out;
        for (const Plan::Operation& operation : plan_.operations) {
            if (operation.op >= Op::Not) {
                *result++ = apply(operation.op, operation.width, registers_[operation.a], registers_[operation.b],
                                  registers_[operation.c]);
            } else {
                *result++ = operation.op == Op::Push ? pushed(operation) : input(operation, sizes);
            }
        }
    }

    int64_t pushed(const Plan::Operation& operation) const {
        const auto offset = static_cast<uint64_t>(registers_[operation.a]);
        const size_t size = operation.width / 8;
        const auto given = launch_.push_constants;
        if (offset > given.size() || size > given.size() - offset) return kNoValue;
        if (size == sizeof(int32_t)) {
            int32_t word = 0;
            std::memcpy(&word, &given[offset], sizeof(word));
            return word;
        }
        uint64_t bits = 0;
        std::memcpy(&bits, &given[offset], size);
        return sign_extended(bits, operation.width);
    }

    int64_t input(const Plan::Operation& operation, const BoundSizes& sizes) const {
        if (operation.op == Op::Size) {
            const int64_t element = registers_[operation.a];
            if (element < 0 || element > kEndless) return kNoValue;
            const auto [set, binding] = plan_.measured[operation.b];
            const auto size = sizes.size_of(set, binding, static_cast<uint32_t>(element));
            return size ? sign_extended((*size)[operation.c], operation.width) : kNoValue;
        }
        const bool hides_base = launch_.kind == Launch::Kind::IndexedVertices && operation.a == 0;
        if (launch_.kind == Launch::Kind::Indirect || hides_base) return kNoValue;
        return sign_extended((operation.op == Op::FirstOfLaunch ? launch_.first : launch_.count)[operation.a], 32);
    }

    // Far from 0 if it has no value.
    int64_t base_of(const Plan::Sum& sum) const {
        return static_cast<int64_t>(static_cast<uint64_t>(registers_[sum.base]) + sum.literal);
    }

    std::span<const Plan::Term> terms_of(const Plan::Sum& sum) const {
        return {plan_.terms.data() + sum.terms.begin, plan_.terms.data() + sum.terms.end};
    }

    static bool can_multiply(int64_t factor, const Range& range) {
        // Every value is small and not negative.
        if ((static_cast<uint64_t>(factor) >> 25 | static_cast<uint64_t>(range.low | range.high) >> 33) == 0)
            [[likely]] {
            return true;
        }
        const int64_t reach = std::max(-range.low, range.high);
        if (!is_near(factor)) return false;
        return (std::abs(factor) | reach) >> 29 == 0 || reach == 0 || std::abs(factor) <= kFarthest / reach;
    }

    // Adds the term's least and greatest values.
    bool widen(const Plan::Term& term, int64_t& low, int64_t& high) const {
        const int64_t factor = registers_[term.factor];
        const Range& variable = variables_[term.variable];
        if (!can_multiply(factor, variable)) return false;
        low += factor * (factor < 0 ? variable.high : variable.low);
        high += factor * (factor < 0 ? variable.low : variable.high);
        return true;
    }

    // False if some part has no value, or is too great. It does not say whether the range is dense.
    bool bound(const Plan::Sum& sum, Range& range) const {
        const int64_t base = base_of(sum);
        if (!is_near(base)) return false;
        range = {base, base, base, false};
        for (const Plan::Term& term : terms_of(sum)) {
            const int64_t factor = registers_[term.factor];
            const Range& variable = variables_[term.variable];
            if (!widen(term, range.low, range.high)) return false;
            const bool has_witness =
                range.witness != kNoValue && variable.witness >= variable.low && variable.witness <= variable.high;
            range.witness = has_witness ? range.witness + factor * variable.witness : kNoValue;
        }
        return true;
    }

    bool passes(Plan::Slice checks) const {
        for (size_t i = checks.begin; i < checks.end; ++i) {
            const Plan::Check& check = plan_.checks[i];
            int64_t low = base_of(check.sum);
            int64_t high = low;
            if (!is_near(low)) return false;
            for (const Plan::Term& term : terms_of(check.sum)) {
                if (!widen(term, low, high)) return false;
            }
            if (low < check.window.least || high > check.window.most) return false;
        }
        return true;
    }

    bool witness_passes(Plan::Slice checks) const {
        return std::all_of(plan_.checks.begin() + checks.begin, plan_.checks.begin() + checks.end,
                           [&](const Plan::Check& check) {
                               Range range{};
                               return bound(check.sum, range) && range.witness >= check.window.least &&
                                      range.witness <= check.window.most;
                           });
    }

    // `result` must be new.
    bool spread(const Plan::Sum& sum, int64_t run, Spread& result) const {
        if (sum.terms.end - sum.terms.begin != 1) return spread_many(sum, run, result);
        const Plan::Term& term = plan_.terms[sum.terms.begin];
        const int64_t factor = registers_[term.factor];
        const Range& variable = variables_[term.variable];
        if (!widen(term, result.low, result.high)) return false;
        const bool moves = result.low != result.high;
        result.period = moves && std::abs(factor) > run ? std::abs(factor) : 0;
        result.width = run;
        result.exact = variable.dense || !moves;
        result.endless = moves && variable.high >= kEndless;
        return true;
    }

    // Takes the terms from the shortest stride up. Each one lengthens the runs, repeats them, or leaves gaps that
    // stripes cannot describe.
    bool spread_many(const Plan::Sum& sum, int64_t run, Spread& result) const {
        struct Dimension {
            int64_t stride;
            int64_t steps;
        };
        std::array<Dimension, Plan::kMostTerms> dimensions;
        size_t count = 0;
        result = {.width = run, .exact = sum.independent};
        for (const Plan::Term& term : terms_of(sum)) {
            const int64_t factor = registers_[term.factor];
            const Range& variable = variables_[term.variable];
            if (!widen(term, result.low, result.high)) return false;
            if (factor == 0 || variable.low == variable.high) continue;
            result.exact &= variable.dense;
            result.endless |= variable.high >= kEndless;
            size_t at = count++;
            for (; at > 0 && dimensions[at - 1].stride > std::abs(factor); --at) dimensions[at] = dimensions[at - 1];
            dimensions[at] = {std::abs(factor), variable.high - variable.low};
        }
        int64_t repeated = 0;  // the length that the stripes have covered
        for (const auto [stride, steps] : std::span(dimensions).first(count)) {
            if (result.period == 0 && stride <= result.width) {
                result.width += stride * steps;
            } else if (result.period == 0) {
                result.period = stride;
                repeated = stride * (steps + 1);
            } else if (stride <= repeated && stride % result.period == 0) {
                repeated += stride * steps;
            } else {
                result.period = std::gcd(result.period, stride);
                result.exact = false;
            }
        }
        if (result.period <= result.width) result.period = 0;
        return true;
    }

    Range id_range(const Plan::Step& step) {
        const int64_t group_size = registers_[step.operand];
        if (step.id == IdKind::Local) return {0, group_size - 1, 0, true};
        const bool indexed = step.id == IdKind::Vertex && launch_.kind == Launch::Kind::IndexedVertices;
        if (indexed || launch_.kind == Launch::Kind::Indirect) {
            launch_doubt_ = indexed ? Doubt::IndexedVertices : Doubt::IndirectSize;
            return {0, kEndless, indexed ? kNoValue : 0, false};
        }
        const int64_t scale = step.id == IdKind::Global ? group_size : 1;
        const int64_t low = launch_.first[step.axis] * scale;
        const int64_t high = low + std::max(launch_.count[step.axis], 1U) * scale - 1;
        overflowed_ |= high >= kEndless;
        return {low, high, low, true};
    }

    void define(const Plan::Step& step) {
        Range& range = variables_[step.variable];
        const int64_t operand = registers_[step.operand];
        if (step.kind == StepKind::Id) {
            range = id_range(step);
        } else if (step.kind == StepKind::Free) {
            range = {step.window.least, operand > 0 && is_near(operand) ? operand - 1 : step.window.most, kNoValue,
                     false};
        } else if (step.kind == StepKind::Iteration) {
            range = {0, int64_t{1} << 32, 0, step.is_complete};
        } else if (Spread values; passes(step.checks) && bound(step.sum, range) && spread(step.sum, 1, values) &&
                                  range.low >= step.window.least && range.high <= step.window.most) {
            range.dense = values.exact && values.period == 0;
            if (step.kind != StepKind::Sum) derive(step, operand, range);
        } else {
            // A sum has no type of its own, so its values are beyond every window.
            range = {step.window.least, step.window.most, kNoValue, false};
            if (step.kind == StepKind::Sum) range = {-2 * kFarthest, 2 * kFarthest, kNoValue, false};
            if (step.kind != StepKind::Sum) derive(step, operand, range);
        }
    }

    static void derive(const Plan::Step& step, int64_t operand, Range& range) {
        const auto map = [&](auto function) {
            range = {function(range.low), function(range.high),
                     range.witness == kNoValue ? kNoValue : function(range.witness), range.dense};
        };
        const bool divides = step.kind == StepKind::Quotient || step.kind == StepKind::Remainder;
        if (!is_near(operand) || (divides && operand <= 0) || (step.kind == StepKind::Mask && operand < 0)) {
            range = {step.window.least, step.window.most, kNoValue, false};
        } else if (step.kind == StepKind::Min) {
            map([&](int64_t value) { return std::min(value, operand); });
        } else if (step.kind == StepKind::Max) {
            map([&](int64_t value) { return std::max(value, operand); });
        } else if (step.kind == StepKind::Mask) {
            range = {0, operand, range.witness == kNoValue ? kNoValue : range.witness & operand, false};
        } else if (range.low < 0) {
            // Instructions differ in how they round these.
            range = step.kind == StepKind::Quotient
                        ? Range{floor_divide(range.low, operand), std::max<int64_t>(range.high, 0) / operand, kNoValue}
                        : Range{1 - operand, operand - 1, kNoValue};
        } else if (step.kind == StepKind::Quotient) {
            map([&](int64_t value) { return value / operand; });
        } else if (range.low / operand == range.high / operand) {
            map([&](int64_t value) { return value % operand; });
        } else {
            range = {0, operand - 1, range.witness == kNoValue ? kNoValue : range.witness % operand,
                     range.dense && range.high - range.low + 1 >= operand};
        }
    }

    // The last iteration is the one whose test fails.
    void end_loop(const Plan::Step& step) {
        Range& iterations = variables_[step.variable];
        const int64_t before = iterations.high;
        const int64_t change = registers_[step.operand];
        Range room{};
        bool ends = is_near(change) && change != 0 && bound(step.sum, room);
        if (ends && step.kind == StepKind::RepeatWhileNotNegative) {
            ends = change < 0;
            if (ends) iterations.high = std::min(before, room.high < 0 ? 0 : floor_divide(room.high, -change) + 1);
        } else if (ends) {
            ends = room.low == room.high && room.low % change == 0 && room.low / change <= 0;
            if (ends) iterations.high = std::min(before, -room.low / change);
        }
        if (ends && passes(step.checks)) return;
        iterations.high = before;
        iterations.dense = false;
    }

    // False if no invocation passes.
    bool guard(const Plan::Step& step) {
        Range& range = variables_[step.variable];
        const int64_t factor = registers_[step.operand];
        const int64_t base = base_of(step.sum);
        const bool has_value = registers_[step.when] != kNoValue && is_near(base) && can_multiply(factor, range);
        const auto holds = [&](int64_t value) {
            const int64_t total = base + factor * value;
            return step.kind == StepKind::NotNegative ? total >= 0 : (total == 0) == (step.kind == StepKind::Zero);
        };
        const bool has_witness = has_value && range.witness >= range.low && range.witness <= range.high;
        if (!has_value || !passes(step.checks)) {
            doubtful_roots_ |= step.roots;
            witness_gets_there_ &= has_witness && witness_passes(step.checks) && holds(range.witness);
            return true;
        }

        int64_t low = range.low;
        int64_t high = range.high;
        bool has_hole = false;
        if (factor == 0) {
            if (!holds(0)) high = low - 1;
        } else if (step.kind == StepKind::NotNegative && factor < 0) {
            high = std::min(high, floor_divide(base, -factor));
        } else if (step.kind == StepKind::NotNegative) {
            low = std::max(low, -floor_divide(base, factor));
        } else if (const int64_t zero = -base / factor; base % factor != 0 || zero < low || zero > high) {
            if (step.kind == StepKind::Zero) high = low - 1;
        } else if (step.kind == StepKind::Zero) {
            low = high = zero;
        } else {
            has_hole = zero != low && zero != high;
            low += zero == range.low ? 1 : 0;
            high -= zero == range.high ? 1 : 0;
        }
        if (low == range.low && high == range.high && !has_hole) return true;
        if (!step.is_needed) {
            doubtful_roots_ |= step.roots;
            witness_gets_there_ &= has_witness && holds(range.witness);
            return true;
        }
        if (low > high) return false;

        const bool is_clean = step.is_complete && range.dense;
        if (!is_clean || has_hole) doubtful_roots_ |= step.roots;
        if (is_clean && step.id != IdKind::None) {
            // Nothing has been derived from the witness yet, so another will do.
            range.witness = range.witness >= low && range.witness <= high && holds(range.witness) ? range.witness : low;
            witness_gets_there_ &= (doubtful_roots_ & step.roots) == 0 || range.witness == range.low;
        } else {
            witness_gets_there_ &= has_witness && holds(range.witness);
        }
        range.low = low;
        range.high = high;
        range.dense &= !has_hole;
        return true;
    }

    static Interval<uint32_t> interval(int64_t low, int64_t end, bool endless) {
        constexpr int64_t kMost = Interval<uint32_t>::kMost;
        return {static_cast<uint32_t>(std::clamp<int64_t>(low, 0, kMost)),
                static_cast<uint32_t>(endless ? kMost : std::clamp<int64_t>(end, 0, kMost))};
    }

    // Each of these gives whether all that it names is touched, provided that the access happens.
    bool find_interval(const Plan::Sum& sum, uint32_t size, Interval<uint32_t>& found) const {
        const int64_t base = base_of(sum);
        if (!is_near(base)) return false;
        if (sum.terms.begin == sum.terms.end) {
            found = interval(base, base + size, false);
            return true;
        }
        Spread values;
        if (!spread(sum, size, values)) return false;
        found = interval(base + values.low, base + values.high + size, values.endless);
        return values.exact && values.period == 0 && !values.endless && (sum.roots & doubtful_roots_) == 0;
    }

    bool find_elements(Footprint& footprint, bool guards_known) const {
        if (plan_.descriptor_count == 1) return true;
        footprint.elements = {};
        const bool exact = passes(plan_.element_checks) && find_interval(plan_.element, 1, footprint.elements);
        if (plan_.descriptor_count != 0)
            footprint.elements = footprint.elements.clipped_to({0, plan_.descriptor_count});
        return exact && (guards_known || footprint.elements.size() == 1);
    }

    bool find_texels(Footprint& footprint) const {
        if (registers_[plan_.level] != 0 || !passes(plan_.place_checks)) return false;
        const bool x = find_interval(plan_.place[0], plan_.size[0], footprint.x);
        const bool y = find_interval(plan_.place[1], plan_.size[1], footprint.y);
        return find_interval(plan_.place[2], plan_.size[2], footprint.z) && x && y;
    }

    bool find_bytes(Footprint& footprint) const {
        const Plan::Sum& sum = plan_.place[0];
        const int64_t base = base_of(sum);
        const auto anchor = static_cast<uint64_t>(registers_[plan_.anchor]);
        const auto somewhere_near_anchor = [&] {
            if (!plan_.is_address || registers_[plan_.anchor] == kNoValue) return false;
            footprint.bytes.begin = anchor;
            footprint.reaches_back = anchor != 0;
            return false;
        };
        Spread values;
        const bool has_base = plan_.is_address ? registers_[sum.base] != kNoValue : is_near(base);
        if (!has_base || !passes(plan_.place_checks) || !spread(sum, plan_.size[0], values))
            return somewhere_near_anchor();
        bool exact = values.exact && !values.endless && (sum.roots & doubtful_roots_) == 0;

        uint64_t begin = static_cast<uint64_t>(base) + values.low;
        uint64_t end = static_cast<uint64_t>(base) + values.high + plan_.size[0];
        int64_t clipped = 0;
        if (plan_.is_address) {
            // Only what is really touched is sure to be inside the buffer.
            if (end < begin || (!exact && begin < anchor)) return somewhere_near_anchor();
            footprint.reaches_back = plan_.reaches_back;
        } else if (base + values.low < 0) {
            clipped = -(base + values.low);
            begin = 0;
            end = std::max<int64_t>(static_cast<int64_t>(end), 0);
        }
        footprint.bytes = {begin, values.endless ? ByteRange::kMost : end};
        if (values.period > std::numeric_limits<uint32_t>::max()) return false;
        if (values.period != 0) {
            const uint64_t phase = (begin + values.period - clipped % values.period) % values.period;
            footprint.stripes = {static_cast<uint32_t>(values.period), static_cast<uint32_t>(phase),
                                 static_cast<uint32_t>(values.width)};
        }
        return exact;
    }

    void grade(Footprint& footprint) const {
        const bool happens = (doubtful_roots_ == 0 || witness_gets_there_) && registers_[plan_.enabled] != kNoValue &&
                             registers_[plan_.has_unknown] == 0;
        const bool has_loaded_bound = registers_[plan_.has_loaded_bound] != 0;
        const bool elements_known = find_elements(footprint, !has_loaded_bound);
        bool place_known = false;
        if (plan_.shape == Access::Shape::Bytes) place_known = find_bytes(footprint);
        if (plan_.shape == Access::Shape::Texel) place_known = find_texels(footprint);
        if (footprint.elements.empty() || footprint.bytes.empty() || footprint.x.empty() || footprint.y.empty() ||
            footprint.z.empty()) {
            // Every access is out of bounds.
            footprint = {};
            return;
        }
        place_known &= plan_.place_is_independent && plan_.shape_doubt == Doubt::None;

        footprint.certainty = Certainty::Possible;
        if (plan_.is_address && footprint.bytes.begin == 0) {
            footprint.doubt = Doubt::AddressFromMemory;
        } else if (!elements_known) {
            footprint.doubt = Doubt::EntryFromMemory;
        } else if (!happens) {
            footprint.doubt = launch_doubt_ != Doubt::None ? launch_doubt_ : Doubt::UnknownCondition;
        } else {
            const bool indirect = launch_.kind == Launch::Kind::Indirect;
            footprint.certainty =
                std::min(plan_.best, indirect || has_loaded_bound ? Certainty::Likely : Certainty::Certain);
            footprint.exact = place_known && !has_loaded_bound && footprint.certainty != Certainty::Possible;
            if (plan_.shape_doubt != Doubt::None) {
                footprint.doubt = plan_.shape_doubt;
            } else if (!place_known) {
                const bool blames_launch = launch_doubt_ != Doubt::None && plan_.place_doubt != Doubt::OffsetFromMemory;
                footprint.doubt = blames_launch ? launch_doubt_ : plan_.place_doubt;
            } else if (has_loaded_bound) {
                footprint.doubt = Doubt::UnknownCondition;
            } else {
                footprint.doubt = indirect ? Doubt::IndirectSize : plan_.stage_doubt;
            }
        }
    }

    const Plan& plan_;
    const Launch& launch_;
    std::array<int64_t, Plan::kMostRegisters> registers_;
    std::array<Range, Plan::kMostVariables> variables_;
    // Of guards that may have removed more than the ranges show.
    uint32_t doubtful_roots_ = 0;
    bool witness_gets_there_ = true;
    Doubt launch_doubt_ = Doubt::None;
    bool overflowed_ = false;
};

}  // namespace

bool Plan::depends_on_launch() const {
    return std::ranges::any_of(operations, [](const Operation& operation) { return operation.op < Op::Not; }) ||
           std::ranges::any_of(steps,
                               [](const Step& step) { return step.kind == StepKind::Id && step.id != IdKind::Local; });
}

uint32_t Plan::sole_pushed_pointer() const {
    if (!is_address || anchor < constants.size() || std::ranges::count(operations, Op::Push, &Operation::op) != 1)
        return Site::kNoPointer;
    const Operation& source = operations[anchor - constants.size()];
    const bool is_pushed = source.op == Op::Push && source.width == 64 && source.a < constants.size();
    return is_pushed ? static_cast<uint32_t>(constants[source.a]) : Site::kNoPointer;
}

FENCEPOST_FLATTEN Footprint Plan::evaluate(const Launch& launch, const BoundSizes& sizes) const {
    Evaluation evaluation(*this, launch);
    Footprint footprint;
    evaluation.run(sizes, footprint);
    if (evaluation.overflowed()) footprint = unknown_footprint(descriptor_count, Doubt::ComplexOffset);
    return footprint;
}

Footprint unknown_footprint(uint32_t descriptor_count, Doubt doubt) {
    return {.certainty = Certainty::Possible,
            .doubt = doubt,
            .elements = {0, descriptor_count != 0 ? descriptor_count : Interval<uint32_t>::kMost}};
}

}  // namespace fencepost::shaders
