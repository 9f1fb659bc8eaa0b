// barrier.*: what a dependency orders, makes available and makes visible on one queue.

#include "script.h"

using namespace fencepost::test;

TWINS(Barrier, CopyOfAFilledBuffer, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    if (!buggy) sync(kTransferWrite, kTransferRead);
    copy_out(data);
}

TWINS(Barrier, FillOfACopiedBuffer, error(kWriteAfterRead)) {
    const Buffer data = buffer();
    copy_out(data);
    if (!buggy) sync({kTransfer}, {kTransfer});
    overwrite(data);
}

TWINS(Barrier, TwoBlitsToOneImage, error(kWriteAfterWrite)) {
    const Image target = image();
    blit(image(), target);
    if (!buggy) sync(kTransferWrite, kTransferWrite, {.image = target});
    blit(image(), target);
}

TWINS(Barrier, VerticesUploadedWhileTheLastFrameDrawsThem, error(kWriteAfterRead)) {
    const Buffer vertices = buffer();
    const VkFence done[] = {fence(true), fence(true)};
    for (int frame = 0; frame < 6; ++frame) {
        wait(done[frame % 2]);
        reset(done[frame % 2]);
        if (!buggy) sync({kVertexRead.stages}, {kTransfer});
        copy(commands(), buffer(), vertices);
        sync(kTransferWrite, kVertexRead, {.buffer = vertices});
        draw_vertices(*this, commands(), vertices, 0);
        flush({.fence = done[frame % 2]});
    }
}

TWINS(Barrier, BytesThatOverlapByOneWord, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data, 0, 128);
    copy_out(data, buggy ? 124 : 128, 128);
}

TWINS(Barrier, TexelsThatOverlapByOneColumn, error(kReadAfterWrite)) {
    const Image atlas = image();
    overwrite(atlas, {.area = {{0, 0}, {8, 8}}});
    copy_out(atlas, {.area = {{0, 8}, {16, 8}}});
    copy_out(atlas, {.area = {{buggy ? 7 : 8, 0}, {8, 8}}});
}

TWINS(Barrier, LevelsAndLayers, error(kReadAfterWrite)) {
    const Image picture = image({.levels = 2, .layers = 2});
    overwrite(picture, {.level = 1, .layer = 1});
    copy_out(picture, {.level = 0, .layer = 1});
    copy_out(picture, {.level = 1, .layer = buggy ? 1U : 0U});
}

TWINS(Barrier, DepthAndStencilAreApart, error(kReadAfterWrite)) {
    const Image picture = image(kDepthStencilImage);
    overwrite(picture, {.aspect = kStencil});
    copy_out(picture, {.aspect = buggy ? kStencil : kDepth});
}

TWINS(Barrier, GapsBetweenThePaddedRowsOfACopy, error(kWriteAfterWrite)) {
    const Buffer rows = buffer();
    const VkBufferImageCopy half_rows{0, 16, 0, {kColor, 0, 0, 1}, {}, {8, 4, 1}};
    vkCmdCopyImageToBuffer(commands(), image(), kGeneral, rows, 1, &half_rows);
    overwrite(rows, buggy ? 64 : 32, 32);
}

TWINS(Barrier, AvailableAndVisibleInTwoThatChain, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, {kVertex});
    sync({buggy ? kCompute : kFragment}, kTransferRead);
    copy_out(data);
}

TWINS(Barrier, VisibleBeforeItIsAvailable, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    if (buggy) sync({kAllCommands}, kTransferRead);
    sync(kTransferWrite, {kAllCommands});
    if (!buggy) sync({kAllCommands}, kTransferRead);
    copy_out(data);
}

TWINS(Barrier, TwoInOneCommandDoNotChain, error(kReadAfterWrite), .apis = kSync2) {
    const Buffer data = buffer();
    const VkMemoryBarrier2 halves[] = {
        {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, kTransfer, kTransferWrite.access, kCompute, 0},
        {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, kCompute, 0, kTransfer, kTransferRead.access}};
    const VkDependencyInfo both{VK_STRUCTURE_TYPE_DEPENDENCY_INFO, nullptr, 0, 2, halves};
    overwrite(data);
    vkCmdPipelineBarrier2(commands(), &both);
    if (!buggy) vkCmdPipelineBarrier2(commands(), &both);
    copy_out(data);
}

TWINS(Barrier, OneOnAnotherBufferGivesNoVisibility, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, kTransferRead, {.buffer = buggy ? buffer() : data});
    copy_out(data);
}

