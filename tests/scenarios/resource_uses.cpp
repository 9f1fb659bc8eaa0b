#include "resource_uses.h"

namespace fencepost::test {
namespace {

using Commands = VkCommandBuffer;
using enum Grade;

constexpr VkDescriptorBindingFlags kBindless =
    VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT;
constexpr VkExtent3D kAllTexels{16, 16, 1};
constexpr VkBufferImageCopy kOneRow{kUsedOffset, 0, 0, kFirstLevel, {}, {16, 1, 1}};
constexpr VkBufferImageCopy kAllRows{0, 0, 0, kFirstLevel, {}, kAllTexels};
constexpr VkImageCopy kImageCopy{kFirstLevel, {}, kFirstLevel, {}, kAllTexels};
constexpr VkImageBlit kBlit{kFirstLevel, {{}, {16, 16, 1}}, kFirstLevel, {{}, {16, 16, 1}}};

DescriptorWrite uniform(VkBuffer buffer) { return {.buffer = buffer, .offset = kUsedOffset}; }

Use<Buffer> through(const std::string& shader, Grade grade, VkDeviceSize bytes, DescriptorWrite what,
                    Binding binding = {}) {
    return {"vkCmdDispatch of " + shader + " with flags " + std::to_string(binding.flags), grade, bytes,
            [=](App& app, Commands commands, const Buffer& buffer) mutable {
                what.buffer = buffer;
                what.offset = kUsedOffset;
                Kernel(app, shader, what, binding).dispatch(commands);
            }};
}

void draw_indices(App& app, Commands commands, VkBuffer indices, const std::function<void()>& draw) {
    in_pass(app, commands, [&] {
        vkCmdBindIndexBuffer(commands, indices, kUsedOffset - 8, VK_INDEX_TYPE_UINT16);
        draw();
    });
}

void read_through_template(App& app, Commands commands, const Buffer& buffer) {
    const Kernel kernel(app, "read_uniform.comp", uniform(app.buffer({.size = kUsedBufferSize})));
    const VkDescriptorUpdateTemplateEntry entry{0, 0, 1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER};
    const VkDescriptorUpdateTemplateCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                                    .descriptorUpdateEntryCount = 1,
                                                    .pDescriptorUpdateEntries = &entry,
                                                    .descriptorSetLayout = kernel.layout};
    VkDescriptorUpdateTemplate pattern = VK_NULL_HANDLE;
    check(vkCreateDescriptorUpdateTemplate(app.device, &info, nullptr, &pattern));
    const VkDescriptorBufferInfo data{buffer, kUsedOffset, VK_WHOLE_SIZE};
    vkUpdateDescriptorSetWithTemplate(app.device, kernel.set, pattern, &data);
    vkDestroyDescriptorUpdateTemplate(app.device, pattern, nullptr);
    kernel.dispatch(commands);
}

void read_through_copied_descriptor(App& app, Commands commands, const Buffer& buffer) {
    const Kernel kernel(app, "read_uniform.comp", uniform(buffer));
    VkDescriptorSet twin = app.descriptor_set(kernel.layout);
    const VkCopyDescriptorSet copy{VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, kernel.set, 0, 0, twin, 0, 0, 1};
    vkUpdateDescriptorSets(app.device, 0, nullptr, 1, &copy);
    app.dispatch(commands, kernel.pipeline, {twin});
}

void write_in_fragment_shader(App& app, Commands commands, const Buffer& buffer) {
    const Kernel kernel(app, "write_storage.comp", storage(buffer, kUsedOffset));
    in_pass(app, commands, [&] {
        app.bind(commands, app.graphics_pipeline(app.render_target(), {kernel.layout}, "write_storage.frag"),
                 {kernel.set});
        vkCmdDraw(commands, 3, 1, 0, 0);
    });
}

void draw_with_unused_vertices(App& app, Commands commands, const Buffer& buffer) {
    in_pass(app, commands, [&] {
        app.bind(commands, app.graphics_pipeline(app.render_target(), {}, "white.frag", "no_inputs.vert"));
        vkCmdBindVertexBuffers(commands, 0, 1, &buffer.handle, &kUsedOffset);
        vkCmdDraw(commands, 3, 1, 0, 0);
    });
}

void count_transform_feedback(App& app, Commands commands, const Buffer& buffer) {
    in_pass(app, commands, [&] {
        app.proc<PFN_vkCmdBeginTransformFeedbackEXT>("vkCmdBeginTransformFeedbackEXT")(commands, 0, 0, nullptr,
                                                                                       nullptr);
        app.proc<PFN_vkCmdEndTransformFeedbackEXT>("vkCmdEndTransformFeedbackEXT")(commands, 0, 1, &buffer.handle,
                                                                                   &kUsedOffset);
    });
}

void read_in_fragment_shader(App& app, Commands commands, const Buffer& buffer) {
    const Kernel kernel(app, "nothing.comp", uniform(buffer));
    in_pass(app, commands, [&] {
        app.bind(commands, app.graphics_pipeline(app.render_target(), {kernel.layout}, "read_uniform.frag"),
                 {kernel.set});
        vkCmdDraw(commands, 3, 1, 0, 0);
    });
}

void dispatch_indirectly(App& app, Commands commands, std::string_view shader, const DescriptorWrite& what) {
    const Kernel kernel(app, shader, what);
    app.bind(commands, kernel.pipeline, {kernel.set});
    vkCmdDispatchIndirect(commands, app.buffer(), 0);
}

void write_texels(App& app, Commands commands, const Buffer& buffer) {
    VkBufferView view = app.create(vkCreateBufferView, {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, buffer,
                                                        VK_FORMAT_R32_UINT, kUsedOffset, 16});
    VkDescriptorSetLayout layout = app.set_layout({{VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER}});
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = app.descriptor_set(layout),
                                     .descriptorCount = 1,
                                     .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
                                     .pTexelBufferView = &view};
    vkUpdateDescriptorSets(app.device, 1, &write, 0, nullptr);
    app.dispatch(commands, app.compute_pipeline("write_texels.comp", {layout}), {write.dstSet});
}

