// thread.race on calls that a gate makes overlap, and the overlaps that Vulkan allows.

#include <set>

#include "harness/scenario.h"

using namespace fencepost;
using namespace fencepost::test;

namespace {

struct Step {
    std::string command;
    std::function<void()> run;
};

#define CALL(command, ...) (Step{#command, [&] { command(__VA_ARGS__); }})
// For a command that a helper calls.
#define VIA(command, ...) (Step{#command, [&] { __VA_ARGS__; }})

// Stops `first` inside the driver until `second` has returned or `enough` is true.
void overlap(
    const Step& first, const Step& second, const std::function<bool()>& enough = [] { return false; },
    gpu::Gate::When when = gpu::Gate::When::BeforeEffect) {
    std::atomic<bool> returned = false;
    std::jthread one;
    std::jthread two;
    gpu::Gate gate(first.command, {}, when);
    one = spawn("first", first.run);
    ASSERT_TRUE(gate.wait_until_reached()) << first.command;
    two = spawn("second", [&] {
        second.run();
        returned = true;
    });
    const auto deadline = std::chrono::steady_clock::now() + gpu::kPatience;
    while (!returned && !enough()) {
        ASSERT_LT(std::chrono::steady_clock::now(), deadline) << second.command << " never returned";
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

// Expects the overlap to add one finding to the log: a race between these two calls on an object of this type.
LoggedFinding race(const Sandbox& sandbox, const std::string& type, const Step& first, const Step& second,
                   const std::string& severity = "error") {
    SCOPED_TRACE(first.command + " against " + second.command);
    const auto found = [&] {
        std::vector findings = sandbox.log().findings;
        std::erase_if(findings, [](const auto& finding) { return finding.severity == "note"; });
        return findings;
    };
    const size_t before = found().size();
    overlap(first, second, [&] { return found().size() > before; });
    const std::vector findings = found();
    EXPECT_EQ(findings.size(), before + 1);
    if (findings.size() == before) return {};

    const LoggedFinding& finding = findings[before];
    EXPECT_EQ(finding.severity + " " + finding.rule, severity + " thread.race");
    EXPECT_EQ(finding.objects.at(0).type, type);
    std::multiset<std::string> sides;
    for (const LoggedSide& side : finding.sides) sides.insert(side.thread + " " + side.command);
    EXPECT_EQ(sides, (std::multiset{"first " + first.command, "second " + second.command}));
    return finding;
}

VkCommandBuffer begun(App& app, VkCommandPool pool = VK_NULL_HANDLE) {
    VkCommandBuffer commands = app.command_buffer({.pool = pool});
    check(app.begin(commands));
    return commands;
}

VkPipelineCache pipeline_cache(App& app, VkPipelineCacheCreateFlags flags = 0) {
    return app.create(vkCreatePipelineCache, {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, flags});
}

Step compile_with(App& app, VkPipelineCache cache) {
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, app.shader("nothing.comp"), "main"},
                                           .layout = app.pipeline_layout({})};
    return {"vkCreateComputePipelines", [=, &app] {
                VkPipeline pipeline = VK_NULL_HANDLE;
                check(vkCreateComputePipelines(app.device, cache, 1, &info, nullptr, &pipeline));
                app.own(pipeline);
            }};
}

// A set of two bindings with two descriptors each, and the calls that use it.
struct Table {
    explicit Table(App& owner, VkDescriptorBindingFlags flags = 0, VkDescriptorPool from = VK_NULL_HANDLE)
        : app(owner),
          layout(app.set_layout({{.flags = flags, .count = 2}, {.flags = flags, .count = 2}})),
          pool(from ? from : app.descriptor_pool()),
          set(app.descriptor_set(layout, pool)) {}

