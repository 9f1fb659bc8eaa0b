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
            "bytes changed "
            "between that submit and the call below, and no command on the device writes them.")
        .fix(wait_that_proves(check, read), " before writing, or give each frame in flight its own range.")
        .object(snapshot.memory)
        .side("read", origin_at(check.schedule(), read, snapshot.call),
              snapshot.by_shader ? "Its shaders read these bytes." : "")
        .side_here("noticed", "The write came before this call.")
        .submits_around_sides();
}

}  // namespace fencepost::rules
