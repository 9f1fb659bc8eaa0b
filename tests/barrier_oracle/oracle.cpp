#include "barrier_oracle/oracle.h"

#include <algorithm>
#include <map>

namespace fencepost::barrier_oracle {
namespace {

// What a render pass orders by itself, among the uses of one attachment.
bool is_ordered_by_pass(const Node& earlier, const Node& later) {
    if (earlier.pass == kNone || earlier.pass != later.pass) return false;
    if (earlier.is_unstaged() || later.is_unstaged()) return false;
    if (earlier.role == Role::Load || later.role == Role::Store) return true;
    return earlier.subpass == later.subpass && earlier.role == Role::Raster &&
           (later.role == Role::Raster || later.role == Role::Resolve);
}

// A fragment shader reads its input before the same fragment is blended and written.
bool are_of_one_fragment(const Node& earlier, const Node& later) {
    return earlier.role == Role::InputRead && later.role == Role::Raster && earlier.command == later.command;
}

// Whether they are of different resources in the memory of the aliased images.
bool are_aliases(const Node& one, const Node& other) {
    return one.place.resource != other.place.resource && is_in_image_heap(one.place.resource) &&
           is_in_image_heap(other.place.resource);
}

// Whether any semaphore or host wait leads from one access's batch to the other's, whatever its masks.
bool are_linked(const Program& program, const Node& earlier, const Node& later) {
    return std::any_of(program.links.begin(), program.links.end(), [&](const Link& link) {
        const int from = program.index_of(link.from);
        const int to = program.index_of(link.to);
        const bool is_after_earlier =
            link.kind >= Link::QueueIdle ? to > earlier.command : from >= program.batch_of(earlier.command);
        return is_after_earlier && to < later.command &&
               (link.kind == Link::DeviceIdle || program.commands[from].queue == earlier.queue) &&
               (link.is_host_wait() || program.commands[to].queue == later.queue);
    });
}

class Search {
  public:
    Search(const Program& program, Reading reading)
        : program_(program), reading_(reading), nodes_(build_graph(program, reading)) {}

    std::vector<Hazard> run() {
        Cells remaining = 0;
        for (const Node& node : nodes_) remaining |= node.is_write ? node.cells : 0;
        while (remaining != 0) {
            const Cells cell = remaining & -remaining;
            Cells alike = remaining;
            for (const Node& node : nodes_) alike &= node.cells & cell ? node.cells : ~node.cells;
            remaining &= ~alike;
            search(cell, alike);
        }
        std::vector<Hazard> hazards;
        hazards.reserve(pairs_.size());
        for (const auto& [pair, cells] : pairs_) {
            const Node& later = nodes_[pair.first];
            const Node& earlier = nodes_[-pair.second];
            // A read of some texel is sure to meet a hazard only if they all have one.
            const auto may_miss = [cells = cells](const Node& read) {
                return read.is_somewhere && (read.cells & ~cells) != 0;
            };
            if (!is_lenient() || !(may_miss(earlier) || may_miss(later)))
                hazards.push_back({rule_for(earlier, later), earlier, later});
        }
        return hazards;
    }

  private:
    // An access to the cell in hand.
    struct Use {
        int index;
        NodeSet made_available_by;  // for a write
        NodeSet sees;               // all that happens-before a visibility operation for it
        NodeSet sees_of_aliases;    // the same, by barriers on any part of an image's memory
        NodeSet follows;            // earlier uses that finish before it starts
        NodeSet receives;           // earlier writes with all the dependency that it needs
        NodeSet passes_on;          // of a read: writes that need nothing more than order with a later write
    };

    bool is_lenient() const { return reading_ == Reading::Lenient; }

    Rule rule_for(const Node& earlier, const Node& later) const {
        if (earlier.queue != later.queue && !are_linked(program_, earlier, later)) return CrossQueueRace;
        return !earlier.is_write ? WriteAfterRead : later.is_write ? WriteAfterWrite : ReadAfterWrite;
    }

    Use use_of(int index, Cells cell) const {
        const Node& access = nodes_[index];
        Use use{index};
        // Transitions and ownership transfers see all that is available, and their own writes are available at once.
        if (access.is_unstaged()) {
            use.made_available_by.set(index);
            use.sees = access.after;
            return use;
        }
        for (size_t other = 0; other < nodes_.size(); ++other) {
            const Node& half = nodes_[other];
            if (half.is_access() || !is_in_scopes(access, half, reading_)) continue;
            const bool is_beside = is_lenient() && is_in_image_heap(half.place.resource);
            const bool has_cell = (half.cells & cell) != 0 || (is_beside && are_aliases(half, access));
            if (half.role == Role::FirstHalf && half.after[index] && has_cell) use.made_available_by.set(other);
            if (half.role != Role::SecondHalf || !access.after[other]) continue;
            if (has_cell) use.sees |= half.after;
            if (is_beside) use.sees_of_aliases |= half.after;
        }
        return use;
    }

