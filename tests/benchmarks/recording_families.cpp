// Frames that record on every thread, then submit once and wait.

#include <memory>
#include <random>

#include "benchmarks/family.h"
#include "benchmarks/pipelines.h"
#include "benchmarks/resources.h"

namespace fencepost::bench {

using namespace test;

namespace {

struct Lane {
    VkCommandPool pool = VK_NULL_HANDLE;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    RenderTarget target;
    uint32_t thread = 0;
    uint32_t first = 0;  // of its items
    uint32_t end = 0;
};

// Its render pass clears it, and leaves it to be sampled.
RenderTarget make_render_target(App& app) {
    RenderTarget target{.image = make_images(app, 1, kColorTarget).front(), .extent = {kTargetSize, kTargetSize}};
    const VkAttachmentDescription attachment{.format = kColorTarget.format,
                                             .samples = VK_SAMPLE_COUNT_1_BIT,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                             .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                             .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                             .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                             .finalLayout = kSampled.layout};
    const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
    constexpr VkPipelineStageFlags kOutput = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    constexpr VkPipelineStageFlags kFragment = VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT;
    constexpr VkAccessFlags kWrite = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT;
    const VkSubpassDependency dependencies[] = {
        {VK_SUBPASS_EXTERNAL, 0, kOutput | kFragment, kOutput, kWrite, kWrite},
        {0, VK_SUBPASS_EXTERNAL, kOutput, kFragment, kWrite, VK_ACCESS_SHADER_READ_BIT}};
    target.render_pass = app.create(vkCreateRenderPass, {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1,
                                                         &attachment, 1, &subpass, 2, dependencies});
    target.framebuffer =
        app.create(vkCreateFramebuffer, {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, target.render_pass, 1,
                                         &target.image.view, kTargetSize, kTargetSize, 1});
    return target;
}

std::vector<Lane> make_lanes(App& app, Shape shape) {
    std::vector<Lane> lanes;
    for (uint32_t thread = 0; thread < shape.threads; ++thread) {
        VkCommandPool pool = app.command_pool(app.graphics, 0);
        lanes.push_back({pool, app.command_buffer({.pool = pool}), make_render_target(app), thread, shape.first(thread),
                         shape.first(thread + 1)});
    }
    return lanes;
}

Frame recorded_frame(App& app, const std::vector<Lane>& lanes, const std::function<void(const Lane&)>& body,
                     Batch batch = {}) {
    for (const Lane& lane : lanes) batch.commands.push_back(lane.commands);
    batch.fence = app.fence();
    return {[&app, lanes, body](uint32_t thread) {
                const Lane& lane = lanes[thread];
                check(vkResetCommandPool(app.device, lane.pool, 0));
                check(app.begin(lane.commands, {.flags = kOneTime}));
                body(lane);
                check(vkEndCommandBuffer(lane.commands));
            },
            [&app, batch] {
                check(app.submit(app.graphics, batch));
                check(app.wait(batch.fence));
                check(app.reset(batch.fence));
            }};
}

// For 5,000 draws: 1,000 buffers and 250 sets, shared by all threads and used in no order.
struct Scene {
    struct Draw {
        Pipeline pipeline;
        VkDescriptorSet set;
        VkBuffer vertices;
        VkBuffer indices;
    };

    Scene(App& app, const RenderTarget& target, uint32_t draw_count, bool mapped = false) {
        constexpr uint32_t kPipelines = 16;
        VkDescriptorSetLayout layout = app.set_layout();
        std::vector<Pipeline> pipelines(kPipelines);
        for (Pipeline& pipeline : pipelines) {
            pipeline = make_graphics_pipeline(app, app.pipeline_layout({layout}), Shader::MeshVertex,
                                              Shader::TintFragment, target.render_pass);
        }
        const uint32_t meshes = draw_count * 3 / 40;
        const auto vertices = make_buffers(app, meshes, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, mapped);
        const auto indices = make_buffers(app, meshes, VK_BUFFER_USAGE_INDEX_BUFFER_BIT, mapped);
        uniforms = make_buffers(app, draw_count / 20, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, mapped);
        const auto sets = make_sets(app, layout, uniforms);
        std::minstd_rand random(draw_count);
        const auto any = [&](const auto& items) { return items[random() % items.size()]; };
        while (draws.size() < draw_count) draws.push_back({any(pipelines), any(sets), any(vertices), any(indices)});
    }

