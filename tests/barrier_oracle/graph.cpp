#include "barrier_oracle/graph.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <stdexcept>
#include <utility>

#include "barrier_oracle/validity.h"

namespace fencepost::barrier_oracle {
namespace {

// Each command has several positions in the submission order, for what happens around it.
enum Moment : uint8_t { BatchEnds, SubpassEnds, Before, BetweenSubpasses, During, After, kMoments };
constexpr int at(int command, Moment moment) { return command * kMoments + moment; }

struct Stretch {
    int first = 0;
    int last = INT_MAX;
};

constexpr Masks kEverything{stage::kAll, access::kAny};
constexpr uint8_t kBothQueues = 3;

bool has_stages(Stages set, const Node& node, Reading reading) {
    const Stages own = node.is_unstaged() ? stage::kUnstaged : node.masks.stages;
    return reading == Reading::Strict ? (set & own) == own : (set & own) != 0;
}

bool holds(const Scope& scope, const Node& node, int position, Reading reading) {
    return (scope.queues >> node.queue & 1) && position >= scope.first && position <= scope.last &&
           has_stages(scope.stages, node, reading);
}

bool meet(const Scope& one, const Scope& other) {
    return (one.queues & other.queues) && (one.stages & other.stages) &&
           std::max(one.first, other.first) <= std::min(one.last, other.last);
}

class Builder {
  public:
    Builder(const Program& program, Reading reading) : program_(program), reading_(reading) { nodes_.reserve(64); }

    std::vector<Node> build() {
        signals_.resize(program_.links.size());
        whole_signals_.resize(program_.links.size());
        for (index_ = 0; index_ < program_.size(); ++index_) visit(program_.commands[index_]);
        return std::move(nodes_);
    }

  private:
    using Nodes = std::vector<int>;

    // A subpass dependency, with its first half once that exists.
    struct PassDependency {
        Dependency given;
        int only_for = kNone;  // the attachment whose transition implied it
        int first_half = kNone;

        bool serves(int attachment) const { return only_for == kNone || only_for == attachment; }
    };
    // An automatic transition, with the subpasses that use the layouts before and after it, as bits.
    struct PassTransition {
        int attachment;
        int from_subpass;
        int to_subpass;
        uint32_t leaves;
        uint32_t enters;
        int node = kNone;
    };

    bool is_lenient() const { return reading_ == Reading::Lenient; }

    // The definitions of execution dependencies and of their chains.
    bool directly_precedes(const Node& earlier, const Node& later) const {
        // "All commands" may or may not include the availability and visibility operations of other commands.
        const auto is_operation = [&](const Node& node) { return node.is_access() || is_lenient(); };
        if (earlier.role == Role::SecondHalf) {
            if (later.role == Role::FirstHalf && meet(earlier.scope, later.scope)) return true;
            if (is_operation(later) && holds(earlier.scope, later, later.starts, reading_)) return true;
        }
        return later.role == Role::FirstHalf && is_operation(earlier) &&
               holds(later.scope, earlier, earlier.ends, reading_);
    }

    int add(Node node, int position, const Nodes& predecessors = {}) {
        if (nodes_.size() == kMostNodes) throw std::length_error("the program is too long for the oracle");
        node.cells = cells_of(node.place);
        node.queue = queue_;
        node.ends = position;
        if (node.starts == 0) node.starts = position;
        node.command = index_;
        node.pass = pass_;
        if (node.role != Role::AutomaticTransition) node.subpass = subpass_;
        const auto follow = [&](int other) { (node.after |= nodes_[other].after).set(other); };
        for (const int other : predecessors) follow(other);
        for (int other = static_cast<int>(nodes_.size()) - 1; other >= 0; --other) {
            if (!node.after[other] && directly_precedes(nodes_[other], node)) follow(other);
        }
        nodes_.push_back(node);
        return static_cast<int>(nodes_.size()) - 1;
    }

