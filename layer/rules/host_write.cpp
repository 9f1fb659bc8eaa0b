#include "rules/host_write.h"

#include "order/origins.h"
#include "rules/wording.h"

namespace fencepost::rules {

void report_host_write(Check& check, const Batch& batch, const Snapshot& snapshot) {
    const bool certain = snapshot.certainty == Certainty::Certain;
    Draft finding = check.report(Rule::MemoryHostWriteInFlight, certain ? Severity::Error : Severity::Warning,
                                 snapshot.buffer, snapshot.call);
    if (!finding) return;
    const Point read{batch.lane(), snapshot.tick};
    finding
        .says("The host changed mapped ", describe(check, snapshot.buffer), " (within ",
              describe_region(*snapshot.buffer.object, snapshot.bytes), ") while ",
              describe_submit(check, batch.origin), " could still read it.")
        .why(
            "The device reads a buffer when it runs the command, not when the command is recorded or submitted. These "
            "bytes changed between that submit and the call below, and no command on the device writes them.")
        .fix(wait_that_proves(check, read), " before writing, or give each frame in flight its own range.",
             check.scope.settings.host_access == HostAccess::Trap
                 ? ""
                 : " To see the line that writes, rerun with host_access = trap.")
        .object(snapshot.memory)
        .side("read", origin_at(check.schedule(), read, snapshot.call),
              snapshot.by_shader ? "Its shaders read these bytes." : "")
        .side_here("noticed", "This call is not at fault. The write came before it.")
        .submits_around_sides();
}

void report_unflushed(Check& check, const BufferAccess& read, const Origin* flush) {
    const bool is_proved = flush != nullptr && read.certainty == Certainty::Certain;
    Draft finding =
        check.report(Rule::MemoryUnflushed, is_proved ? Severity::Error : Severity::Warning, &read.buffer, read.call);
    if (!finding) return;
    const Origin origin = origin_at(check.schedule(), read.at, read.call);
    finding
        .says("The host ", flush != nullptr ? "changed " : "has never flushed ", describe(check, &read.buffer), " (",
              describe_region(read.buffer, read.bytes), ")", flush != nullptr ? " after its last flush" : "", ", and ",
              describe_submit(check, origin), " reads it.")
        .why(
            "Its memory is not HOST_COHERENT, so what the host writes can stay in its cache until it is flushed. "
            "Neither a submit nor an unmap flushes.")
        .object(&read.memory);
    if (flush != nullptr) finding.side("flush", *flush, "The bytes changed after this call.");
    finding.side("read", origin, read.by_shader() ? "Its shaders read these bytes." : "");
}

}  // namespace fencepost::rules
