// lifetime.destroyed-in-use and descriptor.update-in-use

#include "resource_uses.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

namespace {

constexpr const char* kUpdated = "descriptor.update-in-use";

// A frame that uses one object of nearly every kind.
struct FrameInFlight {
    explicit FrameInFlight(App& owner) : app(owner) {
        app.submit(app.graphics, {.signals = {{awaited}}});
        commands = app.record([&](auto c) {
            app.set_event(c, flag);
            vkCmdWriteTimestamp(c, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, 0);
            app.fill(c, data);
            kernel.dispatch(c);
            app.begin_pass(c, target);
            vkCmdEndRenderPass(c);
        });
    }
    void submit() const {
        app.submit(app.graphics,
                   {.commands = {commands}, .waits = {{awaited}}, .signals = {{signaled, 1}}, .fence = done});
    }

    App& app;
    VkFence done = app.fence();
    VkSemaphore awaited = app.semaphore();
    VkSemaphore signaled = app.timeline();
    VkEvent flag = app.event();
    VkQueryPool queries = app.query_pool();
    Buffer data = app.buffer();
    Image texture = app.image();
    DescriptorWrite descriptor = sampled(app, texture.view);
    Kernel kernel{app, "sample.comp", descriptor};
    RenderTarget target = app.render_target();
    VkCommandBuffer commands = VK_NULL_HANDLE;
};

struct Victim {
    const char* name;
    const char* vuid;
    bool recorded;  // so its end makes the command buffer invalid
    void (*destroy)(const FrameInFlight&);
};
#define VICTIM(member, vuid, recorded)                                                                          \
    Victim {                                                                                                    \
#member, vuid, recorded, [](const FrameInFlight& f) { f.app.destroy(f.app.named(f.member, "victim")); } \
    }
const Victim kVictims[] = {
    VICTIM(done, "01120", false),
    VICTIM(awaited, "05149", false),
    VICTIM(signaled, "05149", false),
    VICTIM(flag, "01145", true),
    VICTIM(queries, "00793", true),
    VICTIM(data.handle, "00922", true),
    VICTIM(data.memory, "00677", true),
    VICTIM(texture.handle, "01000", true),
    VICTIM(texture.view, "01026", true),
    VICTIM(texture.memory, "00677", true),
    VICTIM(descriptor.sampler, "01082", true),
    VICTIM(kernel.pipeline.handle, "00765", true),
    VICTIM(target.framebuffer, "00892", true),
    VICTIM(target.render_pass, "00873", true),
    VICTIM(target.image.view, "01026", true),
    VICTIM(target.image.handle, "01000", true),
    VICTIM(target.image.memory, "00677", true),
    {"pool destroyed", "00303", true,
     [](const FrameInFlight& f) { f.app.destroy(f.app.named(f.kernel.pool, "victim")); }},
    {"pool reset", "00313", true,
     [](const FrameInFlight& f) { vkResetDescriptorPool(f.app.device, f.app.named(f.kernel.pool, "victim"), 0); }},
    {"set freed", "00309", true,
     [](const FrameInFlight& f) {
         VkDescriptorSet set = f.app.named(f.kernel.set, "victim");
         vkFreeDescriptorSets(f.app.device, f.kernel.pool, 1, &set);
     }},
};
#undef VICTIM

// Writes `count` storage buffers from the start of a binding on.
void write_run(App& app, VkDescriptorSet set, uint32_t binding, uint32_t count) {
    const std::vector<VkDescriptorBufferInfo> buffers(count, {app.buffer(), 0, VK_WHOLE_SIZE});
    const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set,           binding, 0, count,
                                     VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,      nullptr, buffers.data()};
    vkUpdateDescriptorSets(app.device, 1, &write, 0, nullptr);
}

void copy_descriptor(App& app, VkDescriptorSet from, VkDescriptorSet to) {
    const VkCopyDescriptorSet copy{VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, from, 0, 0, to, 0, 0, 1};
    vkUpdateDescriptorSets(app.device, 0, nullptr, 1, &copy);
}

}  // namespace

