#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.h"

namespace fencepost::cli {

// Where the calls and submits of a finding go in a swim-lane picture: a lane, and a row in time. Text is printable.
struct LaneLayout {
    struct Lane {
        bool is_queue = false;  // or a thread
        std::string name;
    };
    struct Node {
        size_t lane = 0;
        const Side* side = nullptr;                // null for a submit or thread that takes no part in the finding
        std::optional<Ordering::Submit> submit;    // empty for a call on the host
        std::vector<std::string> host_edges;       // "host saw fence frame[0]"
        const ThreadActivity* activity = nullptr;  // set for a thread's last call in a hang
        bool overlaps_previous = false;
    };
    struct Arrow {
        size_t from = 0;  // a node; the same as `to` if the arrow only points at that
        size_t to = 0;
        std::string kind;  // "semaphore", "fence", "missing", or "waits" for a link of a hang
        std::string label;
    };

    std::vector<Lane> lanes;
    std::vector<Node> nodes;  // earliest first
    std::vector<Arrow> arrows;
    size_t submits_left_out = 0;
    size_t sides_left_out = 0;
    size_t threads_left_out = 0;
};

// The layout points into `finding`.
LaneLayout lay_out_lanes(std::string_view rule, const Finding& finding);

}  // namespace fencepost::cli