    // Transitions of one queue run in submission order. The text leaves out two automatic ones of different passes.
    bool are_ordered_transitions(const Node& earlier, const Node& later) const {
        if (!earlier.changes_layout || !later.changes_layout || earlier.queue != later.queue) return false;
        if (is_lenient()) return true;
        if (earlier.role == Role::OwnershipTransfer || later.role == Role::OwnershipTransfer) return false;
        return earlier.role == Role::Transition || later.role == Role::Transition || earlier.pass == later.pass;
    }

    // Of any part of what the first one wrote.
    bool is_read_between(const Use& first, const Use& second) const {
        return std::any_of(nodes_.begin() + first.index, nodes_.begin() + second.index, [&](const Node& node) {
            return node.is_access() && !node.is_write && (node.cells & nodes_[first.index].cells) != 0;
        });
    }

    void relate(const Use& first, Use& second) const {
        const Node& earlier = nodes_[first.index];
        const Node& later = nodes_[second.index];
        const bool in_transition_order = are_ordered_transitions(earlier, later);
        // Neither the order of transitions nor that within one fragment is said to order anything else.
        const bool is_implied = is_ordered_by_pass(earlier, later) ||
                                (is_lenient() && (in_transition_order || are_of_one_fragment(earlier, later)));
        if (is_implied || later.after[first.index]) (second.follows |= first.follows).set(first.index);
        if (!earlier.is_write) {
            if (earlier.role == Role::Load && is_implied) second.receives |= first.receives;
            // A blend, depth test or resolve is hardly a read "between" two writes.
            const bool is_part_of_write = earlier.command == later.command && earlier.role != Role::InputRead;
            if (later.is_write && second.follows[first.index] && (is_lenient() || !is_part_of_write)) {
                second.receives |= first.passes_on;
            }
            return;
        }
        const bool is_visible =
            (first.made_available_by & second.sees).any() ||
            (are_aliases(earlier, later) && (first.made_available_by & second.sees_of_aliases).any());
        const bool is_excused = is_lenient() && later.is_write && (first.made_available_by & later.after).any() &&
                                is_read_between(first, second);
        // A draw need not cover every pixel, so it may not stand in for the writes before it.
        NodeSet delivered = earlier.role == Role::Raster && !is_lenient() ? NodeSet{} : first.receives;
        delivered.set(first.index);
        if (is_visible) second.passes_on |= delivered;
        if (is_visible || is_implied || is_excused) second.receives |= delivered;
        if (in_transition_order) second.receives.set(first.index);
    }

    // Whether a write to another part of the later one's image follows the earlier one, which is of an alias.
    bool is_taken_over(const Use& first, const Use& second) const {
        const Node& later = nodes_[second.index];
        return is_image(later.place.resource) && are_aliases(nodes_[first.index], later) &&
               std::any_of(nodes_.begin() + first.index, nodes_.begin() + second.index, [&](const Node& node) {
                   return node.is_write && node.place.resource == later.place.resource &&
                          (later.cells & ~node.cells) != 0 && node.after[first.index];
               });
    }

    bool is_hazard(const Use& first, const Use& second) const {
        const Node& earlier = nodes_[first.index];
        const Node& later = nodes_[second.index];
        if (earlier.is_write ? second.receives[first.index] : !later.is_write || second.follows[first.index]) {
            return false;
        }
        return !are_of_one_fragment(earlier, later) && !(is_lenient() && is_taken_over(first, second));
    }

    void search(Cells cell, Cells alike) {
        uses_.clear();
        for (int index = 0; index < static_cast<int>(nodes_.size()); ++index) {
            if (!nodes_[index].is_access() || !(nodes_[index].cells & cell)) continue;
            Use use = use_of(index, cell);

            for (auto earlier = uses_.rbegin(); earlier != uses_.rend(); ++earlier) relate(*earlier, use);
            for (const Use& earlier : uses_) {
                if (is_hazard(earlier, use)) pairs_[{index, -earlier.index}] |= alike;
            }
            uses_.push_back(use);
        }
    }

    const Program& program_;
    const Reading reading_;
    const std::vector<Node> nodes_;
    std::vector<Use> uses_;
    std::map<std::pair<int, int>, Cells> pairs_;  // by the later node, and the earlier one negated
};

bool is_acquire(const Program& program, const Node& node) {
    return node.role == Role::OwnershipTransfer &&
           program.commands[node.command].dependencies[node.dependency].ownership == Ownership::Acquire;
}

}  // namespace

std::vector<Hazard> find_hazards(const Program& program, Reading reading) { return Search(program, reading).run(); }

std::optional<std::vector<Hazard>> judge(const Program& program) {
    std::vector<Hazard> hazards = find_hazards(program, Reading::Strict);
    if (hazards.empty()) return hazards;
    for (const Hazard& hazard : hazards) {
        if (hazard.earlier.role == Role::OwnershipTransfer && is_acquire(program, hazard.later)) return std::nullopt;
    }
    // The lenient hazards are always some of the strict ones.
    if (find_hazards(program, Reading::Lenient).size() != hazards.size()) return std::nullopt;
    return hazards;
}

Rules rules_of(const std::vector<Hazard>& hazards) {
    Rules rules;
    for (const Hazard& hazard : hazards) rules.set(hazard.rule);
    return rules;
}

}  // namespace fencepost::barrier_oracle