    Step write(uint32_t binding, uint32_t element = 0) const {
        return {"vkUpdateDescriptorSets",
                [=, this] { app.write(set, {.binding = binding, .element = element, .buffer = data}); }};
    }
    // Three descriptors, so the last is the first of binding 1.
    Step spilling_write() const {
        return {"vkUpdateDescriptorSets", [this] {
                    const std::vector<VkDescriptorBufferInfo> infos(3, {data, 0, VK_WHOLE_SIZE});
                    const VkWriteDescriptorSet info{
                        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set,         0, 0, 3,
                        VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,      nullptr, infos.data()};
                    vkUpdateDescriptorSets(app.device, 1, &info, 0, nullptr);
                }};
    }
    Step write_by_template(uint32_t binding) const {
        return {"vkUpdateDescriptorSetWithTemplate", [=, this] {
                    const VkDescriptorUpdateTemplateEntry entry{binding, 0, 1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER};
                    const VkDescriptorUpdateTemplateCreateInfo info{
                        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                        .descriptorUpdateEntryCount = 1,
                        .pDescriptorUpdateEntries = &entry,
                        .descriptorSetLayout = layout};
                    VkDescriptorUpdateTemplate pattern = VK_NULL_HANDLE;
                    check(vkCreateDescriptorUpdateTemplate(app.device, &info, nullptr, &pattern));
                    const VkDescriptorBufferInfo buffer{data, 0, VK_WHOLE_SIZE};
                    vkUpdateDescriptorSetWithTemplate(app.device, set, pattern, &buffer);
                    vkDestroyDescriptorUpdateTemplate(app.device, pattern, nullptr);
                }};
    }
    Step copy_from(const Table& source) const {
        return {"vkUpdateDescriptorSets", [&] {
                    const VkCopyDescriptorSet info{
                        VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, source.set, 0, 0, set, 0, 0, 1};
                    vkUpdateDescriptorSets(app.device, 0, nullptr, 1, &info);
                }};
    }
    Step bind() const {
        return {"vkCmdBindDescriptorSets", [this, commands = begun(app), sets = app.pipeline_layout({layout})] {
                    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, sets, 0, 1, &set, 0, nullptr);
                }};
    }
    Step free() const { return CALL(vkFreeDescriptorSets, app.device, pool, 1, &set); }
    Step reset_pool() const { return CALL(vkResetDescriptorPool, app.device, pool, 0); }

    App& app;
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkBuffer data = app.buffer();
};

constexpr VkDescriptorBindingFlags kAfterBind = VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT;
constexpr VkDescriptorBindingFlags kUnusedWhilePending = VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT;
constexpr VkPipelineCacheCreateFlags kInternallySynchronizedMerge = 0x8;
const AppOptions kSelfLockingQueues{.device_extensions = {"VK_KHR_internally_synchronized_queues"},
                                    .queue_flags = newer::kInternallySynchronizedQueue};

}  // namespace

SCENARIO(ThreadRace, TwoCommandBuffersOfOnePool) {
    VkCommandPool pool = named(command_pool(), "frame-pool");
    VkCommandBuffer shadows = named(begun(*this, pool), "shadows");
    VkCommandBuffer lighting = named(begun(*this, pool), "lighting");
    const int line = __LINE__;
    const Step first = CALL(vkCmdSetLineWidth, shadows, 1);
    const Step second = CALL(vkCmdSetDepthBounds, lighting, 0, 1);
    const LoggedFinding finding = race(*sandbox, "VkCommandPool", first, second);
    for (const char* text : {"frame-pool", "shadows", "lighting", "one pool"}) {
        EXPECT_TRUE(finding.mentions(text)) << text;
    }
    for (const LoggedSide& side : finding.sides) {
        EXPECT_TRUE(side.stack.at(0).file.ends_with("thread_overlaps.cpp"));
        EXPECT_EQ(side.stack.at(0).line, line + (side.thread == "first" ? 1 : 2));
    }
}