SCENARIO(Lifetime, EveryKindOfObjectDestroyedUnderAPendingFrame) {
    FOR_EACH_CASE(victim, kVictims) {
        const FrameInFlight frame(*this);
        frame.submit();
        victim.destroy(frame);
        finish_run();
        expect_mentions(expect_error(kDestroyed), {"victim", "graphics", victim.vuid});
    }
}

SCENARIO(Lifetime, EveryRecordedObjectDestroyedBeforeTheSubmit) {
    FOR_EACH_CASE(victim, kVictims) {
        if (!victim.recorded) continue;
        const FrameInFlight frame(*this);
        victim.destroy(frame);
        expect_silent();
        frame.submit();
        finish_run();
        expect_error("command-buffer.invalidated");
    }
}

SCENARIO(LifetimeLegal, DestroyedOnceTheFrameIsOver) {
    for (const Victim& victim : kVictims) {
        const FrameInFlight frame(*this);
        frame.submit();
        wait(frame.done);
        run(graphics, [&](auto commands) { fill(commands, buffer()); });
        victim.destroy(frame);
    }
}

SCENARIO(Lifetime, EveryUseOfABufferKeepsItAlive) {
    for (const auto& uses : {buffer_reads(), buffer_writes()}) {
        FOR_EACH_CASE(use, uses) {
            const Buffer data = buffer({.size = kUsedBufferSize});
            run(graphics, [&](auto commands) { use.record(*this, commands, data); });
            destroy(data.handle);
            destroy(data.memory);
            expect_error(kDestroyed);
        }
    }
}

SCENARIO(Lifetime, EveryUseOfAnImageKeepsItAlive) {
    for (const auto& uses : {image_reads(), image_writes()}) {
        FOR_EACH_CASE(use, uses) {
            const Image picture = image();
            run(graphics, [&](auto commands) { use.record(*this, commands, picture); });
            destroy(picture.view);
            destroy(picture.handle);
            destroy(picture.memory);
            expect_error(kDestroyed);
        }
    }
}

SCENARIO(Lifetime, BufferThatAPendingDispatchReadsThroughADescriptor, .apis = kBothApis) {
    const Buffer lights = buffer();
    const Kernel kernel(*this, "read_array.comp", storage(named(lights.handle, "lights")));
    named(kernel.set, "scene-set");
    VkFence earlier = named(fence(), "frame[0]");
    submit(compute, {.fence = earlier});
    int line = 0;
    run(compute,
        [&](auto commands) {
            begin_label(commands, "Cull");
            bind(commands, kernel.pipeline, {kernel.set});
            line = __LINE__ + 1;
            vkCmdDispatch(commands, 1, 1, 1);
            end_label(commands);
        },
        {.fence = named(fence(), "frame[1]")});
    wait(earlier);
    spawn("collector", [&] { destroy(lights.handle); });
    const LoggedFinding found = expect_error(kDestroyed);
    expect_mentions(found, {"lights", "scene-set", "frame[0]", "frame[1]"});
    const LoggedSide& use = side_of(found, "vkCmdDispatch");
    EXPECT_EQ(line_of(use), line);
    EXPECT_EQ(use.submit, 2U);
    EXPECT_EQ(use.labels, std::vector<std::string>{"Cull"});
    EXPECT_NE(side_of(found, "vkDestroyBuffer").thread.find("collector"), std::string::npos);
}

SCENARIO(Lifetime, StillPendingOnAnotherQueueOrHeldBack) {
    const Buffer data = buffer();
    VkSemaphore gate = timeline();
    run(graphics2, [&](auto commands) { copy_from(*this, commands, data); }, {.waits = {{gate, 1}}});
    run(graphics, [&](auto commands) { copy_from(*this, commands, data); });
    vkQueueWaitIdle(graphics);
    destroy(data.handle);
    signal(gate, 1);
    expect_mentions(expect_error(kDestroyed), {"graphics2"});
}

