#include "barrier_oracle/objects.h"

namespace fencepost::barrier_oracle {
namespace {

constexpr VkDescriptorType kTypes[] = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                       VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT};

// Everything is in one allocation, as under an allocator. A slot has room for any resource.
constexpr VkDeviceSize kSlot = 16384;
constexpr VkDeviceSize kBufferBytes = kBlocks * kBlockBytes;

VkDeviceSize memory_offset(Resource resource) {
    if (resource == HighAlias) return LowAlias * kSlot + kBufferBytes;
    return (is_in_image_heap(resource) ? UnderImages : resource) * kSlot;
}

}  // namespace

Fixtures::Fixtures(test::App& app)
    : memory(app.memory(NoResource * kSlot)),
      sampler(app.sampler()),
      descriptor_pool(app.descriptor_pool(64)),
      graphics_pool(app.command_pool(app.graphics)),
      compute_pool(app.command_pool(app.compute)),
      fed_vertices(app.shader("position.vert")),
      plain_vertices(app.shader("oracle_cover.vert")),
      plain_fragments(app.shader("white.frag")),
      sampling_fragments(app.shader("oracle_sample.frag")),
      input_fragments(app.shader("oracle_input.frag")),
      begin_label(app.proc<PFN_vkCmdBeginDebugUtilsLabelEXT>("vkCmdBeginDebugUtilsLabelEXT")),
      end_label(app.proc<PFN_vkCmdEndDebugUtilsLabelEXT>("vkCmdEndDebugUtilsLabelEXT")) {
    for (size_t binding = 0; binding < set_layouts.size(); ++binding) {
        const VkDescriptorSetLayoutBinding entry{
            0, kTypes[binding], 1,
            binding == static_cast<size_t>(Binding::Input) ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_ALL};
        set_layouts[binding] = app.create(vkCreateDescriptorSetLayout,
                                          {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &entry});
        pipeline_layouts[binding] = app.pipeline_layout({set_layouts[binding]});
    }
    const auto pipeline = [&](const char* file, Binding binding) {
        return app.compute_pipeline(file, {set_layouts[static_cast<size_t>(binding)]});
    };
    read_storage = pipeline("oracle_read_storage.comp", Binding::Storage);
    write_storage = pipeline("oracle_write_storage.comp", Binding::Storage);
    read_uniform = pipeline("oracle_read_uniform.comp", Binding::Uniform);
    sample = pipeline("oracle_sample.comp", Binding::Sampled);
}

VkFormat format_of(Resource image) { return is_depth(image) ? VK_FORMAT_D32_SFLOAT : VK_FORMAT_R8G8B8A8_UNORM; }

VkSampleCountFlagBits samples_of(Resource image) {
    return is_multisampled(image) ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT;
}

VkImageSubresourceRange subresources_of(const Place& place) {
    return {is_depth(place.resource) ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, place.level, place.levels,
            place.first, place.count};
}

// Buffers are bound at multiples of their size, so LowAlias is longer, and has its blocks at the end.
VkDeviceSize offset_of(const Place& blocks) {
    return blocks.first * kBlockBytes + (blocks.resource == LowAlias ? kBufferBytes / 2 : 0);
}

Objects::~Objects() {
    vkDeviceWaitIdle(app.device);
    vkResetDescriptorPool(app.device, fixtures.descriptor_pool, 0);
    for (auto each = clean_ups_.rbegin(); each != clean_ups_.rend(); ++each) (*each)();
}

VkBuffer Objects::buffer(Resource resource) {
    VkBuffer& buffer = buffers_[resource];
    if (buffer) return buffer;
    constexpr VkBufferUsageFlags kEveryUse = 0x1ff;
    buffer = create(vkCreateBuffer,
                    {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, offset_of({resource, kBlocks}), kEveryUse});
    test::check(vkBindBufferMemory(app.device, buffer, fixtures.memory, memory_offset(resource)));
    return app.named(buffer, std::string(kResourceNames[resource]));
}

VkImage Objects::image(Resource resource) {
    VkImage& image = images_[resource];
    if (image) return image;
    const VkImageUsageFlags attachment =
        is_depth(resource) ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    image =
        create(vkCreateImage, {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format_of(resource),
                               .extent = {kImageSize, kImageSize, 1},
                               .mipLevels = levels_of(resource),
                               .arrayLayers = kLayers,
                               .samples = samples_of(resource),
                               .usage = attachment | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT});
    test::check(vkBindImageMemory(app.device, image, fixtures.memory, memory_offset(resource)));
    return app.named(image, std::string(kResourceNames[resource]));
}

VkImageView Objects::view(const Place& place, VkImageViewType type) {
    return create(vkCreateImageView, {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                      .image = image(place.resource),
                                      .viewType = type,
                                      .format = format_of(place.resource),
                                      .subresourceRange = subresources_of(place)});
}

VkDescriptorSet Objects::set(Binding binding, const Place& place, VkImageLayout layout) {
    const auto index = static_cast<size_t>(binding);
    VkDescriptorSet set = app.descriptor_set(fixtures.set_layouts[index], fixtures.descriptor_pool);
    test::DescriptorWrite write{.type = kTypes[index]};
    if (is_buffer(place.resource)) {
        write.buffer = buffer(place.resource);
        write.offset = offset_of(place);
        write.range = size_of(place);
    } else {
        write.view = view(place, binding == Binding::Input ? VK_IMAGE_VIEW_TYPE_2D : VK_IMAGE_VIEW_TYPE_2D_ARRAY);
        write.sampler = fixtures.sampler;
        write.layout = layout;
    }
    app.write(set, write);
    return set;
}

VkCommandBuffer Objects::command_buffer(VkCommandPool pool, VkCommandBufferLevel level) {
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool, level, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    test::check(vkAllocateCommandBuffers(app.device, &info, &commands));
    clean_ups_.emplace_back(
        [device = app.device, pool, commands] { vkFreeCommandBuffers(device, pool, 1, &commands); });
    return commands;
}

}  // namespace fencepost::barrier_oracle
