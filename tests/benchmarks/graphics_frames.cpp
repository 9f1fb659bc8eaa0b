// Whole frames that draw, or prepare textures for drawing.

#include <algorithm>
#include <random>

#include "benchmarks/frame_ring.h"
#include "benchmarks/pipelines.h"
#include "benchmarks/resources.h"

namespace fencepost::bench {
namespace {

using namespace test;

constexpr VkDescriptorType kTexture = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
constexpr VkPipelineBindPoint kGraphics = VK_PIPELINE_BIND_POINT_GRAPHICS;

// A matrix and a colour for each draw, at an alignment that every device accepts.
constexpr uint32_t kObjectWords = 20;
constexpr uint32_t kObjectStride = 256;

// Gives the object's offset.
uint32_t write_object(const Buffer& objects, const FrameRing& ring, uint32_t draw) {
    const auto offset = static_cast<uint32_t>(objects.size / kFramesInFlight * ring.slot()) + draw * kObjectStride;
    std::fill_n(objects.words + offset / sizeof(uint32_t), kObjectWords, static_cast<uint32_t>(ring.frame()));
    return offset;
}

// Each pass draws into a colour target of its own, which it leaves to be sampled. A few depth targets serve them all.
class Passes {
  public:
    Passes(App& app, uint32_t count)
        : colors_(make_images(app, count, kColorTarget)), depths_(make_images(app, 4, kDepthTarget)) {}

    const Image& color(uint32_t pass) const { return colors_[pass]; }

    void begin(VkCommandBuffer commands, uint32_t pass) const {
        const Image& depth = depths_[pass % depths_.size()];
        image_barriers(commands,
                       {transition(color(pass), kSampled.discarded(), kDrawn),
                        transition(depth, kTested.discarded(), kTested, {VK_IMAGE_ASPECT_DEPTH_BIT, 0, 1, 0, 1})});
        const auto color_attachment = cleared(color(pass), kDrawn, VK_ATTACHMENT_STORE_OP_STORE);
        const auto depth_attachment = cleared(depth, kTested, VK_ATTACHMENT_STORE_OP_DONT_CARE);
        const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                   .renderArea = {{}, {kTargetSize, kTargetSize}},
                                   .layerCount = 1,
                                   .colorAttachmentCount = 1,
                                   .pColorAttachments = &color_attachment,
                                   .pDepthAttachment = &depth_attachment};
        vkCmdBeginRendering(commands, &info);
    }

    void end(VkCommandBuffer commands, uint32_t pass) const {
        vkCmdEndRendering(commands);
        image_barriers(commands, {transition(color(pass), kDrawn, kSampled)});
    }

  private:
    static constexpr Use kDrawn{VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT, VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT,
                                VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    static constexpr Use kTested{
        VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT,
        VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT,
        VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};

    static VkRenderingAttachmentInfo cleared(const Image& image, Use use, VkAttachmentStoreOp store) {
        return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                .imageView = image.view,
                .imageLayout = use.layout,
                .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                .storeOp = store};
    }

    std::vector<Image> colors_;
    std::vector<Image> depths_;
};

void bind_mesh(VkCommandBuffer commands, VkBuffer vertices, VkBuffer indices) {
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(commands, 0, 1, &vertices, &offset);
    vkCmdBindIndexBuffer(commands, indices, 0, VK_INDEX_TYPE_UINT16);
}

// An item is a draw. Each pass has a command buffer of its own, and samples the pass before it and an earlier one. Its
// draws are sorted by pipeline and material, and pick from meshes and materials that all passes share.
class RenderGraph {
  public:
    RenderGraph(App& app, Shape shape)
        : ring(app, app.graphics, {kPasses, shape.threads}),
          draws_in_a_pass_(shape.items / kPasses),
          passes_(app, kPasses),
          vertices_(make_buffers(app, shape.items / kDrawsForEachMesh, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT)),
          indices_(make_buffers(app, shape.items / kDrawsForEachMesh, VK_BUFFER_USAGE_INDEX_BUFFER_BIT)),
          objects_(app.buffer({.size = kFramesInFlight * shape.items * kObjectStride,
                               .mapped = true,
                               .usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT})) {
        constexpr VkDescriptorType kDynamic = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
        VkDescriptorSetLayout object_layout = app.set_layout({{kDynamic}});
        VkDescriptorSetLayout pair_layout = app.set_layout({{kTexture}, {kTexture}});
        layout_ = app.pipeline_layout({object_layout, pair_layout, pair_layout});
        for (VkPipeline& pipeline : pipelines_) {
            pipeline = make_graphics_pipeline(app, layout_, Shader::ObjectVertex, Shader::MaterialFragment);
        }
        object_set_ = app.descriptor_set(object_layout);
        app.write(object_set_, {.type = kDynamic, .buffer = objects_, .range = kObjectWords * sizeof(uint32_t)});

        VkSampler sampler = app.sampler();
        VkDescriptorPool pool = app.descriptor_pool(shape.items / kDrawsForEachMaterial + kPasses);
        const auto pair = [&](const Image& first, const Image& second) {
            VkDescriptorSet set = app.descriptor_set(pair_layout, pool);
            write_texture(app, set, 0, 0, sampler, first);
            write_texture(app, set, 1, 0, sampler, second);
            return set;
        };
        const auto textures = make_textures(app, shape.items / kDrawsForEachMaterial * 2);
        for (size_t index = 0; index < textures.size(); index += 2)
            materials_.push_back(pair(textures[index], textures[index + 1]));
        inputs_.push_back(pair(textures[0], textures[1]));
        for (uint32_t pass = 1; pass < kPasses; ++pass)
            inputs_.push_back(pair(passes_.color(pass - 1), passes_.color(pass / 2)));
    }