    Node half(Role role, const Masks& masks, Stretch stretch, const Place& place = {}) const {
        const Stages stages = (role == Role::FirstHalf ? first_scope_stages : second_scope_stages)(masks.stages);
        return {role,
                {named_stages(masks.stages), named_accesses(masks.accesses)},
                place,
                {static_cast<uint8_t>(1U << queue_), stretch.first, stretch.last, stages}};
    }

    // Semaphores and fences have every access of their synchronization scope in their access scope.
    Node half_of_link(Role role, Stages stages, Stretch stretch) const {
        Node node = half(role, kEverything, stretch);
        node.scope = half(role, {stages}, stretch).scope;
        return node;
    }

    void add_access(Role role, const Masks& masks, const Place& place, Moment moment = During) {
        if (!place) return;
        add({.role = role,
             .masks = masks,
             .place = place,
             .is_write = (masks.accesses & access::kWrites) != 0,
             .is_somewhere = masks.accesses == access::kSampled},
            at(index_, moment));
    }

    void visit(const Command& command) {
        const auto transfer = [&](Stages stages) {
            add_access(Role::Plain, {stages, access::kTransferRead}, command.from);
            add_access(Role::Plain, {stages, access::kTransferWrite}, command.to);
        };
        switch (command.kind) {
            case Kind::Copy:
                return transfer(stage::kCopy);
            case Kind::Blit:
                return transfer(stage::kBlit);
            case Kind::Resolve:
                return transfer(stage::kResolve);
            case Kind::Fill:
            case Kind::Update:
            case Kind::Clear:
                return transfer(stage::kClear);
            case Kind::ReadStorage:
                return add_access(Role::Plain, {stage::kCompute, access::kStorageRead}, command.from);
            case Kind::WriteStorage:
                return add_access(Role::Plain, {stage::kCompute, access::kStorageWrite}, command.to);
            case Kind::ReadUniform:
                return add_access(Role::Plain, {stage::kCompute, access::kUniform}, command.from);
            case Kind::Sample:
                return add_access(Role::Plain, {stage::kCompute, access::kSampled}, command.from);
            case Kind::Draw:
            case Kind::ClearAttachments:
                return draw(command);
            case Kind::Barrier:
                return barrier(command, index_);
            case Kind::WaitEvent:
                return barrier(command, program_.set_of(index_));
            case Kind::BeginPass:
            case Kind::BeginRendering:
                return begin_pass();
            case Kind::NextSubpass:
                end_subpass();
                return begin_subpass(subpass_ + 1);
            case Kind::EndPass:
                return end_pass();
            case Kind::Batch:
                return begin_batch(command);
            case Kind::SetEvent:
            case Kind::SuspendAndResume:
                return;
        }
    }

    // A pipeline barrier, or an event, whose first scope ends at its set.
    void barrier(const Command& command, int set) {
        const Stretch outer = pass_ == kNone ? Stretch{} : stretch_of(subpass_);
        const Stretch before{outer.first, at(set, Before)};
        const Stretch after{at(index_, After), outer.last};
        const Masks ignored{is_lenient() ? stage::kAll : 0};
        const int count = static_cast<int>(command.dependencies.size());
        // The first version speaks of one dependency for the command, but of one for each barrier too.
        const bool is_one_dependency = !program_.version_2 && is_lenient();
        Nodes latest;
        const auto leading_to = [&](int number) { return is_one_dependency ? latest : Nodes{latest[number]}; };
        for (const Dependency& each : command.dependencies) {
            const Masks& source = each.ownership == Ownership::Acquire ? ignored : each.source;
            latest.push_back(add(half(Role::FirstHalf, source, before, each.place), at(set, During)));
        }
        for (int number = 0; number < count; ++number) {
            const Dependency& each = command.dependencies[number];
            if (each.ownership == Ownership::Kept && !each.has_transition()) continue;
            latest[number] =
                add({.role = each.ownership == Ownership::Kept ? Role::Transition : Role::OwnershipTransfer,
                     .place = each.place,
                     .is_write = true,
                     .changes_layout = each.has_transition(),
                     .starts = at(program_.version_2 && !is_lenient() ? set : index_, During),
                     .dependency = number},
                    at(index_, During), leading_to(number));
        }
        for (int number = 0; number < count; ++number) {
            const Dependency& each = command.dependencies[number];
            const Masks& destination = each.ownership == Ownership::Release ? ignored : each.destination;
            add(half(Role::SecondHalf, destination, after, each.place), at(index_, During), leading_to(number));
        }
    }

