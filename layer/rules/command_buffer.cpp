#include "rules/command_buffer.h"

#include "memory/pending_uses.h"
#include "order/origins.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

constexpr std::string_view kExecutedInvalid = "vkCmdExecuteCommands-pCommandBuffers-00089";

// The batch of a retained recording's latest run that the host cannot know to have finished, or null.
const Batch* pending_run(const Check& check, const Recording& recording) {
    const Schedule& schedule = check.schedule();
    if (recording.retainers() == 0) return nullptr;
    const Batch* last = schedule.find(recording.last_run);
    if (last != nullptr && !last->withdrawn && schedule.is_pending(recording.last_run)) return last;
    if (!recording.facts.simultaneous) return nullptr;
    // An earlier run may be on another queue.
    for (const auto& lane : schedule.lanes()) {
        for (const auto& batch : lane->batches) {
            for (const Execution& execution : batch->executions) {
                if (execution.recording == &recording && schedule.is_pending({lane->index, execution.end}))
                    return batch.get();
            }
        }
    }
    return nullptr;
}

Origin run_in(const Batch& batch, const Recording& recording) {
    Origin origin = batch.origin;
    origin.command_buffer = recording.facts.command_buffer;
    return origin;
}

// The epoch in which an op was recorded.
uint64_t epoch_of(const Recording& recording, const Op& op) {
    uint64_t epoch = 0;
    for (size_t offset = 0; offset < recording.offset_of(op); offset += recording.op_at(offset).size) {
        if (const Op& each = recording.op_at(offset); each.kind == OpKind::Context) epoch = each.as<ContextOp>().epoch;
    }
    return epoch;
}

class Admission {
  public:
    Admission(Check& check, Batch& batch) : check_(check), batch_(batch) {}

    bool admit(Recording& recording, uint32_t version, Tick base, Tick end, uint32_t parent) {
        const bool primary = parent == Execution::kNoParent;
        const Batch* pending = recording.facts.simultaneous ? nullptr : pending_run(check_, recording);
        if (!recording.try_retain(version)) return false;
        const auto index = static_cast<uint32_t>(batch_.executions.size());
        append(batch_.executions, [&] { return Execution{&recording, base, end, parent}; });
        if (pending != nullptr) {
            report_resubmit(recording, *pending, primary);
        } else if (recording.facts.one_time && recording.runs > 0 &&
                   (primary || recording.last_submit_number != check_.submit)) {
            report_second_run(recording);
        }
        ++recording.runs;
        const uint64_t changes = check_.device().changes.count();
        if (recording.summary.lost || recording.valid_as_of != changes)
            check_dependencies(index, std::exchange(recording.valid_as_of, changes));
        recording.last_run = {batch_.lane(), end};
        recording.last_submit_number = check_.submit;
        recording.last_submit = check_.call;
        recording.last_submitter = check_.thread.id;
        if (recording.facts.has_secondaries) admit_secondaries(index);
        return true;
    }

