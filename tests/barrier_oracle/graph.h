#pragma once

#include <bitset>
#include <vector>

#include "barrier_oracle/program.h"

// A program as the specification sees it: operations, the halves of dependencies, and happens-before among them.
namespace fencepost::barrier_oracle {

// Where the specification is unclear, or the layer is lenient by design, Strict takes the reading that orders least and
// Lenient the one that orders most. Only programs on which the two agree are compared with the layer.
enum class Reading : uint8_t { Strict, Lenient };

enum class Role : uint8_t {
    // Memory accesses.
    Plain,
    InputRead,
    Raster,  // in rasterization order
    Load,
    Store,
    Resolve,
    Transition,  // of a barrier
    AutomaticTransition,
    OwnershipTransfer,  // a release or an acquire, with its transition if any
    // The halves of a dependency: its availability and visibility operations.
    FirstHalf,
    SecondHalf,
};

// A synchronization scope: the operations of some stages in a stretch of the submission order. Stretches include the
// gaps between commands, so two scopes can meet with no work there.
struct Scope {
    uint8_t queues = 0;  // as bits
    int first = 0;
    int last = 0;
    Stages stages = 0;
};

inline constexpr size_t kMostNodes = 256;
using NodeSet = std::bitset<kMostNodes>;

struct Node {
    Role role = Role::Plain;
    // For an access, where and how it runs; it has several stages if Vulkan leaves the choice open.
    // For a half, its access scope.
    Masks masks;
    Place place;
    Scope scope;  // of a half
    Cells cells = 0;
    bool is_write = false;
    bool changes_layout = false;
    bool is_somewhere = false;  // it touches an unknown part of its place
    uint8_t queue = 0;
    // Its positions in the submission order. They differ for a transition that may run from an event's set on.
    int starts = 0;
    int ends = 0;
    int command = kNone;  // an index, as `pass` is
    int pass = kNone;
    int subpass = kExternal;       // for an automatic transition, the one that it leads to
    int from_subpass = kExternal;  // and the one that it leaves
    int dependency = kNone;        // within the command
    NodeSet after;                 // all that happens-before it

    bool is_access() const { return role < Role::FirstHalf; }
    bool is_unstaged() const { return role >= Role::Transition; }
};

// No node happens-before an earlier one. The program must be settled.
std::vector<Node> build_graph(const Program& program, Reading reading);

// Whether an access is in both the synchronization scope and the access scope of a half.
bool is_in_scopes(const Node& access, const Node& half, Reading reading);

}  // namespace fencepost::barrier_oracle
