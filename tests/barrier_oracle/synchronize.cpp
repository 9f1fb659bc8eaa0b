#include "barrier_oracle/generator.h"

namespace fencepost::barrier_oracle {
namespace {

// One end of a dependency that is needed: an access, or a stage through which a chain goes on.
struct End {
    Masks masks;
    int command = kNone;
    int pass = kNone;
    int subpass = kExternal;
};

// A bad choice here costs only time: the oracle judges the result.
class Repair {
  public:
    Repair(Program& program, const Hazard& hazard, Random& random)
        : program_(program), earlier_(hazard.earlier), later_(hazard.later), random_(random) {}

    void run() {
        const auto end_at = [&](const Node& node) {
            return End{{node.masks.stages, earlier_.is_write ? node.masks.accesses : 0},
                       node.command,
                       node.pass,
                       node.subpass};
        };
        from_ = end_at(earlier_);
        to_ = end_at(later_);
        if (earlier_.is_unstaged() && leave_transition()) return;
        if (later_.is_unstaged() && enter_transition()) return;
        if (from_.pass != kNone && from_.pass == to_.pass) return connect_within_pass();
        if (is_in_pass_object(from_) && random_.percent(55) && leave_pass()) return;
        if (is_in_pass_object(to_) && random_.percent(55) && enter_pass()) return;
        if (from_.pass != kNone) from_.command = program_.end_of_pass(from_.pass);
        if (to_.pass != kNone) to_.command = to_.pass;
        const bool is_one_batch = program_.batch_of(from_.command) == program_.batch_of(to_.command);
        !is_one_queue() || (!is_one_batch && random_.percent(60)) ? link_batches() : connect_on_queue();
    }

  private:
    bool is_one_queue() const { return earlier_.queue == later_.queue; }
    bool is_in_pass_object(const End& end) const {
        return end.pass != kNone && program_.commands[end.pass].kind == Kind::BeginPass;
    }
    Stages allowed_at(const End& end) const {
        return end.pass != kNone ? stage::kInSubpass : program_.stages_on(program_.queue_of(end.command));
    }

    // Mostly the exact masks, otherwise any single bit that does the job.
    Masks spell(Masks masks, Stages (*scope_of)(Stages), Stages allowed) {
        const auto wider = [&](uint64_t needed, uint64_t bits, uint64_t (*meaning)(uint64_t)) {
            uint64_t enough = 0;
            for (; bits != 0; bits &= bits - 1) {
                if ((meaning(bits & -bits) & needed) == needed) enough |= bits & -bits;
            }
            return enough != 0 ? random_.bit_of(enough) : needed;
        };
        if (random_.percent(35)) {
            const Stages needed = named_stages(masks.stages);
            if (const Stages found = wider(needed, allowed, masks.accesses ? named_stages : scope_of);
                found != needed) {
                masks.stages = found;
            }
        }
        if (masks.accesses != 0 && random_.percent(30))
            masks.accesses = wider(masks.accesses, access::kAny, named_accesses);
        return masks;
    }
    Masks source(Stages allowed) { return spell(from_.masks, first_scope_stages, allowed); }
    Masks destination(Stages allowed) { return spell(to_.masks, second_scope_stages, allowed); }
    Masks source() { return source(allowed_at(from_)); }
    Masks destination() { return destination(allowed_at(to_)); }

    Masks chain_stage(Stages allowed) { return {random_.bit_of(allowed & ~(stage::kTop | stage::kBottom))}; }

    // Each of these either finishes the job, and says so, or moves an end along a chain.
    bool extend_second_half(Masks& half, const End& start, bool is_in_reach) {
        if (is_in_reach) {
            half.add(destination(allowed_at(start)));
            return true;
        }
        from_ = start;
        from_.masks = chain_stage(allowed_at(start));
        half.add(from_.masks);
        return false;
    }

    bool extend_first_half(Masks& half, const End& end, bool is_in_reach) {
        if (is_in_reach) {
            half.add(source(allowed_at(end)));
            return true;
        }
        to_ = end;
        to_.masks = chain_stage(allowed_at(end));
        half.add(to_.masks);
        return false;
    }