TWINS(Barrier, OneOnAnotherBufferGivesOrder, error(kWriteAfterRead)) {
    const Buffer data = buffer();
    copy_out(data);
    sync({buggy ? kCompute : kTransfer}, {kTransfer}, {.buffer = buffer()});
    overwrite(data);
}

TWINS(Barrier, SourceStagesWidenToEarlierOnes, error(kWriteAfterRead)) {
    const Buffer vertices = buffer();
    draw_vertices(*this, commands(), vertices, 0);
    sync({buggy ? kIndirect : kFragment}, {kTransfer});
    overwrite(vertices);
}

TWINS(Barrier, DestinationStagesWidenToLaterOnes, error(kWriteAfterRead)) {
    const Buffer data = buffer();
    copy_out(data);
    sync({kTransfer}, {buggy ? kVertex : kIndirect});
    run_shader("write_storage.comp", {storage(data)});
}

TWINS(Barrier, TransferStagesHaveNoOrderAmongThem, error(kWriteAfterRead), .apis = kSync2) {
    const Buffer data = buffer();
    copy_out(data);
    sync({buggy ? VK_PIPELINE_STAGE_2_BLIT_BIT : VK_PIPELINE_STAGE_2_COPY_BIT}, {kTransfer});
    overwrite(data);
}

TWINS(Barrier, TheEndsOfThePipelineOrderAllOrNothing, error(kWriteAfterRead)) {
    const Buffer data = buffer();
    copy_out(data);
    sync({buggy ? kTop : kBottom}, {buggy ? kBottom : kTop});
    overwrite(data);
}

TWINS(Barrier, TheEndsOfThePipelineCarryNoAccess, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync({buggy ? kBottom : kAllCommands, VK_ACCESS_MEMORY_WRITE_BIT}, kTransferRead);
    copy_out(data);
}

TWINS(Barrier, AccessScopesDoNotWiden, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, {buggy ? kIndirect : kCompute, VK_ACCESS_MEMORY_READ_BIT});
    run_shader("read_storage.comp", {storage(data)});
}

TWINS(Barrier, ShaderReadLeavesOutUniforms, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, buggy ? kComputeRead : Scope{kCompute, VK_ACCESS_UNIFORM_READ_BIT});
    run_shader("read_uniform.comp", {{.buffer = data}});
}

TWINS(Barrier, WritesThatAreOnlyOrdered, error(kWriteAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(buggy ? Scope{kTransfer} : kTransferWrite, kTransferWrite);
    overwrite(data);
}

TWINS(Barrier, WriteThatIsAvailableButNotVisibleToTheNext, warning(kWriteAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, buggy ? Scope{kTransfer} : kTransferWrite);
    overwrite(data);
}

TWINS(Barrier, WritesWithAPossibleReadBetween, warning(kWriteAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, buggy ? Scope{kCompute} : kComputeRead);
    if (!buggy) run_shader("maybe_read.comp", {storage(data)});
    sync({kCompute}, {kTransfer});
    overwrite(data);
}

TWINS(Barrier, WriteThatMeetsAReadAndAnOlderWrite, error(kWriteAfterRead)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, kComputeRead);
    run_shader("read_storage.comp", {storage(data)});
    if (!buggy) sync({kCompute}, {kTransfer});
    overwrite(data);
}

TWINS(Barrier, EveryReaderMustBeWaitedFor, error(kWriteAfterRead)) {
    const Buffer data = buffer();
    run_shader("read_storage.comp", {storage(data)});
    copy_out(data);
    sync({buggy ? kTransfer : kTransfer | kCompute}, {kTransfer});
    overwrite(data);
}

TWINS(Barrier, BoundariesOrderNothing, error(kReadAfterWrite)) {
    const struct {
        const char* name;
        std::function<void(const Commands& first, const Commands& second)> join;
    } boundaries[] = {
        {"command buffers",
         [&](auto& first, auto& second) {
             submit(graphics, {.commands = {record(first), record(second)}});
         }},
        {"batches",
         [&](auto& first, auto& second) {
             submit_batches(graphics, {{.commands = {record(first)}}, {.commands = {record(second)}}});
         }},
        {"submits",
         [&](auto& first, auto& second) {
             run(graphics, first, {.fence = fence()});
             run(graphics, second);
         }},
        {"secondaries",
         [&](auto& first, auto& second) {
             in_secondary([&] { first(commands()); });
             in_secondary([&] { second(commands()); });
         }},
    };
    FOR_EACH_CASE(boundary, boundaries) {
        const Buffer data = buffer();
        const Commands first = [&](auto c) {
            fill(c, data);
            if (!buggy) barrier(c);
        };
        boundary.join(first, [&](auto c) { copy_from(*this, c, data); });
        verify();
    }
}

