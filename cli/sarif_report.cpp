#include "sarif_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "findings/rule_table.h"
#include "findings/strings.h"
#include "findings/text_format.h"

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

std::string uri_path(std::string_view path) {
    std::string uri;
    for (const unsigned char byte : path) {
        const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos;
        uri += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    }
    return uri;
}

Json artifact(const std::string& file, const SourceTree& sources) {
    if (const auto inside = sources.relative_path(file)) {
        return {{"uri", uri_path(inside->string())}, {"uriBaseId", kSourceRoot}};
    }
    return {{"uri", (file.starts_with('/') ? "file://" : "") + uri_path(file)}};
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

std::string describe_side(const Side& side) {
    std::vector<std::string> parts{describe_operation(side), printable(side.detail), describe_origin(side)};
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

Json result(const MergedFinding& merged, size_t rule_index, const SourceTree& sources) {
    const Finding& finding = merged.finding;
    std::string text = printable(finding.message);
    if (!finding.why.empty()) text += "\nWhy: " + printable(finding.why);
    if (!finding.fix.empty()) text += "\nFix: " + printable(finding.fix);
    Json entry{{"ruleId", printable(merged.rule, kNameLimit)},
               {"ruleIndex", rule_index},
               {"level", severity_name(finding.severity)},
               {"message", message(text)},
               {"occurrenceCount", std::max<uint64_t>(merged.count, 1)}};
    entry["partialFingerprints"]["fencepost/v1"] = fmt::format("{:016x}", stable_hash(merged.identity));
    entry["properties"]["vuids"] = finding.vuids;

    for (size_t index = 0; index < finding.sides.size(); ++index) {
        const Side& side = finding.sides[index];
        const StackFrame* site = call_site(side);
        if (site == nullptr) continue;
        Json place = location(*site, sources);
        place["message"] = message(describe_side(side));
        if (entry.contains("locations")) {
            place["id"] = index;
            entry["relatedLocations"].push_back(place);
        } else {
            entry["locations"].push_back(place);
        }
        Json stack{{"message", message(describe_side(side))}};
        for (const StackFrame& frame : side.stack) {
            stack["frames"].push_back({{"location", location(frame, sources)}, {"module", printable(frame.module)}});
        }
        Json& stacks = entry["stacks"];
        if (std::find(stacks.begin(), stacks.end(), stack) == stacks.end()) stacks.push_back(stack);
    }
    return entry;
}

}  // namespace

std::string sarif_report(const MergedLog& log, const SourceTree& sources) {
    Json rules = Json::array();
    Json results = Json::array();
    std::map<std::string, size_t> rule_indices;
    for (const MergedFinding* merged : log.findings()) {
        const auto [known, is_new] = rule_indices.try_emplace(merged->rule, rules.size());
        if (is_new) rules.push_back(rule_descriptor(merged->rule));
        results.push_back(result(*merged, known->second, sources));
    }
    Json run{{"results", results}};
    run["tool"]["driver"] = {{"name", "Fencepost"}, {"version", FENCEPOST_VERSION}, {"rules", rules}};
    run["originalUriBaseIds"][kSourceRoot]["uri"] = "file://" + uri_path((sources.root() / "").string());
    const Json sarif{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                     {"version", "2.1.0"},
                     {"runs", Json::array({run})}};
    return sarif.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace fencepost::cli
