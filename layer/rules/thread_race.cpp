#include "rules/thread_race.h"

#include "objects/descriptors.h"
#include "platform/layer_stack.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

struct Lesson {
    std::string_view why;
    std::string_view fix;
    std::string_view vuid;
};

bool uses_a_command_buffer(CallSite call) {
    return is_recorded(call.command()) || std::string_view(name_of(call.command())).ends_with("CommandBuffer");
}

bool only_watches_a_fence(CallSite call) {
    return call.command() == Command::vkWaitForFences || call.command() == Command::vkGetFenceStatus;
}

bool submits(CallSite call) {
    const std::string_view name = name_of(call.command());
    return name.starts_with("vkQueue") || name.starts_with("vkAcquireNextImage");
}

// People disbelieve true reports of this rule, so each says why the object is in use at all.
Lesson lesson_for(const Subject& subject, CallSite ours, CallSite theirs) {
    const auto either_is = [&](Command command) { return ours.command() == command || theirs.command() == command; };
    if (either_is(Command::vkSetDebugUtilsObjectNameEXT) || either_is(Command::vkDebugMarkerSetObjectNameEXT)) {
        return {"Naming an object writes to it, so no other thread may use it meanwhile.",
                "Name the object right after creating it, before other threads can see it."};
    }
    switch (subject.object.type) {
        case ObjectType::CommandPool:
            return {
                uses_a_command_buffer(ours) && uses_a_command_buffer(theirs)
                    ? "These command buffers come from one pool, and recording uses the pool: the driver takes the "
                      "memory for every command from it, with no lock."
                    : "Allocating, freeing, resetting and recording a command buffer all use its pool, even when the "
                      "command buffers differ.",
                "Give each thread its own pool for each frame in flight, or hold one lock for all that uses this "
                "pool."};
        case ObjectType::Queue:
            return {
                either_is(Command::vkDeviceWaitIdle)
                    ? "vkDeviceWaitIdle uses every queue of the device, as if it called vkQueueWaitIdle on each."
                    : "A queue is not thread-safe: submits, presents, idle waits and labels all need it to themselves. "
                      "vkGetDeviceQueue gives every caller the same queue.",
                "Use the queue from one thread, or hold one lock for every call that takes it."};
        case ObjectType::DescriptorPool:
            return {"Allocating, freeing and resetting descriptor sets all change the pool, with no lock.",
                    "Give each thread its own descriptor pool, or hold one lock for all that uses this one."};
        case ObjectType::DescriptorSet:
            return {
                subject.part != 0
                    ? "The binding's flags let threads update different descriptors at once, but this is the same one."
                    : "An update needs the whole set to itself, even if the other call binds it or writes another "
                      "binding.",
                "Write the set before other threads use it, or give each thread its own.",
                "vkUpdateDescriptorSets-pDescriptorWrites-06993"};
        case ObjectType::DeviceMemory:
            return {"Mapping and unmapping need the whole allocation to themselves, whichever part of it they are for.",
                    "Map the allocation once and keep the pointer, or hold one lock for all that uses it."};
        case ObjectType::Fence:
            return {
                "Submitting or resetting a fence needs it to itself, so no other thread may wait on it or poll it "
                "meanwhile.",
                "Pass the fence to the other thread only after the call has returned, or use a timeline semaphore."};
        case ObjectType::Event:
            return {
                "vkSetEvent and vkResetEvent need the event to themselves, and recording a command that names it is a "
                "use.",
                "Set or reset the event before the threads that record it start, or reset it on the device."};
        case ObjectType::SwapchainKHR:
            return {"Acquiring and presenting each need the swapchain to themselves.",
                    "Acquire and present on one thread, or under one lock with a short acquire timeout."};
        case ObjectType::PipelineCache:
            return {"Merging into a cache, or using one created as externally synchronized, needs it to itself.",
                    "Give each thread its own cache and merge them afterwards."};
        default:
            return {
                "One of these calls needs the object externally synchronized, which rules out any other use meanwhile.",
                "Hold one lock for both calls, or make both on one thread."};
    }
}

