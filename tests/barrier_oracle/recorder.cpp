#include "barrier_oracle/recorder.h"

namespace fencepost::barrier_oracle {
namespace {

using test::check;

VkImageSubresourceLayers layers_of(const Place& place) {
    return {subresources_of(place).aspectMask, place.level, place.first, place.count};
}

VkExtent3D extent_of(const Place& place) {
    const uint32_t size = kImageSize >> place.level;
    return {place.half == Half::Both ? size : size / 2, size, 1};
}

VkOffset3D corner_of(const Place& place) { return {place.half == Half::Right ? int32_t{kImageSize / 2} : 0, 0, 0}; }

VkOffset3D far_corner_of(const Place& place) {
    const VkExtent3D extent = extent_of(place);
    return {corner_of(place).x + static_cast<int32_t>(extent.width), static_cast<int32_t>(extent.height), 1};
}

// Both spellings of "to the end" should occur.
VkDeviceSize size_or_rest(const Place& blocks) {
    return blocks.first + blocks.count == kBlocks && blocks.count % 2 == 0 ? VK_WHOLE_SIZE : size_of(blocks);
}

VkImageSubresourceRange subresources_or_rest(const Place& place) {
    VkImageSubresourceRange range = subresources_of(place);
    if (place.level + place.levels == levels_of(place.resource)) range.levelCount = VK_REMAINING_MIP_LEVELS;
    if (place.first == 1) range.layerCount = VK_REMAINING_ARRAY_LAYERS;
    return range;
}

template <typename Global, typename Buffer, typename Image>
struct Barriers {
    Global blank_global;
    Buffer blank_buffer;
    Image blank_image;
    std::vector<Global> globals;
    std::vector<Buffer> buffers;
    std::vector<Image> images;
};

// Advice tells barriers apart by their call stacks, so this spells a number in calls from two lines.
// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] void through_stack(int number, const std::function<void()>& record) {
    [[maybe_unused]] volatile int line = 0;  // keeps an optimizer from merging the calls
    if (number == 0) return record();
    if (number % 2 == 0) {
        through_stack(number / 2, record);
        line = 1;
    } else {
        through_stack(number / 2, record);
        line = 2;
    }
}

}  // namespace

std::vector<VkCommandBuffer> Recorder::record_batch(int batch) {
    queue_ = program_.commands[batch].queue;
    pool_ = program_.compute_family && queue_ == 1 ? objects_.fixtures.compute_pool : objects_.fixtures.graphics_pool;
    for (int index = batch + 1, end = program_.end_of_batch(batch); index < end; ++index) record(index);
    end_secondary();
    if (!primaries_.empty()) check(vkEndCommandBuffer(current()));
    return std::exchange(primaries_, {});
}

VkCommandBuffer Recorder::record_initial_layouts() {
    Command barrier{Kind::Barrier};
    for (uint8_t each = ImageA; each < NoResource; ++each) {
        const VkImageLayout layout = program_.initial_layouts[each];
        if (layout == kUndefined || !objects_.has_image(Resource{each})) continue;
        barrier.dependencies.push_back({.place = whole(Resource{each}), .new_layout = layout});
    }
    if (barrier.dependencies.empty()) return VK_NULL_HANDLE;
    pool_ = objects_.fixtures.graphics_pool;
    begin_primary();
    synchronize_2(Kind::Barrier, barrier);
    check(vkEndCommandBuffer(current()));
    return std::exchange(primaries_, {}).back();
}

void Recorder::begin_primary() {
    if (!primaries_.empty()) check(vkEndCommandBuffer(primaries_.back()));
    primaries_.push_back(objects_.command_buffer(pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY));
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage()};
    check(vkBeginCommandBuffer(primaries_.back(), &info));
}