SCENARIO(ThreadRace, EveryUseOfACommandPool) {
    VkCommandPool pool = command_pool();
    VkCommandBuffer open = begun(*this, pool);
    VkCommandBuffer other = command_buffer({.pool = pool});
    const Step recording = CALL(vkCmdSetLineWidth, open, 1);
    for (const Step& second :
         {CALL(vkCmdSetDepthBounds, open, 0, 1), VIA(vkBeginCommandBuffer, begin(other)),
          CALL(vkEndCommandBuffer, other), CALL(vkResetCommandBuffer, other, 0),
          VIA(vkAllocateCommandBuffers, command_buffer({.pool = pool})), CALL(vkTrimCommandPool, device, pool, 0),
          CALL(vkFreeCommandBuffers, device, pool, 1, &other), CALL(vkResetCommandPool, device, pool, 0)}) {
        race(*sandbox, "VkCommandPool", recording, second);
    }
    begin(open);
    race(*sandbox, "VkCommandPool", CALL(vkTrimCommandPool, device, pool, 0), recording);
    race(*sandbox, "VkCommandPool", recording, VIA(vkDestroyCommandPool, destroy(pool)));
}

SCENARIO(ThreadRace, SubmitsToOneQueue, .apis = kBothApis) {
    VkQueue again = VK_NULL_HANDLE;
    vkGetDeviceQueue(device, 0, 0, &again);
    const std::string command = api == Api::Sync2 ? "vkQueueSubmit2" : "vkQueueSubmit";
    const LoggedFinding finding = race(*sandbox, "VkQueue", {command, [&] { submit(graphics, record()); }},
                                       {command, [&] { submit(again, record()); }});
    EXPECT_TRUE(finding.mentions("graphics"));
}

SCENARIO(ThreadRace, EveryUseOfAQueue) {
    const Swapchain window = swapchain();
    VkFence acquired = fence();
    const uint32_t image = acquire(window, VK_NULL_HANDLE, acquired);
    wait(acquired);
    const Step submitting = VIA(vkQueueSubmit, submit(graphics, Batch{}));
    for (const Step& second : {CALL(vkQueueWaitIdle, graphics), CALL(vkDeviceWaitIdle, device),
                               VIA(vkQueueBindSparse, bind_sparse(graphics, {})),
                               VIA(vkQueuePresentKHR, present(graphics, window, {.image = image})),
                               VIA(vkQueueInsertDebugUtilsLabelEXT, insert_label(graphics, "upload"))}) {
        race(*sandbox, "VkQueue", submitting, second);
    }
    race(*sandbox, "VkQueue", CALL(vkDeviceWaitIdle, device), VIA(vkQueueSubmit, submit(transfer, Batch{})));
}

SCENARIO(ThreadRace, TwoIdleWaitsAreOneFindingForAllQueues) {
    race(*sandbox, "VkQueue", CALL(vkDeviceWaitIdle, device), CALL(vkDeviceWaitIdle, device));
}

SCENARIO(ThreadRace, Fences) {
    VkFence done = fence();
    const Step resetting = CALL(vkResetFences, device, 1, &done);
    race(*sandbox, "VkFence", resetting, resetting);
    race(*sandbox, "VkFence", resetting, CALL(vkGetFenceStatus, device, done));
    race(*sandbox, "VkFence", CALL(vkWaitForFences, device, 1, &done, VK_TRUE, 0), resetting);
    race(*sandbox, "VkFence", resetting, VIA(vkQueueSubmit, submit(graphics, {.fence = done})));
    vkDeviceWaitIdle(device);
    race(*sandbox, "VkFence", CALL(vkGetFenceStatus, device, done), VIA(vkDestroyFence, destroy(done)));
}

SCENARIO(ThreadRace, TheLastOfSeveralFences) {
    std::vector<VkFence> fences(12);
    for (VkFence& each : fences) each = fence();
    race(*sandbox, "VkFence", CALL(vkResetFences, device, 12, fences.data()),
         CALL(vkGetFenceStatus, device, fences.back()));
    race(*sandbox, "VkFence", CALL(vkWaitForFences, device, 12, fences.data(), VK_TRUE, 0),
         CALL(vkResetFences, device, 1, &fences.back()));
}