    // Whether the link takes in the batch that is ending. An idle wait takes in all batches submitted before it.
    bool is_signaled_here(const Link& link) const {
        if (link.kind < Link::QueueIdle) return link.from == program_.commands[batch_].id;
        return program_.index_of(link.to) >= index_ &&
               (link.kind == Link::DeviceIdle || program_.queue_of(program_.index_of(link.from)) == queue_);
    }

    void end_batch() {
        // A signal may or may not follow all earlier waits and signals of its queue, whatever its mask.
        const Nodes earlier = is_lenient() ? semaphore_operations_[queue_] : Nodes{};
        for (size_t number = 0; number < program_.links.size(); ++number) {
            const Link& link = program_.links[number];
            if (!is_signaled_here(link)) continue;
            const int signal = add(half_of_link(Role::FirstHalf, link.signal, {0, at(index_, BatchEnds)}),
                                   at(index_, SubpassEnds), earlier);
            signals_[number].push_back(signal);
            semaphore_operations_[queue_].push_back(signal);
            // The layer takes a host wait to end all the work upstream of it, whatever the masks on the way.
            if (is_lenient())
                whole_signals_[number].push_back(
                    add(half_of_link(Role::FirstHalf, stage::kAll, {0, at(index_, BatchEnds)}), at(index_, SubpassEnds),
                        upstream_[queue_]));
        }
    }

    void begin_batch(const Command& command) {
        if (index_ > 0) end_batch();
        batch_ = index_;
        queue_ = command.queue;
        for (size_t number = 0; number < program_.links.size(); ++number) {
            const Link& link = program_.links[number];
            if (link.to != command.id) continue;
            // After a host wait, any submit makes all available writes visible.
            Node wait = half_of_link(Role::SecondHalf, link.wait, {at(index_, After)});
            if (link.is_host_wait()) wait.scope.queues = kBothQueues;
            Nodes awaited = signals_[number];
            Nodes& whole_goes_to = link.is_host_wait() ? awaited : upstream_[queue_];
            whole_goes_to.insert(whole_goes_to.end(), whole_signals_[number].begin(), whole_signals_[number].end());
            semaphore_operations_[queue_].push_back(add(wait, at(index_, During), awaited));
        }
    }

    const Command& pass() const { return program_.commands[pass_]; }
    const Subpass& subpass(int number) const { return program_.commands[bounds_[number]].subpass; }
    Stretch stretch_of(int number) const { return {at(bounds_[number], During), at(bounds_[number + 1], SubpassEnds)}; }
    Place attached(int attachment) const {
        return attachment == kNone ? Place{} : pass().attachments[attachment].place;
    }
    static bool has(uint32_t subpasses, int number) { return number != kExternal && (subpasses >> number & 1); }
    int first_use(int attachment) const { return std::countr_zero(users_[attachment]); }
    int last_use(int attachment) const { return static_cast<int>(std::bit_width(users_[attachment])) - 1; }