    Dependency& dependency_of(const Node& transition) {
        if (transition.role != Role::AutomaticTransition) {
            return program_.commands[transition.command].dependencies[transition.dependency];
        }
        return program_.subpass_dependency(transition.pass, transition.from_subpass, transition.subpass);
    }

    bool leave_transition() {
        if (earlier_.subpass == kExternal) from_.pass = kNone;
        from_.masks = {stage::kAll};
        if (from_.pass == kNone && random_.percent(8)) return false;
        Dependency& dependency = dependency_of(earlier_);
        if (dependency.ownership == Ownership::Release) return false;
        const bool is_in_reach = from_.pass == kNone ? is_one_queue() && random_.percent(70)
                                                     : later_.pass == from_.pass && later_.subpass == from_.subpass;
        return extend_second_half(dependency.destination, from_, is_in_reach && !later_.is_unstaged());
    }

    bool enter_transition() {
        to_.subpass = later_.from_subpass;
        if (to_.subpass == kExternal) to_ = {{}, later_.pass == kNone ? later_.command : later_.pass};
        if (program_.commands[to_.command].kind == Kind::WaitEvent) to_.command = program_.set_of(to_.command);
        to_.masks = {stage::kAll};
        if (to_.pass == kNone && random_.percent(8)) return false;
        Dependency& dependency = dependency_of(later_);
        if (dependency.ownership == Ownership::Acquire) return false;
        const bool is_in_reach = to_.pass == kNone ? is_one_queue() && random_.percent(70)
                                                   : from_.pass == to_.pass && from_.subpass == to_.subpass;
        return extend_first_half(dependency.source, to_, is_in_reach);
    }

    bool leave_pass() {
        Dependency& dependency = program_.subpass_dependency(from_.pass, from_.subpass, kExternal);
        dependency.source.add(source());
        const End after_pass{{}, program_.end_of_pass(from_.pass)};
        return extend_second_half(dependency.destination, after_pass, is_one_queue() && random_.percent(70));
    }

    bool enter_pass() {
        Dependency& dependency = program_.subpass_dependency(to_.pass, kExternal, to_.subpass);
        dependency.destination.add(destination());
        return extend_first_half(dependency.source, {{}, to_.pass}, is_one_queue() && random_.percent(70));
    }

    void connect_within_pass() {
        if (from_.subpass == to_.subpass) {
            const Masks first = source(stage::kInBarrierOfSubpass);
            const Masks second = destination(stage::kInBarrierOfSubpass);
            const Place place = random_.percent(40) ? earlier_.place : Place{};
            const int last = std::max(from_.command + 1, to_.command);
            return program_.insert_barrier(random_.between(from_.command + 1, last), {first, second, place});
        }
        if (to_.subpass > from_.subpass + 1 && random_.percent(40)) {
            Dependency& step = program_.subpass_dependency(from_.pass, from_.subpass, from_.subpass + 1);
            step.source.add(source());
            extend_second_half(step.destination, {{}, from_.command, from_.pass, from_.subpass + 1}, false);
        }
        Dependency& dependency = program_.subpass_dependency(from_.pass, from_.subpass, to_.subpass);
        dependency.source.add(source());
        dependency.destination.add(destination());
        dependency.by_region = random_.percent(40);
    }

    // Where to insert a command after one command and before another, outside passes.
    int gap(int after, int before, uint8_t queue) {
        for (int tries = 0; tries < 4 && after < before; ++tries) {
            const int index = random_.between(after + 1, before);
            if (!program_.is_gap_in_pass(index) && program_.queue_of(index - 1) == queue) return index;
        }
        return program_.queue_of(after) == queue && !program_.is_gap_in_pass(after + 1) ? after + 1 : before;
    }

    // All memory, or a range that holds what the two accesses share.
    Place range_for(const Node& access) {
        if (random_.percent(40)) return {};
        Place place = access.place;
        place.half = Half::Both;
        if (is_image(place.resource)) return place;
        if (random_.percent(30)) return whole(place.resource);
        const Cells shared = earlier_.cells & later_.cells;
        const auto is_spare = [&](int block) {
            return !(cells_of({place.resource, static_cast<uint8_t>(block)}) & shared);
        };
        for (; is_spare(place.first); --place.count) ++place.first;
        while (is_spare(place.first + place.count - 1)) --place.count;
        return place;
    }

