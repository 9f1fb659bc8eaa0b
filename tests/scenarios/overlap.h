#pragma once

#include <set>

#include "harness/scenario.h"

// Makes two calls overlap, by stopping the first inside the driver.
namespace fencepost::test {

struct Step {
    std::string command;
    std::function<void()> run;
};

#define CALL(command, ...) (Step{#command, [&] { command(__VA_ARGS__); }})
// For a command that a helper calls.
#define VIA(command, ...) (Step{#command, [&] { __VA_ARGS__; }})

// Stops `first` inside the driver until `second` has returned or `enough` is true.
inline void overlap(
    const Step& first, const Step& second, const std::function<bool()>& enough = [] { return false; },
    gpu::Gate::When when = gpu::Gate::When::BeforeEffect) {
    std::atomic<bool> returned = false;
    std::jthread one;
    std::jthread two;
    gpu::Gate gate(first.command, when);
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
inline LoggedFinding race(const Sandbox& sandbox, const std::string& type, const Step& first, const Step& second,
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

inline VkCommandBuffer begun(App& app, VkCommandPool pool = VK_NULL_HANDLE) {
    VkCommandBuffer commands = app.command_buffer({.pool = pool});
    check(app.begin(commands));
    return commands;
}

inline VkPipelineCache pipeline_cache(App& app, VkPipelineCacheCreateFlags flags = 0) {
    return app.create(vkCreatePipelineCache, {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, flags});
}

inline Step compile_with(App& app, VkPipelineCache cache) {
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
struct SharedSets {
    explicit SharedSets(App& owner, VkDescriptorBindingFlags flags = 0, VkDescriptorPool from = VK_NULL_HANDLE)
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
    Step copy_from(const SharedSets& source) const {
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

}  // namespace fencepost::test
