// Legal programs that are easy to misjudge, and findings that are easy to misword.

#include <utility>

#include "acceleration_structure.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;
namespace newer = fencepost::newer;

namespace {

// Any read through it faults.
template <typename Struct>
const Struct* garbage() {
    return reinterpret_cast<const Struct*>(uintptr_t{16});  // NOLINT(performance-no-int-to-ptr)
}

void barrier_from_the_future(VkCommandBuffer commands) {
    const VkBaseInStructure unknown{newer::structure_type(1000999000)};
    const VkDependencyInfo info{VK_STRUCTURE_TYPE_DEPENDENCY_INFO, &unknown};
    vkCmdPipelineBarrier2(commands, &info);
}

void expect_vuid(const LoggedFinding& finding, const std::string& vuid) {
    EXPECT_EQ(finding.vuids, std::vector<std::string>{"VUID-" + vuid});
}

void acquire2(App& app, VkSwapchainKHR chain, VkSemaphore semaphore, VkFence fence) {
    const VkAcquireNextImageInfoKHR info{
        VK_STRUCTURE_TYPE_ACQUIRE_NEXT_IMAGE_INFO_KHR, nullptr, chain, 0, semaphore, fence, 1};
    uint32_t index = 0;
    check(vkAcquireNextImage2KHR(app.device, &info, &index));
}

}  // namespace

LEGAL(Corner, StoreThroughAVariablePointer) {
    const Buffer data = buffer({.mapped = true});
    run_shader("write_chosen_pointer.spvasm", {storage(data), storage(buffer())});
    sync(kComputeWrite, kTransferRead);
    copy_out(data);
    flush();
    data.words[0] = 1;  // the simulated GPU runs no shaders
}

TWINS(Corner, EntryPointsThatShareAName, error(kReadAfterWrite)) {
    const Buffer of_fragment = buffer();
    const Buffer of_compute = buffer();
    run_shader("two_mains.spvasm", {storage(of_fragment), storage(of_compute)});
    copy_out(buggy ? of_compute : of_fragment);
}

TWINS(Corner, UnknownStructOnADependencyMayBeABarrier, error(kReadAfterWrite), .apis = kSync2) {
    const Buffer data = buffer();
    if (buggy) barrier_from_the_future(commands());
    overwrite(data);
    if (!buggy) barrier_from_the_future(commands());
    copy_out(data);
}

TWINS(Corner, UnknownStructOnADependencyMayOrderEvents, error("event.reset-race"), .apis = kSync2) {
    VkEvent flag = event();
    reset_event(commands(), flag);
    if (!buggy) barrier_from_the_future(commands());
    set_event(commands(), flag, kTransfer);
}

TWINS(Corner, OneTimeSecondaryRunTwiceInOneSubmit, error("command-buffer.invalidated")) {
    VkCommandBuffer inner = record([&](auto c) { barrier(c); }, {.flags = kOneTime | kSimultaneous, .secondary = true});
    vkCmdExecuteCommands(commands(), 1, &inner);
    if (buggy) finish();
    vkCmdExecuteCommands(commands(), 1, &inner);
}

TWINS(Corner, BarrierInANestedSecondary, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    in_secondary([&] {
        in_secondary([&] { overwrite(data); });
        in_secondary([&] { in_secondary([&] { sync(kTransferWrite, buggy ? kComputeRead : kTransferRead); }); });
    });
    copy_out(data);
}

TWINS(Corner, EventSetInANestedSecondary, error("event.wait-never-set")) {
    VkEvent flag = event();
    in_secondary([&] { in_secondary([&] { set_event(commands(), buggy ? event() : flag); }); });
    wait_event(commands(), flag);
}

TWINS(Corner, NestedSecondaryResetInFlight, error("command-buffer.reset-in-use")) {
    VkCommandBuffer innermost = VK_NULL_HANDLE;
    in_secondary([&] { in_secondary([&] { innermost = commands(); }); });
    flush();
    if (!buggy) finish();
    vkResetCommandBuffer(innermost, 0);
}

