// Commands whose effects the layer follows only in part must not make it blame other commands.

#include <array>

#include "script.h"

using namespace fencepost::test;
namespace newer = fencepost::newer;

namespace {

const AppOptions kGenerated{
    .device_extensions = {"VK_NV_device_generated_commands", "VK_NV_device_generated_commands_compute"}};

// With one token for the launch, and perhaps others before it.
void execute_generated(Script& script, VkPipelineBindPoint point) {
    const VkIndirectCommandsStreamNV stream{script.buffer()};
    const VkGeneratedCommandsInfoNV info{.sType = VK_STRUCTURE_TYPE_GENERATED_COMMANDS_INFO_NV,
                                         .pipelineBindPoint = point,
                                         .streamCount = 1,
                                         .pStreams = &stream,
                                         .sequencesCount = 1,
                                         .preprocessBuffer = script.buffer(),
                                         .preprocessSize = 256};
    script.proc<PFN_vkCmdExecuteGeneratedCommandsNV>("vkCmdExecuteGeneratedCommandsNV")(script.commands(), VK_FALSE,
                                                                                        &info);
}

struct DescriptorBufferOffsets {
    VkStructureType sType = newer::structure_type(1000545007);
    const void* pNext = nullptr;
    VkShaderStageFlags stageFlags = 0;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    uint32_t firstSet = 0;
    uint32_t setCount = 1;
    const uint32_t* pBufferIndices = nullptr;
    const VkDeviceSize* pOffsets = nullptr;
};

struct AttachmentLocations {
    VkStructureType sType = newer::structure_type(1000232001);
    const void* pNext = nullptr;
    uint32_t colorAttachmentCount = 0;
    const uint32_t* pColorAttachmentLocations = nullptr;
};

newer::Shader bind_shader_object(Script& script, VkShaderStageFlagBits stage, std::string_view file) {
    const std::vector code = spirv(file);
    const newer::ShaderCreateInfo info{
        .stage = stage, .codeSize = code.size() * sizeof(uint32_t), .pCode = code.data()};
    newer::Shader object = nullptr;
    check(script.proc<newer::CreateShaders>("vkCreateShadersEXT")(script.device, 1, &info, nullptr, &object));
    script.proc<newer::CmdBindShaders>("vkCmdBindShadersEXT")(script.commands(), 1, &stage, &object);
    return object;
}

// Of two colour attachments the first is given. Neither is stored unless it is drawn to.
void draw_to_two(Script& script, VkImageView first, const std::vector<uint32_t>& locations) {
    const auto attachment = [](VkImageView view) {
        return VkRenderingAttachmentInfo{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                         .imageView = view,
                                         .imageLayout = kGeneral,
                                         .storeOp = kStoreNothing};
    };
    const std::array colors{attachment(first), attachment(script.image().view)};
    const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, {{}, {16, 16}}, 1, 0, 2, colors.data()};
    const AttachmentLocations mapping{.colorAttachmentCount = 2, .pColorAttachmentLocations = locations.data()};
    const std::array<VkColorComponentFlags, 2> masks{0xf, 0xf};
    VkCommandBuffer commands = script.commands();
    vkCmdBeginRendering(commands, &info);
    script.proc<PFN_vkCmdSetColorWriteMaskEXT>("vkCmdSetColorWriteMaskEXT")(commands, 0, 2, masks.data());
    if (!locations.empty())
        script.proc<newer::CmdWithInfo>("vkCmdSetRenderingAttachmentLocationsKHR")(commands, &mapping);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
}

}  // namespace

TWINS(Generated, DispatchesWriteWhatTheirSetsHold, warning(kUndefinedRead), .app = kGenerated) {
    const Image bound = image({.written = false});
    bind_shader("write_image.comp", {storage_image(bound.view)});
    execute_generated(*this, VK_PIPELINE_BIND_POINT_COMPUTE);
    sync(kComputeWrite, kTransferRead);
    copy_out(buggy ? image({.written = false}) : bound);
}

TWINS(Generated, DrawsMayBindOtherVertices, warning(kWriteAfterRead), .app = kGenerated) {
    const Buffer vertices = buffer();
    const Image target = image();
    render({.color = {target.view, kLoadAnything}}, [&] {
        prepare_draw();
        bind_vertices(vertices);
        buggy ? vkCmdDrawIndirect(commands(), buffer(), 0, 1, 0)
              : execute_generated(*this, VK_PIPELINE_BIND_POINT_GRAPHICS);
    });
    overwrite(vertices);
    sync(kColorWrite, kTransferRead);
    copy_out(target);
}