    void begin_pass() {
        pass_ = index_;
        bounds_ = program_.subpass_bounds(index_);
        written_ = 0;
        dependencies_.clear();
        transitions_.clear();
        users_.assign(pass().attachments.size(), 0);
        for (const Dependency& each : pass().dependencies) dependencies_.push_back({each});
        for (int attachment = 0; attachment < static_cast<int>(users_.size()); ++attachment) {
            for (int number = 0; number + 1 < static_cast<int>(bounds_.size()); ++number) {
                if (subpass(number).uses(attachment)) users_[attachment] |= 1U << number;
            }
            if (pass().kind != Kind::BeginPass) continue;
            plan_transitions(attachment);
            if (is_lenient()) stretch_dependencies_to_load_and_store(attachment);
        }
        add_first_halves(kExternal, {0, at(index_, Before)});
        begin_subpass(0);
    }

    void plan_transitions(int attachment) {
        const Attachment& description = pass().attachments[attachment];
        const size_t first_of_these = transitions_.size();
        VkImageLayout layout = description.initial_layout;
        int previous = kExternal;
        uint32_t users_of_layout = 0;
        for (int number = first_use(attachment); number <= last_use(attachment); ++number) {
            if (!has(users_[attachment], number)) continue;
            const VkImageLayout wanted = subpass(number).layout_of(attachment, description.place.resource);
            if (wanted != layout) {
                transitions_.push_back({attachment, previous, number, std::exchange(users_of_layout, 0), 0});
                if (previous == kExternal) imply_dependency(attachment, kExternal, number);
            }
            users_of_layout |= 1U << number;
            if (transitions_.size() > first_of_these) transitions_.back().enters = users_of_layout;
            layout = wanted;
            previous = number;
        }
        if (layout == description.final_layout) return;
        transitions_.push_back({attachment, previous, kExternal, users_of_layout, 0});
        imply_dependency(attachment, previous, kExternal);
    }

    // It may serve that attachment alone, or everything as a declared one does.
    void imply_dependency(int attachment, int from, int to) {
        constexpr Accesses kWrites = access::kColorWrite | access::kDepthWrite;
        constexpr Accesses kReads = access::kInput | access::kColorRead | access::kDepthRead;
        for (const Dependency& each : pass().dependencies) {
            if (each.from_subpass == from && each.to_subpass == to) return;
        }
        Dependency implicit{.from_subpass = from, .to_subpass = to};
        if (from == kExternal) implicit.destination = {stage::kAll, kReads | kWrites};
        if (to == kExternal) implicit.source = {stage::kAll, kWrites};
        if (!is_lenient()) implicit.place = attached(attachment);
        dependencies_.push_back({implicit, is_lenient() ? kNone : attachment});
    }

    // A dependency includes the loads and stores of "attachments used in" its subpass, though they may run in another.
    void stretch_dependencies_to_load_and_store(int attachment) {
        for (const Dependency& each : pass().dependencies) {
            Dependency copy = each;
            if (each.from_subpass == kExternal && has(users_[attachment], each.to_subpass)) {
                copy.to_subpass = first_use(attachment);
            }
            if (each.to_subpass == kExternal && has(users_[attachment], each.from_subpass)) {
                copy.from_subpass = last_use(attachment);
            }
            if (copy != each) dependencies_.push_back({copy});
        }
    }

    void add_first_halves(int from, Stretch stretch) {
        for (PassDependency& each : dependencies_) {
            if (each.given.from_subpass != from) continue;
            each.first_half =
                add(half(Role::FirstHalf, each.given.source, stretch, each.given.place), at(index_, BetweenSubpasses));
        }
    }

    // Several subpasses in a row may use a layout. Those that are not next to its transition may count only for
    // dependencies that span it.
    bool spans(const PassTransition& transition, const Dependency& dependency) const {
        const auto is_among = [](uint32_t users, int subpass) {
            return users == 0 ? subpass == kExternal : has(users, subpass);
        };
        return is_lenient() || (is_among(transition.leaves, dependency.from_subpass) &&
                                is_among(transition.enters, dependency.to_subpass));
    }

