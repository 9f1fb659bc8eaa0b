#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.h"

// What a finding's rule implies about its sides, beyond what the log says.
namespace fencepost::cli {

enum class Shape : uint8_t {
    Sequence,
    Overlap,  // the first two sides are calls that ran at the same time
    Chain,    // each side waits for the next
    Cycle,    // and the last for the first
};

Shape shape_of(std::string_view rule, const Finding& finding);

// Indices of the sides, earliest first. It decides where submit numbers do not: within a submit, and on the host.
std::vector<size_t> call_order(std::string_view rule, const Finding& finding);

// The label of the missing edge: "missing: barrier". `is_linked` if semaphores lead from one side to the other.
std::string missing_label(std::string_view rule, const Finding& finding, bool is_linked);

}  // namespace fencepost::cli