SCENARIO(ThreadRace, ASubmitAndAWaitOnItsFenceIsAWarning) {
    VkFence early = fence();
    race(*sandbox, "VkFence", VIA(vkWaitForFences, wait(early)), VIA(vkQueueSubmit, submit(graphics, {.fence = early})),
         "warning");
    VkFence late = fence();
    race(*sandbox, "VkFence", VIA(vkQueueSubmit, submit(graphics, {.fence = late})),
         CALL(vkWaitForFences, device, 1, &late, VK_TRUE, UINT64_MAX), "warning");
}

SCENARIO(ThreadRace, Events, .apis = kBothApis) {
    VkEvent flag = event();
    VkCommandBuffer commands = begun(*this);
    const Step resetting = CALL(vkResetEvent, device, flag);
    const Step recording{api == Api::Sync2 ? "vkCmdSetEvent2" : "vkCmdSetEvent", [&] { set_event(commands, flag); }};
    race(*sandbox, "VkEvent", CALL(vkSetEvent, device, flag), resetting);
    race(*sandbox, "VkEvent", CALL(vkGetEventStatus, device, flag), resetting);
    race(*sandbox, "VkEvent", recording, resetting);
    race(*sandbox, "VkEvent", CALL(vkSetEvent, device, flag), recording);
}

SCENARIO(ThreadRace, TwoBuffersInOneMemory) {
    VkDeviceMemory heap = memory(4096);
    void* bytes = nullptr;
    const newer::MemoryUnmapInfo unmap{.memory = heap};
    race(*sandbox, "VkDeviceMemory", VIA(vkMapMemory, map(heap)), CALL(vkUnmapMemory, device, heap));
    race(*sandbox, "VkDeviceMemory", CALL(vkMapMemory, device, heap, 0, 256, 0, &bytes), VIA(vkMapMemory, map(heap)));
    race(*sandbox, "VkDeviceMemory", VIA(vkUnmapMemory2, proc<newer::UnmapMemory2>("vkUnmapMemory2")(device, &unmap)),
         VIA(vkMapMemory, map(heap)));
}

SCENARIO(ThreadRace, BindingMemoryNeedsTheResource) {
    const VkBindBufferMemoryInfo info{
        VK_STRUCTURE_TYPE_BIND_BUFFER_MEMORY_INFO, nullptr,
        create(vkCreateBuffer, {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 256, .usage = 1}), memory(4096)};
    VkMemoryRequirements needs{};
    race(*sandbox, "VkBuffer", CALL(vkBindBufferMemory2, device, 1, &info),
         CALL(vkGetBufferMemoryRequirements, device, info.buffer, &needs));
}

SCENARIO(ThreadRace, NamingAnObjectInUse) {
    VkSemaphore progress = timeline();
    race(*sandbox, "VkSemaphore", VIA(vkGetSemaphoreCounterValue, counter(progress)),
         VIA(vkSetDebugUtilsObjectNameEXT, named(progress, "progress")));
}

SCENARIO(ThreadRace, NamingWhatIsBeingRecorded) {
    VkBuffer target = buffer();
    VkCommandBuffer commands = begun(*this);
    race(*sandbox, "VkBuffer", VIA(vkCmdFillBuffer, fill(commands, target)),
         VIA(vkSetDebugUtilsObjectNameEXT, named(target, "vertices")));
}

SCENARIO(ThreadRace, DescriptorPools) {
    const Table table(*this);
    const Step allocating = VIA(vkAllocateDescriptorSets, descriptor_set(table.layout, table.pool));
    for (const Step& second : {allocating, table.free(), table.reset_pool()}) {
        race(*sandbox, "VkDescriptorPool", allocating, second);
    }
}

SCENARIO(ThreadRace, DescriptorSets) {
    const Table table(*this);
    const Table other(*this);
    other.write(0).run();
    race(*sandbox, "VkDescriptorSet", table.write(0), table.write(1));
    race(*sandbox, "VkDescriptorSet", table.write(0), table.write_by_template(1));
    race(*sandbox, "VkDescriptorSet", table.copy_from(other), table.write(1));
    race(*sandbox, "VkDescriptorSet", other.copy_from(table), table.write_by_template(0));
    race(*sandbox, "VkDescriptorSet", table.bind(), table.write(0));
    race(*sandbox, "VkDescriptorSet", table.write_by_template(0), table.bind());
    race(*sandbox, "VkDescriptorSet", table.write(0), table.free());
    race(*sandbox, "VkDescriptorSet", other.write(0), other.reset_pool());
}