    bool waits_for(const PassTransition& transition, const Dependency& dependency) const {
        if (transition.from_subpass != kExternal) {
            return dependency.from_subpass == transition.from_subpass ||
                   (has(transition.leaves, dependency.from_subpass) && spans(transition, dependency));
        }
        return dependency.from_subpass == kExternal && has(users_[transition.attachment], dependency.to_subpass);
    }

    bool holds_back(const PassTransition& transition, const Dependency& dependency) const {
        if (transition.to_subpass != kExternal) {
            return dependency.to_subpass == transition.to_subpass ||
                   (has(transition.enters, dependency.to_subpass) && spans(transition, dependency));
        }
        return dependency.to_subpass == kExternal && has(users_[transition.attachment], dependency.from_subpass);
    }

    void add_transitions_and_second_halves(int to, Stretch stretch) {
        for (PassTransition& transition : transitions_) {
            if (transition.to_subpass != to) continue;
            Nodes halves;
            for (const PassDependency& each : dependencies_) {
                if (each.serves(transition.attachment) && waits_for(transition, each.given))
                    halves.push_back(each.first_half);
            }
            transition.node = add({.role = Role::AutomaticTransition,
                                   .place = attached(transition.attachment),
                                   .is_write = true,
                                   .changes_layout = true,
                                   .subpass = to,
                                   .from_subpass = transition.from_subpass},
                                  at(index_, BetweenSubpasses), halves);
        }
        for (const PassDependency& each : dependencies_) {
            if (each.given.to_subpass != to) continue;
            Nodes predecessors{each.first_half};
            for (const PassTransition& transition : transitions_) {
                if (each.serves(transition.attachment) && holds_back(transition, each.given)) {
                    predecessors.push_back(transition.node);
                }
            }
            add(half(Role::SecondHalf, each.given.destination, stretch, each.given.place), at(index_, BetweenSubpasses),
                predecessors);
        }
        // Subpasses that share a read-only layout need no dependency between them, so one may serve them all.
        for (const PassTransition& transition : transitions_) {
            if (!is_lenient() || transition.from_subpass != kExternal || transition.to_subpass == to ||
                !has(transition.enters, to))
                continue;
            const Place place = attached(transition.attachment);
            if (is_read_only(subpass(to).layout_of(transition.attachment, place.resource)))
                add(half(Role::SecondHalf, kEverything, stretch), at(index_, BetweenSubpasses), {transition.node});
        }
    }

    // Dynamic rendering has no load or store for the target of a resolve.
    bool has_load_and_store(int attachment) const {
        return pass().kind == Kind::BeginPass || !pass().subpass.resolves_into(attachment);
    }

    void use_attachment(Role role, const Masks& masks, int attachment, Moment moment = During) {
        if (attachment == kNone) return;
        if (masks.accesses & access::kWrites) written_ |= 1U << attachment;
        add_access(role, masks, attached(attachment), moment);
    }

    void begin_subpass(int number) {
        subpass_ = number;
        add_transitions_and_second_halves(number, stretch_of(number));
        for (int attachment = 0; attachment < static_cast<int>(users_.size()); ++attachment) {
            const VkAttachmentLoadOp load = pass().attachments[attachment].load;
            if (first_use(attachment) != number || load == VK_ATTACHMENT_LOAD_OP_NONE_EXT) continue;
            if (!has_load_and_store(attachment)) continue;
            const bool reads = load == VK_ATTACHMENT_LOAD_OP_LOAD;
            use_attachment(Role::Load,
                           is_depth(attached(attachment).resource)
                               ? Masks{stage::kEarly, reads ? access::kDepthRead : access::kDepthWrite}
                               : Masks{stage::kColor, reads ? access::kColorRead : access::kColorWrite},
                           attachment);
        }
    }