void Recorder::begin_secondary() {
    VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferInheritanceRenderingInfo rendering{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO};
    VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage(), &inheritance};
    VkFormat color_format = VK_FORMAT_UNDEFINED;
    if (pass_) {
        const Subpass& uses = pass_->subpass(subpass_);
        info.flags |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
        inheritance.renderPass = pass_->render_pass;
        inheritance.subpass = subpass_;
        if (is_dynamic()) inheritance.pNext = &rendering;
        color_format = pass_->format(uses.color);
        rendering.flags = rendering_flags_;
        rendering.colorAttachmentCount = uses.color != kNone;
        rendering.pColorAttachmentFormats = &color_format;
        rendering.depthAttachmentFormat = pass_->format(uses.depth);
        rendering.rasterizationSamples = pass_->samples(subpass_);
    }
    secondary_ = objects_.command_buffer(pool_, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    check(vkBeginCommandBuffer(secondary_, &info));
}

void Recorder::end_secondary() {
    if (!secondary_) return;
    check(vkEndCommandBuffer(secondary_));
    call_(vkCmdExecuteCommands, primaries_.back(), 1, &secondary_);
    secondary_ = VK_NULL_HANDLE;
}

void Recorder::choose_command_buffer(const Command& command) {
    if (pass_) {
        if (!has_secondary_contents()) return;
        if (command.begins_command_buffer) end_secondary();
        if (!secondary_) begin_secondary();
        return;
    }
    const bool wants_secondary = command.in_secondary && command.kind != Kind::BeginPass;
    if (!wants_secondary || command.begins_command_buffer) end_secondary();
    if (primaries_.empty() || command.begins_command_buffer) begin_primary();
    if (wants_secondary && !secondary_) begin_secondary();
}

void Recorder::begin_label(const Command& command) {
    const std::string text = '#' + std::to_string(command.id);
    const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, text.c_str()};
    objects_.fixtures.begin_label(current(), &label);
}

void Recorder::record(int index) {
    const Command& command = program_.commands[index];
    if (command.ends_subpass() || command.kind == Kind::SuspendAndResume) {
        if (has_secondary_contents()) end_secondary();
        if (command.kind == Kind::SuspendAndResume) return suspend_and_resume(index);
        return command.kind == Kind::EndPass ? end_pass() : next_subpass();
    }
    choose_command_buffer(command);
    begin_label(command);
    if (command.begins_pass()) return begin_pass(index);
    through_stack(command.kind == Kind::Barrier ? command.id : 0, [&] { record_labelled(command); });
    end_label();
}

void Recorder::record_labelled(const Command& command) {
    static constexpr std::array<char, kBlocks * kBlockBytes> kZeros{};
    const Fixtures& fixtures = objects_.fixtures;
    const Place& to = command.to;
    switch (command.kind) {
        case Kind::Copy:
            return copy(command);
        case Kind::Blit:
        case Kind::Resolve:
            return blit_or_resolve(command);
        case Kind::Fill:
            return call_(vkCmdFillBuffer, current(), objects_.buffer(to.resource), offset_of(to), size_or_rest(to), 0);
        case Kind::Update:
            return call_(vkCmdUpdateBuffer, current(), objects_.buffer(to.resource), offset_of(to), size_of(to),
                         kZeros.data());
        case Kind::Clear:
            return clear(command);
        case Kind::ReadStorage:
            return dispatch(fixtures.read_storage, Binding::Storage, command.from, kUndefined);
        case Kind::WriteStorage:
            return dispatch(fixtures.write_storage, Binding::Storage, to, kUndefined);
        case Kind::ReadUniform:
            return dispatch(fixtures.read_uniform, Binding::Uniform, command.from, kUndefined);
        case Kind::Sample:
            return dispatch(fixtures.sample, Binding::Sampled, command.from, command.from_layout);
        case Kind::Draw:
            return draw(command);
        case Kind::ClearAttachments:
            return clear_attachments(command.draw);
        default:
            const Command& holder =
                command.kind == Kind::SetEvent ? program_.commands[program_.index_of(command.wait)] : command;
            return program_.version_2 ? synchronize_2(command.kind, holder) : synchronize_1(command.kind, holder);
    }
}

