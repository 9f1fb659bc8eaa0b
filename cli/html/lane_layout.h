#pragma once

#include <optional>
#include <string>
#include <vector>

#include "findings/finding.h"

namespace fencepost::cli {

// Where the calls and submits of a finding go in a swim-lane picture: a lane, and a column in time.
struct LaneLayout {
    enum class LaneKind : uint8_t { Thread, Host, Queue };
    struct Lane {
        LaneKind kind{};
        std::string name;
    };
    struct Node {
        size_t lane = 0;
        const Side* side = nullptr;              // null for a submit that takes no part in the finding
        std::optional<Ordering::Submit> submit;  // empty for a call on the host
        std::optional<size_t> recording_lane;    // the thread that recorded or submitted it
    };
    // Between nodes; an empty end is on the host's lane.
    struct Arrow {
        std::optional<size_t> from;
        std::optional<size_t> to;
        std::string kind;  // an edge's kind, "missing", or "waits" for a link of a hang
        std::string label;
    };

    std::vector<Lane> lanes;  // threads, the host, then queues
    std::vector<Node> nodes;  // one for each column
    std::vector<Arrow> arrows;
    size_t host_lane = 0;
    size_t submits_left_out = 0;
};

// The layout points into `finding`. With `is_chain`, each side waits for the next.
LaneLayout lay_out_lanes(const Finding& finding, bool is_chain);

}  // namespace fencepost::cli