TWINS(Corner, QueryThatAnExtensionWritesProvesItsSubmit, error("lifetime.destroyed-in-use"),
      .app = kAccelerationStructures) {
    constexpr VkQueryType kType = VK_QUERY_TYPE_ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR;
    const AccelerationStructure scene(*this);
    VkQueryPool sizes = query_pool(1, kType);
    scene.build();
    sync(kEverything, kEverything);
    proc<PFN_vkCmdWriteAccelerationStructuresPropertiesKHR>("vkCmdWriteAccelerationStructuresPropertiesKHR")(
        commands(), 1, &scene.handle, kType, sizes, 0);
    flush();
    uint32_t size = 0;
    if (!buggy)
        check(vkGetQueryPoolResults(device, sizes, 0, 1, sizeof size, &size, sizeof size, VK_QUERY_RESULT_WAIT_BIT));
    destroy(sizes);
    finish();
    scene.destroy();
}

TWINS(Corner, ResultsOfEveryQueryFreeAPoolThatIsBeingCopied, error("lifetime.destroyed-in-use")) {
    VkQueryPool clock = query_pool(2);
    for (const uint32_t query : {0, 1})
        vkCmdWriteTimestamp(commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, query);
    vkCmdCopyQueryPoolResults(commands(), clock, 0, 2, buffer(), 0, 4, VK_QUERY_RESULT_WAIT_BIT);
    flush();
    uint32_t times[2]{};
    check(vkGetQueryPoolResults(device, clock, 0, buggy ? 1 : 2, sizeof times, times, 4, VK_QUERY_RESULT_WAIT_BIT));
    destroy(clock);
}

TWINS(Corner, ResultsDoNotFreeAPoolFromALaterCopy, error("lifetime.destroyed-in-use")) {
    VkQueryPool clock = query_pool();
    uint32_t time = 0;
    const auto read = [&] { check(vkGetQueryPoolResults(device, clock, 0, 1, 4, &time, 4, VK_QUERY_RESULT_WAIT_BIT)); };
    vkCmdWriteTimestamp(commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, 0);
    flush();
    read();
    vkCmdCopyQueryPoolResults(commands(), clock, 0, 1, buffer(), 0, 4, VK_QUERY_RESULT_WAIT_BIT);
    flush();
    if (!buggy) read();
    destroy(clock);
}

// Only the timeline orders the two threads, which ThreadSanitizer must learn from the layer.
SCENARIO(CornerLegal, ASecondThreadFreesAfterItsTimelineWait) {
    VkSemaphore done = timeline();
    VkCommandPool pool = command_pool();
    VkCommandBuffer work = command_buffer({.pool = pool});
    const Buffer data = buffer();
    const auto reaper = spawn("reaper", [&] {
        wait(done, 1);
        vkFreeCommandBuffers(device, pool, 1, &work);
    });
    submit(graphics, {.commands = {rerecord(work, [&](auto c) { fill(c, data); })}, .signals = {{done, 1}}});
}

LEGAL(Corner, ARefusedPresentConsumesNoSemaphore) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    const Present what{acquire(chain, acquired), {acquired}, fence()};
    gpu::fail_call("vkQueuePresentKHR", VK_ERROR_VALIDATION_FAILED_EXT);
    EXPECT_EQ(present(graphics, chain, what), VK_ERROR_VALIDATION_FAILED_EXT);
    EXPECT_EQ(present(graphics, chain, what), VK_SUCCESS);
}

LEGAL(Corner, PipelineFromBinariesIgnoresItsCode,
      .app = {.device_extensions = {"VK_KHR_maintenance5", "VK_KHR_pipeline_binary"}}) {
    const uint64_t binary = 1;
    const newer::PipelineBinaryInfo binaries{.binaryCount = 1, .pPipelineBinaries = &binary};
    const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4096,
                                        garbage<uint32_t>()};
    const VkPipelineShaderStageCreateInfo stage{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                &code,
                                                0,
                                                VK_SHADER_STAGE_COMPUTE_BIT,
                                                VK_NULL_HANDLE,
                                                "main"};
    Pipeline pipeline{.layout = pipeline_layout({})};
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, &binaries, 0, stage,
                                           pipeline.layout};
    check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline.handle));
    own(pipeline.handle);
    dispatch(commands(), pipeline);

    VkPipelineShaderStageCreateInfo vertex = stage;
    vertex.stage = VK_SHADER_STAGE_VERTEX_BIT;
    newer::PipelineBinaryInfo chained = binaries;
    const auto from_binaries = [&](VkGraphicsPipelineCreateInfo& graphics_info) {
        chained.pNext = std::exchange(graphics_info.pNext, &chained);
        graphics_info.stageCount = 1;
        graphics_info.pStages = &vertex;
    };
    render_elsewhere([&] { draw({.adjust = from_binaries}); });
}

