// Frames of calls that record nothing.

#include <memory>

#include "benchmarks/family.h"
#include "benchmarks/pipelines.h"
#include "benchmarks/resources.h"

namespace fencepost::bench {
namespace {

using namespace test;

// Each submit is one small command buffer; a thread's last one of the frame has a fence.
template <bool SharedQueue>
Frame submits(App& app, Shape shape) {
    const std::vector<VkQueue> queues = app.queues[app.family_of(app.graphics)];
    if (!SharedQueue && queues.size() < shape.threads) throw Unsupported("too few queues");
    std::vector<VkCommandBuffer> recorded;
    VkCommandPool pool = app.command_pool();
    for (const Buffer& buffer : make_buffers(app, shape.items, VK_BUFFER_USAGE_TRANSFER_DST_BIT)) {
        recorded.push_back(app.record([&](auto commands) { app.fill(commands, buffer); }, {.pool = pool}));
    }
    std::vector<VkFence> fences(shape.threads);
    for (VkFence& fence : fences) fence = app.fence();
    return {[=, &app, queue_mutex = std::make_shared<std::mutex>()](uint32_t thread) {
        const uint32_t end = shape.first(thread + 1);
        for (uint32_t index = shape.first(thread); index < end; ++index) {
            const VkSubmitInfo info{
                .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &recorded[index]};
            std::unique_lock lock(*queue_mutex, std::defer_lock);
            if (SharedQueue) lock.lock();
            check(vkQueueSubmit(queues[SharedQueue ? 0 : thread], 1, &info,
                                index + 1 == end ? fences[thread] : VK_NULL_HANDLE));
        }
        check(app.wait(fences[thread]));
        check(app.reset(fences[thread]));
    }};
}

// All threads poll one timeline, which rises once a frame.
Frame timeline_polling(App& app, Shape shape) {
    VkSemaphore timeline = app.timeline();
    return {[=, &app](uint32_t thread) {
                uint64_t value = 0;
                for (uint32_t left = shape.first(thread + 1) - shape.first(thread); left > 0; --left) {
                    check(vkGetSemaphoreCounterValue(app.device, timeline, &value));
                }
            },
            [&app, timeline, frame = uint64_t{0}]() mutable {
                check(app.wait(timeline, frame));
                check(app.submit(app.graphics, {.signals = {{timeline, ++frame}}}));
            }};
}

Frame descriptor_updates(App& app, Shape shape) {
    const auto uniforms = make_buffers(app, shape.items, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT);
    const auto sets = make_sets(app, app.set_layout(), uniforms);
    const auto frame = std::make_shared<uint32_t>();
    return {[=, &app](uint32_t thread) {
                for (uint32_t index = shape.first(thread), end = shape.first(thread + 1); index < end; ++index) {
                    const VkDescriptorBufferInfo buffer{uniforms[(index + *frame) % shape.items], 0, VK_WHOLE_SIZE};
                    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                                     .dstSet = sets[index],
                                                     .descriptorCount = 1,
                                                     .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                                     .pBufferInfo = &buffer};
                    vkUpdateDescriptorSets(app.device, 1, &write, 0, nullptr);
                }
            },
            [frame] { ++*frame; }};
}

// Each thread creates and binds all of its buffers, then destroys them.
Frame object_churn(App& app, Shape shape) {
    VkDeviceMemory memory = app.memory(shape.items * kBufferSize);
    return {[=, &app](uint32_t thread) {
        const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                      .size = kBufferSize,
                                      .usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT};
        std::vector<VkBuffer> buffers(shape.first(thread + 1) - shape.first(thread));
        VkDeviceSize offset = shape.first(thread) * kBufferSize;
        for (VkBuffer& buffer : buffers) {
            check(vkCreateBuffer(app.device, &info, nullptr, &buffer));
            check(vkBindBufferMemory(app.device, buffer, memory, offset));
            offset += kBufferSize;
        }
        for (VkBuffer buffer : buffers) vkDestroyBuffer(app.device, buffer, nullptr);
    }};
}

// Creates and destroys a shader module and a compute pipeline.
Frame pipeline_creation(App& app, Shape shape) {
    VkPipelineLayout layout = app.pipeline_layout({app.set_layout({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}})});
    return {[=, &app, code = code_of(Shader::StoreCompute)](uint32_t thread) {
        const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                              code.size() * sizeof(uint32_t), code.data()};
        VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                   .pName = "main"},
                                         .layout = layout};
        for (uint32_t left = shape.first(thread + 1) - shape.first(thread); left > 0; --left) {
            VkPipeline pipeline = VK_NULL_HANDLE;
            check(vkCreateShaderModule(app.device, &source, nullptr, &info.stage.module));
            check(vkCreateComputePipelines(app.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
            vkDestroyShaderModule(app.device, info.stage.module, nullptr);
            vkDestroyPipeline(app.device, pipeline, nullptr);
        }
    }};
}

// Each submit waits for the one before it, on the other queue. The host signals the first value last.
Frame timeline_chain(App& app, Shape shape) {
    VkSemaphore timeline = app.timeline();
    return {.serial = [=, &app] {
        for (uint64_t awaited = 1; awaited <= shape.items; ++awaited) {
            const uint64_t signaled = awaited + 1;
            const VkTimelineSemaphoreSubmitInfo values{
                VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &awaited, 1, &signaled};
            const VkSubmitInfo info{
                VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &timeline, &kAllCommands, 0, nullptr, 1, &timeline};
            check(vkQueueSubmit(awaited % 2 ? app.graphics : app.graphics2, 1, &info, VK_NULL_HANDLE));
        }
        check(app.signal(timeline, 1));
        check(app.wait(timeline, shape.items + 1));
    }};
}

}  // namespace

std::span<const Family> host_families() {
    static constexpr Family kFamilies[] = {
        {"submits", 100, 1, submits<false>},
        {"submits-shared", 100, 1, submits<true>},
        {"timeline-polling", 1000, 1, timeline_polling},
        {"descriptor-updates", 1000, 1, descriptor_updates},
        {"object-churn", 500, 3, object_churn},
        {"pipelines", 32, 4, pipeline_creation},
        {"start-up", 1, 1, nullptr, Family::Kind::Once},
        {"timeline-chain", 10'000, 1, timeline_chain, Family::Kind::Once},
    };
    return kFamilies;
}

}  // namespace fencepost::bench