void run_pass_on(App& app, Commands commands, const Image& image, VkAttachmentLoadOp load, VkAttachmentStoreOp store) {
    const VkAttachmentDescription attachment{.format = ImageOptions{}.format,
                                             .samples = VK_SAMPLE_COUNT_1_BIT,
                                             .loadOp = load,
                                             .storeOp = store,
                                             .initialLayout = kGeneral,
                                             .finalLayout = kGeneral};
    const VkAttachmentReference color{0, kGeneral};
    const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
    VkRenderPass pass = app.create(
        vkCreateRenderPass, {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass});
    VkFramebuffer framebuffer = app.create(
        vkCreateFramebuffer, {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 1, &image.view, 16, 16, 1});
    app.begin_pass(commands, {image, pass, framebuffer, {16, 16}});
    vkCmdEndRenderPass(commands);
}

}  // namespace

Use<Buffer> pushed(const std::string& shader, Grade grade, VkDeviceSize bytes, uint32_t count) {
    return {"vkCmdDispatch of " + shader + " with pushed descriptors: " + std::to_string(count), grade, bytes,
            [=](App& app, Commands commands, const Buffer& buffer) {
                const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count,
                                                           VK_SHADER_STAGE_ALL};
                VkDescriptorSetLayout layout =
                    app.create(vkCreateDescriptorSetLayout,
                               {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                                VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 1, &binding});
                const Pipeline pipeline = app.compute_pipeline(shader, {layout});
                for (VkBuffer each : {app.buffer({.size = kUsedBufferSize}).handle, buffer.handle}) {
                    const std::vector<VkDescriptorBufferInfo> data(count, {each, kUsedOffset, VK_WHOLE_SIZE});
                    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                                     .descriptorCount = count,
                                                     .descriptorType = binding.descriptorType,
                                                     .pBufferInfo = data.data()};
                    app.proc<PFN_vkCmdPushDescriptorSetKHR>("vkCmdPushDescriptorSetKHR")(commands, pipeline.bind_point,
                                                                                         pipeline.layout, 0, 1, &write);
                }
                app.dispatch(commands, pipeline);
            }};
}