    void report_not_executable(CommandBuffer& command_buffer, const Recording* recording) {
        const bool is_open = command_buffer.opened_by != 0;
        const Origin change =
            recording != nullptr && !is_open ? Origin{recording->changed_by, recording->changed_by_thread} : Origin{};
        Draft finding = check_.error(Rule::CommandBufferInvalidated, &command_buffer, change.call, check_.call);
        if (!finding) return;
        finding
            .says(describe(check_, &command_buffer), is_open ? " is submitted while it is still being recorded."
                                                             : " is submitted with nothing recorded in it.")
            .why(
                "Only a command buffer that has been ended, and not reset since, can be submitted. Resetting a pool "
                "resets all its buffers.")
            .fix(is_open ? "Call vkEndCommandBuffer first."
                         : "Record it after the reset, or reset it only once its submit has finished.")
            .spec(
                by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00070", "vkQueueSubmit2-commandBuffer-03874"));
        if (change) finding.side("reset", change);
        finding.side("submit", batch_.origin);
    }

  private:
    // One submitted command buffer gets one finding, however many of its parts are at fault.
    Draft open(Rule rule, const Recording& recording, CallSite cause) {
        if (std::exchange(reported_, true)) return {};
        return check_.error(rule, recording.facts.command_buffer, cause, check_.call);
    }

    std::string_view invalid_state_vuid(bool of_secondary) const {
        return of_secondary ? by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00072",
                                         "vkQueueSubmit2-commandBuffer-03876")
                            : by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00070",
                                         "vkQueueSubmit2-commandBuffer-03874");
    }

    // The step of its parent that runs a secondary, or null for a primary.
    const Step* step_that_runs(const Execution& execution) const {
        if (execution.is_primary()) return nullptr;
        const Execution& parent = batch_.executions[execution.parent];
        for (const Step& step : parent.recording->summary.steps) {
            if (step.kind == Step::Kind::Execute && parent.end_of(step) == execution.base) return &step;
        }
        return nullptr;
    }

    void admit_secondaries(uint32_t index) {
        const Execution parent = batch_.executions[index];
        for (const Step& step : parent.recording->summary.steps) {
            if (step.kind != Step::Kind::Execute) continue;
            const auto& op = step.op->as<ExecuteOp>();
            Recording& secondary = *op.secondary;
            const bool admitted = secondary.sealed_version() == op.version &&
                                  admit(secondary, op.version, parent.end_of(step), parent.end, index);
            const bool taken = admitted && !secondary.facts.simultaneous && parent.is_primary() &&
                               secondary.last_primary != parent.recording;
            if (admitted && !taken && !secondary.abandoned) continue;
            report_change(parent, {op.call, step.position, op.command_buffer},
                          taken ? "recorded into another primary" : "reset or freed",
                          {secondary.changed_by, secondary.changed_by_thread});
        }
    }

    void report_resubmit(const Recording& recording, const Batch& pending, bool primary) {
        Draft finding = open(Rule::CommandBufferResubmitInUse, recording, pending.origin.call);
        if (!finding) return;
        const std::string name = describe(check_, recording.facts.command_buffer);
        if (pending.origin.submit == check_.submit) {
            finding.says(name, " is submitted twice in one call.")
                .why("It was not begun with VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT.")
                .fix("Submit it once, or begin it with that flag.");
        } else {
            finding
                .says(name, " is submitted again while ", describe_submit(check_, pending.origin), " may still run it.")
                .why(why_pending(check_, pending.finish()))
                .fix(wait_that_proves(check_, pending.finish()),
                     " first, or keep a command buffer for each frame in flight.");
        }
        finding
            .spec(primary ? by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00071",
                                       "vkQueueSubmit2-commandBuffer-03875")
                          : by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00073",
                                       "vkQueueSubmit2-commandBuffer-03877"))
            .side("pending", run_in(pending, recording))
            .side("again", run_in(batch_, recording))
            .missing_edge(0, 1);
    }

    void report_second_run(const Recording& recording) {
        if (Draft finding = open(Rule::CommandBufferInvalidated, recording, recording.last_submit)) {
            finding
                .says(describe(check_, recording.facts.command_buffer),
                      " is submitted a second time, but was recorded for one.")
                .why("It was begun with VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, so its first run left it invalid.")
                .fix("Record it again before each submit, or drop that flag.")
                .spec(invalid_state_vuid(!recording.facts.is_primary))
                .side("first", {recording.last_submit, recording.last_submitter})
                .side("submit", run_in(batch_, recording));
        }
    }

    // An object that a recorded command needs.
    struct Needed {
        CallSite call;
        Tick position = 0;
        Ref<> object;
        ObjectType type{};  // if the object is not known
    };

    // `epoch` is that of the change, if it is known.
    void report_change(const Execution& execution, const Needed& needed, std::string_view verb, const Origin& change,
                       uint64_t epoch = 0) {
        const Recording& recording = *execution.recording;
        Draft finding = open(Rule::CommandBufferInvalidated, recording, change ? change.call : needed.call);
        if (!finding) return;
        const Step* execute = step_that_runs(execution);
        const Execution& parent = execute != nullptr ? batch_.executions[execution.parent] : execution;
        const bool was_invalid_then =
            execute != nullptr && epoch != 0 && epoch < epoch_of(*parent.recording, *execute->op);
        const bool lost_a_secondary = needed.object && needed.object.object->type == CommandBuffer::kType;
        const std::string what =
            needed.object ? describe(check_, needed.object) : text("a ", facts_of(needed.type).name, " that it uses");
        const ThreadId recorder = unlabelled_origin(batch_, execution, needed.position, needed.call).thread;
        finding
            .says(describe(check_, recording.facts.command_buffer),
                  execute != nullptr
                      ? text(" is executed by ", describe(check_, parent.recording->facts.command_buffer))
                      : " is submitted",
                  ", but ", what, " was ", verb, " and it has not been recorded again.")
            .why(
                "A recording is valid only while everything that its commands name, and every descriptor that their "
                "shaders use, stays as it was.")
            .fix("Record the command buffer again after that change, or put the change off until it has run.")
            .spec(was_invalid_then ? kExecutedInvalid
                                   : invalid_state_vuid(lost_a_secondary || !recording.facts.is_primary))
            .object(needed.object)
            .side("recorded",
                  {.call = needed.call, .thread = recorder, .command_buffer = recording.facts.command_buffer});
        if (change) finding.side(verb.substr(0, verb.find(' ')), change);
        if (was_invalid_then) {
            finding.side("execute", origin_in(batch_, parent, execute->position, execute->op->call));
        } else {
            finding.side("submit", run_in(batch_, *parent.recording));
        }
    }

    // A set that is still there has been updated.
    void report_lost(const Execution& execution, const Needed& needed, std::optional<Grave> grave = {}) {
        if (needed.object.alive()) {
            const auto& set = static_cast<const DescriptorSet&>(*needed.object.object);
            return report_change(execution, needed, "updated", {set.updated_by, set.updated_by_thread});
        }
        if (!grave && needed.object) grave = check_.scope.objects.grave_of(needed.object);
        report_change(execution, {needed.call, needed.position, grave ? grave->object : needed.object, needed.type},
                      "destroyed", grave ? Origin{grave->call, grave->thread} : Origin{}, grave ? grave->epoch : 0);
    }

    // Returns whether it finds one. `descriptors` says whether to look at what shaders use, or else at what commands
    // name.
    bool find_lost(const Execution& execution, const Summary& summary, bool descriptors) {
        const auto is_lost = [&](const Ref<>& object, CallSite call, Tick position) {
            const Ref<> destroyed = first_destroyed(object);
            if (destroyed) report_lost(execution, {call, position, destroyed});
            return static_cast<bool>(destroyed);
        };
        if (summary.lost && (!descriptors || summary.lost->object)) {
            const Summary::Lost& lost = *summary.lost;
            report_lost(execution, {lost.op->call, lost.position, lost.object, lost.op->type}, lost.grave);
            return true;
        }
        for (const Use& use : summary.uses) {
            if (use.via != (descriptors ? Via::Descriptor : Via::Name)) continue;
            if (is_lost(use.object, use.op->call, use.position)) return true;
            if (use.op->kind != OpKind::BindSet || descriptors) continue;
            const auto& bind = use.op->as<BindSetOp>();
            if (static_cast<uint16_t>(bind.set->version) == bind.version) continue;
            report_lost(execution, {bind.call, use.position, use.object});
            return true;
        }
        return !descriptors && std::ranges::any_of(summary.accesses, [&](const Access& access) {
            return access.via == Via::Name && is_lost(access.resource, access.call, access.position);
        });
    }

    void check_dependencies(uint32_t index, uint64_t seen) {
        Device& device = check_.device();
        const Execution& execution = batch_.executions[index];
        Recording& recording = *execution.recording;
        Summary& summary = recording.summary;
        const auto concerns_it = [&](const Object* changed) { return summary.can_reach(changed); };
        if (!summary.lost && recording.runs > 1 && !device.changes.any_since(seen, summary.size(), concerns_it)) return;
        if (find_lost(execution, summary, false) || device.accesses_unknown) return;
        // A descriptor may hold what has been destroyed, as long as no shader uses it.
        bool any_destroyed = false;
        summary.for_each_reachable([&](const Ref<>& object) { any_destroyed |= !object.alive(); });
        if (any_destroyed) find_lost(execution, complete_summary_of(device, recording).summary, true);
    }

    Check& check_;
    Batch& batch_;
    bool reported_ = false;
};

