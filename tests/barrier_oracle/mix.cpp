#include "barrier_oracle/mix.h"

#include <algorithm>
#include <functional>
#include <iomanip>

namespace fencepost::barrier_oracle {
namespace {

using Test = std::function<bool(const Program&)>;

template <typename Items, typename Predicate>
bool any(const Items& items, const Predicate& predicate) {
    return std::any_of(items.begin(), items.end(), predicate);
}

template <typename Predicate>
Test command(Predicate predicate) {
    return [=](const Program& program) { return any(program.commands, predicate); };
}

Test kind(Kind wanted) {
    return command([=](const Command& each) { return each.kind == wanted; });
}

template <typename Predicate>
Test dependency(Kind holder, Predicate predicate) {
    return command([=](const Command& each) { return each.kind == holder && any(each.dependencies, predicate); });
}

template <typename Predicate>
Test attachment(Predicate predicate) {
    return command([=](const Command& each) { return any(each.attachments, predicate); });
}

template <typename Predicate>
Test link(Predicate predicate) {
    return [=](const Program& program) { return any(program.links, predicate); };
}

Test link_of(Link::Kind wanted) {
    return link([=](const Link& each) { return each.kind == wanted; });
}

Test in_version(int version, const Test& test) {
    return [=](const Program& program) { return program.version_2 == (version == 2) && test(program); };
}

Test both_used(Resource one, Resource other) {
    const auto uses = [](Resource resource) {
        return command(
            [=](const Command& each) { return each.from.resource == resource || each.to.resource == resource; });
    };
    return
        [first = uses(one), second = uses(other)](const Program& program) { return first(program) && second(program); };
}

Test semaphore_within_queue(bool is_within) {
    return [=](const Program& program) {
        return any(program.links, [&](const Link& each) {
            const bool is_one_queue =
                program.queue_of(program.index_of(each.from)) == program.queue_of(program.index_of(each.to));
            return !each.is_host_wait() && is_one_queue == is_within;
        });
    };
}

// Two barriers that meet, of which the first makes nothing visible and the second nothing available.
Test chain(bool of_memory) {
    return [=](const Program& program) {
        Stages open = 0;
        for (const Command& each : program.commands) {
            if (each.kind != Kind::Barrier && each.kind != Kind::WaitEvent) continue;
            for (const Dependency& link : each.dependencies) {
                const bool closes = link.source.accesses == 0 && (link.destination.accesses != 0) == of_memory;
                if (closes && (first_scope_stages(link.source.stages) & open) != 0) return true;
            }
            for (const Dependency& link : each.dependencies) {
                const bool opens = link.destination.accesses == 0 && (link.source.accesses != 0) == of_memory;
                if (opens) open |= second_scope_stages(link.destination.stages);
            }
        }
        return false;
    };
}

bool has_implicit_dependency(const Command& pass) {
    const auto is_incoming = [](const Dependency& each) { return each.from_subpass == kExternal; };
    return pass.kind == Kind::BeginPass && !any(pass.dependencies, is_incoming) &&
           any(pass.attachments, [](const Attachment& each) { return each.initial_layout == kUndefined; });
}

bool has_barrier_in_pass(const Program& program) {
    for (int index = 0; index < program.size(); ++index) {
        if (program.commands[index].kind == Kind::Barrier && program.is_gap_in_pass(index)) return true;
    }
    return false;
}

const std::vector<std::pair<const char*, Test>>& features() {
    using C = const Command&;
    using D = const Dependency&;
    using A = const Attachment&;
    static const std::vector<std::pair<const char*, Test>> table = {
        {"copy", kind(Kind::Copy)},
        {"blit", kind(Kind::Blit)},
        {"resolve command", kind(Kind::Resolve)},
        {"fill", kind(Kind::Fill)},
        {"update", kind(Kind::Update)},
        {"clear", kind(Kind::Clear)},
        {"storage read", kind(Kind::ReadStorage)},
        {"storage write", kind(Kind::WriteStorage)},
        {"uniform read", kind(Kind::ReadUniform)},
        {"sampled image", kind(Kind::Sample)},
        {"barrier, version 1", in_version(1, kind(Kind::Barrier))},
        {"barrier, version 2", in_version(2, kind(Kind::Barrier))},
        {"global barrier", dependency(Kind::Barrier, [](D each) { return !each.place; })},
        {"barrier on part of a buffer",
         dependency(Kind::Barrier,
                    [](D each) { return is_buffer(each.place.resource) && each.place.count < kBlocks; })},
        {"barrier on part of an image",
         dependency(Kind::Barrier, [](D each) { return is_image(each.place.resource) && each.place.count < kLayers; })},
        {"layout transition", dependency(Kind::Barrier, [](D each) { return each.has_transition(); })},
        {"execution chain", chain(false)},
        {"availability and visibility apart", chain(true)},
        {"event, version 1", in_version(1, kind(Kind::WaitEvent))},
        {"event, version 2", in_version(2, kind(Kind::WaitEvent))},
        {"transition by an event", dependency(Kind::WaitEvent, [](D each) { return each.has_transition(); })},
        {"several subpasses", kind(Kind::NextSubpass)},
        {"dependency from EXTERNAL",
         dependency(Kind::BeginPass, [](D each) { return each.from_subpass == kExternal; })},
        {"dependency to EXTERNAL", dependency(Kind::BeginPass, [](D each) { return each.to_subpass == kExternal; })},
        {"dependency between subpasses",
         dependency(Kind::BeginPass,
                    [](D each) { return each.from_subpass != kExternal && each.to_subpass != kExternal; })},
        {"implicit dependency", command(has_implicit_dependency)},
        {"barrier in a subpass", has_barrier_in_pass},
        {"LOAD_OP_LOAD", attachment([](A each) { return each.load == VK_ATTACHMENT_LOAD_OP_LOAD; })},
        {"LOAD_OP_CLEAR", attachment([](A each) { return each.load == VK_ATTACHMENT_LOAD_OP_CLEAR; })},
        {"LOAD_OP_DONT_CARE", attachment([](A each) { return each.load == VK_ATTACHMENT_LOAD_OP_DONT_CARE; })},
        {"LOAD_OP_NONE", attachment([](A each) { return each.load == VK_ATTACHMENT_LOAD_OP_NONE_EXT; })},
        {"STORE_OP_STORE", attachment([](A each) { return each.store == VK_ATTACHMENT_STORE_OP_STORE; })},
        {"STORE_OP_DONT_CARE", attachment([](A each) { return each.store == VK_ATTACHMENT_STORE_OP_DONT_CARE; })},
        {"STORE_OP_NONE", attachment([](A each) { return each.store == VK_ATTACHMENT_STORE_OP_NONE; })},
        {"colour resolve", command([](C each) { return each.subpass.color_resolve != kNone; })},
        {"depth resolve", command([](C each) { return each.subpass.depth_resolve != kNone; })},
        {"colour draw", command([](C each) { return each.draw.writes_color; })},
        {"depth draw", command([](C each) { return each.draw.tests_depth; })},
        {"input attachment", command([](C each) { return each.draw.reads_input; })},
        {"vertices, indices or indirect arguments", command([](C each) { return each.draw.feed != Feed::Nothing; })},
        {"vkCmdClearAttachments", kind(Kind::ClearAttachments)},
        {"dynamic rendering", kind(Kind::BeginRendering)},
        {"suspend and resume", kind(Kind::SuspendAndResume)},
        {"secondary", command([](C each) { return each.kind < Kind::Draw && each.in_secondary; })},
        {"secondary in a pass",
         command([](C each) { return each.kind == Kind::BeginPass && each.subpass.in_secondary; })},
        {"several command buffers",
         command([](C each) { return each.kind < Kind::Draw && each.begins_command_buffer; })},
        {"several batches",
         command([](C each) { return each.kind == Kind::Batch && each.id > 0 && each.joins_submit; })},
        {"several submits",
         command([](C each) { return each.kind == Kind::Batch && each.id > 0 && !each.joins_submit; })},
        {"command buffers submitted twice", [](const Program& program) { return program.repeated != kNone; }},
        {"binary semaphore", link_of(Link::Binary)},
        {"timeline semaphore", link_of(Link::Timeline)},
        {"semaphore on one queue", semaphore_within_queue(true)},
        {"semaphore between queues", semaphore_within_queue(false)},
        {"narrow signal", link([](const Link& each) { return each.signal != stage::kAll; })},
        {"narrow wait", link([](const Link& each) { return each.wait != stage::kAll; })},
        {"host wait for a timeline", link_of(Link::HostTimeline)},
        {"host wait for a fence", link_of(Link::Fence)},
        {"vkQueueWaitIdle", link_of(Link::QueueIdle)},
        {"vkDeviceWaitIdle", link_of(Link::DeviceIdle)},
        {"ownership transfer", dependency(Kind::Barrier, [](D each) { return each.ownership == Ownership::Acquire; })},
        {"aliased buffers", both_used(LowAlias, HighAlias)},
        {"aliased images", both_used(AliasX, AliasY)},
        {"buffer aliased with an image", both_used(UnderImages, AliasX)}};
    return table;
}

}  // namespace

Mix::Mix() : features_(features().size()) {}

void Mix::add(const Case& one, const Rules& reported) {
    const auto verdict = one.hazards.empty() ? &Count::legal : &Count::buggy;
    ++(programs_.*verdict);
    commands_ += one.program.commands.size();
    for (size_t feature = 0; feature < features_.size(); ++feature) {
        features_[feature].*verdict += features()[feature].second(one.program);
    }
    const Rules found = rules_of(one.hazards);
    for (size_t rule = 0; rule < kRules; ++rule) {
        found_[rule] += found[rule];
        reported_[rule] += reported[rule];
    }
}

void Mix::print(std::ostream& output) const {
    const auto row = [&](auto first, auto second, std::string_view name) {
        output << std::setw(10) << first << std::setw(10) << second << "  " << name << '\n';
    };
    row("legal", "buggy", "");
    row(programs_.legal, programs_.buggy, "programs, of " + std::to_string(commands_) + " commands");
    for (size_t feature = 0; feature < features_.size(); ++feature) {
        row(features_[feature].legal, features_[feature].buggy, features()[feature].first);
    }
    row("oracle", "layer", "");
    for (size_t rule = 0; rule < kRules; ++rule) row(found_[rule], reported_[rule], kRuleNames[rule]);
}

bool Mix::is_healthy() const {
    const auto is_zero = [](uint64_t count) { return count == 0; };
    return programs_.legal * 2 >= programs_.buggy && programs_.buggy * 2 >= programs_.legal && !any(found_, is_zero) &&
           !any(reported_, is_zero) &&
           !any(features_, [](const Count& each) { return each.legal == 0 || each.buggy == 0; });
}

}  // namespace fencepost::barrier_oracle
