#include "sarif_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <set>

#include "findings/rule_table.h"
#include "findings/strings.h"
#include "findings/text_format.h"
#include "logged_paths.h"
#include "platform/paths.h"

namespace fencepost::cli {
namespace {

using Json = nlohmann::json;

constexpr const char* kSourceRoot = "%SRCROOT%";

// In a SARIF message "{0}" is a placeholder and "[a](b)" a link.
Json message(std::string_view text) {
    std::string escaped;
    for (size_t index = 0; index < text.size(); ++index) {
        if (text[index] == '{' || text[index] == '}') escaped += text[index];
        if (text.substr(index).starts_with("](")) escaped += '\\';
        escaped += text[index];
    }
    return {{"text", escaped}};
}

std::string json_text(const Json& value, int indent = -1) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string uri_path(std::string_view path) {
    std::string uri;
    for (const unsigned char byte : path) {
        const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos;
        uri += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    }
    return uri;
}

// A relative path gives a relative reference.
std::string file_uri(std::string_view path) {
    if (has_drive(path)) return fmt::format("file:///{}:{}", path[0], uri_path(path.substr(2)));
    if (is_on_network(path)) return "file:" + uri_path(path);
    return (path.starts_with('/') ? "file://" : "") + uri_path(path);
}

Json artifact(const std::string& file, const SourceTree& sources) {
    if (const auto inside = sources.relative_path(file)) {
        return {{"uri", uri_path(platform::text_of(*inside))}, {"uriBaseId", kSourceRoot}};
    }
    return {{"uri", file_uri(file)}};
}

Json location(const StackFrame& frame, const SourceTree& sources) {
    Json place = Json::object();
    if (!frame.file.empty()) {
        place["physicalLocation"]["artifactLocation"] = artifact(frame.file, sources);
        if (frame.line > 0) place["physicalLocation"]["region"]["startLine"] = frame.line;
    } else if (!frame.module.empty()) {
        place["physicalLocation"]["artifactLocation"] = artifact(frame.module, sources);
        place["physicalLocation"]["address"]["relativeAddress"] = frame.offset;
    }
    if (!frame.function.empty()) {
        place["logicalLocations"].push_back({{"fullyQualifiedName", printable(frame.function)}, {"kind", "function"}});
    }
    return place;
}

bool has_place(const StackFrame& frame) { return !frame.file.empty() || !frame.module.empty(); }

// Code scanning refuses a whole file if one result has no physical location. A finding about a run as a whole is
// put down to the program.
Json location_of_program(const MergedFinding& merged) {
    const std::string application = merged.first_runs.empty() ? "" : merged.first_runs.front().application;
    const std::string name = printable(file_name_of(application), kNameLimit);
    const bool is_a_name = name.find_first_not_of('.') != std::string::npos;
    Json place{{"message", message("This finding has no call site.")}};
    place["physicalLocation"]["artifactLocation"] = {{"uri", is_a_name ? uri_path(name) : "application"},
                                                     {"uriBaseId", kSourceRoot}};
    place["physicalLocation"]["region"]["startLine"] = 1;
    return place;
}

std::string describe_side(const Side& side, const ThreadNames& threads) {
    std::vector<std::string> parts{describe_operation(side), printable(side.detail), describe_origin(side, threads)};
    std::erase(parts, "");
    return printable(side.role, kNameLimit) + ": " + join(parts, "; ");
}

Json rule_descriptor(const std::string& id) {
    Json rule{{"id", printable(id, kNameLimit)}};
    if (const RuleInfo* info = find_rule(id)) {
        rule["shortDescription"] = message(info->title);
        rule["fullDescription"] = message(info->explanation);
        rule["help"] = message(info->fix);
        rule["defaultConfiguration"]["level"] = severity_name(info->severity);
    }
    return rule;
}

std::string result_text(const Finding& finding) {
    std::string text = printable(finding.message);
    if (!finding.stage_steps.empty()) text += "\nStages:";
    for (const StageStep& step : finding.stage_steps) text += "\n    " + describe_step(finding, step);
    if (!finding.why.empty()) text += "\nWhy: " + printable(finding.why);
    if (const std::string missing = describe_missing(finding); !missing.empty()) text += "\nNeeds: " + missing;
    if (!finding.fix.empty()) text += "\nFix: " + printable(finding.fix);
    for (const std::string& line : code_lines(finding.fix_code)) text += "\n    " + line;
    return text;
}

void add_sides(Json& entry, const Finding& finding, const SourceTree& sources) {
    const ThreadNames threads(finding);
    const Side* leading = leading_side(finding);
    std::set<std::string> stacks;  // the format wants no two alike
    for (size_t index = 0; index < finding.sides.size(); ++index) {
        const Side& side = finding.sides[index];
        const StackFrame* site = &side == leading ? line_to_change(side) : call_site(side);
        if (site == nullptr || !has_place(*site)) continue;
        Json place = location(*site, sources);
        place["message"] = message(describe_side(side, threads));
        if (&side != leading) place["id"] = index;
        entry[&side == leading ? "locations" : "relatedLocations"].push_back(place);
        Json stack{{"message", place["message"]}};
        for (const StackFrame& frame : side.stack) {
            if (!has_place(frame)) continue;
            stack["frames"].push_back({{"location", location(frame, sources)}, {"module", printable(frame.module)}});
        }
        if (stacks.insert(json_text(stack)).second) entry["stacks"].push_back(std::move(stack));
    }
}

Json result(const MergedFinding& merged, size_t rule_index, const SourceTree& sources) {
    const Finding& finding = merged.finding;
    Json entry{{"ruleId", printable(merged.rule, kNameLimit)},
               {"ruleIndex", rule_index},
               {"level", severity_name(finding.severity)},
               {"message", message(result_text(finding))},
               {"occurrenceCount", std::max<uint64_t>(merged.count, 1)}};
    entry["partialFingerprints"]["fencepost/v1"] = fmt::format("{:016x}", stable_hash(merged.group));
    entry["partialFingerprints"]["fencepost/v2"] = fmt::format("{:016x}", stable_hash(merged.identity));
    entry["properties"]["vuids"] = finding.vuids;
    if (!finding.fix_code.empty()) entry["properties"]["fixCode"] = join(code_lines(finding.fix_code), "\n");
    add_sides(entry, finding, sources);
    if (!entry.contains("locations")) entry["locations"].push_back(location_of_program(merged));
    return entry;
}

Json invocation(const MergedLog& log) {
    Json notifications = Json::array();
    const auto notify = [&notifications](const char* level, const std::string& text) {
        if (!text.empty()) notifications.push_back({{"level", level}, {"message", message(text)}});
    };
    const RunSummary summary = log.summary();
    const std::string gaps = log.gaps();
    if (!gaps.empty()) notify("error", describe_summary(summary, false, gaps));
    notify("note", describe_coverage(summary.activity));
    for (const Activity::Reason& reason : summary.activity.reasons) {
        notify("note", fmt::format("{} not judged exactly: {}", reason.commands, printable(reason.text)));
    }
    // An empty list from a broken run must not close earlier alerts. Results that were found are valid, though, and
    // a reader may drop those of a failed invocation.
    return {{"executionSuccessful", gaps.empty() || !log.findings().empty()},
            {"toolExecutionNotifications", notifications}};
}

}  // namespace

// Each result becomes one line at once. As a tree, or indented, it takes many times the room.
std::string sarif_report(const MergedLog& log, const SourceTree& sources) {
    std::string text = R"({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", )"
                       R"("runs": [{"results": [)";
    Json rules = Json::array();
    std::map<std::string, size_t> rule_indices;
    for (const MergedFinding* merged : log.findings()) {
        const auto [known, is_new] = rule_indices.try_emplace(merged->rule, rules.size());
        if (is_new) rules.push_back(rule_descriptor(merged->rule));
        text += text.ends_with('[') ? "\n" : ",\n";
        text += json_text(result(*merged, known->second, sources));
    }
    Json run{{"invocations", Json::array({invocation(log)})}};
    run["tool"]["driver"] = {{"name", "Fencepost"}, {"version", FENCEPOST_VERSION}, {"rules", rules}};
    run["originalUriBaseIds"][kSourceRoot]["uri"] = file_uri(platform::text_of(sources.root() / ""));
    text += "\n]," + json_text(run, 2).substr(1) + "]}\n";
    return text;
}

}  // namespace fencepost::cli
