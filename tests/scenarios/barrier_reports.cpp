// barrier.*: what a finding says.

#include "script.h"

using namespace fencepost::test;

namespace {

const LoggedSide* barrier_side(const LoggedFinding& finding) {
    for (const LoggedSide& side : finding.sides) {
        if (side.role == "barrier") return &side;
    }
    return nullptr;
}

void expect_wrong_field(const LoggedFinding& finding, const std::string& field) {
    const LoggedSide* side = barrier_side(finding);
    ASSERT_NE(side, nullptr);
    for (const std::string mask : {"srcStageMask", "srcAccessMask", "dstStageMask", "dstAccessMask"}) {
        if (mask != field) {
            EXPECT_EQ(side->detail.find(mask), std::string::npos) << side->detail;
        }
    }
    EXPECT_NE(side->detail.find(field), std::string::npos) << side->detail;
}

void expect_fix(const LoggedFinding& finding, const std::string& masks) {
    EXPECT_NE(finding.fix.find(masks), std::string::npos) << finding.fix;
}

}  // namespace

BUGGY(BarrierReport, ShowsBothAccessesAndTheBarrier, error(kReadAfterWrite)) {
    const Buffer particles = buffer();
    named(particles.handle, "particles");
    bind_shader("write_storage.comp", {storage(particles)});
    begin_label(commands(), "Simulate");
    const int write_line = __LINE__ + 1;
    vkCmdDispatch(commands(), 1, 1, 1);
    end_label(commands());
    const VkBufferMemoryBarrier range{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                      nullptr,
                                      VK_ACCESS_MEMORY_WRITE_BIT,
                                      VK_ACCESS_SHADER_READ_BIT,
                                      VK_QUEUE_FAMILY_IGNORED,
                                      VK_QUEUE_FAMILY_IGNORED,
                                      particles,
                                      0,
                                      VK_WHOLE_SIZE};
    const int barrier_line = __LINE__ + 1;
    vkCmdPipelineBarrier(commands(), kTransfer, kCompute, 0, 0, nullptr, 1, &range, 0, nullptr);
    flush();
    bind_shader("read_storage.comp", {storage(particles)});
    const int read_line = __LINE__ + 1;
    vkCmdDispatch(commands(), 1, 1, 1);

    const LoggedFinding found = verify();
    expect_mentions(found, {"particles"});
    ASSERT_EQ(found.sides.size(), 3U);
    std::map<int, LoggedSide> by_line;
    for (const LoggedSide& side : found.sides) by_line[line_of(side)] = side;
    EXPECT_EQ(by_line[write_line].submit, 1U);
    EXPECT_EQ(by_line[write_line].labels, std::vector<std::string>{"Simulate"});
    EXPECT_EQ(by_line[read_line].submit, 2U);
    for (const int line : {write_line, read_line}) {
        EXPECT_EQ(by_line[line].command, "vkCmdDispatch");
        EXPECT_NE(by_line[line].detail.find("COMPUTE_SHADER"), std::string::npos);
    }
    EXPECT_EQ(by_line[barrier_line].role, "barrier");
    EXPECT_EQ(by_line[barrier_line].command, "vkCmdPipelineBarrier");
    expect_wrong_field(found, "srcStageMask");
}

BUGGY(BarrierReport, NamesTheOneWrongField, error(kReadAfterWrite)) {
    constexpr Scope kAnyComputeWrite{kCompute, VK_ACCESS_MEMORY_WRITE_BIT};
    const struct {
        const char* name;
        Scope source;
        Scope destination;
        VkDeviceSize offset;
    } fields[] = {
        {"srcStageMask", {kTransfer, VK_ACCESS_MEMORY_WRITE_BIT}, kTransferRead, 0},
        {"srcAccessMask", kComputeRead, kTransferRead, 0},
        {"dstStageMask", kAnyComputeWrite, {kFragment, VK_ACCESS_MEMORY_READ_BIT}, 0},
        {"dstAccessMask", kAnyComputeWrite, kTransferWrite, 0},
        {"range", kAnyComputeWrite, kTransferRead, 8},
    };
    FOR_EACH_CASE(field, fields) {
        const Buffer data = buffer();
        run_shader("write_storage.comp", {storage(data)});
        sync(field.source, field.destination, {.buffer = data, .offset = field.offset});
        copy_out(data);
        expect_wrong_field(verify(), field.name);
    }
}

