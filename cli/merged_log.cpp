#include "merged_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "findings/identity.h"
#include "findings/rule_table.h"
#include "findings/strings.h"
#include "findings/text_format.h"
#include "logged_paths.h"

namespace fencepost::cli {
namespace {

// These bound what would otherwise grow with the number of processes in a log.
constexpr size_t kOpenRunLimit = 4096;
constexpr size_t kApplicationLimit = 32;
constexpr size_t kNamedRunLimit = 4;
constexpr size_t kReasonLimit = 256;
constexpr size_t kUsageLimit = 256;
constexpr size_t kThreadLimit = 64;

bool insert_bounded(std::set<std::string>& names, const std::string& name, size_t limit) {
    if (names.size() < limit) names.insert(name);
    return names.contains(name);
}

std::string with_rule(const LoggedFinding& logged, const std::string& places) {
    return fmt::format("{}\n{}\n{}", logged.rule, severity_name(logged.finding.severity), places);
}

uint64_t thread_id_at(const ObjectUsage& usage, size_t index) {
    return index < usage.thread_ids.size() ? usage.thread_ids[index] : 0;
}

}  // namespace

std::string MergedFinding::frequency() const {
    if (count < 2) return {};
    return fmt::format("seen {} times{}", count, runs > 1 ? fmt::format(" in {} runs", runs) : "");
}

void MergedLog::add(Record record, const std::string& log) {
    const RunKey key{record.host, record.pid};
    if (open_runs_.size() >= kOpenRunLimit && !open_runs_.contains(key)) open_runs_.erase(open_runs_.begin());
    if (const auto* start = std::get_if<RunStart>(&record.body)) {
        ++runs_;
        open_runs_[key] = {true, start->application};
        insert_bounded(applications_, start->application, kApplicationLimit);
    } else if (auto* logged = std::get_if<LoggedFinding>(&record.body)) {
        OpenRun& run = open_runs_[key];
        add_finding(run, {run.application, record.host, record.pid, log}, std::move(*logged));
    } else if (const auto* summary = std::get_if<RunSummary>(&record.body)) {
        add_summary(open_runs_[key], *summary);
        open_runs_.erase(key);
    }
}

void MergedLog::add_finding(OpenRun& run, RunName name, LoggedFinding logged) {
    in_records_.count(logged.finding.severity);
    const uint64_t id = logged.finding.id;
    if (prepare_) prepare_(logged.finding);
    use_forward_slashes(logged.finding);
    const std::string stacks = stacks_of(logged.finding, logged.rule == rule_info(Rule::ThreadRace).id);
    const auto [entry, is_new] = findings_by_identity_.try_emplace(with_rule(logged, stacks), findings_.size());
    if (is_new) {
        std::string group = with_rule(logged, calls_of(logged.finding));
        findings_.push_back({std::move(logged.rule), std::move(logged.finding), entry->first, std::move(group)});
    }
    MergedFinding& merged = findings_[entry->second];
    ++merged.count;
    if (run.findings.insert(entry->second).second && ++merged.runs <= kNamedRunLimit) {
        merged.first_runs.push_back(std::move(name));
    }
    // A run logs each pair of stacks once, so only a log that repeats itself without end reaches this bound.
    if (run.findings_by_id.size() < 1024 + 16 * run.findings.size()) run.findings_by_id[id] = entry->second;
}

void MergedLog::add_summary(const OpenRun& run, const RunSummary& summary) {
    has_summary_ = true;
    if (run.has_start) ++finished_runs_;
    in_summaries_.errors += summary.errors;
    in_summaries_.warnings += summary.warnings;
    in_summaries_.notes += summary.notes;
    for (const FindingCount& counted : summary.findings) {
        const auto found = run.findings_by_id.find(counted.id);
        if (found != run.findings_by_id.end() && counted.count > 1) findings_[found->second].count += counted.count - 1;
    }
    for (const SuppressionCount& suppression : summary.suppressions)
        suppressed_[suppression.pattern] += suppression.count;
    add_activity(summary.activity);
}

void MergedLog::add_activity(const Activity& activity) {
    for (const auto total : {&Activity::calls, &Activity::submits, &Activity::frames, &Activity::holds,
                             &Activity::held_us, &Activity::mapped_submits, &Activity::mapped_submits_checked,
                             &Activity::mapped_bytes, &Activity::mapped_bytes_checked, &Activity::mapped_bytes_exempt,
                             &Activity::commands_exact, &Activity::commands_coarse, &Activity::commands_unjudged}) {
        activity_.*total += activity.*total;
    }
    for (const Activity::Reason& reason : activity.reasons) {
        const bool fits = commands_by_reason_.size() < kReasonLimit || commands_by_reason_.contains(reason.text);
        commands_by_reason_[fits ? reason.text : "other reasons"] += reason.commands;
    }
    ThreadNames names;
    for (const ObjectUsage& usage : activity.usage) {
        for (size_t index = 0; index < usage.threads.size(); ++index)
            names.add(usage.threads[index], thread_id_at(usage, index));
    }
    for (const ObjectUsage& usage : activity.usage) add_usage(usage, names);
}

void MergedLog::add_usage(const ObjectUsage& usage, const ThreadNames& names) {
    std::set<std::string> threads;
    for (size_t index = 0; index < usage.threads.size(); ++index) {
        threads.insert(names.describe(usage.threads[index], thread_id_at(usage, index)));
    }
    // Runs agree on a row only if the same threads used the object: a union would show sharing that never happened.
    const std::string key = describe_object(usage.object) + '\n' + join(threads, "\n");
    if (usage_.size() >= kUsageLimit && !usage_.contains(key)) {
        usage_is_cut_ = true;
        const auto unshared =
            std::find_if(usage_.begin(), usage_.end(), [](const auto& row) { return row.second.threads.size() < 2; });
        if (threads.size() < 2 || unshared == usage_.end()) return;
        usage_.erase(unshared);
    }
    MergedUsage& merged = usage_[key];
    merged.object = usage.object;
    merged.handovers += usage.handovers;
    for (const std::string& thread : threads) usage_is_cut_ |= !insert_bounded(merged.threads, thread, kThreadLimit);
}

// One run calls a suppression unused that another has used.
bool MergedLog::is_disproved(const MergedFinding& merged) const {
    return merged.rule == rule_info(Rule::LayerUnusedSuppression).id &&
           std::ranges::any_of(suppressed_, [&](const auto& entry) {
               return entry.second > 0 && merged.finding.message.find('`' + entry.first + "` at ") != std::string::npos;
           });
}

std::vector<const MergedFinding*> MergedLog::findings() const {
    std::vector<const MergedFinding*> sorted;
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        for (const MergedFinding& merged : findings_) {
            if (merged.finding.severity == severity && !is_disproved(merged)) sorted.push_back(&merged);
        }
    }
    std::unordered_map<std::string_view, size_t> places;
    for (const MergedFinding* merged : sorted) places.try_emplace(merged->group, places.size());
    std::stable_sort(sorted.begin(), sorted.end(), [&](const auto* first, const auto* second) {
        return places.at(first->group) < places.at(second->group);
    });
    return sorted;
}