Kernel::Kernel(App& owner, std::string_view shader, const DescriptorWrite& what, Binding binding)
    : app(owner),
      layout(app.set_layout({{what.type, binding.flags, binding.count}})),
      pool(app.descriptor_pool()),
      set(app.descriptor_set(layout, pool)),
      pipeline(app.compute_pipeline(shader, {layout})) {
    app.write(set, what);
}

DescriptorWrite storage(VkBuffer buffer, VkDeviceSize offset) {
    return {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .buffer = buffer, .offset = offset};
}

DescriptorWrite sampled(App& app, VkImageView view) {
    return {.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .view = view, .sampler = app.sampler()};
}

VkImageView view_of(App& app, VkImage image, const VkImageSubresourceRange& range) {
    return app.create(vkCreateImageView, {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                          .image = image,
                                          .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                          .format = ImageOptions{}.format,
                                          .subresourceRange = range});
}

VkSemaphore exported_timeline(App& app) {
    const VkExportSemaphoreCreateInfo shared{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, nullptr,
                                             VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, &shared,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore gate = app.create(vkCreateSemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type});
    const VkSemaphoreGetFdInfoKHR get{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, gate,
                                      VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
    int file = -1;
    check(app.proc<PFN_vkGetSemaphoreFdKHR>("vkGetSemaphoreFdKHR")(app.device, &get, &file));
    gpu::close_descriptor(file);
    return gate;
}

void in_pass(App& app, Commands commands, const std::function<void()>& draw) {
    const RenderTarget target = app.render_target();
    const Buffer vertices = app.buffer();
    const VkDeviceSize start = 0;
    app.begin_pass(commands, target);
    app.bind(commands, app.graphics_pipeline(target));
    vkCmdBindVertexBuffers(commands, 0, 1, &vertices.handle, &start);
    draw();
    vkCmdEndRenderPass(commands);
}

void draw_vertices(App& app, Commands commands, VkBuffer vertices, VkDeviceSize offset, uint32_t first) {
    in_pass(app, commands, [&] {
        vkCmdBindVertexBuffers(commands, 0, 1, &vertices, &offset);
        vkCmdDraw(commands, 3, 1, first, 0);
    });
}

void copy_from(App& app, Commands commands, VkBuffer source, VkDeviceSize offset, VkDeviceSize size) {
    const VkBufferCopy region{offset, 0, size};
    vkCmdCopyBuffer(commands, source, app.buffer({.size = size}), 1, &region);
}

void clear(Commands commands, VkImage image, const VkImageSubresourceRange& range) {
    const VkClearColorValue black{};
    vkCmdClearColorImage(commands, image, kGeneral, &black, 1, &range);
}

void clear_for_present(App& app, Commands commands, VkImage image) {
    app.barrier(commands, {.image = image, .old_layout = VK_IMAGE_LAYOUT_UNDEFINED});
    clear(commands, image);
    app.barrier(commands, {.image = image, .new_layout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR});
}

void render_to(Commands commands, VkImageView view, VkAttachmentLoadOp load, VkAttachmentStoreOp store, VkRect2D area) {
    const VkRenderingAttachmentInfo color{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                          .imageView = view,
                                          .imageLayout = kGeneral,
                                          .loadOp = load,
                                          .storeOp = store};
    const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, area, 1, 0, 1, &color};
    vkCmdBeginRendering(commands, &info);
    vkCmdEndRendering(commands);
}