TWINS(Barrier, SubmissionOrderCountsAndRecordingOrderDoesNot, error(kWriteAfterRead)) {
    const Buffer data = buffer();
    VkCommandBuffer reader = record([&](auto c) {
        barrier(c);
        copy_from(*this, c, data);
    });
    VkCommandBuffer writer = record([&](auto c) { fill(c, data); });
    submit(graphics, buggy ? reader : writer);
    submit(graphics, buggy ? writer : reader);
}

TWINS(Barrier, OneRecordingAgainstItself, error(kWriteAfterWrite)) {
    const Buffer data = buffer();
    VkCommandBuffer frame = record(
        [&](auto c) {
            if (!buggy) barrier(c);
            fill(c, data);
        },
        {.flags = kSimultaneous});
    for (int i = 0; i < 3; ++i) submit(graphics, frame);
}

TWINS(Barrier, HostWaitBetween, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    VkFence before = fence();
    VkFence after = fence();
    flush({.fence = before});
    overwrite(data);
    flush({.fence = after});
    wait(buggy ? before : after);
    copy_out(data);
}

TWINS(Barrier, StagesOfASemaphoreWait, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    VkSemaphore filled = semaphore();
    overwrite(data);
    flush({.signals = {{filled}}});
    flush({.waits = {{filled, 0, buggy ? kFragment : kTransfer}}});
    copy_out(data);
}

TWINS(Barrier, StagesOfAWaitForAnotherQueue, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    VkSemaphore filled = timeline();
    overwrite(data);
    flush({.signals = {{filled, 1}}}, graphics2);
    copy_out(data);
    flush({.waits = {{filled, 1, buggy ? kFragment : kTransfer}}});
}

TWINS(Barrier, StagesOfASemaphoreSignal, error(kReadAfterWrite), .apis = kSync2) {
    const Buffer data = buffer();
    VkSemaphore filled = semaphore();
    overwrite(data);
    flush({.signals = {{filled, 0, buggy ? kCompute : kTransfer}}});
    copy_out(data);
    flush({.waits = {{filled}}});
}

LEGAL(Barrier, BothEndsOfASemaphoreChain, .apis = kSync2) {
    const Buffer data = buffer();
    VkSemaphore filled = semaphore();
    overwrite(data);
    sync(kTransferWrite, {kCompute});
    flush({.signals = {{filled, 0, kCompute}}});
    sync({kFragment}, kTransferRead);
    copy_out(data);
    flush({.waits = {{filled, 0, kFragment}}});
}

LEGAL(Barrier, SemaphoreFromTheSameQueueAwaitedAtAnEarlierStage) {
    const Buffer data = buffer();
    VkSemaphore filled = semaphore();
    overwrite(data);
    flush({.signals = {{filled}}});
    render_elsewhere([&] { draw({.fragment = "read_storage.frag"}, {storage(data)}); });
    flush({.waits = {{filled, 0, kVertex}}});
}

TWINS(Barrier, WorkBetweenASetAndItsWait, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    VkEvent filled = event();
    if (!buggy) overwrite(data);
    set_event(commands(), filled, kTransfer, kTransfer);
    if (buggy) overwrite(data);
    wait_event(commands(), filled, kTransfer, kTransfer);
    copy_out(data);
}

TWINS(Barrier, ReadBeforeTheWait, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    VkEvent filled = event();
    overwrite(data);
    set_event(commands(), filled);
    if (buggy) copy_out(data);
    flush();
    wait_event(commands(), filled);
    if (!buggy) copy_out(data);
}

TWINS(Barrier, RangeOfAnEventsBarrier, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    VkEvent filled = event();
    const Barrier split{.buffer = data, .size = buggy ? 128U : 256U, .source = kTransfer, .destination = kTransfer};
    overwrite(data);
    set_event(commands(), filled, split);
    wait_event(commands(), filled, split);
    copy_out(data);
}

TWINS(Barrier, BuffersThatAlias, error(kReadAfterWrite)) {
    VkDeviceMemory heap = memory(1024);
    overwrite(buffer({.size = 512, .memory = heap}));
    copy_out(buffer({.memory = heap, .offset = buggy ? 256U : 512U}));
}

LEGAL(Barrier, OnEitherAlias) {
    for (const bool on_the_written : {true, false}) {
        const Buffer written = buffer();
        const Buffer read = buffer({.memory = written.memory});
        overwrite(written);
        sync(kTransferWrite, kTransferRead, {.buffer = on_the_written ? written : read});
        copy_out(read);
    }
}

