// Transform feedback, with the barriers that the specification asks for.

#include "script.h"

using namespace fencepost::test;

namespace {

constexpr VkPipelineStageFlags kCapture = VK_PIPELINE_STAGE_TRANSFORM_FEEDBACK_BIT_EXT;
constexpr Scope kCaptureWrite{kCapture, VK_ACCESS_TRANSFORM_FEEDBACK_WRITE_BIT_EXT};
constexpr Scope kCounterRead{kCapture, VK_ACCESS_TRANSFORM_FEEDBACK_COUNTER_READ_BIT_EXT};
constexpr Scope kCounterWrite{kCapture, VK_ACCESS_TRANSFORM_FEEDBACK_COUNTER_WRITE_BIT_EXT};
constexpr BufferOptions kCapturable{.usage = 0x1ff | VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT |
                                             VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT};

struct Capture {
    std::vector<VkBuffer> targets;
    VkDeviceSize offset = 0;
    VkBuffer resumed_from = VK_NULL_HANDLE;
    VkBuffer saved_to = VK_NULL_HANDLE;
    std::string_view shader = "capture.vert";
    int draws = 2;
};

void capture(Script& script, const Capture& what) {
    script.render_elsewhere([&] {
        VkCommandBuffer commands = script.commands();
        const std::vector offsets(what.targets.size(), what.offset);
        script.prepare_draw({.vertex = what.shader});
        script.proc<PFN_vkCmdBindTransformFeedbackBuffersEXT>("vkCmdBindTransformFeedbackBuffersEXT")(
            commands, 0, static_cast<uint32_t>(offsets.size()), what.targets.data(), offsets.data(), nullptr);
        script.proc<PFN_vkCmdBeginTransformFeedbackEXT>("vkCmdBeginTransformFeedbackEXT")(commands, 0, 1,
                                                                                          &what.resumed_from, nullptr);
        for (int count = 0; count < what.draws; ++count) vkCmdDraw(commands, 3, 1, 0, 0);
        script.proc<PFN_vkCmdEndTransformFeedbackEXT>("vkCmdEndTransformFeedbackEXT")(commands, 0, 1, &what.saved_to,
                                                                                      nullptr);
        vkCmdDraw(commands, 3, 1, 0, 0);
    });
}

void draw_by_counter(Script& script, VkBuffer counter) {
    script.render_elsewhere([&] {
        script.prepare_draw();
        script.proc<PFN_vkCmdDrawIndirectByteCountEXT>("vkCmdDrawIndirectByteCountEXT")(script.commands(), 1, 0,
                                                                                        counter, 0, 0, 16);
    });
}

}  // namespace

#define FEEDBACK(name, verdict) \
    TWINS(Feedback, name, verdict, .app = {.device_extensions = {"VK_EXT_transform_feedback"}})

FEEDBACK(CapturedVerticesAreCopied, warning(kReadAfterWrite)) {
    const Buffer vertices = buffer(kCapturable);
    capture(*this, {{vertices}});
    sync(buggy ? kCounterWrite : kCaptureWrite, kTransferRead);
    copy_out(vertices);
}

FEEDBACK(CaptureOverAClear, warning(kWriteAfterWrite)) {
    const Buffer vertices = buffer(kCapturable);
    overwrite(vertices, 0, buggy ? 256 : 128);
    capture(*this, {.targets = {vertices}, .offset = 128});
}

FEEDBACK(OnlyBuffersThatTheShaderNamesAreWritten, warning(kReadAfterWrite)) {
    const Buffer first = buffer(kCapturable);
    const Buffer second = buffer(kCapturable);
    capture(*this, {.targets = {first, second}, .shader = "capture_position.vert"});
    copy_out(buggy ? second : first);
}

FEEDBACK(OnlyDrawsInsideACaptureWrite, warning(kReadAfterWrite)) {
    const Buffer vertices = buffer(kCapturable);
    capture(*this, {.targets = {vertices}, .draws = buggy ? 1 : 0});
    copy_out(vertices);
}

FEEDBACK(ResumedFromItsCounter, error(kReadAfterWrite)) {
    const Buffer vertices = buffer(kCapturable);
    const Buffer counter = buffer(kCapturable);
    capture(*this, {.targets = {vertices}, .saved_to = counter});
    for (int count = 0; count < (buggy ? 1 : 3); ++count) {
        sync(buggy ? kCaptureWrite : kCounterWrite, kCounterRead);
        capture(*this,
                {.targets = {vertices}, .resumed_from = counter, .saved_to = buggy ? VK_NULL_HANDLE : counter.handle});
    }
}

FEEDBACK(DrawnByItsCounter, error(kReadAfterWrite)) {
    // The specification allows either access.
    for (const VkAccessFlags2 access : {VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT, kCounterRead.access}) {
        const Buffer counter = buffer(kCapturable);
        capture(*this, {.targets = {buffer(kCapturable)}, .saved_to = counter});
        sync(kCounterWrite, buggy ? kCounterRead : Scope{kIndirect, access});
        draw_by_counter(*this, counter);
    }
}

FEEDBACK(DrawnByACounterThatATransferWrote, error(kReadAfterWrite)) {
    const Buffer counter = buffer(kCapturable);
    overwrite(counter);
    sync(kTransferWrite, {kIndirect, buggy ? 0 : VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT});
    draw_by_counter(*this, counter);
}
