#pragma once

#include <optional>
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

// The other sides of a hang only tell how it came about.
bool is_link_of_chain(const Side& side);

// Whether the fault is in what the sides' details say, rather than in their order.
bool draws_details(std::string_view rule);

// What is missing between two sides, or ahead of one if they are the same.
struct Gap {
    size_t from = 0;
    size_t to = 0;
    std::string label;  // "missing: barrier"
};

std::optional<Gap> gap_of(std::string_view rule, const Finding& finding);

}  // namespace fencepost::cli
