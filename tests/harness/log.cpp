#include "harness/log.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

namespace fencepost::test {
namespace {

using nlohmann::json;

template <typename Value>
Value member(const json& record, const char* key) {
    const auto found = record.find(key);
    return found == record.end() || found->is_null() ? Value{} : found->get<Value>();
}

std::string text(const json& record, const char* key) { return member<std::string>(record, key); }

Fields flatten(const json& record) {
    Fields fields;
    const json flat = record.flatten();
    for (const auto& item : flat.items()) {
        fields[item.key()] = item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
    }
    return fields;
}

LoggedSide read_side(const json& record) {
    LoggedSide side{text(record, "role"), text(record, "command"), text(record, "detail"), text(record, "thread"),
                    text(record, "queue")};
    if (const auto submit = member<json>(record, "submit"); !submit.is_null()) side.submit = submit.get<uint64_t>();
    side.labels = member<std::vector<std::string>>(record, "labels");
    for (const json& frame : member<json>(record, "stack")) {
        side.stack.push_back(
            {text(frame, "function"), text(frame, "file"), member<int>(frame, "line"), text(frame, "module")});
    }
    return side;
}

LoggedFinding read_finding(const json& record) {
    LoggedFinding finding{text(record, "rule"),
                          text(record, "severity"),
                          text(record, "message"),
                          text(record, "why"),
                          text(record, "fix"),
                          member<std::vector<std::string>>(record, "vuids"),
                          member<uint64_t>(record, "frame")};
    for (const json& object : member<json>(record, "objects")) {
        finding.objects.push_back({text(object, "type"), text(object, "name")});
    }
    for (const json& side : member<json>(record, "sides")) finding.sides.push_back(read_side(side));
    finding.fields = flatten(record);
    return finding;
}

}  // namespace

bool LoggedFinding::mentions(std::string_view text) const {
    return std::any_of(fields.begin(), fields.end(),
                       [&](const auto& field) { return field.second.find(text) != std::string::npos; });
}

Log read_log(const std::string& path) {
    Log log;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line) && !file.eof();) {
        const json record = json::parse(line);
        const std::string type = text(record, "type");
        if (type == "start") log.starts.push_back(flatten(record));
        if (type == "finding") log.findings.push_back(read_finding(record));
        if (type == "summary") log.summaries.push_back(flatten(record));
    }
    return log;
}

}  // namespace fencepost::test