// A thread may act on work that it has seen finish, even if the call that submitted it has yet to return.
bool has_seen_finish(Check& check, const Rival& rival) {
    if (!check.scope.is_device || rival.thread->submitting_call != rival.call_number) return false;
    const Point submitted{rival.thread->submitting_lane, rival.thread->submitting_tick};
    const Locked locked(check.device().lock);
    return check.schedule().host().covers(submitted);
}

void write_race_finding(Check& check, const Subject& subject, const Rival& rival) {
    const Ref<> object(&subject.object);
    rival.end_hold();
    if (has_seen_finish(check, rival)) return;

    const bool waits_during_submit = (only_watches_a_fence(check.call) && submits(rival.call)) ||
                                     (only_watches_a_fence(rival.call) && submits(check.call));
    // Which call comes first is chance.
    const auto [low, high] = std::minmax(check.call, rival.call, [](CallSite one, CallSite other) {
        return std::pair(one.without_stack().bits(), one.bits()) <
               std::pair(other.without_stack().bits(), other.bits());
    });
    Draft race =
        check.report(Rule::ThreadRace, waits_during_submit ? Severity::Warning : Severity::Error, object, low, high);
    if (!race) return;
    const Lesson lesson = lesson_for(subject, check.call, rival.call);
    const auto [theirs, ours] = describe_threads(rival.id, check.thread.id);
    race.says("Threads ", theirs, " and ", ours, " use ", describe(check, object), " at the same time.")
        .why(lesson.why,
             rival.was_held
                 ? " The layer delayed the first call, as a busy machine can, and no lock kept the second out."
                 : "")
        .fix(lesson.fix)
        .spec(lesson.vuid)
        .side("first", {rival.call, rival.id, check.scope.frame})
        .side_here("second");
    auto& sides = race.finding().sides;
    if (!rival.stack.empty()) {
        sides[0].return_addresses = rival.stack;
        sides[0].lacks_callers = false;
    }
    const auto name_command_buffer = [&](Side& side, const Thread& thread, CallSite call) {
        if (CommandBuffer* recorded = is_recorded(call.command()) ? thread.last_command_buffer.get() : nullptr) {
            side.command_buffer = short_name(check, recorded);
        }
    };
    name_command_buffer(sides[0], *rival.thread, rival.call);
    name_command_buffer(sides[1], check.thread, check.call);
    check.publish();
}

}  // namespace

Rival::Rival(Thread& its_thread) : thread(&its_thread) {
    const Locked locked(thread->lock);
    call_number = thread->calls;
    id = thread->id;
    call = thread->call;
    was_held = thread->held_call == call_number;
    if (was_held) stack = thread->held_stack;
}

void report_race(Check& check, const Subject& subject, const Rival& rival) {
    on_layer_stack([&] { write_race_finding(check, subject, rival); });
}

void check_pool_owner(Check& check, CommandPool& pool) {
    if (check.scope.settings.ownership != Ownership::Strict || pool.recorder == check.thread.id) return;
    const Origin previous{pool.recorder_call, pool.recorder};
    pool.recorder = check.thread.id;
    pool.recorder_call = check.call;
    if (previous.thread == 0) return;
    if (Draft finding = check.error(Rule::ThreadOwnership, &pool, previous.call, check.call)) {
        const auto [owner, ours] = describe_threads(previous.thread, check.thread.id);
        finding
            .says("Thread ", ours, " records from ", describe(check, &pool), ", which belongs to thread ", owner, ".")
            .why(
                "With ownership = strict, a pool belongs to the first thread that records from it until the pool is "
                "reset.")
            .fix("Give each thread its own pool, or reset the pool before it changes hands.")
            .side("owner", previous)
            .side_here("second");
    }
}

ObjectUsage usage_of(const Scope& scope, Object& object) {
    ObjectUsage usage{named_object(scope, &object)};
    std::vector<ThreadId> users;
    if (Sharing* sharing = object.usage.sharing.load()) {
        const Locked locked(sharing->lock);
        users = sharing->users;
        usage.handovers = sharing->handovers;
    }
    if (users.empty() && object.usage.last_writer != 0) users.push_back(object.usage.last_writer);
    for (const ThreadId user : users) {
        ThreadName thread = Thread::name_of(user);
        usage.threads.push_back(std::move(thread.name));
        usage.thread_ids.push_back(thread.system_id);
    }
    return usage;
}

}  // namespace fencepost::rules