    void draw(const Command& command) {
        constexpr Masks kFeeds[] = {{},
                                    {stage::kAttribute, access::kAttribute},
                                    {stage::kIndex, access::kIndex},
                                    {stage::kIndirect, access::kIndirect}};
        constexpr Stages kTests = stage::kEarly | stage::kLate;
        const Draw& draw = command.draw;
        const Subpass& current = subpass(subpass_);
        add_access(Role::Plain, kFeeds[static_cast<size_t>(draw.feed)], draw.fed_from);
        add_access(Role::Plain, {stage::kFragment, access::kSampled}, command.from);
        if (draw.reads_input) use_attachment(Role::InputRead, {stage::kFragment, access::kInput}, current.input);
        if (draw.tests_depth) use_attachment(Role::Raster, {kTests, access::kDepthRead}, current.depth);
        if (draw.writes_depth) use_attachment(Role::Raster, {kTests, access::kDepthWrite}, current.depth);
        if (draw.blends) use_attachment(Role::Raster, {stage::kColor, access::kColorRead}, current.color);
        if (draw.writes_color) use_attachment(Role::Raster, {stage::kColor, access::kColorWrite}, current.color);
    }

    void end_subpass() {
        const Subpass& current = subpass(subpass_);
        for (const auto& [from, to] :
             {std::pair(current.color, current.color_resolve), std::pair(current.depth, current.depth_resolve)}) {
            if (to == kNone) continue;
            use_attachment(Role::Resolve, {stage::kColor, access::kColorRead}, from, SubpassEnds);
            use_attachment(Role::Resolve, {stage::kColor, access::kColorWrite}, to, SubpassEnds);
        }
        for (int attachment = 0; attachment < static_cast<int>(users_.size()); ++attachment) {
            if (last_use(attachment) != subpass_ || !has_load_and_store(attachment)) continue;
            const bool is_skipped = pass().attachments[attachment].store == VK_ATTACHMENT_STORE_OP_NONE;
            if (is_skipped && !has(written_, attachment)) continue;
            use_attachment(Role::Store,
                           is_depth(attached(attachment).resource) ? Masks{stage::kLate, access::kDepthWrite}
                                                                   : Masks{stage::kColor, access::kColorWrite},
                           attachment, SubpassEnds);
        }
        add_first_halves(subpass_, stretch_of(subpass_));
    }

    void end_pass() {
        end_subpass();
        add_transitions_and_second_halves(kExternal, {at(index_, After)});
        pass_ = kNone;
        subpass_ = kExternal;
    }

    const Program& program_;
    const Reading reading_;
    std::vector<Node> nodes_;
    int index_ = 0;
    int batch_ = 0;
    uint8_t queue_ = 0;
    std::vector<Nodes> signals_;        // by link
    std::vector<Nodes> whole_signals_;  // the same, as if with ALL_COMMANDS
    std::array<Nodes, 2> upstream_;     // those that each queue has waited for
    Nodes semaphore_operations_[kQueues];

    int pass_ = kNone;
    int subpass_ = kExternal;
    std::vector<int> bounds_;
    std::vector<uint32_t> users_;  // by attachment: subpasses, as bits
    uint32_t written_ = 0;         // attachments, as bits
    std::vector<PassDependency> dependencies_;
    std::vector<PassTransition> transitions_;
};

}  // namespace

std::vector<Node> build_graph(const Program& program, Reading reading) { return Builder(program, reading).build(); }

bool is_in_scopes(const Node& access, const Node& half, Reading reading) {
    // A ranged barrier is limited to accesses "through" its own resource.
    const bool is_same_resource = !half.place || half.place.resource == access.place.resource;
    // The memory model asks only that the two are ordered, which a chain can bring about.
    const bool is_direct = holds(half.scope, access, access.ends, reading);
    return (half.masks.accesses & access.masks.accesses) != 0 && has_stages(half.masks.stages, access, reading) &&
           ((is_same_resource && is_direct) || reading == Reading::Lenient);
}

}  // namespace fencepost::barrier_oracle
