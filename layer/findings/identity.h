#pragma once

#include <string>

#include "findings/finding.h"

// What makes two findings of one rule and severity the same, in terms that hold on every machine and in every run.
namespace fencepost {

// The calls that the finding is about. One mistake that is reached from many callers has one of these.
std::string calls_of(const Finding& finding);

// Those calls with their callers, and which of them comes first.
std::string stacks_of(const Finding& finding, bool either_may_be_first);

}  // namespace fencepost