    // An image may have no layout to name at the chosen point.
    Place range_between() {
        const Place& place = earlier_.place;
        const bool is_safe = is_buffer(place.resource) || !is_alias(place.resource);
        if (program_.compute_family && random_.percent(60)) return {};
        return is_safe && place.resource == later_.place.resource ? range_for(random_.percent(50) ? earlier_ : later_)
                                                                  : Place{};
    }

    // Gives the index of the barrier or the wait.
    int insert_barrier_or_event(const Dependency& dependency, int after, int before, uint8_t queue) {
        const int index = gap(after, before, queue);
        if (!random_.percent(20)) {
            program_.insert_barrier(index, dependency);
            ++to_.command;
            return index;
        }
        const int set = gap(after, index, queue);
        const int wait = program_.insert(index, {.kind = Kind::WaitEvent, .dependencies = {dependency}});
        program_.insert(set, {.kind = Kind::SetEvent, .wait = wait});
        to_.command += 2;
        return index + 1;
    }

    void chain_onward(int before) {
        const Stages allowed = program_.stages_on(earlier_.queue);
        const Dependency step{source(allowed), chain_stage(allowed), range_between()};
        from_ = {step.destination, insert_barrier_or_event(step, from_.command, before, earlier_.queue)};
    }

    void connect_on_queue() {
        for (int left = random_.one_of({0, 0, 0, 0, 0, 1, 1, 2}); left > 0; --left) chain_onward(to_.command);
        const Stages allowed = program_.stages_on(earlier_.queue);
        const Dependency dependency{source(allowed), destination(allowed), range_between()};
        for (int index = from_.command + 1; index < to_.command; ++index) {
            Command& other = program_.commands[index];
            const bool can_share = other.kind == Kind::Barrier && program_.pass_of(index) == kNone &&
                                   program_.queue_of(index) == earlier_.queue && !is_image(dependency.place.resource);
            if (can_share && random_.percent(35)) return other.dependencies.push_back(dependency);
        }
        insert_barrier_or_event(dependency, from_.command, to_.command, earlier_.queue);
    }

    int batch_between(int first, int last, uint8_t queue, int otherwise) {
        const int batch = program_.batch_of(random_.between(first, last));
        return program_.commands[batch].queue == queue && random_.percent(40) ? batch : otherwise;
    }

    void link_batches() {
        if (random_.percent(15)) chain_onward(program_.end_of_batch(program_.batch_of(from_.command)));
        if (random_.percent(20)) {
            const Stages allowed = program_.stages_on(later_.queue);
            const Dependency step{chain_stage(allowed), destination(allowed), range_between()};
            const int index = gap(program_.batch_of(to_.command), to_.command, later_.queue);
            program_.insert_barrier(index, step);
            to_ = {step.source, index};
        }
        const int first = program_.batch_of(from_.command);
        const int last = program_.batch_of(to_.command);
        const int from = batch_between(first, last - 1, earlier_.queue, first);
        const int to = batch_between(program_.end_of_batch(from), last, later_.queue, last);
        from_.masks.accesses = to_.masks.accesses = 0;
        const Link::Kind kind =
            random_.percent(70)
                ? random_.one_of({Link::Binary, Link::Timeline})
                : random_.one_of({Link::HostTimeline, Link::Fence, Link::Fence, Link::QueueIdle, Link::DeviceIdle});
        program_.links.push_back({kind, program_.commands[from].id, program_.commands[to].id,
                                  source(program_.stages_on(earlier_.queue)).stages,
                                  destination(program_.stages_on(later_.queue)).stages});
    }

    Program& program_;
    const Node& earlier_;
    const Node& later_;
    Random& random_;
    End from_;
    End to_;
};

}  // namespace

void synchronize(Program& program, const Hazard& hazard, Random& random) { Repair(program, hazard, random).run(); }

}  // namespace fencepost::barrier_oracle
