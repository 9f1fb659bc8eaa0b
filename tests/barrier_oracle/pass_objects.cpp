#include "barrier_oracle/pass_objects.h"

#include <deque>

namespace fencepost::barrier_oracle {

struct PassObjects::Version1 {
    VkAttachmentDescription attachment{};
    VkAttachmentReference reference{};
    VkSubpassDescription subpass{};
    VkSubpassDependency dependency{};
    VkRenderPassCreateInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO};
    PFN_vkCreateRenderPass create = vkCreateRenderPass;
};

struct PassObjects::Version2 {
    VkAttachmentDescription2 attachment{VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2};
    VkAttachmentReference2 reference{VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2};
    VkSubpassDescription2 subpass{VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2};
    VkSubpassDependency2 dependency{VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2};
    VkRenderPassCreateInfo2 info{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2};
    PFN_vkCreateRenderPass2 create = vkCreateRenderPass2;
};

PassObjects::PassObjects(Objects& objects, const Program& program, int pass)
    : begin(program.commands[pass]), objects_(objects), program_(program), bounds_(program.subpass_bounds(pass)) {
    for (const Attachment& attachment : begin.attachments) views.push_back(objects.view(attachment.place));
    if (begin.kind != Kind::BeginPass) return;
    render_pass = program.version_2 ? create_render_pass<Version2>() : create_render_pass<Version1>();
    framebuffer = objects.create(vkCreateFramebuffer,
                                 {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, render_pass,
                                  static_cast<uint32_t>(views.size()), views.data(), kImageSize, kImageSize, 1});
}

VkFormat PassObjects::format(int attachment) const {
    return attachment == kNone ? VK_FORMAT_UNDEFINED : format_of(begin.attachments[attachment].place.resource);
}

VkSampleCountFlagBits PassObjects::samples(int number) const {
    const int attachment = std::max(subpass(number).color, subpass(number).depth);
    return attachment == kNone ? VK_SAMPLE_COUNT_1_BIT : samples_of(begin.attachments[attachment].place.resource);
}

// A self-dependency orders nothing. It allows barriers, so it is as wide as they can be.
std::vector<Dependency> PassObjects::declared_dependencies() const {
    std::vector<Dependency> dependencies = begin.dependencies;
    Masks widest{stage::kInBarrierOfSubpass, supported_accesses(stage::kInBarrierOfSubpass)};
    if (!program_.version_2) widest = in_version_1(widest);
    for (int number = 0; number + 1 < static_cast<int>(bounds_.size()); ++number) {
        bool is_needed = subpass(number).self_dependency;
        for (int index = bounds_[number]; index < bounds_[number + 1]; ++index) {
            is_needed = is_needed || program_.commands[index].kind == Kind::Barrier;
        }
        if (!is_needed) continue;
        dependencies.push_back(
            {.source = widest, .destination = widest, .from_subpass = number, .to_subpass = number, .by_region = true});
    }
    return dependencies;
}

std::vector<uint32_t> PassObjects::preserved_in(int number) const {
    std::vector<uint32_t> preserved;
    for (int attachment = 0; attachment < static_cast<int>(views.size()); ++attachment) {
        if (!subpass(number).uses(attachment)) preserved.push_back(attachment);
    }
    return preserved;
}