std::vector<Use<Buffer>> buffer_reads() {
    return {
        {"vkCmdCopyBuffer", Exact, 16,
         [](App& app, Commands c, const Buffer& b) { copy_from(app, c, b, kUsedOffset); }},
        {"vkCmdCopyBuffer2", Exact, 16,
         [](App& app, Commands c, const Buffer& b) {
             const VkBufferCopy2 region{VK_STRUCTURE_TYPE_BUFFER_COPY_2, nullptr, kUsedOffset, 0, 16};
             const VkCopyBufferInfo2 info{VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2, nullptr, b, app.buffer(), 1, &region};
             vkCmdCopyBuffer2(c, &info);
         }},
        {"vkCmdCopyBuffer in a secondary", Exact, 16,
         [](App& app, Commands c, const Buffer& b) {
             Commands inner = app.record([&](Commands s) { copy_from(app, s, b, kUsedOffset); }, {.secondary = true});
             vkCmdExecuteCommands(c, 1, &inner);
         }},
        {"vkCmdCopyBufferToImage", Exact, 64,
         [](App& app, Commands c, const Buffer& b) {
             vkCmdCopyBufferToImage(c, b, app.image(), kGeneral, 1, &kOneRow);
         }},
        {"vkCmdDraw", Exact, 48,
         [](App& app, Commands c, const Buffer& b) { draw_vertices(app, c, b, kUsedOffset - 32, 2); }},
        {"vkCmdDrawIndexed", Exact, 12,
         [](App& app, Commands c, const Buffer& b) {
             draw_indices(app, c, b, [&] { vkCmdDrawIndexed(c, 6, 1, 4, 0, 0); });
         }},
        {"vkCmdDrawIndirect", Exact, 32,
         [](App& app, Commands c, const Buffer& b) {
             in_pass(app, c, [&] { vkCmdDrawIndirect(c, b, kUsedOffset, 2, 16); });
         }},
        {"vkCmdDrawIndexedIndirect", Exact, 20,
         [](App& app, Commands c, const Buffer& b) {
             draw_indices(app, c, app.buffer(), [&] { vkCmdDrawIndexedIndirect(c, b, kUsedOffset, 1, 0); });
         }},
        {"vkCmdDispatchIndirect", Exact, 12,
         [](App& app, Commands c, const Buffer& b) {
             app.bind(c, app.compute_pipeline());
             vkCmdDispatchIndirect(c, b, kUsedOffset);
         }},
        through("read_uniform.comp", Exact, 16, {}),
        through("read_nested.comp", Exact, 80, {}),
        through("read_storage.comp", Exact, 16, storage({})),
        pushed("read_storage.comp", Exact, 16),
        {"vkCmdDispatch with a dynamic offset", Exact, 16,
         [](App& app, Commands c, const Buffer& b) {
             Kernel(app, "read_uniform.comp",
                    {.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, .buffer = b, .range = 64})
                 .dispatch(c, {kUsedOffset});
         }},
        {"vkCmdDispatch after a template update", Exact, 16, read_through_template},
        {"vkCmdDispatch with a copied descriptor", Exact, 16, read_through_copied_descriptor},
        through("read_array.comp", Exact, 16, storage({})),
        through("read_uniform.comp", Exact, 16, {}, {.flags = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT}),
        {"vkCmdDraw with a fragment shader", Likely, 16, read_in_fragment_shader},
        {"vkCmdDispatchIndirect with a descriptor", Likely, 16,
         [](App& app, Commands c, const Buffer& b) { dispatch_indirectly(app, c, "read_uniform.comp", uniform(b)); }},
    };
}

std::vector<Use<Buffer>> buffer_writes() {
    return {
        {"vkCmdEndTransformFeedbackEXT", Exact, 4, count_transform_feedback},
        {"vkCmdFillBuffer", Exact, 16,
         [](App&, Commands c, const Buffer& b) { vkCmdFillBuffer(c, b, kUsedOffset, 16, 1); }},
        {"vkCmdUpdateBuffer", Exact, 8,
         [](App&, Commands c, const Buffer& b) { vkCmdUpdateBuffer(c, b, kUsedOffset, 8, "8 bytes"); }},
        {"vkCmdCopyBuffer", Exact, 16,
         [](App& app, Commands c, const Buffer& b) {
             const VkBufferCopy region{0, kUsedOffset, 16};
             vkCmdCopyBuffer(c, app.buffer(), b, 1, &region);
         }},
        {"vkCmdCopyImageToBuffer", Exact, 64,
         [](App& app, Commands c, const Buffer& b) {
             vkCmdCopyImageToBuffer(c, app.image(), kGeneral, b, 1, &kOneRow);
         }},
        through("write_storage.comp", Exact, 16, storage({})),
        pushed("write_storage.comp", Exact, 16),
        through("count.comp", Exact, 4, storage({})),
        through("write_array.comp", Exact, 4, storage({})),
        pushed("write_array.comp", Exact, 4),
        through("write_storage.comp", Exact, 16, storage({}), {.flags = kBindless}),
        {"vkCmdDispatch with a storage texel buffer", Exact, 4, write_texels},
        {"vkCmdDraw with a fragment shader", Likely, 16, write_in_fragment_shader},
        {"vkCmdDispatchIndirect with a descriptor", Likely, 16,
         [](App& app, Commands c, const Buffer& b) {
             dispatch_indirectly(app, c, "write_storage.comp", storage(b, kUsedOffset));
         }},
    };
}