    void record(VkCommandBuffer commands, uint32_t pass) const {
        // Culling makes each frame differ from the last.
        std::minstd_rand random(ring.frame() * kPasses + pass + 1);
        const auto any = [&](const auto& items) { return &items[random() % items.size()]; };
        passes_.begin(commands, pass);
        vkCmdBindDescriptorSets(commands, kGraphics, layout_, 2, 1, &inputs_[pass], 0, nullptr);
        for (uint32_t draw = 0; draw < draws_in_a_pass_; ++draw) {
            if (draw % kDrawsUntilNextPipeline == 0) vkCmdBindPipeline(commands, kGraphics, *any(pipelines_));
            if (draw % kDrawsUntilNextMaterial == 0)
                vkCmdBindDescriptorSets(commands, kGraphics, layout_, 1, 1, any(materials_), 0, nullptr);
            const uint32_t offset = write_object(objects_, ring, pass * draws_in_a_pass_ + draw);
            vkCmdBindDescriptorSets(commands, kGraphics, layout_, 0, 1, &object_set_, 1, &offset);
            const size_t mesh = random() % vertices_.size();
            bind_mesh(commands, vertices_[mesh], indices_[mesh]);
            vkCmdDrawIndexed(commands, 3, 1, 0, 0, 0);
        }
        passes_.end(commands, pass);
    }

    FrameRing ring;

  private:
    static constexpr uint32_t kPasses = 32;
    static constexpr uint32_t kDrawsUntilNextPipeline = 20;
    static constexpr uint32_t kDrawsUntilNextMaterial = 4;
    static constexpr uint32_t kDrawsForEachMesh = 10;
    static constexpr uint32_t kDrawsForEachMaterial = 25;

    uint32_t draws_in_a_pass_;
    Passes passes_;
    std::vector<Buffer> vertices_;
    std::vector<Buffer> indices_;
    Buffer objects_;
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
    std::array<VkPipeline, 16> pipelines_{};
    VkDescriptorSet object_set_ = VK_NULL_HANDLE;
    std::vector<VkDescriptorSet> materials_;
    std::vector<VkDescriptorSet> inputs_;
};

// An item is a draw, which names its texture and its object's address in push constants. Each frame also replaces an
// entry of the table that no frame in flight uses.
class Bindless {
  public:
    Bindless(App& app, Shape shape)
        : ring(app, app.graphics, {kPasses, shape.threads}),
          app_(app),
          draws_{shape.items, kPasses},
          passes_(app, kPasses),
          textures_(make_textures(app, shape.items / kDrawsForEachTexture)),
          sampler_(app.sampler()),
          mesh_(make_buffers(app, 2, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT)),
          objects_(make_addressed_buffer(app, kFramesInFlight * shape.items * kObjectStride)) {
        const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, objects_};
        address_ = vkGetBufferDeviceAddress(app.device, &info);
        constexpr VkDescriptorBindingFlags kFlags = VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
                                                    VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT |
                                                    VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT;
        const uint32_t entries = texture_count() + kFramesInFlight;
        VkDescriptorSetLayout table_layout = app.set_layout({{kTexture, kFlags, entries}});
        table_ = app.descriptor_set(table_layout, app.descriptor_pool(entries));
        for (uint32_t entry = 0; entry < texture_count(); ++entry)
            write_texture(app, table_, 0, entry, sampler_, textures_[entry]);
        VkPipelineLayout layout = make_layout(app, table_layout, {kStages, 0, sizeof(Constants)});
        pipeline_ = make_graphics_pipeline(app, layout, Shader::BindlessVertex, Shader::BindlessFragment);
    }

