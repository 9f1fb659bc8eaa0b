#include "script.h"

#include <utility>

namespace fencepost::test {
namespace {

constexpr VkExtent2D kExtent{16, 16};

uint32_t count(const auto& items) { return static_cast<uint32_t>(items.size()); }

VkBufferImageCopy region_of(const Texels& texels) {
    const auto [offset, extent] = texels.area;
    return {0,
            0,
            0,
            {texels.aspect, texels.level, texels.layer, 1},
            {offset.x, offset.y, 0},
            {extent.width, extent.height, 1}};
}

VkRenderingAttachmentInfo info_of(const Attachment& attachment, VkResolveModeFlagBits mode) {
    return {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
            nullptr,
            attachment.view,
            attachment.layout,
            attachment.resolve ? mode : VK_RESOLVE_MODE_NONE,
            attachment.resolve,
            kGeneral,
            attachment.load,
            attachment.store};
}

VkRenderPass create_render_pass(App& app, const RenderPass& pass) {
    std::vector<VkAttachmentDescription> attachments;
    attachments.reserve(pass.attachments.size());
    for (const Attachment& each : pass.attachments) {
        attachments.push_back({each.flags, ImageOptions{}.format, each.samples, each.load, each.store, kLoadAnything,
                               kStoreAnything, each.initial_layout, each.final_layout});
    }
    std::vector<VkAttachmentReference> references;
    references.reserve(3 * pass.subpasses.size());
    const auto refer_to = [&](uint32_t index, std::optional<VkImageLayout> layout = {}) {
        references.push_back(
            {index, index == VK_ATTACHMENT_UNUSED ? kGeneral : layout.value_or(pass.attachments[index].layout)});
        return &references.back();
    };
    std::vector<VkSubpassDescription> subpasses;
    subpasses.reserve(pass.subpasses.size());
    for (const Subpass& each : pass.subpasses) {
        subpasses.push_back({0, VK_PIPELINE_BIND_POINT_GRAPHICS, 1, refer_to(each.input, each.input_layout), 1,
                             refer_to(each.color), refer_to(each.resolve)});
    }
    std::vector<VkSubpassDependency> dependencies;
    dependencies.reserve(pass.dependencies.size());
    for (const auto& [first, source, second, destination] : pass.dependencies) {
        dependencies.push_back({first, second, static_cast<VkFlags>(source.stages),
                                static_cast<VkFlags>(destination.stages), static_cast<VkFlags>(source.access),
                                static_cast<VkFlags>(destination.access),
                                first == second ? VkFlags{VK_DEPENDENCY_BY_REGION_BIT} : 0});
    }
    return app.create(vkCreateRenderPass,
                      {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, count(attachments), attachments.data(),
                       count(subpasses), subpasses.data(), count(dependencies), dependencies.data()});
}

}  // namespace

DescriptorWrite storage_image(VkImageView view) { return {.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = view}; }

DescriptorWrite input(VkImageView view) { return {.type = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .view = view}; }

std::vector<uint32_t> words_of(VkDeviceAddress address) {
    return {static_cast<uint32_t>(address), static_cast<uint32_t>(address >> 32)};
}

bool Script::add(const char* suite, const char* name, const char* file, int line, ScenarioOptions options,
                 const std::string& verdict, Script* (*factory)()) noexcept {
    const ScenarioOptions defaults;
    if (options.speeds == defaults.speeds) options.speeds = kLate;
    if (options.apis == defaults.apis) options.apis = kBothApis;
    return Scenario::add(suite, name, file, line, options, [=] {
        Script* script = factory();
        script->buggy = !verdict.empty();
        script->verdict = verdict;
        return script;
    });
}

void Script::TestBody() {
    program();
    const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
    if (!HasFailure()) verify(test.file(), test.line());
}

LoggedFinding Script::verify(const char* file, int line) {
    finish();
    for (const LoggedFinding& finding : findings()) {
        if (finding.rule == kUnproved && !tolerates_unproved && verdict != note(kUnproved)) {
            ADD_FAILURE_AT(file, line) << "unexpected: " << note(kUnproved) << ": " << finding.message;
        }
    }
    if (buggy) return expect_findings({verdict}, file, line).front();
    expect_silent(file, line);
    return {};
}

VkCommandBuffer Script::commands() {
    if (!open_) check(begin(open_ = command_buffer({.queue = queue_})));
    return open_;
}

void Script::flush(const Batch& batch, VkQueue queue) {
    Batch whole = batch;
    if (open_) {
        check(vkEndCommandBuffer(open_));
        whole.commands.push_back(std::exchange(open_, VK_NULL_HANDLE));
    }
    const bool empty = whole.commands.empty() && whole.waits.empty() && whole.signals.empty() && !whole.fence;
    if (!empty) check(submit(queue_ ? queue_ : graphics, whole));
    if (queue) queue_ = queue;
}

void Script::finish() {
    if (!device) return;
    flush();
    check(vkDeviceWaitIdle(device));
    queue_ = VK_NULL_HANDLE;
}

void Script::in_secondary(const std::function<void()>& body) {
    VkCommandBuffer outer = commands();
    VkCommandBuffer inner = record(
        [&](VkCommandBuffer secondary) {
            open_ = secondary;
            body();
        },
        {.queue = queue_, .secondary = true});
    open_ = outer;
    vkCmdExecuteCommands(outer, 1, &inner);
}

void Script::sync(Scope source, Scope destination, Barrier of) {
    of.source = source.stages;
    of.source_access = source.access;
    of.destination = destination.stages;
    of.destination_access = destination.access;
    barrier(commands(), of);
}

void Script::transition(VkImage image, VkImageLayout from, VkImageLayout to, Scope source, Scope destination) {
    sync(source, destination, {.image = image, .old_layout = from, .new_layout = to});
}

void Script::overwrite(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
    vkCmdFillBuffer(commands(), buffer, offset, size, 0);
}

void Script::copy_out(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
    copy_from(*this, commands(), buffer, offset, size);
}

void Script::overwrite(VkImage image, const Texels& texels) {
    const VkBufferImageCopy region = region_of(texels);
    vkCmdCopyBufferToImage(commands(), buffer({.size = 1024}), image, texels.layout, 1, &region);
}

void Script::copy_out(VkImage image, const Texels& texels) {
    const VkBufferImageCopy region = region_of(texels);
    vkCmdCopyImageToBuffer(commands(), image, texels.layout, buffer({.size = 1024}), 1, &region);
}

void Script::blit(VkImage from, VkImage to) {
    const VkImageBlit region{kFirstLevel, {{}, {16, 16, 1}}, kFirstLevel, {{}, {16, 16, 1}}};
    vkCmdBlitImage(commands(), from, kGeneral, to, kGeneral, 1, &region, VK_FILTER_NEAREST);
}

void Script::resolve(VkImage from, VkImage to) {
    const VkImageResolve region{kFirstLevel, {}, kFirstLevel, {}, {16, 16, 1}};
    vkCmdResolveImage(commands(), from, kGeneral, to, kGeneral, 1, &region);
}

Table Script::set_of(const std::vector<DescriptorWrite>& bindings) {
    std::vector<Binding> types;
    types.reserve(bindings.size());
    for (const DescriptorWrite& binding : bindings) types.push_back({binding.type});
    Table result{set_layout(types)};
    result.set = descriptor_set(result.layout);
    uint32_t number = 0;
    for (DescriptorWrite binding : bindings) {
        binding.binding = number++;
        write(result.set, binding);
    }
    return result;
}

void Script::bind_shader(std::string_view file, const std::vector<DescriptorWrite>& bindings,
                         const std::vector<uint32_t>& pushed, const VkSpecializationInfo* constants) {
    const auto [layout, set] = set_of(bindings);
    const Pipeline pipeline = compute_pipeline(file, {layout}, constants);
    bind(commands(), pipeline, {set});
    if (!pushed.empty()) push(commands(), pipeline, pushed);
}

void Script::run_shader(std::string_view file, const std::vector<DescriptorWrite>& bindings,
                        const std::vector<uint32_t>& pushed, const VkSpecializationInfo* constants) {
    bind_shader(file, bindings, pushed, constants);
    vkCmdDispatch(commands(), 1, 1, 1);
}

Table Script::table(std::vector<DescriptorWrite> entries) {
    constexpr VkDescriptorBindingFlags kBindless = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT |
                                                   VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
                                                   VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT;
    Table result{set_layout({{entries.front().type, kBindless, 100}})};
    result.set = descriptor_set(result.layout);
    for (uint32_t element = 0; element < entries.size(); ++element) {
        entries[element].element = element;
        write(result.set, entries[element]);
    }
    return result;
}

void Script::run_shader_on(const Table& table, std::string_view file, uint32_t entry) {
    const Pipeline pipeline = compute_pipeline(file, {table.layout});
    push(commands(), pipeline, {entry});
    dispatch(commands(), pipeline, {table.set});
}

void Script::render(const Rendering& rendering, const std::function<void()>& body) {
    const VkRenderingAttachmentInfo color = info_of(rendering.color, VK_RESOLVE_MODE_AVERAGE_BIT);
    const VkRenderingAttachmentInfo depth = info_of(rendering.depth, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT);
    pass_ = {.colors = color.imageView ? 1U : 0U, .view_mask = rendering.view_mask};
    if (depth.imageView) pass_.depth_format = (rendering.stencil ? kDepthStencilImage : kDepthImage).format;
    const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO,
                               nullptr,
                               rendering.flags,
                               {{}, kExtent},
                               1,
                               rendering.view_mask,
                               pass_.colors,
                               &color,
                               depth.imageView ? &depth : nullptr,
                               rendering.stencil ? &depth : nullptr};
    vkCmdBeginRendering(commands(), &info);
    if (body) body();
    vkCmdEndRendering(commands());
}

