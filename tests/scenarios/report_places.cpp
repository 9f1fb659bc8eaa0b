// Where a report sends its reader: to a line, and to a descriptor.

#include "script.h"

using namespace fencepost::test;

namespace {

const std::string kNoSlot = "The shader has it";

// As every engine has.
void insert_barrier(VkCommandBuffer commands, VkAccessFlags from, VkAccessFlags to) {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, from, to};
    vkCmdPipelineBarrier(commands, kTransfer, kTransfer, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

void expect_heading_at(const std::string& report, int line) {
    const std::string heading = report.substr(0, report.find('\n', report.find("error: ")));
    EXPECT_TRUE(heading.ends_with(" at report_places.cpp:" + std::to_string(line))) << report;
}

}  // namespace

BUGGY(Heading, IsAtTheCallerOfABarrierHelper, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    const int line = __LINE__ + 1;
    insert_barrier(commands(), VK_ACCESS_TRANSFER_WRITE_BIT, 0);
    copy_out(data);
    const LoggedFinding found = verify();
    expect_heading_at(sandbox->text_log(), line);
    EXPECT_TRUE(found.sides.at(2).stack.at(0).function.find("insert_barrier") != std::string::npos);
}

BUGGY(Heading, IsAtABarrierThatNoHelperRecords, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    const int line = __LINE__ + 1;
    vkCmdPipelineBarrier(commands(), kTransfer, kTransfer, 0, 0, nullptr, 0, nullptr, 0, nullptr);
    copy_out(data);
    verify();
    expect_heading_at(sandbox->text_log(), line);
}

SCENARIO(Heading, PastTheBudgetABarrierAtFaultGetsItsStackToo, .speeds = kLate) {
    // In a new process, because wanted sites last as long as one.
    const ChildResult result = in_child([&] {
        for (int frame = 0; frame < 2; ++frame) {
            const Buffer data = buffer();
            run(graphics, [&](VkCommandBuffer commands) {
                for (int count = 0; count < 110'000; ++count) vkCmdSetLineWidth(commands, 1);
                fill(commands, data);
                insert_barrier(commands, VK_ACCESS_TRANSFER_WRITE_BIT, 0);
                copy_from(*this, commands, data);
            });
        }
    });
    ASSERT_EQ(result.status, 0) << result.output;
    ASSERT_FALSE(findings().empty());
    EXPECT_GT(findings().back().sides.at(2).stack.size(), 2U);
}

BUGGY(Slot, OfAnUnnamedBuffer, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    in_secondary([&] { run_shader("write_second_binding.comp", {storage(data), storage(data)}); });
    run_shader("read_storage.comp", {storage(data)});
    const LoggedFinding found = verify();
    EXPECT_TRUE(found.sides.at(0).detail.ends_with("at set 0, binding 1.")) << found.sides.at(0).detail;
    EXPECT_TRUE(found.sides.at(1).detail.ends_with("at set 0, binding 0.")) << found.sides.at(1).detail;
}

BUGGY(Slot, NotOfANamedOne, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    named(data.handle, "particles");
    run_shader("write_storage.comp", {storage(data)});
    copy_out(data);
    EXPECT_FALSE(verify().mentions(kNoSlot));
}

BUGGY(Slot, OfAnEntryOfATable, error(kLayoutMismatch)) {
    const Image wrong = image({.layout = kDestination});
    run_shader_on(table({sampled(*this, image().view), sampled(*this, wrong.view)}), "sample_entry.comp", 1);
    expect_mentions(verify(), {"at set 0, binding 0, element 1."});
}

BUGGY(Slot, OfAnImageThatNothingHasWritten, warning(kUndefinedRead)) {
    run_shader("sample.comp", {sampled(*this, image({.written = false}).view)});
    expect_mentions(verify(), {"at set 0, binding 0."});
}