TWINS(Barrier, ImageThatTakesOverAnothersMemory, error(kWriteAfterRead)) {
    const Image first = image();
    const Image second = image({.layout = kUndefined, .memory = first.memory});
    copy_out(first);
    transition(second, kUndefined, kGeneral, {buggy ? kTop : kTransfer}, kTransferWrite);
    overwrite(second);
}

TWINS(Barrier, TransitionAfterARead, error(kWriteAfterRead)) {
    const Image picture = image();
    copy_out(picture);
    transition(picture, kUndefined, kDestination, {buggy ? kTop : kTransfer}, kTransferWrite);
}

TWINS(Barrier, TransitionAfterAWrite, error(kWriteAfterWrite)) {
    const Image picture = image();
    overwrite(picture);
    transition(picture, kGeneral, kSource, buggy ? Scope{kTransfer} : kTransferWrite, kTransferRead);
}

TWINS(Barrier, ReadAfterATransition, error(kReadAfterWrite)) {
    const Image picture = image();
    transition(picture, kGeneral, kSource, {kTop}, buggy ? kComputeRead : kTransferRead);
    copy_out(picture, {kSource});
}

TWINS(Barrier, EqualLayoutsMakeNoTransition, error(kWriteAfterRead)) {
    const Image picture = image();
    copy_out(picture);
    transition(picture, kGeneral, buggy ? kSource : kGeneral, {kTop}, {kBottom});
}

TWINS(Barrier, TransitionThatNoStageWaitsFor, error(kReadAfterWrite), .apis = kSync2) {
    const Image picture = image();
    transition(picture, kGeneral, kSource, {}, {});
    sync({buggy ? kTransfer : kAllCommands}, kTransferRead);
    copy_out(picture, {kSource});
}

LEGAL(Barrier, TransitionAfterATransition) {
    const Image picture = image();
    transition(picture, kGeneral, kSampled, {kTop}, {kBottom});
    transition(picture, kSampled, kSource, {kTop}, kTransferRead);
    copy_out(picture, {kSource});
}

LEGAL(Barrier, TransitionAfterWritesThatWereMadeAvailableEarlier) {
    for (const bool nested : {false, true}) {
        const Image picture = image();
        const auto change = [&] { transition(picture, kGeneral, kSource, {kCompute}, kTransferRead); };
        overwrite(picture);
        sync(kTransferWrite, {kCompute});
        if (nested) in_secondary(change);
        if (!nested) change();
        copy_out(picture, {kSource});
    }
}

TWINS(Barrier, MipChain, error(kReadAfterWrite)) {
    const Image picture = image({.levels = 4});
    overwrite(picture);
    for (uint32_t level = 1; level < 4; ++level) {
        const int32_t size = 16 >> level;
        sync(kTransferWrite, kTransferRead, {.image = picture, .range = {kColor, buggy ? level : level - 1, 1, 0, 1}});
        const VkImageBlit halve{
            {kColor, level - 1, 0, 1}, {{}, {2 * size, 2 * size, 1}}, {kColor, level, 0, 1}, {{}, {size, size, 1}}};
        vkCmdBlitImage(commands(), picture, kGeneral, picture, kGeneral, 1, &halve, VK_FILTER_LINEAR);
        if (buggy) break;
    }
}

TWINS(Barrier, SourceHalfOfARelease, error(kWriteAfterWrite)) {
    const Image picture = image();
    const Barrier move{.image = picture, .from = graphics, .to = compute, .new_layout = kSource};
    VkSemaphore released = semaphore();
    overwrite(picture);
    sync(buggy ? kComputeWrite : kTransferWrite, {kBottom}, move);
    flush({.signals = {{released}}}, compute);
    sync({kTop}, kTransferRead, move);
    copy_out(picture, {kSource});
    flush({.waits = {{released}}});
}

TWINS(Barrier, DestinationHalfOfAnAcquire, error(kReadAfterWrite)) {
    const Image picture = image();
    const Barrier move{.image = picture, .from = graphics, .to = compute, .new_layout = kSource};
    VkSemaphore released = semaphore();
    overwrite(picture);
    sync(kTransferWrite, {kBottom}, move);
    flush({.signals = {{released}}}, compute);
    sync({kTop}, buggy ? kComputeRead : kTransferRead, move);
    copy_out(picture, {kSource});
    flush({.waits = {{released}}});
}

TWINS(Barrier, HostSetThatRacesAPendingReset, error("event.reset-race")) {
    VkEvent ready = event();
    reset_event(commands(), ready);
    flush();
    if (!buggy) finish();
    vkSetEvent(device, ready);
    wait_event(commands(), ready, VK_PIPELINE_STAGE_HOST_BIT);
}