template <typename Version>
VkRenderPass PassObjects::create_render_pass() {
    constexpr bool kIsVersion2 = std::is_same_v<Version, Version2>;
    const Version blank;

    std::vector<decltype(blank.attachment)> attachments;
    for (const Attachment& each : begin.attachments) {
        auto& attachment = attachments.emplace_back(blank.attachment);
        attachment.format = format_of(each.place.resource);
        attachment.samples = samples_of(each.place.resource);
        attachment.loadOp = each.load;
        attachment.storeOp = each.store;
        attachment.stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
        attachment.stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
        attachment.initialLayout = each.initial_layout;
        attachment.finalLayout = each.final_layout;
    }

    std::deque<decltype(blank.reference)> references;
    std::deque<VkSubpassDescriptionDepthStencilResolve> depth_resolves;
    std::vector<std::vector<uint32_t>> preserved(bounds_.size() - 1);
    std::vector subpasses(bounds_.size() - 1, blank.subpass);
    for (int number = 0; number < static_cast<int>(subpasses.size()); ++number) {
        const Subpass& uses = subpass(number);
        const auto refer_to = [&](int attachment) -> const decltype(blank.reference)* {
            if (attachment == kNone) return nullptr;
            const Place& place = begin.attachments[attachment].place;
            auto& reference = references.emplace_back(blank.reference);
            reference.attachment = attachment;
            reference.layout = uses.layout_of(attachment, place.resource);
            if constexpr (kIsVersion2) reference.aspectMask = subresources_of(place).aspectMask;
            return &reference;
        };
        auto& description = subpasses[number];
        preserved[number] = preserved_in(number);
        description.inputAttachmentCount = uses.input != kNone;
        description.pInputAttachments = refer_to(uses.input);
        description.colorAttachmentCount = uses.color != kNone;
        description.pColorAttachments = refer_to(uses.color);
        description.pResolveAttachments = refer_to(uses.color_resolve);
        description.pDepthStencilAttachment = refer_to(uses.depth);
        description.preserveAttachmentCount = preserved[number].size();
        description.pPreserveAttachments = preserved[number].data();
        if constexpr (kIsVersion2) {
            if (uses.depth_resolve == kNone) continue;
            depth_resolves.push_back({VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, nullptr,
                                      VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
                                      refer_to(uses.depth_resolve)});
            description.pNext = &depth_resolves.back();
        }
    }

    std::deque<VkMemoryBarrier2> barriers;
    std::vector<decltype(blank.dependency)> dependencies;
    for (const Dependency& each : declared_dependencies()) {
        auto& dependency = dependencies.emplace_back(blank.dependency);
        dependency.srcSubpass = each.from_subpass;
        dependency.dstSubpass = each.to_subpass;
        dependency.dependencyFlags = each.by_region ? VK_DEPENDENCY_BY_REGION_BIT : 0;
        if constexpr (kIsVersion2) {
            barriers.push_back({VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, each.source.stages, each.source.accesses,
                                each.destination.stages, each.destination.accesses});
            dependency.pNext = &barriers.back();
        } else {
            dependency.srcStageMask = each.source.stages;
            dependency.srcAccessMask = each.source.accesses;
            dependency.dstStageMask = each.destination.stages;
            dependency.dstAccessMask = each.destination.accesses;
        }
    }

    auto info = blank.info;
    info.attachmentCount = attachments.size();
    info.pAttachments = attachments.data();
    info.subpassCount = subpasses.size();
    info.pSubpasses = subpasses.data();
    info.dependencyCount = dependencies.size();
    info.pDependencies = dependencies.data();
    return objects_.create(blank.create, info);
}

VkPipeline PassObjects::pipeline(int number, const Command& command) const {
    const Fixtures& fixtures = objects_.fixtures;
    const Draw& draw = command.draw;
    const Subpass& uses = subpass(number);
    const uint32_t feeds = draw.feed == Feed::Vertices;
    const uint32_t colors = uses.color != kNone;
    VkShaderModule fragments = command.from ? fixtures.sampling_fragments : fixtures.plain_fragments;
    const VkPipelineShaderStageCreateInfo stages[] = {
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_VERTEX_BIT,
         feeds ? fixtures.fed_vertices : fixtures.plain_vertices, "main"},
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_FRAGMENT_BIT,
         draw.reads_input ? fixtures.input_fragments : fragments, "main"}};
    const VkVertexInputBindingDescription binding{0, kRecordBytes};
    const VkVertexInputAttributeDescription attribute{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT};
    const VkPipelineVertexInputStateCreateInfo input{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, feeds, &binding, feeds, &attribute};
    const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                          nullptr, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
    const VkViewport viewport{0, 0, kImageSize, kImageSize, 0, 1};
    const VkPipelineViewportStateCreateInfo viewports{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &kRenderArea};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo multisample{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                           nullptr, 0, samples(number)};
    const VkPipelineDepthStencilStateCreateInfo depth{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                      nullptr,
                                                      0,
                                                      draw.tests_depth,
                                                      draw.writes_depth,
                                                      VK_COMPARE_OP_LESS};
    const VkPipelineColorBlendAttachmentState attachment{.blendEnable = draw.blends,
                                                         .srcColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                                         .dstColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                                         .colorWriteMask = draw.writes_color ? 0xfU : 0};
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = colors,
                                                    .pAttachments = &attachment};
    const VkFormat color_format = format(uses.color);
    const VkPipelineRenderingCreateInfo rendering{
        VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, colors, &color_format, format(uses.depth)};
    const VkGraphicsPipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = render_pass ? nullptr : &rendering,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewports,
        .pRasterizationState = &raster,
        .pMultisampleState = &multisample,
        .pDepthStencilState = &depth,
        .pColorBlendState = &blend,
        .layout = fixtures.pipeline_layouts[static_cast<size_t>(draw.reads_input ? Binding::Input : Binding::Sampled)],
        .renderPass = render_pass,
        .subpass = static_cast<uint32_t>(number)};
    VkPipeline pipeline = VK_NULL_HANDLE;
    test::check(vkCreateGraphicsPipelines(objects_.app.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    return objects_.own(objects_.app.own(pipeline));
}

}  // namespace fencepost::barrier_oracle