SCENARIO(ThreadRace, FlaggedDescriptors) {
    const Table table(*this, kAfterBind);
    const Table other(*this, kUnusedWhilePending);
    race(*sandbox, "VkDescriptorSet", table.write(1, 1), table.write(1, 1));
    race(*sandbox, "VkDescriptorSet", table.spilling_write(), table.write(1, 0));
    race(*sandbox, "VkDescriptorSet", other.write_by_template(1), other.write(1, 0));
    race(*sandbox, "VkDescriptorSet", table.write(0), table.free());
    race(*sandbox, "VkDescriptorSet", other.write(0), other.reset_pool());
}

SCENARIO(ThreadRace, Swapchains) {
    const Swapchain window = swapchain({.images = 8});
    VkSemaphore ready = semaphore();
    const uint32_t image = acquire(window, ready);
    const Step acquiring = VIA(vkAcquireNextImageKHR, acquire(window, semaphore()));
    race(*sandbox, "VkSwapchainKHR", acquiring, acquiring);
    race(*sandbox, "VkSwapchainKHR", acquiring, VIA(vkQueuePresentKHR, present(graphics, window, {image, {ready}})));
    race(*sandbox, "VkSwapchainKHR", acquiring,
         VIA(vkCreateSwapchainKHR, swapchain({.surface = window.surface, .old = window})));
}

SCENARIO(ThreadRace, DestroyingASwapchainUnderAPresentWait) {
    const Swapchain window = swapchain();
    race(*sandbox, "VkSwapchainKHR",
         VIA(vkWaitForPresentKHR, proc<PFN_vkWaitForPresentKHR>("vkWaitForPresentKHR")(device, window, 1, 0)),
         VIA(vkDestroySwapchainKHR, destroy(window.handle)));
}

SCENARIO(ThreadRace, PipelineCaches) {
    VkPipelineCache unlocked = pipeline_cache(*this, VK_PIPELINE_CACHE_CREATE_EXTERNALLY_SYNCHRONIZED_BIT);
    race(*sandbox, "VkPipelineCache", compile_with(*this, unlocked), compile_with(*this, unlocked));
    VkPipelineCache usual = pipeline_cache(*this);
    race(*sandbox, "VkPipelineCache", compile_with(*this, usual),
         CALL(vkMergePipelineCaches, device, usual, 1, &unlocked));
}

SCENARIO(ThreadRace, SelfLockingQueuesLeaveTheFenceToTheApplication, .app = kSelfLockingQueues) {
    VkFence done = fence();
    race(*sandbox, "VkFence", CALL(vkResetFences, device, 1, &done),
         VIA(vkQueueSubmit, submit(graphics, {.fence = done})));
}

SCENARIO(ThreadRace, AnObjectWithARecurringHandleValue) {
    gpu::set_handles(gpu::Handles::Recurring);
    VkEvent old = named(event(), "old-event");
    destroy(old);
    VkEvent flag = event();
    ASSERT_EQ(flag, old);
    EXPECT_FALSE(race(*sandbox, "VkEvent", CALL(vkSetEvent, device, flag), CALL(vkResetEvent, device, flag))
                     .mentions("old-event"));
}

SCENARIO(ThreadRaceLegal, APoolAndAQueueForEachThread) {
    VkCommandBuffer one = begun(*this);
    VkCommandBuffer two = begun(*this);
    overlap(CALL(vkCmdSetLineWidth, one, 1), CALL(vkCmdSetLineWidth, two, 1));
    overlap(VIA(vkQueueSubmit, submit(graphics, Batch{})), VIA(vkQueueSubmit, submit(graphics2, Batch{})));
    overlap(CALL(vkQueueWaitIdle, graphics), VIA(vkQueueSubmit, submit(compute, Batch{})));
}