SCENARIO(Lifetime, SwapchainWhoseImageIsBeingCleared) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    VkImage picture = chain.images[acquire(chain, acquired)];
    run(graphics, [&](auto commands) { clear_for_present(*this, commands, picture); }, {.waits = {{acquired}}});
    destroy(chain.handle);
    expect_mentions(expect_error(kDestroyed), {"01282"});
}

SCENARIO(Lifetime, TeardownWithNoWaitIsOneFinding) {
    const FrameInFlight frame(*this);
    frame.submit();
    for (const Victim& victim : kVictims) {
        if (victim.recorded) victim.destroy(frame);
        if (victim.name == std::string_view("pool destroyed")) break;
    }
    expect_error(kDestroyed);
}

SCENARIO(LifetimeLegal, ModulesLayoutsAndCaches) {
    VkShaderModule module = shader("read_uniform.comp");
    VkPipelineCache cache = create(vkCreatePipelineCache, {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
    Kernel kernel(*this, "nothing.comp", {.buffer = buffer()});
    const VkComputePipelineCreateInfo info{
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        nullptr,
        0,
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
        kernel.pipeline.layout};
    check(vkCreateComputePipelines(device, cache, 1, &info, nullptr, &kernel.pipeline.handle));
    own(kernel.pipeline.handle);
    run(graphics, kernel);
    destroy(module);
    destroy(cache);
    destroy(kernel.pipeline.layout);
    destroy(kernel.layout);
}

SCENARIO(LifetimeLegal, ResourceInADescriptorThatNeedNotBeValid) {
    const std::pair<const char*, Binding> cases[] = {
        {"nothing.comp", {}},
        {"never_called.comp", {}},
        {"maybe_write.comp", {.flags = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT}},
        {"write_any_entry.comp", {.flags = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT, .count = 100}},
    };
    for (const auto& [shader, binding] : cases) {
        const Buffer data = buffer();
        VkCommandBuffer commands = record(Kernel(*this, shader, storage(data), binding), {.flags = kSimultaneous});
        submit(graphics, commands);
        destroy(data.handle);
        destroy(data.memory);
        submit(graphics, commands);
    }
}

SCENARIO(LifetimeLegal, PushedDescriptorThatNoShaderUses) {
    const Buffer data = buffer({.size = kUsedBufferSize});
    run(graphics,
        [&](auto commands) { pushed("never_called.comp", Grade::Possible, 0).record(*this, commands, data); });
    destroy(data.handle);
}

SCENARIO(LifetimeLegal, SetReplacedBeforeTheDispatch) {
    const Buffer unused = buffer();
    const Kernel replaced(*this, "read_uniform.comp", {.buffer = unused});
    run(graphics, [&](auto commands) {
        bind(commands, replaced.pipeline, {replaced.set});
        Kernel(*this, "read_uniform.comp", {.buffer = buffer()}).dispatch(commands);
    });
    destroy(unused.handle);
}

SCENARIO(LifetimeLegal, StaleDescriptorWhoseHandleValueRecurs) {
    gpu::set_handles(gpu::Handles::Recurring);
    const Buffer old = buffer();
    const Kernel kernel(*this, "nothing.comp", {.buffer = old});
    destroy(old.handle);
    const Buffer successor = buffer();
    ASSERT_EQ(successor.handle, old.handle);
    run(graphics, kernel);
    destroy(successor.handle);
}

SCENARIO(LifetimeLegal, ObjectsThatShareAHandleValue) {
    gpu::set_handles(gpu::Handles::Shared);
    const FrameInFlight frame(*this);
    frame.submit();
    destroy(sampler());
    destroy(image().view);
    destroy(compute_pipeline().handle);
}

SCENARIO(LifetimeLegal, MemoryFreedBeforeItsIdleBufferAndNeighboursInOneAllocation) {
    VkDeviceMemory heap = memory(1024);
    const Buffer busy = buffer({.memory = heap});
    run(graphics, [&](auto commands) { fill(commands, busy); });
    destroy(buffer({.memory = heap, .offset = 256}).handle);
    vkQueueWaitIdle(graphics);
    destroy(heap);
    destroy(busy.handle);
}

SCENARIO(LifetimeLegal, PresentSemaphoreAfterWaitIdle) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    VkSemaphore drawn = semaphore();
    const uint32_t index = acquire(chain, acquired);
    run(graphics, [&](auto c) { clear_for_present(*this, c, chain.images[index]); },
        {.waits = {{acquired}}, .signals = {{drawn}}});
    present(graphics, chain, {.image = index, .waits = {drawn}});
    vkQueueWaitIdle(graphics);
    destroy(drawn);
    destroy(acquired);
    destroy(chain.handle);
}

SCENARIO(LifetimeLegal, TwoThreadsReadOneValueAndOneDestroysAtOnce) {
    VkSemaphore done = timeline();
    for (uint64_t round = 1; round <= 100; ++round) {
        const Buffer data = buffer();
        run(graphics, [&](auto commands) { fill(commands, data); }, {.signals = {{done, round}}});
        const auto poll = [&] {
            while (counter(done) < round) continue;
        };
        const auto watcher = spawn("watcher", poll);
        poll();
        destroy(data.handle);
    }
}

SCENARIO(Descriptor, WrittenWhileADispatchIsPending) {
    const Kernel kernel(*this, "read_uniform.comp", {.buffer = buffer()});
    named(kernel.set, "material");
    VkCommandBuffer commands = run(graphics, kernel, {.signals = {{named(timeline(), "progress"), 7}}});
    spawn("streamer", [&] { write(kernel.set, {.buffer = buffer()}); });
    vkQueueWaitIdle(graphics);
    submit(graphics, rerecord(commands, kernel));
    const LoggedFinding found = expect_error(kUpdated);
    expect_mentions(found, {"material", "progress", "03047"});
    EXPECT_EQ(side_of(found, "vkCmdDispatch").submit, 1U);
    EXPECT_NE(side_of(found, "vkUpdateDescriptorSets").thread.find("streamer"), std::string::npos);
}

SCENARIO(Descriptor, OneSetRewrittenEachFrameIsOneFinding) {
    const Kernel kernel(*this, "read_uniform.comp", {.buffer = buffer()});
    VkCommandBuffer commands = record(kernel, {.flags = kSimultaneous});
    for (int frame = 0; frame < 12; ++frame) {
        submit(graphics, commands);
        write(kernel.set, {.buffer = buffer()});
    }
    expect_error(kUpdated);
}

SCENARIO(Descriptor, CopiedIntoWhilePending) {
    const Kernel busy(*this, "read_uniform.comp", {.buffer = buffer()});
    VkDescriptorSet idle = descriptor_set(busy.layout);
    run(graphics, busy);
    copy_descriptor(*this, busy.set, idle);
    expect_silent();
    copy_descriptor(*this, idle, busy.set);
    expect_error(kUpdated);
}

SCENARIO(Descriptor, WriteSpillsIntoABindingThatIsNotExempt) {
    constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayout layout = set_layout({{kType, VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT, 2}, {kType}});
    VkDescriptorSet set = descriptor_set(layout);
    run(graphics, [&](auto commands) { dispatch(commands, compute_pipeline("nothing.comp", {layout}), {set}); });
    write_run(*this, set, 0, 2);
    expect_silent();
    write_run(*this, set, 0, 3);
    expect_error(kUpdated);
}

SCENARIO(DescriptorLegal, ExemptBindingsOrAfterCompletion) {
    for (const VkDescriptorBindingFlags flags :
         {VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT, VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT}) {
        const Kernel kernel(*this, "nothing.comp", storage(buffer()), {.flags = flags});
        run(graphics, kernel);
        write(kernel.set, storage(buffer()));
    }
    const Kernel kernel(*this, "write_storage.comp", storage(buffer()));
    run(graphics, kernel);
    vkQueueWaitIdle(graphics);
    write(kernel.set, storage(buffer()));
    run(graphics, kernel);
}