void Script::render_pass(const RenderPass& pass, const std::function<void()>& body) {
    pass_ = {.render_pass = create_render_pass(*this, pass)};
    std::vector<VkImageView> views;
    views.reserve(pass.attachments.size());
    for (const Attachment& attachment : pass.attachments) views.push_back(attachment.view);
    VkFramebuffer framebuffer =
        create(vkCreateFramebuffer, {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass_.render_pass,
                                     count(views), views.data(), kExtent.width, kExtent.height, 1});
    const std::vector<VkClearValue> black(views.size());
    const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                     nullptr,
                                     pass_.render_pass,
                                     framebuffer,
                                     {{}, kExtent},
                                     count(black),
                                     black.data()};
    vkCmdBeginRenderPass(commands(), &info, VK_SUBPASS_CONTENTS_INLINE);
    if (body) body();
    vkCmdEndRenderPass(commands());
}

void Script::render_elsewhere(const std::function<void()>& body) { render({.color = {image().view}}, body); }

void Script::next_subpass() {
    vkCmdNextSubpass(commands(), VK_SUBPASS_CONTENTS_INLINE);
    ++pass_.subpass;
}

void Script::prepare_draw(GraphicsOptions options, const std::vector<DescriptorWrite>& bindings) {
    const auto [layout, set] = set_of(bindings);
    options.sets = {layout};
    options.render_pass = pass_.render_pass;
    options.subpass = pass_.subpass;
    options.colors = pass_.colors;
    options.depth_format = pass_.depth_format;
    options.view_mask = pass_.view_mask;
    bind(commands(), graphics_pipeline(options), {set});
    bind_vertices(buffer());
}

void Script::draw(const GraphicsOptions& options, const std::vector<DescriptorWrite>& bindings) {
    prepare_draw(options, bindings);
    vkCmdDraw(commands(), 3, 1, 0, 0);
}

void Script::bind_vertices(VkBuffer buffer, VkDeviceSize offset) {
    vkCmdBindVertexBuffers(commands(), 0, 1, &buffer, &offset);
}

}  // namespace fencepost::test
