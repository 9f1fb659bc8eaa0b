#pragma once

#include <optional>

#include "barrier_oracle/graph.h"

namespace fencepost::barrier_oracle {

enum Rule : uint8_t { ReadAfterWrite, WriteAfterRead, WriteAfterWrite, CrossQueueRace, kRules };
using Rules = std::bitset<kRules>;

inline constexpr std::array<std::string_view, kRules> kRuleNames = {
    "barrier.read-after-write", "barrier.write-after-read", "barrier.write-after-write", "memory.cross-queue-race"};

// Two accesses to the same memory, at least one a write, without the dependency that they need.
struct Hazard {
    Rule rule;
    Node earlier;
    Node later;
};

// Sorted by the later access, and then from the nearest earlier one back. The program must be settled.
std::vector<Hazard> find_hazards(const Program& program, Reading reading = Reading::Strict);

// The hazards, or nothing if they depend on the reading or belong to the rules for ownership transfers.
std::optional<std::vector<Hazard>> judge(const Program& program);

Rules rules_of(const std::vector<Hazard>& hazards);

}  // namespace fencepost::barrier_oracle