    void record(VkCommandBuffer commands, uint32_t pass) const {
        std::minstd_rand random(ring.frame() * kPasses + pass + 1);
        const auto any_texture = [&] { return static_cast<uint32_t>(random() % texture_count()); };
        const uint32_t streamed = texture_count() + ring.slot();
        if (pass == 0) write_texture(app_, table_, 0, streamed, sampler_, textures_[any_texture()]);
        passes_.begin(commands, pass);
        vkCmdBindPipeline(commands, kGraphics, pipeline_);
        vkCmdBindDescriptorSets(commands, kGraphics, pipeline_.layout, 0, 1, &table_, 0, nullptr);
        bind_mesh(commands, mesh_[0], mesh_[1]);
        for (uint32_t draw = draws_.first(pass), end = draws_.first(pass + 1); draw < end; ++draw) {
            const Constants constants{address_ + write_object(objects_, ring, draw),
                                      draw == 0 ? streamed : any_texture()};
            vkCmdPushConstants(commands, pipeline_.layout, kStages, 0, sizeof constants, &constants);
            vkCmdDrawIndexed(commands, 3, 1, 0, 0, 0);
        }
        passes_.end(commands, pass);
    }

    FrameRing ring;

  private:
    struct Constants {
        VkDeviceAddress object = 0;
        uint32_t entry = 0;
        uint32_t padding = 0;
    };

    static constexpr uint32_t kPasses = kMaxThreads;
    static constexpr uint32_t kDrawsForEachTexture = 5;
    static constexpr VkShaderStageFlags kStages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

    uint32_t texture_count() const { return static_cast<uint32_t>(textures_.size()); }

    App& app_;
    Shape draws_;  // shared among the passes
    Passes passes_;
    std::vector<Image> textures_;
    VkSampler sampler_;
    std::vector<Buffer> mesh_;
    Buffer objects_;
    VkDeviceAddress address_ = 0;
    VkDescriptorSet table_ = VK_NULL_HANDLE;
    Pipeline pipeline_;
};

// An item is a texture that is replaced: written to a mapped ring, copied to its first level, and blitted down the
// rest.
class TextureUploads {
  public:
    TextureUploads(App& app, Shape shape)
        : ring(app, app.graphics, {shape.threads, shape.threads}),
          uploads_(shape),
          textures_(make_textures(app, shape.items * kFramesUntilReplaced)),
          staging_(app.buffer({.size = kFramesInFlight * shape.items * kTexels * sizeof(uint32_t),
                               .mapped = true,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT})) {}

    void record(VkCommandBuffer commands, uint32_t thread) const {
        for (uint32_t index = uploads_.first(thread), end = uploads_.first(thread + 1); index < end; ++index) {
            const uint32_t first_texel = (ring.slot() * uploads_.items + index) * kTexels;
            std::fill_n(staging_.words + first_texel, kTexels, static_cast<uint32_t>(ring.frame()));
            upload(commands, first_texel * sizeof(uint32_t),
                   textures_[(ring.frame() * uploads_.items + index) % textures_.size()]);
        }
    }

    FrameRing ring;

  private:
    static constexpr uint32_t kTexels = kTextureSize * kTextureSize;
    static constexpr uint32_t kFramesUntilReplaced = 4;

    void upload(VkCommandBuffer commands, VkDeviceSize offset, VkImage texture) const {
        const auto layers = [](uint32_t level) {
            return VkImageSubresourceLayers{VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1};
        };
        const auto corner = [](uint32_t level) {
            const auto size = static_cast<int32_t>(kTextureSize >> level);
            return VkOffset3D{size, size, 1};
        };
        const auto finish = [&](uint32_t level) {
            image_barriers(commands, {transition(texture, kTransferTarget, kTransferSource,
                                                 {VK_IMAGE_ASPECT_COLOR_BIT, level, 1, 0, 1})});
        };
        image_barriers(commands, {transition(texture, kSampled.discarded(), kTransferTarget)});
        const VkBufferImageCopy copy{offset, 0, 0, layers(0), {}, {kTextureSize, kTextureSize, 1}};
        vkCmdCopyBufferToImage(commands, staging_, texture, kTransferTarget.layout, 1, &copy);
        finish(0);
        for (uint32_t level = 1; level < kTextureLevels; ++level) {
            const VkImageBlit blit{layers(level - 1), {{}, corner(level - 1)}, layers(level), {{}, corner(level)}};
            vkCmdBlitImage(commands, texture, kTransferSource.layout, texture, kTransferTarget.layout, 1, &blit,
                           VK_FILTER_LINEAR);
            finish(level);
        }
        image_barriers(commands, {transition(texture, kTransferSource, kSampled)});
    }

    Shape uploads_;
    std::vector<Image> textures_;
    Buffer staging_;
};

}  // namespace

std::span<const Family> graphics_frames() {
    static constexpr Family kFamilies[] = {
        {"render-graph", 3200, 1, frame_in_flight<RenderGraph>, Family::Kind::WholeFrame},
        {"bindless", 5000, 1, frame_in_flight<Bindless>, Family::Kind::WholeFrame},
        {"texture-uploads", 32, 1, frame_in_flight<TextureUploads>, Family::Kind::WholeFrame},
    };
    return kFamilies;
}

}  // namespace fencepost::bench
