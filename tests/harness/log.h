#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The layer's JSON log, read as any user's tool would: with none of the layer's code.
namespace fencepost::test {

// Every value of a record as text, by JSON pointer: "/sides/0/role". For what the structs leave out.
using Fields = std::map<std::string, std::string>;

struct LoggedObject {
    std::string type;
    std::string name;
};

struct LoggedFrame {
    std::string function;
    std::string file;
    int line = 0;
    std::string module;
};

struct LoggedSide {
    std::string role;
    std::string command;
    std::string detail;
    std::string thread;
    std::string queue;
    std::optional<uint64_t> submit;
    std::vector<std::string> labels;
    std::vector<LoggedFrame> stack;
};

struct LoggedFinding {
    std::string rule;
    std::string severity;
    std::string message;
    std::string why;
    std::string fix;
    std::vector<std::string> vuids;
    uint64_t frame = 0;
    std::vector<LoggedObject> objects;
    std::vector<LoggedSide> sides;
    Fields fields;

    // Whether any value in the record contains the text.
    bool mentions(std::string_view text) const;
};

struct Log {
    std::vector<Fields> starts;
    std::vector<LoggedFinding> findings;
    std::vector<Fields> summaries;
};

// A missing file is an empty log, and a last line still being written is left out. Anything malformed throws.
Log read_log(const std::string& path);

}  // namespace fencepost::test