LEGAL(Corner, LibraryFlagInAChainedStructLeavesStateIgnored,
      .app = {.device_extensions = {"VK_KHR_maintenance5", "VK_KHR_pipeline_library",
                                    "VK_EXT_graphics_pipeline_library"}}) {
    const newer::PipelineCreateFlags2 flags{.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .pNext = &flags,
                                            .pVertexInputState = garbage<VkPipelineVertexInputStateCreateInfo>(),
                                            .pInputAssemblyState = garbage<VkPipelineInputAssemblyStateCreateInfo>(),
                                            .pRasterizationState = garbage<VkPipelineRasterizationStateCreateInfo>(),
                                            .pDepthStencilState = garbage<VkPipelineDepthStencilStateCreateInfo>(),
                                            .pColorBlendState = garbage<VkPipelineColorBlendStateCreateInfo>()};
    VkPipeline library = VK_NULL_HANDLE;
    EXPECT_EQ(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &library), VK_SUCCESS);
    own(library);
}

LEGAL(Corner, StateOfAttachmentsThatAPipelineLacksIsIgnored) {
    const auto spoil = [](VkGraphicsPipelineCreateInfo& info) {
        info.pDepthStencilState = garbage<VkPipelineDepthStencilStateCreateInfo>();
        info.pColorBlendState = garbage<VkPipelineColorBlendStateCreateInfo>();
    };
    render({}, [&] { draw({.adjust = spoil}); });
}

LEGAL(Corner, MappingThatTheProgramProtects) {
    constexpr VkDeviceSize kSize = 1 << 16;
    for (const bool before_the_submit : {true, false}) {
        const Buffer data = buffer({.size = kSize, .mapped = true});
        copy_out(data, 0, kSize);
        if (!before_the_submit) flush();
        protect(data.words, kSize, Protection::None);
        finish();
    }
}

BUGGY(Wording, PrimaryWhoseSecondaryWasReset, error("command-buffer.invalidated")) {
    VkCommandBuffer inner = VK_NULL_HANDLE;
    in_secondary([&] { inner = commands(); });
    vkResetCommandBuffer(inner, 0);
    expect_vuid(verify(),
                api == Api::Sync1 ? "vkQueueSubmit-pCommandBuffers-00072" : "vkQueueSubmit2-commandBuffer-03876");
}

BUGGY(Wording, PrimaryWhoseSecondaryIsInvalid, error("command-buffer.invalidated")) {
    const Buffer data = buffer();
    VkCommandBuffer inner = record([&](auto c) { fill(c, data); }, {.secondary = true});
    destroy(data.handle);
    vkCmdExecuteCommands(commands(), 1, &inner);
    const LoggedFinding found = verify();
    expect_vuid(found, "vkCmdExecuteCommands-pCommandBuffers-00089");
    EXPECT_TRUE(found.mentions(" is executed by ")) << found.message;
    EXPECT_EQ(found.sides.at(2).command, "vkCmdExecuteCommands");
}

BUGGY(Wording, PrimaryWhoseSecondaryBecomesInvalid, error("command-buffer.invalidated")) {
    const Buffer data = buffer();
    in_secondary([&] { fill(commands(), data); });
    destroy(data.handle);
    expect_vuid(verify(),
                api == Api::Sync1 ? "vkQueueSubmit-pCommandBuffers-00072" : "vkQueueSubmit2-commandBuffer-03876");
}