SCENARIO(ThreadRaceLegal, SubmittingOrExecutingWhileASiblingRecords) {
    VkCommandPool pool = command_pool();
    VkCommandBuffer finished = record({}, {.flags = kSimultaneous, .pool = pool});
    VkCommandBuffer secondary = record({}, {.flags = kSimultaneous, .secondary = true, .pool = pool});
    VkCommandBuffer sibling = begun(*this, pool);
    VkCommandBuffer primary = begun(*this);
    const Step recording = CALL(vkCmdSetLineWidth, sibling, 1);
    for (const Step& use :
         {VIA(vkQueueSubmit, submit(graphics, finished)), CALL(vkCmdExecuteCommands, primary, 1, &secondary)}) {
        overlap(use, recording);
        overlap(recording, use);
    }
}

SCENARIO(ThreadRaceLegal, TwoReaders) {
    VkFence done = fence(true);
    VkEvent flag = event();
    VkSemaphore progress = timeline();
    VkCommandBuffer one = begun(*this);
    VkCommandBuffer two = begun(*this);
    VkDeviceMemory heap = memory(4096);
    const Table table(*this);
    overlap(VIA(vkWaitForFences, wait(done)), CALL(vkGetFenceStatus, device, done));
    overlap(VIA(vkCmdSetEvent, set_event(one, flag)), VIA(vkCmdWaitEvents, wait_event(two, flag)));
    overlap(VIA(vkCmdSetEvent, set_event(one, flag)), CALL(vkGetEventStatus, device, flag));
    overlap(VIA(vkWaitSemaphores, wait(progress, 1)), VIA(vkSignalSemaphore, signal(progress, 1)));
    overlap(VIA(vkQueueSubmit, submit(graphics, {.waits = {{progress, 1}}})),
            VIA(vkQueueSubmit, submit(compute, {.signals = {{progress, 2}}})));
    overlap(VIA(vkBindBufferMemory, buffer({.memory = heap})),
            VIA(vkBindBufferMemory, buffer({.memory = heap, .offset = 1024})));
    overlap(table.bind(), table.bind());
}

SCENARIO(ThreadRaceLegal, NullHandles) {
    overlap(CALL(vkDestroyFence, device, VK_NULL_HANDLE, nullptr),
            CALL(vkDestroyFence, device, VK_NULL_HANDLE, nullptr));
    overlap(compile_with(*this, VK_NULL_HANDLE), compile_with(*this, VK_NULL_HANDLE));
}

SCENARIO(ThreadRaceLegal, OneCallNamesAnObjectTwice) {
    VkFence done = fence();
    const VkFence twice[] = {done, done};
    check(vkResetFences(device, 2, twice));
    const Table table(*this);
    table.write(0).run();
    table.copy_from(table).run();
}

SCENARIO(ThreadRaceLegal, SetsOfOnePool) {
    const Table table(*this);
    const Table sibling(*this, 0, table.pool);
    const Table source(*this);
    source.write(0).run();
    overlap(table.write(0), sibling.write(0));
    overlap(table.copy_from(source), sibling.copy_from(source));
    overlap(table.write(0), VIA(vkAllocateDescriptorSets, descriptor_set(table.layout, table.pool)));
    overlap(table.write(0), sibling.free());
}

SCENARIO(ThreadRaceLegal, DistinctFlaggedDescriptors) {
    for (const VkDescriptorBindingFlags flags : {kAfterBind, kUnusedWhilePending}) {
        const Table table(*this, flags);
        overlap(table.write(0), table.write(1));
        overlap(table.write(0, 0), table.write(0, 1));
        overlap(table.spilling_write(), table.write(1, 1));
        overlap(table.write_by_template(0), table.write_by_template(1));
        overlap(table.write(0), table.bind());
        overlap(table.bind(), table.write(0));
    }
}