    void draw(VkCommandBuffer commands, uint32_t index) const {
        const Draw& item = draws[index];
        const VkDeviceSize offset = 0;
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, item.pipeline);
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, item.pipeline.layout, 0, 1, &item.set, 0,
                                nullptr);
        vkCmdBindVertexBuffers(commands, 0, 1, &item.vertices, &offset);
        vkCmdBindIndexBuffer(commands, item.indices, 0, VK_INDEX_TYPE_UINT16);
        vkCmdDrawIndexed(commands, 3, 1, 0, 0, 0);
    }

    std::vector<Buffer> uniforms;
    std::vector<Draw> draws;
};

struct DrawFrame {
    DrawFrame(App& app, Shape shape, bool mapped = false, const Batch& batch = {}) {
        const auto lanes = make_lanes(app, shape);
        scene = std::make_shared<Scene>(app, lanes[0].target, shape.items, mapped);
        const auto body = [&app, drawn = scene](const Lane& lane) {
            app.begin_pass(lane.commands, lane.target);
            for (uint32_t index = lane.first; index < lane.end; ++index) drawn->draw(lane.commands, index);
            vkCmdEndRenderPass(lane.commands);
        };
        frame = recorded_frame(app, lanes, body, batch);
    }

    std::shared_ptr<Scene> scene;
    Frame frame;
};

Frame draws(App& app, Shape shape) { return DrawFrame(app, shape).frame; }

// A second queue writes vertices for the frame, and the host rewrites every uniform buffer.
Frame mapped_draws_on_two_queues(App& app, Shape shape) {
    if (app.compute == app.graphics && app.graphics2 == app.graphics) throw Unsupported("one queue");
    VkQueue second = app.compute != app.graphics ? app.compute : app.graphics2;
    const Buffer computed = app.buffer({.mapped = true, .concurrent = true});
    VkSemaphore ready = app.semaphore();
    const auto produce = [&](VkCommandBuffer commands) {
        memory_barrier(commands, kTransferTarget, kTransferTarget);
        app.fill(commands, computed);
    };
    const Batch producer{.commands = {app.record(produce, {.queue = second})}, .signals = {{ready}}};
    const DrawFrame base(app, shape, true, {.waits = {{ready, 0, VK_PIPELINE_STAGE_VERTEX_INPUT_BIT}}});
    base.scene->draws[0].vertices = computed;
    return {base.frame.parallel, [&app, base, second, producer] {
                for (const Buffer& uniform : base.scene->uniforms) ++uniform.words[0];
                check(app.submit(second, producer));
                base.frame.serial();
            }};
}

Frame draws_with_churn(App& app, Shape shape) {
    const DrawFrame base(app, shape);
    Buffer current = make_buffers(app, 1, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT).front();
    return {base.frame.parallel, [&app, base, current]() mutable {
                base.frame.serial();
                app.destroy(current.handle);
                current = app.buffer({.memory = current.memory});
                app.write(base.scene->draws[0].set, {.buffer = current});
            }};
}