std::string_view reset_vuid(Command command) {
    switch (command) {
        case Command::vkBeginCommandBuffer:
            return "vkBeginCommandBuffer-commandBuffer-00049";
        case Command::vkFreeCommandBuffers:
            return "vkFreeCommandBuffers-pCommandBuffers-00047";
        case Command::vkResetCommandPool:
            return "vkResetCommandPool-commandPool-00040";
        case Command::vkDestroyCommandPool:
            return "vkDestroyCommandPool-commandPool-00041";
        default:
            return "vkResetCommandBuffer-commandBuffer-00045";
    }
}

void report_reset(Check& check, CommandBuffer& command_buffer, const Recording& recording, const Batch& pending) {
    Draft finding = check.error(Rule::CommandBufferResetInUse, &command_buffer, pending.origin.call, check.call);
    if (!finding) return;
    const Command command = check.call.command();
    const bool frees = command == Command::vkFreeCommandBuffers || command == Command::vkDestroyCommandPool;
    const bool with_pool = command == Command::vkResetCommandPool || command == Command::vkDestroyCommandPool;
    finding
        .says(describe(check, &command_buffer), frees ? " is freed" : " is reset",
              with_pool ? text(" with ", describe(check, command_buffer.pool)) : "", " while ",
              describe_submit(check, pending.origin), " may still run it.")
        .why(why_pending(check, pending.finish()))
        .fix(wait_that_proves(check, pending.finish()), " before this call.")
        .spec(reset_vuid(command))
        .object(command_buffer.pool)
        .side("pending", run_in(pending, recording))
        .side_here(frees ? "free" : "reset")
        .missing_edge(0, 1);
}

}  // namespace

