#include "findings/json_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "findings/rule_table.h"

namespace fencepost {
namespace {

using Json = nlohmann::json;

// Handles and offsets are written as "0x...": many readers keep only 53 bits of a number.
template <typename Number>
struct Hex {
    Number& value;
};
template <typename Number>
Hex<Number> hex(Number& value) {
    return {value};
}

template <typename Value, typename Plain>
constexpr bool kIs = std::is_same_v<std::remove_const_t<Value>, Plain>;

// The log format: each type's fields, for writing and reading alike.
template <typename Value, typename Visitor>
void for_each_field(Value& value, const Visitor& field) {
    if constexpr (kIs<Value, NamedObject>) {
        field("type", value.type);
        field("handle", hex(value.handle));
        field("name", value.name);
        field("traits", value.traits);
        field("created_at", value.created_at);
    } else if constexpr (kIs<Value, StackFrame>) {
        field("function", value.function);
        field("file", value.file);
        field("line", value.line);
        field("module", value.module);
        field("offset", hex(value.offset));
        field("build_id", value.build_id);
    } else if constexpr (kIs<Value, Side>) {
        field("role", value.role);
        field("command", value.command);
        field("detail", value.detail);
        field("thread", value.thread);
        field("thread_id", value.thread_id);
        field("command_buffer", value.command_buffer);
        field("queue", value.queue);
        field("submit", value.submit);
        field("frame", value.frame);
        field("labels", value.labels);
        field("stack", value.stack);
        field("lacks_callers", value.lacks_callers);
    } else if constexpr (kIs<Value, Ordering::Submit>) {
        field("submit", value.submit);
        field("queue", value.queue);
        field("command", value.command);
        field("frame", value.frame);
        field("seen_finished", value.seen_finished);
    } else if constexpr (kIs<Value, Ordering::Edge>) {
        field("from", value.from);
        field("to", value.to);
        field("kind", value.kind);
        field("label", value.label);
    } else if constexpr (kIs<Value, Ordering::MissingEdge>) {
        field("from", value.from);
        field("to", value.to);
        field("what", value.what);
    } else if constexpr (kIs<Value, Ordering>) {
        field("submits", value.submits);
        field("edges", value.edges);
        field("missing", value.missing);
    } else if constexpr (kIs<Value, StageStep>) {
        field("command", value.command);
        field("source", value.source);
        field("destination", value.destination);
        field("is_barrier", value.is_barrier);
        field("side", value.side);
    } else if constexpr (kIs<Value, ThreadActivity>) {
        field("last_call", value.last_call);
        field("idle_ms", value.idle_ms);
        field("inside", value.inside);
        field("exited", value.exited);
        field("open_recordings", value.open_recordings);
        field("blocked_at", value.blocked_at);
    } else if constexpr (kIs<Value, LoggedFinding>) {
        field("id", value.finding.id);
        field("group", value.finding.group);
        field("rule", value.rule);
        field("severity", value.finding.severity);
        field("message", value.finding.message);
        field("why", value.finding.why);
        field("fix", value.finding.fix);
        field("fix_code", value.finding.fix_code);
        field("vuids", value.finding.vuids);
        field("frame", value.finding.frame);
        field("objects", value.finding.objects);
        field("sides", value.finding.sides);
        field("ordering", value.finding.ordering);
        field("stage_steps", value.finding.stage_steps);
        field("threads", value.finding.threads);
    } else if constexpr (kIs<Value, RunStart>) {
        field("format", value.format);
        field("version", value.version);
        field("application", value.application);
    } else if constexpr (kIs<Value, FindingCount>) {
        field("id", value.id);
        field("rule", value.rule);
        field("count", value.count);
    } else if constexpr (kIs<Value, SuppressionCount>) {
        field("pattern", value.pattern);
        field("line", value.line);
        field("count", value.count);
    } else if constexpr (kIs<Value, ObjectUsage>) {
        field("object", value.object);
        field("threads", value.threads);
        field("thread_ids", value.thread_ids);
        field("handovers", value.handovers);
    } else if constexpr (kIs<Value, Activity::Reason>) {
        field("text", value.text);
        field("commands", value.commands);
    } else {
        static_assert(kIs<Value, RunSummary>);
        field("errors", value.errors);
        field("warnings", value.warnings);
        field("notes", value.notes);
        field("findings", value.findings);
        field("suppressions", value.suppressions);
        field("calls", value.activity.calls);
        field("submits", value.activity.submits);
        field("frames", value.activity.frames);
        field("holds", value.activity.holds);
        field("held_us", value.activity.held_us);
        field("longest_hold_us", value.activity.longest_hold_us);
        field("mapped_submits", value.activity.mapped_submits);
        field("mapped_submits_checked", value.activity.mapped_submits_checked);
        field("mapped_bytes", value.activity.mapped_bytes);
        field("mapped_bytes_checked", value.activity.mapped_bytes_checked);
        field("mapped_bytes_exempt", value.activity.mapped_bytes_exempt);
        field("commands_exact", value.activity.commands_exact);
        field("commands_coarse", value.activity.commands_coarse);
        field("commands_unjudged", value.activity.commands_unjudged);
        field("reasons", value.activity.reasons);
        field("usage", value.activity.usage);
    }
}

template <typename Value>
constexpr bool kIsOptional = requires(Value value) {
    value.has_value();
};
template <typename Value>
constexpr bool kIsList = requires(Value value) {
    value.emplace_back();
};

std::string json_string(std::string_view text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Records are written piece by piece: a tree of Json values allocates in its destructor, so it would end the
// application if memory ran out.
template <typename Value>
void write_value(std::string& line, const Value& value);

template <typename Value>
void write_fields(std::string& line, const Value& value) {
    for_each_field(value, [&line](const char* key, const auto& member) {
        line.append(line.ends_with('{') ? "\"" : ",\"").append(key).append("\":");
        write_value(line, member);
    });
}

template <typename Value>
void write_value(std::string& line, const Value& value) {
    if constexpr (std::is_integral_v<Value>) {
        line += fmt::to_string(value);
    } else if constexpr (kIs<Value, std::string>) {
        line += json_string(value);
    } else if constexpr (kIs<Value, Hex<const uint64_t>>) {
        line += fmt::format("\"{:#x}\"", value.value);
    } else if constexpr (kIs<Value, Severity>) {
        line += json_string(severity_name(value));
    } else if constexpr (kIsOptional<Value>) {
        if (value) return write_value(line, *value);
        line += "null";
    } else if constexpr (kIsList<Value>) {
        line += '[';
        for (const auto& element : value) {
            if (!line.ends_with('[')) line += ',';
            write_value(line, element);
        }
        line += ']';
    } else {
        line += '{';
        write_fields(line, value);
        line += '}';
    }
}

template <typename Value>
void read_value(const Json& json, Value& value) {
    if constexpr (kIs<Value, bool>) {
        value = json == true;
    } else if constexpr (std::is_integral_v<Value>) {
        if (json.is_number_unsigned()) {
            value = static_cast<Value>(json.get<uint64_t>());
        } else if (json.is_number_float() || json.is_string()) {
            // A log that has been through a data tool may say 212.0 or "212".
            const std::string text = json.is_string() ? json.get<std::string>() : json.dump();
            std::from_chars(text.data(), text.data() + text.size(), value);
        }
    } else if constexpr (kIs<Value, std::string>) {
        if (json.is_string()) value = json.get_ref<const std::string&>();
    } else if constexpr (kIs<Value, Hex<uint64_t>>) {
        std::string text;
        read_value(json, text);
        if (text.starts_with("0x")) {
            std::from_chars(text.data() + 2, text.data() + text.size(), value.value, 16);
        } else {
            read_value(json, value.value);
        }
    } else if constexpr (kIs<Value, Severity>) {
        // A severity that is not known must not pass for harmless.
        value = json == "note" ? Severity::Note : json == "warning" ? Severity::Warning : Severity::Error;
    } else if constexpr (kIsOptional<Value>) {
        if (!json.is_null()) read_value(json, value.emplace(typename Value::value_type{}));
    } else if constexpr (kIsList<Value>) {
        if (!json.is_array()) return;
        for (const Json& element : json) read_value(element, value.emplace_back());
    } else {
        for_each_field(value, [&json](const char* key, auto&& member) {
            if (const auto found = json.find(key); found != json.end()) read_value(*found, member);
        });
    }
}

template <typename Body>
std::string line_of(const char* type, const Record& record, const Body& body) {
    std::string line = fmt::format(R"({{"type":"{}","pid":{},"host":{})", type, record.pid, json_string(record.host));
    write_fields(line, body);
    return line + "}\n";
}

}  // namespace

std::string to_json_line(const Record& record) {
    if (const auto* start = std::get_if<RunStart>(&record.body)) return line_of("start", record, *start);
    if (const auto* finding = std::get_if<LoggedFinding>(&record.body)) return line_of("finding", record, *finding);
    return line_of("summary", record, std::get<RunSummary>(record.body));
}

std::string exceeded_record_limit(std::string_view line) {
    size_t depth = 0;
    size_t values = 0;
    bool in_string = false;
    for (size_t index = 0; index < line.size(); ++index) {
        const char letter = line[index];
        if (letter == '"') in_string = !in_string;
        if (in_string) {
            if (letter == '\\') ++index;
            continue;
        }
        const bool opens = letter == '[' || letter == '{';
        if (opens && ++depth > kRecordDepthLimit) return fmt::format("{} levels of nesting", kRecordDepthLimit);
        if ((opens || letter == ',') && ++values > kRecordValueLimit)
            return fmt::format("{} values", kRecordValueLimit);
        if ((letter == ']' || letter == '}') && depth > 0) --depth;
    }
    return {};
}

std::optional<Record> parse_json_line(std::string_view line) {
    if (!exceeded_record_limit(line).empty()) return std::nullopt;
    const auto json = Json::parse(line, nullptr, false);
    if (!json.contains("type") || !json.contains("pid") || !json["type"].is_string()) return std::nullopt;
    Record record;
    read_value(json["pid"], record.pid);
    if (json.contains("host")) read_value(json["host"], record.host);
    const auto& type = json["type"].get_ref<const std::string&>();
    if (type == "start") read_value(json, record.body.emplace<RunStart>());
    if (type == "summary") read_value(json, record.body.emplace<RunSummary>());
    if (type == "finding") {
        auto& logged = record.body.emplace<LoggedFinding>();
        logged.finding.severity = Severity::Error;
        read_value(json, logged);
        if (logged.rule.empty()) return std::nullopt;
    }
    return record;
}

std::string valid_utf8(std::string text) {
    if (std::all_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) == 0; })) return text;
    return Json::parse(json_string(text)).get<std::string>();
}

}  // namespace fencepost