Frame secondaries(App& app, Shape shape) {
    const auto lanes = make_lanes(app, shape);
    const auto scene = std::make_shared<Scene>(app, lanes[0].target, shape.items);
    std::vector<VkCommandBuffer> buffers;
    for (const Lane& lane : lanes) {
        while (buffers.size() < lane.end) buffers.push_back(app.command_buffer({.secondary = true, .pool = lane.pool}));
    }
    return recorded_frame(app, lanes, [&app, scene, buffers](const Lane& lane) {
        app.begin_pass(lane.commands, lane.target, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
        for (uint32_t index = lane.first; index < lane.end; ++index) {
            check(app.begin(buffers[index], {.flags = kOneTime, .inside = &lane.target}));
            scene->draw(buffers[index], index);
            check(vkEndCommandBuffer(buffers[index]));
            vkCmdExecuteCommands(lane.commands, 1, &buffers[index]);
        }
        vkCmdEndRenderPass(lane.commands);
    });
}

Frame events(App& app, Shape shape) {
    std::vector<VkEvent> all(shape.items);
    for (VkEvent& event : all) event = app.event();
    return recorded_frame(app, make_lanes(app, shape), [all](const Lane& lane) {
        constexpr VkPipelineStageFlags kProducer = VK_PIPELINE_STAGE_TRANSFER_BIT;
        constexpr VkPipelineStageFlags kConsumer = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
        const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                      VK_ACCESS_SHADER_READ_BIT};
        for (uint32_t index = lane.first; index < lane.end; ++index) {
            vkCmdSetEvent(lane.commands, all[index], kProducer);
            vkCmdWaitEvents(lane.commands, 1, &all[index], kProducer, kConsumer, 1, &barrier, 0, nullptr, 0, nullptr);
            vkCmdResetEvent(lane.commands, all[index], kConsumer);
        }
    });
}

// A buffer barrier, then a layout transition.
Frame barriers(App& app, Shape shape) {
    constexpr uint32_t kImagesForEachThread = 16;
    const auto buffers = make_buffers(app, shape.items, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    std::vector<VkImage> images(shape.threads * kImagesForEachThread);
    for (VkImage& image : images) image = app.image();
    return recorded_frame(app, make_lanes(app, shape), [buffers, images](const Lane& lane) {
        constexpr VkAccessFlags kAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
        constexpr uint32_t kNoFamily = VK_QUEUE_FAMILY_IGNORED;
        for (uint32_t index = lane.first; index < lane.end; ++index) {
            const VkBufferMemoryBarrier buffer{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                               nullptr,
                                               kAccess,
                                               kAccess,
                                               kNoFamily,
                                               kNoFamily,
                                               buffers[index],
                                               0,
                                               VK_WHOLE_SIZE};
            vkCmdPipelineBarrier(lane.commands, kAllCommands, kAllCommands, 0, 0, nullptr, 1, &buffer, 0, nullptr);
            VkImage target = images[lane.thread * kImagesForEachThread + index % kImagesForEachThread];
            const VkImageMemoryBarrier image{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                             nullptr,
                                             kAccess,
                                             kAccess,
                                             VK_IMAGE_LAYOUT_UNDEFINED,
                                             VK_IMAGE_LAYOUT_GENERAL,
                                             kNoFamily,
                                             kNoFamily,
                                             target,
                                             kWholeImage};
            vkCmdPipelineBarrier(lane.commands, kAllCommands, kAllCommands, 0, 0, nullptr, 0, nullptr, 1, &image);
        }
    });
}

// Uploads from mapped staging buffers.
Frame copies(App& app, Shape shape) {
    const auto sources = make_buffers(app, shape.items, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, true);
    const auto targets = make_buffers(app, shape.items, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    return recorded_frame(app, make_lanes(app, shape), [sources, targets](const Lane& lane) {
        const VkBufferCopy region{0, 0, kBufferSize};
        memory_barrier(lane.commands, kTransferTarget, kTransferTarget);
        for (uint32_t index = lane.first; index < lane.end; ++index) {
            vkCmdCopyBuffer(lane.commands, sources[index], targets[index], 1, &region);
        }
    });
}

}  // namespace

std::span<const Family> recording_families() {
    static constexpr Family kFamilies[] = {
        {"draws", 5000, 5, draws},
        {"draws-mapped", 5000, 5, mapped_draws_on_two_queues},
        {"draws-churn", 5000, 5, draws_with_churn},
        {"events", 300, 3, events},
        {"barriers", 500, 2, barriers},
        {"copies", 1000, 1, copies},
        {"secondaries", 200, 8, secondaries},
    };
    return kFamilies;
}

}  // namespace fencepost::bench