RunSummary MergedLog::lost_findings() const {
    RunSummary lost;
    for (const auto count : {&RunSummary::errors, &RunSummary::warnings, &RunSummary::notes}) {
        lost.*count = in_summaries_.*count - std::min(in_summaries_.*count, in_records_.*count);
    }
    return lost;
}

std::string MergedLog::gaps() const {
    std::vector<std::string> gaps;
    if (runs_without_summary() > 0) {
        gaps.push_back((runs_ == 1 ? "the run" : fmt::format("{} of {} runs", runs_without_summary(), runs_)) +
                       " left no summary (crashed, killed or still running)");
    } else if (!has_summary_) {
        gaps.emplace_back("no run left a summary");
    }
    const RunSummary lost = lost_findings();
    if (const uint64_t count = lost.errors + lost.warnings + lost.notes; count > 0) {
        gaps.push_back("the log lacks " + count_of(count, "finding") + " that a summary counts");
    }
    if (damaged_records_ > 0) gaps.push_back(count_of(damaged_records_, "record") + " could not be read");
    return join(gaps, ", and ");
}

RunSummary MergedLog::summary() const {
    RunSummary summary = lost_findings();
    summary.activity = activity_;
    auto& reasons = summary.activity.reasons;
    for (const auto& [text, commands] : commands_by_reason_) reasons.push_back({text, commands});
    std::sort(reasons.begin(), reasons.end(), [](const auto& first, const auto& second) {
        return std::tie(second.commands, first.text) < std::tie(first.commands, second.text);
    });
    for (const MergedFinding& merged : findings_) {
        if (is_disproved(merged)) continue;
        summary.count(merged.finding.severity);
        summary.findings.push_back({merged.finding.id, merged.rule, merged.count});
    }
    for (const auto& [pattern, count] : suppressed_) summary.suppressions.push_back({pattern, 0, count});
    return summary;
}

std::vector<uint64_t> MergedLog::unfinished_processes() const {
    std::vector<uint64_t> processes;
    processes.reserve(open_runs_.size());
    for (const auto& [key, run] : open_runs_) processes.push_back(key.second);
    return processes;
}

}  // namespace fencepost::cli