void Recorder::copy(const Command& command) {
    const Place& from = command.from;
    const Place& to = command.to;
    if (is_buffer(from.resource) && is_buffer(to.resource)) {
        const VkBufferCopy region{offset_of(from), offset_of(to), size_of(from)};
        call_(vkCmdCopyBuffer, current(), objects_.buffer(from.resource), objects_.buffer(to.resource), 1, &region);
    } else if (is_buffer(from.resource)) {
        const VkBufferImageCopy region{offset_of(from), 0, 0, layers_of(to), corner_of(to), extent_of(to)};
        call_(vkCmdCopyBufferToImage, current(), objects_.buffer(from.resource), objects_.image(to.resource),
              command.to_layout, 1, &region);
    } else if (is_buffer(to.resource)) {
        const VkBufferImageCopy region{offset_of(to), 0, 0, layers_of(from), corner_of(from), extent_of(from)};
        call_(vkCmdCopyImageToBuffer, current(), objects_.image(from.resource), command.from_layout,
              objects_.buffer(to.resource), 1, &region);
    } else {
        const VkImageCopy region{layers_of(from), corner_of(from), layers_of(to), corner_of(to), extent_of(from)};
        call_(vkCmdCopyImage, current(), objects_.image(from.resource), command.from_layout,
              objects_.image(to.resource), command.to_layout, 1, &region);
    }
}

void Recorder::blit_or_resolve(const Command& command) {
    const Place& from = command.from;
    const Place& to = command.to;
    VkImage source = objects_.image(from.resource);
    VkImage destination = objects_.image(to.resource);
    if (command.kind == Kind::Blit) {
        const VkImageBlit region{
            layers_of(from), {corner_of(from), far_corner_of(from)}, layers_of(to), {corner_of(to), far_corner_of(to)}};
        call_(vkCmdBlitImage, current(), source, command.from_layout, destination, command.to_layout, 1, &region,
              VK_FILTER_NEAREST);
    } else {
        const VkImageResolve region{layers_of(from), {}, layers_of(to), {}, extent_of(from)};
        call_(vkCmdResolveImage, current(), source, command.from_layout, destination, command.to_layout, 1, &region);
    }
}

void Recorder::clear(const Command& command) {
    const VkClearValue black{};
    const VkImageSubresourceRange range = subresources_or_rest(command.to);
    VkImage image = objects_.image(command.to.resource);
    if (is_depth(command.to.resource)) {
        call_(vkCmdClearDepthStencilImage, current(), image, command.to_layout, &black.depthStencil, 1, &range);
    } else {
        call_(vkCmdClearColorImage, current(), image, command.to_layout, &black.color, 1, &range);
    }
}

void Recorder::dispatch(const test::Pipeline& pipeline, Binding binding, const Place& place, VkImageLayout layout) {
    objects_.app.bind(current(), pipeline, {objects_.set(binding, place, layout)});
    call_(vkCmdDispatch, current(), 1, 1, 1);
}

void Recorder::draw(const Command& command) {
    const Draw& draw = command.draw;
    const Binding binding = draw.reads_input ? Binding::Input : Binding::Sampled;
    std::vector<VkDescriptorSet> sets;
    if (command.from) sets.push_back(objects_.set(binding, command.from, command.from_layout));
    if (draw.reads_input) {
        const Subpass& uses = pass_->subpass(subpass_);
        const Place& place = pass_->begin.attachments[uses.input].place;
        sets.push_back(objects_.set(binding, place, uses.layout_of(uses.input, place.resource)));
    }
    objects_.app.bind(
        current(),
        {pass_->pipeline(subpass_, command), objects_.fixtures.pipeline_layouts[static_cast<size_t>(binding)],
         VK_PIPELINE_BIND_POINT_GRAPHICS},
        sets);
    if (draw.feed == Feed::Nothing) return call_(vkCmdDraw, current(), 3, 1, 0, 0);
    VkBuffer buffer = objects_.buffer(draw.fed_from.resource);
    const auto offset = static_cast<uint32_t>(offset_of(draw.fed_from));
    const auto size = static_cast<uint32_t>(size_of(draw.fed_from));
    const VkDeviceSize start = 0;
    if (draw.feed == Feed::Vertices) {
        vkCmdBindVertexBuffers(current(), 0, 1, &buffer, &start);
        call_(vkCmdDraw, current(), size / kRecordBytes, 1, offset / kRecordBytes, 0);
    } else if (draw.feed == Feed::Indices) {
        vkCmdBindIndexBuffer(current(), buffer, start, VK_INDEX_TYPE_UINT32);
        call_(vkCmdDrawIndexed, current(), size / sizeof(uint32_t), 1, offset / sizeof(uint32_t), 0, 0);
    } else {
        call_(vkCmdDrawIndirect, current(), buffer, offset, size / kRecordBytes, kRecordBytes);
    }
}