TWINS(Unmodelled, ACudaKernelWritesTheViewsThatItWasGiven, warning(kUndefinedRead),
      .app = {.device_extensions = {"VK_NVX_binary_import", "VK_NVX_image_view_handle"}}) {
    const Image upscaled = image({.written = false});
    const VkImageViewHandleInfoNVX view{VK_STRUCTURE_TYPE_IMAGE_VIEW_HANDLE_INFO_NVX, nullptr, upscaled.view,
                                        buggy ? VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    proc<PFN_vkGetImageViewHandleNVX>("vkGetImageViewHandleNVX")(device, &view);
    const VkCuLaunchInfoNVX launch{VK_STRUCTURE_TYPE_CU_LAUNCH_INFO_NVX};
    proc<PFN_vkCmdCuLaunchKernelNVX>("vkCmdCuLaunchKernelNVX")(commands(), &launch);
    sync(kEverything, kEverything);
    copy_out(upscaled);
}

TWINS(Unmodelled, ACopyByAddressIsNoWriteOfTheHosts, error("memory.host-write-in-flight"),
      .app = {.device_extensions = {"VK_NV_copy_memory_indirect"}}) {
    const Buffer data = buffer({.mapped = true, .usage = kAddressable.usage});
    address_of(data);
    if (!buggy)
        proc<PFN_vkCmdCopyMemoryIndirectNV>("vkCmdCopyMemoryIndirectNV")(commands(), address_of(buffer(kAddressable)),
                                                                         1, 24);
    sync(kTransferWrite, kTransferRead);
    copy_out(data);
    flush();
    data.words[0] = 1;  // the simulated GPU makes no such copy
}

TWINS(Unmodelled, AKnownCommandWithNoModelIsLikeANewerOne, error(kReadAfterWrite), .app = kGenerated) {
    allow_limit("vkCmdBindPipelineShaderGroupNV");
    const Buffer vertices = buffer();
    overwrite(vertices);
    render_elsewhere([&] {
        prepare_draw();
        bind_vertices(vertices);
        if (!buggy)
            proc<PFN_vkCmdBindPipelineShaderGroupNV>("vkCmdBindPipelineShaderGroupNV")(
                commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, graphics_pipeline({.vertex = "no_inputs.vert"}), 0);
        vkCmdDraw(commands(), 3, 1, 0, 0);
    });
}

TWINS(Unmodelled, SecondVersionOfDescriptorBufferOffsetsReplacesASet, error(kReadAfterWrite),
      .app = {.device_extensions = {"VK_EXT_descriptor_buffer", "VK_KHR_maintenance6"}}) {
    const Buffer formerly_bound = buffer();
    bind_shader("write_storage.comp", {storage(formerly_bound)});
    const uint32_t index = 0;
    const VkDeviceSize offset = 0;
    const DescriptorBufferOffsets offsets{
        .stageFlags = buggy ? VK_SHADER_STAGE_VERTEX_BIT : VK_SHADER_STAGE_COMPUTE_BIT,
        .layout = pipeline_layout({set_layout()}),
        .pBufferIndices = &index,
        .pOffsets = &offset};
    proc<newer::CmdWithInfo>("vkCmdSetDescriptorBufferOffsets2EXT")(commands(), &offsets);
    vkCmdDispatch(commands(), 1, 1, 1);
    copy_out(formerly_bound);
}

TWINS(Unmodelled, ShaderObjectsFollowTheLocationsOfTheirPass, error(kWriteAfterWrite),
      .app = {.device_extensions = {"VK_EXT_shader_object", "VK_KHR_dynamic_rendering_local_read"}}) {
    const std::array objects{bind_shader_object(*this, VK_SHADER_STAGE_VERTEX_BIT, "no_inputs.vert"),
                             bind_shader_object(*this, VK_SHADER_STAGE_FRAGMENT_BIT, "white.frag")};
    const Image swapped = image();
    const Image plain = image();
    draw_to_two(*this, swapped.view, {1, 0});
    draw_to_two(*this, plain.view, {});
    sync({kColorOutput}, {kTransfer});
    overwrite(buggy ? plain : swapped);
    finish();
    for (newer::Shader each : objects) proc<newer::DestroyShader>("vkDestroyShaderEXT")(device, each, nullptr);
}

TWINS(ZeroInitialized, AfterAnAliasHasZeroedTheMemory, error(kLayoutMismatch),
      .app = {.device_extensions = {"VK_EXT_zero_initialize_device_memory"}}) {
    constexpr auto kZeroInitialized = static_cast<VkImageLayout>(1000620000);
    VkDeviceMemory heap = memory(1 << 16);
    const Image picture = image({.memory = heap});
    if (!buggy) overwrite(buffer({.size = 1 << 16, .memory = heap}));
    transition(picture, kZeroInitialized, kGeneral);
    copy_out(picture);
}