Tick admit_command_buffer(Check& check, Batch& batch, CommandBuffer& command_buffer, Tick base) {
    if (command_buffer.damaged) return base;
    Recording* recording = command_buffer.recording.load(std::memory_order_acquire);
    const uint32_t version = recording != nullptr ? recording->sealed_version() : 0;
    Admission admission(check, batch);
    if (version == 0) {
        // One with no recording left was reset in use, which has been reported.
        if (recording != nullptr || !command_buffer.was_begun)
            admission.report_not_executable(command_buffer, recording);
        return base;
    }
    const Tick end = base + recording->summary.span;
    return admission.admit(*recording, version, base, end, Execution::kNoParent) ? end : base;
}

void report_unrecorded_secondary(Check& check, CommandBuffer& secondary) {
    const Recording* recording = secondary.recording.load(std::memory_order_acquire);
    if (recording == nullptr && secondary.was_begun) return;
    const Origin change = recording != nullptr ? Origin{recording->changed_by, recording->changed_by_thread} : Origin{};
    Draft finding = check.error(Rule::CommandBufferInvalidated, &secondary, change.call, check.call);
    if (!finding) return;
    finding.says(describe(check, &secondary), " is executed, but holds no finished recording.")
        .why(
            "Only a secondary that has been ended, and not reset since, can be executed. Resetting a pool resets all "
            "its buffers.")
        .fix("Record and end it first.")
        .spec(kExecutedInvalid);
    if (change) finding.side("reset", change);
    finding.side_here("execute");
}

void check_table_entry(Check& check, const Batch& batch, const Execution& execution, const TableRead& read,
                       const Ref<>& target) {
    const Ref<> destroyed = first_destroyed(target);
    const std::optional<Grave> grave = destroyed ? check.scope.objects.grave_of(destroyed) : std::nullopt;
    const Severity severity = read.footprint.certainty == Certainty::Certain ? Severity::Error : Severity::Warning;
    Draft finding = destroyed ? check.report(Rule::CommandBufferInvalidated, severity, destroyed,
                                             grave ? grave->call : CallSite(), read.op->call)
                              : Draft();
    if (!finding) return;
    finding
        .says(name_of(read.op->call.command()), " uses ", describe(check, destroyed), " through ",
              describe(check, read.set), ", but it has been destroyed.")
        .why("An entry of a table need not be valid unless a shader uses it, and this command's shader uses this one.")
        .fix(
            "Write another descriptor into that entry before the submit, or put off the destruction until this work "
            "has finished.")
        .object(read.set);
    if (grave) finding.side("destroyed", {grave->call, grave->thread});
    finding.side("use", origin_in(batch, execution, read.position, read.op->call));
}

void withdraw_command_buffers(Device& device, Batch& batch) {
    for (; batch.finished < batch.executions.size(); ++batch.finished) {
        Recording& recording = *batch.executions[batch.finished].recording;
        --recording.runs;
        device.recordings.release(recording);
    }
    batch.executions.clear();
    batch.finished = 0;
}

bool check_executed_secondary(Check& check, const Recording& secondary) {
    const Batch* pending = pending_run(check, secondary);
    if (pending == nullptr) return false;
    if (Draft finding = check.error(Rule::CommandBufferResubmitInUse, secondary.facts.command_buffer,
                                    pending->origin.call, check.call)) {
        finding
            .says(describe(check, secondary.facts.command_buffer), " is recorded into a primary while ",
                  describe_submit(check, pending->origin), " may still run it.")
            .why(why_pending(check, pending->finish()))
            .fix(wait_that_proves(check, pending->finish()),
                 " first, or begin the secondary with VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT.")
            .spec("vkCmdExecuteCommands-pCommandBuffers-00091")
            .side("pending", run_in(*pending, secondary))
            .side_here("again")
            .missing_edge(0, 1);
    }
    return true;
}

bool check_reset(Check& check, CommandBuffer& command_buffer, const Recording& recording, bool report) {
    const Batch* pending = pending_run(check, recording);
    if (pending != nullptr && report) report_reset(check, command_buffer, recording, *pending);
    return pending != nullptr;
}

}  // namespace fencepost::rules
