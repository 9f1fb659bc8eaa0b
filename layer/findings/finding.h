#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "findings/rule.h"
#include "findings/turns.h"

namespace fencepost {

// Strings that come from the application are kept as its raw bytes; each output escapes them in its own way.

struct StackFrame {
    std::string function;
    std::string file;
    int line = 0;
    std::string module;
    uint64_t offset = 0;
    std::string build_id;  // of the module, in hexadecimal; set where `file` is not known
};

struct NamedObject {
    std::string type;         // "VkEvent"
    int32_t object_type = 0;  // the VkObjectType, for messengers
    uint64_t handle = 0;
    std::string name;

    // Only for an object that has no name.
    std::string traits;                       // "256 bytes, STORAGE_BUFFER"
    std::vector<uintptr_t> return_addresses;  // of its creation; the reporter turns them into `created_at`
    std::vector<StackFrame> created_at;
};

// One operation that takes part in a hazard, or one link in the chain of a hang.
struct Side {
    std::string role;     // a word or two: "reset", "wait", "first", "root"
    std::string command;  // "vkCmdResetEvent"; empty where a link is not a call
    std::string detail;   // a sentence about this side, or empty
    std::string thread;   // the thread that made the call
    uint64_t thread_id = 0;
    std::string command_buffer;  // set for a recorded command
    std::string queue;           // set, with `submit`, for work on a queue
    std::optional<uint64_t> submit;
    std::optional<uint64_t> frame;
    std::vector<std::string> labels;          // outermost first
    std::vector<uintptr_t> return_addresses;  // innermost first; the reporter turns them into `stack`
    std::vector<StackFrame> stack;
    bool lacks_callers = false;  // only the innermost return address was taken
};

// The submits around a hazard and what orders them.
struct Ordering {
    struct Submit {
        uint64_t submit = 0;  // see id_of_turn
        std::string queue;
        std::string command;
        uint64_t frame = 0;
        bool seen_finished = false;
    };
    struct Edge {
        std::optional<uint64_t> from;  // a submit, or the host
        std::optional<uint64_t> to;
        std::string kind;  // "semaphore", "timeline" or "fence"
        std::string label;
    };
    // Indices into Finding::sides: `from` should happen before `to`, and nothing makes it so.
    struct MissingEdge {
        uint32_t from = 0;
        uint32_t to = 0;
        std::string what;  // what is missing: "barrier", "transfer", "set", "wait"; empty means a wait
    };

    std::vector<Submit> submits;
    std::vector<Edge> edges;
    std::optional<MissingEdge> missing;
};

// One step from the first access of a barrier hazard to the second. Stages are named like "COMPUTE_SHADER".
struct StageStep {
    std::string command;
    std::vector<std::string> source;  // an access has its stage here
    std::vector<std::string> destination;
    bool is_barrier = false;
    std::optional<uint32_t> side;  // an index into Finding::sides
};

// A row of the thread table that comes with a hang.
struct ThreadActivity {
    Side last_call;
    uint64_t idle_ms = 0;
    bool inside = false;
    bool exited = false;
    std::vector<std::string> open_recordings;
    std::vector<StackFrame> blocked_at;  // where it sleeps now, if that is outside Vulkan
};

struct Finding {
    Rule rule{};
    Severity severity{};
    std::string message;
    std::string why;
    std::string fix;
    std::string fix_code;            // lines of C to paste; never holds text from the application
    std::vector<std::string> vuids;  // whole, with "VUID-"
    uint64_t frame = 0;
    std::vector<NamedObject> objects;
    std::vector<Side> sides;
    Ordering ordering;
    std::vector<StageStep> stage_steps;  // the first access, the barriers in between in order, the second access
    std::vector<ThreadActivity> threads;
    std::vector<uint64_t> causes;  // not logged; a finding that shares one with a reported finding is dropped
    uint64_t id = 0;               // from report::admit; ties the finding to its count in the summary
    uint64_t group = 0;            // the id of the run's first finding about the same calls
};

// Which threads used a command pool, descriptor pool or queue.
struct ObjectUsage {
    NamedObject object;
    std::vector<std::string> threads;
    uint64_t handovers = 0;
    std::vector<uint64_t> thread_ids;  // of `threads`, in the same order
};

// What the layer did in a run, apart from its findings.
struct Activity {
    // Why some draws and dispatches were not judged exactly.
    struct Reason {
        std::string text;
        uint64_t commands = 0;
    };

    uint64_t calls = 0;
    uint64_t submits = 0;
    uint64_t frames = 0;
    uint64_t holds = 0;  // calls delayed to provoke a race
    uint64_t held_us = 0;
    uint64_t longest_hold_us = 0;
    uint64_t mapped_submits = 0;          // batches that could read mapped memory
    uint64_t mapped_submits_checked = 0;  // those that the time budget allowed a look at
    uint64_t mapped_bytes = 0;            // mapped bytes that the checked batches read
    uint64_t mapped_bytes_checked = 0;
    uint64_t mapped_bytes_exempt = 0;  // mapped bytes that were not judged at all
    uint64_t commands_exact = 0;       // draws and dispatches, by how they were judged
    uint64_t commands_coarse = 0;
    uint64_t commands_unjudged = 0;
    std::vector<Reason> reasons;  // most frequent first
    std::vector<ObjectUsage> usage;
};

}  // namespace fencepost