std::vector<Use<Buffer>> unplaced_buffer_reads() {
    return {
        through("read_anywhere.comp", Exact, 0, storage({})),
        {"vkCmdDrawIndexed for its vertices", Exact, 0,
         [](App& app, Commands c, const Buffer& b) {
             draw_indices(app, c, app.buffer({.size = kUsedBufferSize}), [&] {
                 vkCmdBindVertexBuffers(c, 0, 1, &b.handle, &kUsedOffset);
                 vkCmdDrawIndexed(c, 3, 1, 0, 0, 0);
             });
         }},
        {"vkCmdDrawIndirect for its vertices", Likely, 0,
         [](App& app, Commands c, const Buffer& b) {
             in_pass(app, c, [&] {
                 vkCmdBindVertexBuffers(c, 0, 1, &b.handle, &kUsedOffset);
                 vkCmdDrawIndirect(c, app.buffer(), 0, 1, 0);
             });
         }},
        {"vkCmdDrawIndirectCount for its arguments", Likely, 0,
         [](App& app, Commands c, const Buffer& b) {
             in_pass(app, c, [&] { vkCmdDrawIndirectCount(c, b, kUsedOffset, app.buffer(), 0, 4, 16); });
         }},
        {"vkCmdDrawIndexedIndirect for its indices", Likely, 0,
         [](App& app, Commands c, const Buffer& b) {
             draw_indices(app, c, b, [&] { vkCmdDrawIndexedIndirect(c, app.buffer(), 0, 1, 0); });
         }},
    };
}

std::vector<Use<Buffer>> possible_buffer_reads() {
    return {
        {"a vertex attribute that the shader does not use", Possible, 0, draw_with_unused_vertices},
        through("nothing.comp", Possible, 0, {}),
        through("never_called.comp", Possible, 0, storage({})),
        through("maybe_read.comp", Possible, 0, storage({})),
        pushed("never_called.comp", Possible, 0),
        {"a set bound and never dispatched", Possible, 0,
         [](App& app, Commands c, const Buffer& b) {
             const Kernel kernel(app, "read_uniform.comp", uniform(b));
             app.bind(c, kernel.pipeline, {kernel.set});
         }},
        {"a dispatch of no groups", Possible, 0,
         [](App& app, Commands c, const Buffer& b) {
             const Kernel kernel(app, "read_uniform.comp", uniform(b));
             app.bind(c, kernel.pipeline, {kernel.set});
             vkCmdDispatch(c, 1, 0, 1);
         }},
        {"the vertices of empty draws", Possible, 0,
         [](App& app, Commands c, const Buffer& b) {
             draw_indices(app, c, app.buffer({.size = kUsedBufferSize}), [&] {
                 vkCmdBindVertexBuffers(c, 0, 1, &b.handle, &kUsedOffset);
                 vkCmdDraw(c, 0, 1, 0, 0);
                 vkCmdDraw(c, 3, 0, 0, 0);
                 vkCmdDrawIndexed(c, 0, 1, 0, 0, 0);
             });
         }},
        {"a vertex binding that the pipeline lacks", Possible, 0,
         [](App& app, Commands c, const Buffer& b) {
             in_pass(app, c, [&] {
                 vkCmdBindVertexBuffers(c, 1, 1, &b.handle, &kUsedOffset);
                 vkCmdDraw(c, 3, 1, 0, 0);
             });
         }},
        {"the indices of a plain draw", Possible, 0,
         [](App& app, Commands c, const Buffer& b) { draw_indices(app, c, b, [&] { vkCmdDraw(c, 9, 1, 0, 0); }); }},
    };
}

