#include "rules/host_read.h"

#include "rules/wording.h"

namespace fencepost::rules {
namespace {

constexpr std::string_view kOnlyForTheHost =
    "The buffer is mapped and its only usage is TRANSFER_DST, so it is there for the host to read.";

Draft begin_finding(Check& check, const DeviceResult& result, ReadEvidence evidence) {
    static constexpr std::array<std::string_view, 4> kDetails{
        "It invalidates the result, in order to read it.", "It lets the device write over the result.",
        "It ends the mapping of the result.", "It destroys the buffer."};
    Draft finding = check.report(Rule::BarrierHostRead, Severity::Warning, result.buffer, result.origin.call);
    if (finding)
        finding.side("write", result.origin).side_here("noticed", std::string(kDetails[static_cast<size_t>(evidence)]));
    return finding;
}

}  // namespace

void report_undelivered(Check& check, const DeviceResult& result, ReadEvidence evidence) {
    Draft finding = begin_finding(check, result, evidence);
    if (!finding) return;
    const bool by_shader = result.type >= AccessType::FirstOfShaders;
    const VkAccessFlags2 access = facts_of(result.type).access;
    const bool by_transfer = (access & VK_ACCESS_2_TRANSFER_WRITE_BIT) != 0;
    finding
        .says("What ", describe_submit(check, result.origin), " wrote to ", describe(check, result.buffer),
              " was never made visible to the host.")
        .why(
            "Waiting for the work does not do that. It takes a barrier from this write to the HOST stage and "
            "HOST_READ access, and ALL_COMMANDS does not include HOST.",
            evidence != ReadEvidence::Invalidated ? text(" ", kOnlyForTheHost) : "")
        .fix("After the write, record a barrier from ",
             by_transfer ? "TRANSFER" : describe_stages(stages_of(result.type)), " and ",
             by_transfer ? "TRANSFER_WRITE"
             : by_shader ? "SHADER_WRITE"
                         : "MEMORY_WRITE",
             " to HOST and HOST_READ.");
}

void report_not_invalidated(Check& check, const DeviceResult& result, ReadEvidence evidence) {
    Draft finding = begin_finding(check, result, evidence);
    if (!finding) return;
    finding
        .says("What ", describe_submit(check, result.origin), " wrote to ", describe(check, result.buffer),
              " was never invalidated, so the host may read older bytes.")
        .why("Its memory is not HOST_COHERENT, and no invalidate has followed a wait for a write to this buffer. ",
             kOnlyForTheHost)
        .fix("Call vkInvalidateMappedMemoryRanges after the wait and before reading, or use HOST_COHERENT memory.");
}

void report_early_look(Check& check, const EarlyLook& look) {
    Draft finding =
        check.report(Rule::MemoryHostReadInFlight, Severity::Warning, look.buffer, look.write.call, look.look.call);
    if (!finding) return;
    finding
        .says("The host seems to have read ", describe(check, look.buffer), " while ",
              describe_submit(check, look.write), " could still write it.")
        .why("It asked for nothing but bytes that the command writes, and let go of them without waiting for it.")
        .fix(wait_that_proves(check, look.write.at), " before reading. To see the load, rerun with host_access = trap.")
        .side("write", look.write)
        .side("access", look.look)
        .side_here("noticed", "It ends the mapping.")
        .missing_edge(0, 1);
}

}  // namespace fencepost::rules
