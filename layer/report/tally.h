#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "findings/records.h"
#include "report/reporter.h"
#include "report/suppressions.h"

namespace fencepost::report {

// Counts the findings of one run and decides which are reported. Not thread-safe.
class Tally {
  public:
    // One mistake in a wrapper can be reached in thousands of ways. Further ones count as repeats.
    static constexpr size_t kMostFindingsOfAGroup = 16;

    // `suppressions` must outlive the tally. Ids count up from `first_id`.
    Tally(const std::vector<Suppression>& suppressions, uint64_t first_id);

    // Counts an occurrence. Gives an id if it must be built and then settled.
    std::optional<uint64_t> admit(const FindingKey& key);

    // Whether to report the finding, given the index of the suppression that matches it. Gives an id to a finding
    // that was never admitted, and sets its group. One that shares a cause with a reported finding, and is no more
    // severe, counts as a repeat of that one, as do its own repeats.
    bool settle(Finding& finding, std::optional<size_t> suppression);

    RunSummary summary() const;
    uint64_t next_id() const { return next_id_; }

  private:
    // What tells occurrences at one pair of sites apart.
    struct Variant {
        uint64_t first_stack = 0;
        uint64_t second_stack = 0;
        uint64_t object = 0;

        auto operator<=>(const Variant&) const = default;  // NOLINT(modernize-use-nullptr)
    };
    struct Verdict {
        bool suppressed = false;
        size_t index = 0;  // into summary_.suppressions or summary_.findings
    };
    struct Reported {
        Variant variant;
        std::string stacks;  // from stacks_of
        size_t finding = 0;  // index into summary_.findings
    };
    // The findings of one rule at one pair of sites.
    struct Group {
        std::vector<Reported> reported;
        std::map<Variant, Verdict> verdicts;
        std::map<Variant, uint64_t> being_built;  // with its id
        uint64_t first_id = 0;
    };
    struct Unsettled {
        Group* group = nullptr;
        Variant variant;
        uint64_t count = 1;
    };

    struct Explanation {
        size_t finding = 0;  // index into summary_.findings
        Severity severity{};
    };
    using Causes = std::unordered_map<uint64_t, Explanation>;

    static std::optional<size_t> repeated_by(const Group& group, const Variant& variant, Severity severity);
    Verdict judge(Finding& finding, const Unsettled& entry, bool& is_new);
    void count(Verdict verdict, uint64_t occurrences);
    std::optional<size_t> explanation_of(const Finding& finding) const;
    void remember_causes(const Finding& finding, size_t index);

    Causes recent_causes_;
    Causes older_causes_;
    RuleSet suppressed_by_object_;  // the rules for which the object can change the verdict
    RuleSet suppressed_by_stack_;
    std::map<std::tuple<Rule, Severity, uint64_t, uint64_t>, Group> groups_;
    std::map<uint64_t, Unsettled> unsettled_;  // by id
    RunSummary summary_;
    uint64_t next_id_;
};

}  // namespace fencepost::report
