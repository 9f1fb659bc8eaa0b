#include "report/tally.h"

#include <utility>

namespace fencepost::report {
namespace {

// A program may make a new object every frame. Forgetting a verdict only costs building that finding again.
constexpr size_t kObjectsRemembered = 4096;

// Between this many causes and twice as many are kept. Forgetting one only costs a second finding about it.
constexpr size_t kCausesRemembered = 8192;

}  // namespace

Tally::Tally(const std::vector<Suppression>& suppressions, uint64_t first_id) : next_id_(first_id) {
    for (const Suppression& suppression : suppressions) {
        summary_.suppressions.push_back({suppression.text, suppression.line, 0});
        if (!suppression.objects.empty()) suppressed_by_object_ |= suppression.rules;
    }
}

std::optional<uint64_t> Tally::admit(const FindingKey& key) {
    Site& site = sites_[{key.rule, key.severity, key.first_site, key.second_site}];
    const uint64_t object = suppressed_by_object_[static_cast<size_t>(key.rule)] ? key.object : 0;
    if (const auto suppressed = site.suppressed.find(object); suppressed != site.suppressed.end()) {
        ++summary_.suppressions[suppressed->second].count;
    } else if (site.reported) {
        ++summary_.findings[*site.reported].count;
    } else if (const auto building = site.being_built.find(object); building != site.being_built.end()) {
        ++unsettled_[building->second].count;
    } else {
        site.being_built[object] = next_id_;
        unsettled_[next_id_] = {&site, object};
        return next_id_++;
    }
    return std::nullopt;
}

bool Tally::settle(Finding& finding, std::optional<size_t> suppression) {
    Site lone_site;
    Unsettled entry{&lone_site};
    if (const auto admitted = unsettled_.extract(finding.id)) {
        entry = admitted.mapped();
    } else {
        finding.id = next_id_++;
    }
    Site& site = *entry.site;
    site.being_built.erase(entry.object);

    if (suppression) {
        if (site.suppressed.size() >= kObjectsRemembered) site.suppressed.clear();
        site.suppressed[entry.object] = *suppression;
        summary_.suppressions[*suppression].count += entry.count;
        return false;
    }
    if (!site.reported) site.reported = explanation_of(finding);
    if (site.reported) {
        summary_.findings[*site.reported].count += entry.count;
        return false;
    }
    site.reported = summary_.findings.size();
    summary_.findings.push_back({finding.id, std::string(rule_info(finding.rule).id), entry.count});
    summary_.count(finding.severity);
    remember_causes(finding, *site.reported);
    return true;
}

// A warning explains no error, or the run would pass.
std::optional<size_t> Tally::explanation_of(const Finding& finding) const {
    for (const uint64_t cause : finding.causes) {
        for (const Causes* known : {&recent_causes_, &older_causes_}) {
            const auto found = known->find(cause);
            if (found != known->end() && found->second.severity >= finding.severity) return found->second.finding;
        }
    }
    return std::nullopt;
}

void Tally::remember_causes(const Finding& finding, size_t index) {
    for (const uint64_t cause : finding.causes) {
        if (recent_causes_.size() >= kCausesRemembered) older_causes_ = std::exchange(recent_causes_, {});
        recent_causes_[cause] = {index, finding.severity};
    }
}

RunSummary Tally::summary() const { return summary_; }

}  // namespace fencepost::report