void Recorder::clear_attachments(const Draw& draw) {
    std::vector<VkClearAttachment> attachments;
    if (draw.writes_color) attachments.push_back({VK_IMAGE_ASPECT_COLOR_BIT});
    if (draw.writes_depth) attachments.push_back({VK_IMAGE_ASPECT_DEPTH_BIT});
    const VkClearRect rectangle{kRenderArea, 0, 1};
    call_(vkCmdClearAttachments, current(), count(attachments), attachments.data(), 1, &rectangle);
}

VkEvent Recorder::event(int wait_id) {
    VkEvent& event = events_[wait_id];
    if (!event) event = objects_.own(objects_.app.event());
    return event;
}

std::pair<uint32_t, uint32_t> Recorder::families_of(const Dependency& dependency) const {
    if (dependency.ownership == Ownership::Kept) return {VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED};
    const test::App& app = objects_.app;
    const uint32_t families[] = {app.family_of(app.graphics), app.family_of(app.compute)};
    const int source = dependency.ownership == Ownership::Release ? queue_ : 1 - queue_;
    return {families[source], families[1 - source]};
}

template <typename Barriers>
void Recorder::fill(Barriers& barriers, const std::vector<Dependency>& dependencies) {
    for (const Dependency& each : dependencies) {
        const auto add = [&](auto& list, const auto& blank) -> auto& {
            auto& barrier = list.emplace_back(blank);
            barrier.srcAccessMask = each.source.accesses;
            barrier.dstAccessMask = each.destination.accesses;
            if constexpr (requires { barrier.srcStageMask; }) {
                barrier.srcStageMask = each.source.stages;
                barrier.dstStageMask = each.destination.stages;
            }
            if constexpr (requires { barrier.srcQueueFamilyIndex; }) {
                std::tie(barrier.srcQueueFamilyIndex, barrier.dstQueueFamilyIndex) = families_of(each);
            }
            return barrier;
        };
        if (is_buffer(each.place.resource)) {
            auto& barrier = add(barriers.buffers, barriers.blank_buffer);
            barrier.buffer = objects_.buffer(each.place.resource);
            barrier.offset = offset_of(each.place);
            barrier.size = size_or_rest(each.place);
        } else if (each.place) {
            auto& barrier = add(barriers.images, barriers.blank_image);
            barrier.image = objects_.image(each.place.resource);
            barrier.oldLayout = each.old_layout;
            barrier.newLayout = each.new_layout;
            barrier.subresourceRange = subresources_or_rest(each.place);
        } else if (program_.version_2 || each.source.accesses != 0 || each.destination.accesses != 0) {
            add(barriers.globals, barriers.blank_global);
        }
    }
}

void Recorder::synchronize_1(Kind kind, const Command& holder) {
    const auto source = static_cast<VkPipelineStageFlags>(holder.dependencies[0].source.stages);
    const auto destination = static_cast<VkPipelineStageFlags>(holder.dependencies[0].destination.stages);
    if (kind == Kind::SetEvent) return call_(vkCmdSetEvent, current(), event(holder.id), source);
    Barriers<VkMemoryBarrier, VkBufferMemoryBarrier, VkImageMemoryBarrier> all{
        {VK_STRUCTURE_TYPE_MEMORY_BARRIER},
        {VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER},
        {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER}};
    fill(all, holder.dependencies);
    if (kind == Kind::Barrier) {
        return call_(vkCmdPipelineBarrier, current(), source, destination, pass_ ? VK_DEPENDENCY_BY_REGION_BIT : 0,
                     count(all.globals), all.globals.data(), count(all.buffers), all.buffers.data(), count(all.images),
                     all.images.data());
    }
    VkEvent awaited = event(holder.id);
    call_(vkCmdWaitEvents, current(), 1, &awaited, source, destination, count(all.globals), all.globals.data(),
          count(all.buffers), all.buffers.data(), count(all.images), all.images.data());
}