SCENARIO(ThreadRaceLegal, ASetOfAHostOnlyPool) {
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 4};
    const Table table(*this, 0,
                      create(vkCreateDescriptorPool, {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr,
                                                      VK_DESCRIPTOR_POOL_CREATE_HOST_ONLY_BIT_EXT, 1, 1, &size}));
    overlap(table.write(0), table.write(1));
}

SCENARIO(ThreadRaceLegal, PipelineCachesLockThemselves) {
    VkPipelineCache usual = pipeline_cache(*this);
    overlap(compile_with(*this, usual), compile_with(*this, usual));
    VkPipelineCache merging = pipeline_cache(*this, kInternallySynchronizedMerge);
    overlap(compile_with(*this, merging), CALL(vkMergePipelineCaches, device, merging, 1, &usual));
}

SCENARIO(ThreadRaceLegal, SelfLockingQueues, .app = kSelfLockingQueues) {
    const Step submitting = VIA(vkQueueSubmit, submit(graphics, record()));
    for (const Step& second : {submitting, CALL(vkQueueWaitIdle, graphics), CALL(vkDeviceWaitIdle, device),
                               VIA(vkQueueInsertDebugUtilsLabelEXT, insert_label(graphics, "upload"))}) {
        overlap(submitting, second);
    }
}

SCENARIO(ThreadRaceLegal, PresentWaitsBesideAcquireAndPresent) {
    const Swapchain window = swapchain();
    const newer::PresentWait2Info info{.presentId = 1, .timeout = 0};
    const Step frame = VIA(vkAcquireNextImageKHR, VkSemaphore ready = semaphore();
                           present(graphics, window, {acquire(window, ready), {ready}}));
    for (const Step& waiting :
         {VIA(vkWaitForPresentKHR, proc<PFN_vkWaitForPresentKHR>("vkWaitForPresentKHR")(device, window, 1, 0)),
          VIA(vkWaitForPresent2KHR, proc<newer::WaitForPresent2>("vkWaitForPresent2KHR")(device, window, &info))}) {
        overlap(waiting, frame);
        overlap(frame, waiting);
    }
}

SCENARIO(ThreadRaceLegal, AValueRecursBeforeItsDestroyReturns) {
    gpu::set_handles(gpu::Handles::Recurring);
    const auto never = [] { return false; };
    VkBuffer old = buffer();
    overlap(VIA(vkDestroyBuffer, destroy(old)), VIA(vkCreateBuffer, EXPECT_EQ(buffer().handle, old)), never,
            gpu::Gate::When::AfterEffect);
    run(graphics, [&](auto commands) { fill(commands, old); });

    const Table table(*this);
    overlap(table.reset_pool(),
            VIA(vkAllocateDescriptorSets, const Table next(*this); EXPECT_EQ(next.set, table.set); next.write(0).run()),
            never, gpu::Gate::When::AfterEffect);

    VkCommandPool pool = command_pool();
    VkCommandBuffer freed = begun(*this, pool);
    overlap(VIA(vkDestroyCommandPool, destroy(pool)), VIA(vkCreateCommandPool, EXPECT_EQ(record(), freed)), never,
            gpu::Gate::When::AfterEffect);
    submit(graphics, freed);
}

SCENARIO(ThreadRaceLegal, LiveObjectsShareAValue) {
    gpu::set_handles(gpu::Handles::Shared);
    VkSampler one = sampler();
    VkSampler two = sampler();
    ASSERT_EQ(one, two);
    overlap(VIA(vkDestroySampler, destroy(one)), VIA(vkDestroySampler, destroy(two)));
}

// The other thread may see the work finish, and reuse its objects, while the submit is still on its way out.
SCENARIO(ThreadRaceLegal, WorkIsReusedBeforeItsSubmitReturns) {
    VkSemaphore progress = timeline();
    VkCommandBuffer commands = record();
    overlap(
        VIA(vkQueueSubmit, submit(graphics, {.commands = {commands}, .signals = {{progress, 1}}})),
        VIA(vkWaitSemaphores, wait(progress, 1); rerecord(commands); destroy(progress)), [] { return false; },
        gpu::Gate::When::AfterEffect);
}