BUGGY(BarrierReport, BlamesNoBarrierThatServesOtherWork, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    const Image other = image();
    overwrite(data);
    transition(other, kGeneral, kSampled, {kTop}, kFragmentRead);
    copy_out(data);
    EXPECT_EQ(verify().sides.size(), 2U);
}

BUGGY(BarrierReport, FixIsTheNarrowestBarrierInTheProgramsVersion, error(kReadAfterWrite)) {
    const Buffer indices = buffer();
    sync(kEverything, kEverything);
    run_shader("write_storage.comp", {storage(indices)});
    render_elsewhere([&] {
        prepare_draw();
        vkCmdBindIndexBuffer(commands(), indices, 0, VK_INDEX_TYPE_UINT32);
        vkCmdDrawIndexed(commands(), 3, 1, 0, 0, 0);
    });
    expect_fix(verify(),
               api == Api::Sync1
                   ? "srcStageMask = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT, "
                     "dstStageMask = VK_PIPELINE_STAGE_VERTEX_INPUT_BIT, dstAccessMask = VK_ACCESS_INDEX_READ_BIT"
                   : "srcStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT, srcAccessMask = "
                     "VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT, "
                     "dstStageMask = VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT, dstAccessMask = VK_ACCESS_2_INDEX_READ_BIT");
}

BUGGY(BarrierReport, FixOfAWriteAfterAReadNeedsNoAccess, error(kWriteAfterRead)) {
    const Buffer data = buffer();
    sync(kEverything, kEverything);
    run_shader("read_storage.comp", {storage(data)});
    run_shader("write_storage.comp", {storage(data)});
    const std::string stage =
        api == Api::Sync1 ? "VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT" : "VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT";
    expect_fix(verify(),
               "srcStageMask = " + stage + ", srcAccessMask = 0, dstStageMask = " + stage + ", dstAccessMask = 0");
}

BUGGY(BarrierReport, OneMistakeOverManyFramesAndResourcesIsOneFinding, error(kReadAfterWrite)) {
    for (int frame = 0; frame < 20; ++frame) {
        for (int mesh = 0; mesh < 20; ++mesh) {
            const Buffer data = buffer();
            overwrite(data);
            copy_out(data);
        }
        finish();
    }
}

BUGGY(BarrierReport, OneMissingBarrierBeforeManyDrawsIsOneFinding, error(kReadAfterWrite)) {
    const Buffer vertices = buffer();
    overwrite(vertices);
    render_elsewhere([&] {
        prepare_draw();
        bind_vertices(vertices);
        vkCmdDraw(commands(), 3, 1, 0, 0);
        vkCmdDraw(commands(), 3, 1, 3, 0);
        vkCmdDraw(commands(), 3, 1, 6, 0);
    });
}

SCENARIO(BarrierReport, TwoMistakesAreTwoFindings) {
    const Buffer first = buffer();
    const Buffer second = buffer();
    run(graphics, [&](auto commands) {
        vkCmdFillBuffer(commands, first, 0, 16, 0);
        vkCmdUpdateBuffer(commands, first, 0, 8, "8 bytes");
        vkCmdFillBuffer(commands, second, 0, 16, 0);
        vkCmdUpdateBuffer(commands, second, 0, 8, "8 bytes");
    });
    expect_findings({error(kWriteAfterWrite), error(kWriteAfterWrite)});
}