std::vector<Use<Buffer>> possible_buffer_writes() {
    return {
        through("maybe_write.comp", Possible, 0, storage({})),
        through("write_any_entry.comp", Possible, 0, storage({}), {.flags = kBindless, .count = 100}),
        pushed("maybe_write.comp", Possible, 0),
        pushed("write_any_entry.comp", Possible, 0, 2),
    };
}

std::vector<Use<Image>> image_reads() {
    return {
        {"vkCmdCopyImage", Exact, 0,
         [](App& app, Commands c, const Image& i) {
             vkCmdCopyImage(c, i, kGeneral, app.image(), kGeneral, 1, &kImageCopy);
         }},
        {"vkCmdBlitImage", Exact, 0,
         [](App& app, Commands c, const Image& i) {
             vkCmdBlitImage(c, i, kGeneral, app.image(), kGeneral, 1, &kBlit, VK_FILTER_NEAREST);
         }},
        {"vkCmdCopyImageToBuffer", Exact, 0,
         [](App& app, Commands c, const Image& i) {
             vkCmdCopyImageToBuffer(c, i, kGeneral, app.buffer({.size = 1024}), 1, &kAllRows);
         }},
        {"vkCmdBeginRenderPass", Exact, 0,
         [](App& app, Commands c, const Image& i) {
             run_pass_on(app, c, i, VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_STORE_OP_NONE);
         }},
        {"vkCmdBeginRendering", Exact, 0,
         [](App&, Commands c, const Image& i) {
             render_to(c, i.view, VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_STORE_OP_NONE);
         }},
        {"vkCmdDispatch", Exact, 0,
         [](App& app, Commands c, const Image& i) { Kernel(app, "sample.comp", sampled(app, i.view)).dispatch(c); }},
    };
}

std::vector<Use<Image>> image_writes() {
    return {
        {"vkCmdClearColorImage", Exact, 0,
         [](App&, Commands c, const Image& i) {
             clear(c, i, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
         }},
        {"vkCmdCopyImage", Exact, 0,
         [](App& app, Commands c, const Image& i) {
             vkCmdCopyImage(c, app.image(), kGeneral, i, kGeneral, 1, &kImageCopy);
         }},
        {"vkCmdBlitImage", Exact, 0,
         [](App& app, Commands c, const Image& i) {
             vkCmdBlitImage(c, app.image(), kGeneral, i, kGeneral, 1, &kBlit, VK_FILTER_NEAREST);
         }},
        {"vkCmdCopyBufferToImage", Exact, 0,
         [](App& app, Commands c, const Image& i) {
             vkCmdCopyBufferToImage(c, app.buffer({.size = 1024}), i, kGeneral, 1, &kAllRows);
         }},
        {"vkCmdBeginRenderPass", Exact, 0,
         [](App& app, Commands c, const Image& i) {
             run_pass_on(app, c, i, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_STORE_OP_STORE);
         }},
        {"vkCmdBeginRendering", Exact, 0,
         [](App&, Commands c, const Image& i) {
             render_to(c, i.view, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_STORE_OP_STORE);
         }},
    };
}

const LoggedSide& side_of(const LoggedFinding& finding, std::string_view command) {
    for (const LoggedSide& side : finding.sides) {
        if (side.command == command.substr(0, command.find(' '))) return side;
    }
    ADD_FAILURE() << "no side for " << command;
    static const LoggedSide missing;
    return missing;
}

void expect_mentions(const LoggedFinding& finding, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) EXPECT_TRUE(finding.mentions(text)) << "no mention of " << text;
}

int line_of(const LoggedSide& side) { return side.stack.empty() ? 0 : side.stack.front().line; }

}  // namespace fencepost::test