BUGGY(Wording, ReleaseThatChangesNoLayout, error(kWriteAfterWrite)) {
    const Barrier move{.buffer = buffer(), .from = graphics, .to = compute};
    overwrite(move.buffer);
    sync(kComputeWrite, {kBottom}, move);
    const LoggedFinding found = verify();
    EXPECT_TRUE(found.mentions("can release VkBuffer") && found.mentions("Releases bytes")) << found.message;
    EXPECT_FALSE(found.mentions("layout") || found.mentions("transition"));
}

BUGGY(Wording, AcquireThatChangesNoLayout, error(kReadAfterWrite)) {
    const Image picture = image();
    const Barrier move{.image = picture, .from = graphics, .to = compute};
    overwrite(picture);
    sync(kTransferWrite, {kBottom}, move);
    VkSemaphore released = semaphore();
    flush({.signals = {{released}}}, compute);
    sync({kTop}, kComputeRead, move);
    copy_out(picture);
    flush({.waits = {{released}}});
    const LoggedFinding found = verify();
    EXPECT_TRUE(found.mentions("before the acquire by") && found.mentions("Acquires mip")) << found.message;
    EXPECT_FALSE(found.mentions("layout") || found.mentions("transition"));
}

BUGGY(Wording, TwoWritesAndAnUnnamedCommandBuffer, error(kWriteAfterWrite)) {
    const Buffer data = buffer();
    for (int count = 0; count < 2; ++count) overwrite(data);
    EXPECT_TRUE(verify().mentions("after the first write and before the second write"));
    EXPECT_NE(sandbox->text_log().find(" in VkCommandBuffer 0x"), std::string::npos) << sandbox->text_log();
}

BUGGY(Wording, WriteAfterARelease, error("transfer.acquire-without-release")) {
    const Barrier move{.buffer = buffer(), .from = transfer, .to = graphics};
    flush({}, transfer);
    barrier(commands(), move);
    overwrite(move.buffer);
    finish();
    barrier(commands(), move);
    expect_vuid(verify(), api == Api::Sync1 ? "vkQueueSubmit-pSubmits-10911" : "vkQueueSubmit2-commandBuffer-10910");
}

SCENARIO(Wording, SecondVersionOfAcquire) {
    const struct {
        const char* name;
        const char* rule;
        std::function<void()> make;
    } cases[] = {
        {"fence-01289", "fence.submit-signaled", [&] { acquire2(*this, swapchain(), VK_NULL_HANDLE, fence(true)); }},
        {"fence-10067", "fence.submit-in-use",
         [&] {
             VkFence busy = fence();
             submit(graphics, {.fence = busy});
             acquire2(*this, swapchain(), VK_NULL_HANDLE, busy);
         }},
        {"semaphore-01288", "semaphore.double-signal",
         [&] {
             VkSemaphore signaled = semaphore();
             submit(graphics, {.signals = {{signaled}}});
             vkQueueWaitIdle(graphics);
             acquire2(*this, swapchain(), signaled, VK_NULL_HANDLE);
         }},
        {"semaphore-01781", "semaphore.double-signal",
         [&] {
             VkSemaphore busy = semaphore();
             submit(graphics, {.signals = {{busy}}});
             submit(graphics, {.waits = {{busy}}});
             acquire2(*this, swapchain(), busy, VK_NULL_HANDLE);
         }},
    };
    FOR_EACH_CASE(each, cases) {
        each.make();
        finish_run();
        expect_vuid(expect_error(each.rule), std::string("VkAcquireNextImageInfoKHR-") + each.name);
    }
}

// A wait for an event that the host set must name the host's stage, so advice to set it there has to say so.
BUGGY(Wording, AdviceForAWaitThatNothingSets, error("event.wait-never-set")) {
    wait_event(commands(), event(), kTransfer);
    const std::string fix = verify().fix;
    EXPECT_NE(fix.find("vkSetEvent"), std::string::npos) << fix;
    EXPECT_NE(fix.find("HOST"), std::string::npos) << fix;
}

LEGAL(Wording, EitherAdviceForAWaitThatNothingSetsIsFollowed) {
    VkEvent by_device = event();
    set_event(commands(), by_device, kTransfer);
    wait_event(commands(), by_device, kTransfer);
    VkEvent by_host = event();
    vkSetEvent(device, by_host);
    wait_event(commands(), by_host, VK_PIPELINE_STAGE_HOST_BIT);
}