void Recorder::synchronize_2(Kind kind, const Command& holder) {
    Barriers<VkMemoryBarrier2, VkBufferMemoryBarrier2, VkImageMemoryBarrier2> all{
        {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2},
        {VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2},
        {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2}};
    fill(all, holder.dependencies);
    const VkDependencyInfo info{VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                nullptr,
                                pass_ ? VkDependencyFlags{VK_DEPENDENCY_BY_REGION_BIT} : 0,
                                count(all.globals),
                                all.globals.data(),
                                count(all.buffers),
                                all.buffers.data(),
                                count(all.images),
                                all.images.data()};
    if (kind == Kind::Barrier) return call_(vkCmdPipelineBarrier2, current(), &info);
    VkEvent flag = event(holder.id);
    if (kind == Kind::SetEvent) return call_(vkCmdSetEvent2, current(), flag, &info);
    call_(vkCmdWaitEvents2, current(), 1, &flag, &info);
}

void Recorder::begin_pass(int index) {
    is_pass_in_secondary_ = secondary_ != VK_NULL_HANDLE;
    pass_ = std::make_unique<PassObjects>(objects_, program_, index);
    subpass_ = 0;
    if (is_dynamic()) return begin_rendering(index);
    const std::vector<VkClearValue> black(pass_->views.size());
    const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                     nullptr,
                                     pass_->render_pass,
                                     pass_->framebuffer,
                                     kRenderArea,
                                     count(black),
                                     black.data()};
    call_(vkCmdBeginRenderPass, current(), &info, contents());
}

void Recorder::begin_rendering(int index) {
    int next = index + 1;
    while (program_.commands[next].kind < Kind::SuspendAndResume) ++next;
    rendering_flags_ = (program_.commands[index].kind == Kind::SuspendAndResume ? VK_RENDERING_RESUMING_BIT : 0) |
                       (program_.commands[next].kind == Kind::SuspendAndResume ? VK_RENDERING_SUSPENDING_BIT : 0);
    const auto describe = [&](int attachment, int resolve, VkResolveModeFlagBits mode) {
        VkRenderingAttachmentInfo info{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO};
        if (attachment == kNone) return info;
        const std::vector<Attachment>& attachments = pass_->begin.attachments;
        info.imageView = pass_->views[attachment];
        info.imageLayout = attachments[attachment].initial_layout;
        info.loadOp = attachments[attachment].load;
        info.storeOp = attachments[attachment].store;
        if (resolve == kNone) return info;
        info.resolveMode = mode;
        info.resolveImageView = pass_->views[resolve];
        info.resolveImageLayout = attachments[resolve].initial_layout;
        return info;
    };
    const Subpass& uses = pass_->subpass(0);
    const VkRenderingAttachmentInfo color = describe(uses.color, uses.color_resolve, VK_RESOLVE_MODE_AVERAGE_BIT);
    const VkRenderingAttachmentInfo depth = describe(uses.depth, uses.depth_resolve, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT);
    const VkRenderingInfo info{
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .flags =
            rendering_flags_ | (has_secondary_contents() ? VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT : 0),
        .renderArea = kRenderArea,
        .layerCount = 1,
        .colorAttachmentCount = uses.color != kNone,
        .pColorAttachments = &color,
        .pDepthAttachment = uses.depth != kNone ? &depth : nullptr};
    call_(vkCmdBeginRendering, current(), &info);
}

VkSubpassContents Recorder::contents() const {
    return has_secondary_contents() ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE;
}

void Recorder::next_subpass() {
    ++subpass_;
    call_(vkCmdNextSubpass, current(), contents());
}

void Recorder::suspend_and_resume(int index) {
    call_(vkCmdEndRendering, current());
    if (program_.commands[index].begins_command_buffer && !is_pass_in_secondary_) {
        end_label();
        begin_primary();
        begin_label(pass_->begin);
    }
    begin_rendering(index);
}

void Recorder::end_pass() {
    call_(is_dynamic() ? vkCmdEndRendering : vkCmdEndRenderPass, current());
    end_label();
    pass_.reset();
}

}  // namespace fencepost::barrier_oracle
