#include "rules/command_buffer.h"

#include "memory/dependencies.h"
#include "objects/descriptors.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

// The batch of a held recording's latest run that the host cannot know to have finished, or null.
const Batch* pending_run(const Check& check, const Recording& recording) {
    const Schedule& schedule = check.schedule();
    if (recording.holds() == 0) return nullptr;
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

class Admission {
  public:
    Admission(Check& check, Batch& batch) : check_(check), batch_(batch) {}

    bool admit(Recording& recording, uint32_t version, Tick base, Tick end, bool primary) {
        const Batch* pending = recording.facts.simultaneous ? nullptr : pending_run(check_, recording);
        if (!recording.try_hold(version)) return false;
        if (pending != nullptr) {
            report_resubmit(recording, *pending, primary);
        } else if (recording.facts.one_time && recording.runs > 0) {
            report_second_run(recording);
        }
        if (recording.facts.valid_at_epoch != check_.scope.epoch.current()) check_dependencies(recording);
        ++recording.runs;
        recording.last_run = {batch_.lane(), end};
        recording.last_submit = check_.call;
        recording.last_submitter = check_.thread.id;
        batch_.executions.push_back({&recording, base, end, primary});

        Tick shift = 0;
        for (const size_t offset : recording.facts.secondaries) {
            const auto& op = recording.op_at(offset).as<ExecuteOp>();
            Recording& secondary = *op.secondary;
            const bool admitted = secondary.sealed_version() == op.version &&
                                  admit(secondary, op.version, base + shift + offset + op.size, end, false);
            const bool taken = admitted && !secondary.facts.simultaneous && secondary.last_primary != &recording;
            if (!admitted || taken || secondary.abandoned) report_lost_secondary(recording, op, taken);
            shift += op.span;
        }
        return true;
    }

  private:
    // One submitted command buffer gets one finding, however many of its parts are at fault.
    Draft open(Rule rule, const Recording& recording, CallSite cause) {
        if (std::exchange(reported_, true)) return {};
        return check_.error(rule, recording.facts.command_buffer, cause, check_.call);
    }

    Draft open_invalidated(const Recording& recording, CallSite cause) {
        Draft finding = open(Rule::CommandBufferInvalidated, recording, cause);
        if (finding)
            finding.spec(
                by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00070", "vkQueueSubmit2-commandBuffer-03874"));
        return finding;
    }

    Origin recorded_at(const Recording& recording, const Op& op) const {
        ThreadId thread = 0;
        for (const size_t offset : recording.indexed_offsets()) {
            const Op& earlier = recording.op_at(offset);
            if (&earlier < &op && earlier.kind == OpKind::Context) thread = earlier.as<ContextOp>().thread;
        }
        return {.call = op.call, .thread = thread, .command_buffer = recording.facts.command_buffer};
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
        if (Draft finding = open_invalidated(recording, recording.last_submit)) {
            finding
                .says(describe(check_, recording.facts.command_buffer),
                      " is submitted a second time, but was recorded for one.")
                .why("It was begun with VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, so its first run left it invalid.")
                .fix("Record it again before each submit, or drop that flag.")
                .side("first", {recording.last_submit, recording.last_submitter})
                .side("submit", run_in(batch_, recording));
        }
    }

    void report_change(const Recording& recording, const Op& op, const Ref<>& object, std::string_view verb,
                       const Origin& change) {
        Draft finding = open_invalidated(recording, change ? change.call : op.call);
        if (!finding) return;
        const std::string what =
            object ? describe(check_, object) : text("a ", facts_of(op.type).name, " that it uses");
        finding
            .says(describe(check_, recording.facts.command_buffer), " is submitted, but ", what, " was ", verb,
                  " after it was recorded.")
            .why("A recording is valid only while everything that its commands name stays as it was.")
            .fix("Record the command buffer again after that change, or make the change before recording.")
            .object(object)
            .side("recorded", recorded_at(recording, op));
        if (change) finding.side(verb.substr(0, verb.find(' ')), change);
        finding.side("submit", run_in(batch_, recording));
    }

    void report_destroyed(const Recording& recording, const Op& op, const Ref<>& object,
                          const std::optional<Grave>& grave) {
        report_change(recording, op, grave ? grave->object : object, "destroyed",
                      grave ? Origin{grave->call, grave->thread} : Origin{});
    }

    void report_lost_secondary(const Recording& primary, const ExecuteOp& op, bool taken) {
        report_change(primary, op, op.command_buffer, taken ? "recorded into another primary" : "reset or freed",
                      {op.secondary->changed_by, op.secondary->changed_by_thread});
    }

    void check_dependencies(Recording& recording) {
        // Observed first, so that a change made meanwhile is looked for at the next submit.
        recording.facts.valid_at_epoch = check_.scope.epoch.observe();
        const Dependencies& dependencies = dependencies_of(check_.device(), recording);
        if (dependencies.lost)
            return report_destroyed(recording, *dependencies.lost->place.op, {}, dependencies.lost->grave);
        for (const auto& named : dependencies.named) {
            if (!named.object.alive()) {
                return report_destroyed(recording, *named.place.op, named.object,
                                        check_.scope.objects.grave_of(named.object));
            }
            if (named.object.object->type != DescriptorSet::kType) continue;
            const auto& set = static_cast<const DescriptorSet&>(*named.object.object);
            if (set.version != named.set_version) {
                return report_change(recording, *named.place.op, named.object, "updated",
                                     {set.updated_by, set.updated_by_thread});
            }
        }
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
    Recording* recording = command_buffer.recording.load(std::memory_order_acquire);
    const uint32_t version = recording != nullptr && !command_buffer.damaged ? recording->sealed_version() : 0;
    if (version == 0) return base;
    const Tick end = base + recording->facts.span;
    return Admission(check, batch).admit(*recording, version, base, end, true) ? end : base;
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

void check_executed_secondary(Check& check, const Recording& primary, Recording& secondary) {
    if (secondary.facts.simultaneous) return;
    if (secondary.last_primary != nullptr) {
        secondary.changed_by = check.call;
        secondary.changed_by_thread = check.thread.id;
    }
    secondary.last_primary = &primary;
    if (secondary.holds() == 0) return;
    const Locked locked(check.device().lock);
    const Batch* pending = pending_run(check, secondary);
    if (pending == nullptr) return;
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
    secondary.last_run = {};  // so that submitting the primary does not say it again
}

bool clear_command_buffer(Check& check, CommandBuffer& command_buffer, bool report) {
    command_buffer.open = nullptr;
    command_buffer.epoch = Epoch::kNever;
    command_buffer.opened_by = 0;
    Recording* recording = command_buffer.recording.load(std::memory_order_relaxed);
    if (recording == nullptr) return false;
    if (recording->sealed_version() != 0) {
        recording->changed_by = check.call;
        recording->changed_by_thread = check.thread.id;
    }
    if (recording->try_clear()) return false;

    const Locked locked(check.device().lock);
    if (recording->try_clear()) return false;
    const Batch* pending = pending_run(check, *recording);
    if (pending != nullptr && report) report_reset(check, command_buffer, *recording, *pending);
    recording->abandoned = true;
    command_buffer.recording = nullptr;
    return pending != nullptr;
}

}  // namespace fencepost::rules
