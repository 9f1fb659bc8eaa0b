#include "rules/host_trap.h"

#include "order/origins.h"
#include "rules/wording.h"

namespace fencepost::rules {

void report_trapped(Check& check, const TrappedAccess& access) {
    const Watch& watch = access.watch;
    const std::span<const uintptr_t> stack = access.culprit.stack_of_program();
    Draft finding = check.report(access.is_store ? Rule::MemoryHostWriteInFlight : Rule::MemoryHostReadInFlight,
                                 watch.certainty == Certainty::Certain ? Severity::Error : Severity::Warning,
                                 watch.buffer, watch.call, {Command::None, stack.front()});
    if (!finding) return;
    const Resource* buffer = watch.buffer.pin();
    const Origin command = origin_at(check.schedule(), watch.at, watch.call);
    const std::string_view verb = watch.writes ? "write" : "read";

    Side host;
    host.role = access.is_store ? "store" : "load";
    host.thread = access.culprit.thread_name.data();
    host.thread_id = access.culprit.thread_id;
    host.frame = access.frame;
    host.return_addresses.assign(stack.begin(), stack.end());
    finding.finding().sides.push_back(std::move(host));
    finding.finding().frame = access.frame;
    finding
        .says("The host ", access.is_store ? "wrote " : "read ",
              buffer != nullptr ? text("byte ", access.byte - buffer->memory_offset, " of ") : "", "mapped ",
              describe(check, watch.buffer), " while ",
              command.submit != 0 ? describe_submit(check, command) : describe_queue(check, watch.at), " could still ",
              verb, " it.")
        .why("The device ", verb,
             "s a buffer when it runs the command, not when the command is recorded or submitted. The host had not "
             "seen that command finish.")
        .fix(wait_that_proves(check, watch.at),
             access.is_store ? " before writing, or give each frame in flight its own range." : " before reading.")
        .object(access.memory)
        .side(verb, command)
        .missing_edge(1, 0);
    // The picture is of the moment of the access, which is earlier than this call.
    Ordering& picture = finding.finding().ordering;
    for (Ordering::Submit& each : picture.submits) each.seen_finished &= turn_of_id(each.submit) < command.submit;
}

}  // namespace fencepost::rules
