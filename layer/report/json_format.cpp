#include "report/json_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "report/rule_table.h"

namespace fencepost {
namespace {

using Json = nlohmann::ordered_json;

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
    } else if constexpr (kIs<Value, StackFrame>) {
        field("function", value.function);
        field("file", value.file);
        field("line", value.line);
        field("module", value.module);
        field("offset", hex(value.offset));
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
    } else if constexpr (kIs<Value, Ordering>) {
        field("submits", value.submits);
        field("edges", value.edges);
        field("missing", value.missing);
    } else if constexpr (kIs<Value, ThreadActivity>) {
        field("last_call", value.last_call);
        field("idle_ms", value.idle_ms);
        field("inside", value.inside);
        field("exited", value.exited);
        field("open_recordings", value.open_recordings);
    } else if constexpr (kIs<Value, LoggedFinding>) {
        field("id", value.finding.id);
        field("rule", value.rule);
        field("severity", value.finding.severity);
        field("message", value.finding.message);
        field("why", value.finding.why);
        field("fix", value.finding.fix);
        field("vuids", value.finding.vuids);
        field("frame", value.finding.frame);
        field("objects", value.finding.objects);
        field("sides", value.finding.sides);
        field("ordering", value.finding.ordering);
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
        field("handovers", value.handovers);
    } else {
        static_assert(kIs<Value, Summary>);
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

template <typename Value>
void write_value(Json& json, const Value& value) {
    if constexpr (std::is_integral_v<Value> || kIs<Value, std::string>) {
        json = value;
    } else if constexpr (kIs<Value, Hex<const uint64_t>>) {
        json = fmt::format("{:#x}", value.value);
    } else if constexpr (kIs<Value, Severity>) {
        json = severity_name(value);
    } else if constexpr (kIsOptional<Value>) {
        if (value) write_value(json, *value);
    } else if constexpr (kIsList<Value>) {
        json = Json::array();
        for (const auto& element : value) write_value(json.emplace_back(), element);
    } else {
        for_each_field(value, [&json](const char* key, const auto& member) { write_value(json[key], member); });
    }
}

// Reading looks keys up, which must stay quick however many a damaged line has.
using ParsedJson = nlohmann::json;

template <typename Value>
void read_value(const ParsedJson& json, Value& value) {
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
        for (const ParsedJson& element : json) read_value(element, value.emplace_back());
    } else {
        for_each_field(value, [&json](const char* key, auto&& member) {
            if (const auto found = json.find(key); found != json.end()) read_value(*found, member);
        });
    }
}

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

template <typename Body>
std::string line_of(const char* type, const Record& record, const Body& body) {
    Json json;
    json["type"] = type;
    json["pid"] = record.pid;
    json["host"] = record.host;
    write_value(json, body);
    return dump(json) + '\n';
}

}  // namespace

std::string to_json_line(const Record& record) {
    if (const auto* start = std::get_if<RunStart>(&record.body)) return line_of("start", record, *start);
    if (const auto* finding = std::get_if<LoggedFinding>(&record.body)) return line_of("finding", record, *finding);
    return line_of("summary", record, std::get<Summary>(record.body));
}

std::optional<Record> parse_json_line(std::string_view line) {
    const auto json = ParsedJson::parse(line, nullptr, false);
    if (!json.contains("type") || !json.contains("pid") || !json["type"].is_string()) return std::nullopt;
    Record record;
    read_value(json["pid"], record.pid);
    if (json.contains("host")) read_value(json["host"], record.host);
    const auto& type = json["type"].get_ref<const std::string&>();
    if (type == "start") read_value(json, record.body.emplace<RunStart>());
    if (type == "summary") read_value(json, record.body.emplace<Summary>());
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
    return ParsedJson::parse(dump(Json(std::move(text)))).get<std::string>();
}

}  // namespace fencepost
