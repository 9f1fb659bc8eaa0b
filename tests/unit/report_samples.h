#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "findings/json_format.h"
#include "harness/system.h"

namespace fencepost::samples {

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline size_t occurrences(std::string_view text, std::string_view part) {
    size_t count = 0;
    for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

inline std::string read_file(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

class TemporaryDirectory {
  public:
    ~TemporaryDirectory() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    std::string path(const std::string& name = "") const { return path_ + '/' + name; }
    std::string write(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
        std::ofstream(path(name), std::ios::binary) << text;
        return path(name);
    }

  private:
    std::string path_ = std::filesystem::path(test::make_temporary_directory("fencepost test-")).generic_string();
};

inline Finding cross_queue_reset() {
    Finding finding{Rule::EventCrossQueueReset, Severity::Error};
    finding.message = R"(Queue "compute" can reset VkEvent "shadow-done" while queue "graphics" still waits on it.)";
    finding.why = "Nothing orders them.";
    finding.fix = "Give each queue its own event.";
    finding.vuids = {"VUID-vkQueueSubmit-pCommandBuffers-00065"};
    finding.frame = 212;
    finding.objects = {{"VkEvent", 11, 0xFFFF'FFFF'FFFF'FFF1, "shadow-done"}};
    finding.sides = {{"reset",
                      "vkCmdResetEvent",
                      "",
                      "worker-3",
                      13,
                      "cull[2]",
                      "compute",
                      640,
                      212,
                      {"Frame 212", "Cull"},
                      {},
                      {{"engine::CullPass::record", "/src/cull_pass.cpp", 88, "/opt/game/libengine.so", 0x1234}}},
                     {"wait",
                      "vkCmdWaitEvents",
                      "",
                      "worker-1",
                      11,
                      "lighting[1]",
                      "graphics",
                      637,
                      211,
                      {},
                      {},
                      {{"light", "/src/lighting_pass.cpp", 141, "/opt/game/game", 0x5678}}}};
    finding.ordering.submits = {{634, "graphics", "vkQueueSubmit", 210, true},
                                {637, "graphics", "vkQueueSubmit", 211, false},
                                {640, "compute", "vkQueueSubmit", 212, false}};
    finding.ordering.edges = {{634, std::nullopt, "fence", "frame[0]"}, {634, 640, "semaphore", "depth-ready"}};
    finding.ordering.missing = Ordering::MissingEdge{1, 0};
    finding.id = 1;
    return finding;
}

inline Finding barrier_hazard() {
    Finding finding;
    finding.severity = Severity::Error;
    finding.message = "A read comes too early.";
    finding.fix = "Change the barrier:";
    finding.fix_code = "VkMemoryBarrier2 barrier = {\n    .srcStageMask = COMPUTE,\n};\n";
    finding.sides = {{"write", "vkCmdDispatch"}, {"read", "vkCmdDraw"}, {"barrier", "vkCmdPipelineBarrier"}};
    finding.ordering.missing = Ordering::MissingEdge{0, 1, "barrier"};
    finding.stage_steps = {{"vkCmdDispatch", {"COMPUTE_SHADER"}, {}, false, 0},
                           {"vkCmdWaitEvents", {}, {"HOST"}, true},
                           {"vkCmdPipelineBarrier", {"TRANSFER"}, {"VERTEX_SHADER", "FRAGMENT_SHADER"}, true, 2},
                           {"vkCmdDraw", {"VERTEX_SHADER"}, {}, false, 1}};
    return finding;
}

inline std::string start_line(uint64_t pid, const std::string& host = "a") {
    return to_json_line({pid, host, RunStart{kLogFormat, "0.1.0", "game"}});
}

inline std::string finding_line(uint64_t pid, const Finding& finding = cross_queue_reset(),
                                const std::string& host = "a") {
    return to_json_line({pid, host, LoggedFinding{"event.cross-queue-reset", finding}});
}

inline std::string summary_line(uint64_t pid, uint64_t count, const std::string& host = "a") {
    RunSummary summary{1, 0, 0, {{1, "event.cross-queue-reset", count}}, {{"rule:hang", 3, 2}}};
    summary.activity.calls = 1000;
    summary.activity.commands_exact = 90;
    summary.activity.commands_coarse = 7;
    summary.activity.commands_unjudged = 3;
    summary.activity.reasons = {{"an unknown index", 7}, {"descriptor buffers", 3}};
    summary.activity.mapped_bytes_exempt = 64;
    summary.activity.usage = {{{"VkCommandPool", 25, 0x10, "pool"}, {"worker-1", "worker-3"}, 4, {11, 13}}};
    return to_json_line({pid, host, summary});
}

}  // namespace fencepost::samples
