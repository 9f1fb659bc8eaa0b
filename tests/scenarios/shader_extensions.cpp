// Other ways to bind shaders and resources, and commands that the layer does not know.

#include "acceleration_structure.h"

using namespace fencepost::test;
namespace newer = fencepost::newer;

namespace {

const AppOptions kLibraries{.device_extensions = {"VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library"}};

VkPipeline library_of(App& app, VkGraphicsPipelineCreateInfo info, VkGraphicsPipelineLibraryFlagsEXT parts,
                      uint32_t stage) {
    const VkGraphicsPipelineLibraryCreateInfoEXT subset{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                        const_cast<void*>(info.pNext), parts};
    info.pNext = &subset;
    info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    info.stageCount = 1;
    info.pStages += stage;
    VkPipeline library = VK_NULL_HANDLE;
    check(vkCreateGraphicsPipelines(app.device, VK_NULL_HANDLE, 1, &info, nullptr, &library));
    return app.own(library);
}

// Makes a pipeline out of two libraries.
struct Linker {
    void operator()(VkGraphicsPipelineCreateInfo& info) {
        libraries[0] = library_of(app, info,
                                  VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                                      VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
                                  0);
        libraries[1] = library_of(app, info,
                                  VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                                      VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
                                  1);
        link = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 2, libraries};
        info = {.sType = info.sType, .pNext = &link, .layout = info.layout};
    }

    App& app;
    VkPipeline libraries[2]{};
    VkPipelineLibraryCreateInfoKHR link{};
};

void unknown_command(Script& script) {
    script.proc<newer::CmdWithInfo>("vkCmdWriteFromTheFutureEXT")(script.commands(), nullptr);
}

// Dispatches a shader that writes `target`, which only the bytes of a descriptor buffer name.
void write_through_descriptor_buffer(Script& script, const Buffer& target) {
    constexpr VkBufferUsageFlags kUsage =
        VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    constexpr size_t kDescriptorSize = 16;
    const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL};
    VkPipelineLayout layout = script.pipeline_layout({script.create(
        vkCreateDescriptorSetLayout, {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                                      VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT, 1, &binding})});
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           nullptr,
                                           VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT,
                                           {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                            VK_SHADER_STAGE_COMPUTE_BIT, script.shader("write_storage.comp"), "main"},
                                           layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(vkCreateComputePipelines(script.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));

    const Buffer descriptors = script.buffer({.mapped = true, .usage = kUsage});
    const VkDescriptorAddressInfoEXT range{VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT, nullptr,
                                           script.address_of(target), target.size};
    const VkDescriptorGetInfoEXT descriptor{
        VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT, nullptr, binding.descriptorType, {.pStorageBuffer = &range}};
    script.proc<PFN_vkGetDescriptorEXT>("vkGetDescriptorEXT")(script.device, &descriptor, kDescriptorSize,
                                                              descriptors.words);

    const VkDescriptorBufferBindingInfoEXT bound{VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, nullptr,
                                                 script.address_of(descriptors), kUsage};
    const uint32_t index = 0;
    const VkDeviceSize offset = 0;
    script.proc<PFN_vkCmdBindDescriptorBuffersEXT>("vkCmdBindDescriptorBuffersEXT")(script.commands(), 1, &bound);
    script.proc<PFN_vkCmdSetDescriptorBufferOffsetsEXT>("vkCmdSetDescriptorBufferOffsetsEXT")(
        script.commands(), VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &index, &offset);
    script.dispatch(script.commands(), {script.own(pipeline), layout});
}

}  // namespace

TWINS(ShaderExtension, FragmentShaderFromALibrary, warning(kReadAfterWrite), .app = kLibraries) {
    const Buffer data = buffer();
    Linker linker{*this};
    render_elsewhere([&] { draw({.fragment = "write_storage.frag", .adjust = std::ref(linker)}, {storage(data)}); });
    if (!buggy) sync(kFragmentWrite, kTransferRead);
    copy_out(data);
}

TWINS(ShaderExtension, VertexInputFromALibraryThatIsGone, error(kReadAfterWrite), .app = kLibraries) {
    const Buffer vertices = buffer();
    Linker linker{*this};
    overwrite(vertices, buggy ? 32 : 48, 16);
    render_elsewhere([&] {
        prepare_draw({.adjust = std::ref(linker)});
        for (VkPipeline library : linker.libraries) destroy(library);
        bind_vertices(vertices);
        vkCmdDraw(commands(), 3, 1, 0, 0);
    });
}

TWINS(ShaderExtension, ShaderObjectReplacesAPipeline, error(kReadAfterWrite),
      .app = {.device_extensions = {"VK_EXT_shader_object"}}) {
    const Buffer data = buffer();
    const Kernel replaced(*this, buggy ? "nothing.comp" : "write_storage.comp", storage(data));
    const std::vector code = spirv(buggy ? "write_storage.comp" : "read_storage.comp");
    const newer::ShaderCreateInfo info{.codeSize = code.size() * sizeof(uint32_t),
                                       .pCode = code.data(),
                                       .setLayoutCount = 1,
                                       .pSetLayouts = &replaced.layout,
                                       .pushConstantRangeCount = 1,
                                       .pPushConstantRanges = &kPushConstants};
    newer::Shader object = nullptr;
    check(proc<newer::CreateShaders>("vkCreateShadersEXT")(device, 1, &info, nullptr, &object));
    bind(commands(), replaced.pipeline, {replaced.set});
    proc<newer::CmdBindShaders>("vkCmdBindShadersEXT")(commands(), 1, &info.stage, &object);
    vkCmdDispatch(commands(), 1, 1, 1);
    copy_out(data);
    finish();
    proc<newer::DestroyShader>("vkDestroyShaderEXT")(device, object, nullptr);
}

// A task shader could launch no groups, so what a mesh shader does is only Likely.
TWINS(ShaderExtension, MeshShader, warning(kReadAfterWrite), .app = {.device_extensions = {"VK_EXT_mesh_shader"}}) {
    const Buffer points = buffer();
    overwrite(points);
    sync(kTransferWrite,
         {buggy ? kVertex : VkFlags{VK_PIPELINE_STAGE_MESH_SHADER_BIT_EXT}, VK_ACCESS_UNIFORM_READ_BIT});
    render_elsewhere([&] {
        prepare_draw({.vertex = "read_uniform.mesh"}, {{.buffer = points}});
        proc<PFN_vkCmdDrawMeshTasksEXT>("vkCmdDrawMeshTasksEXT")(commands(), 1, 1, 1);
    });
}

TWINS(ShaderExtension, PushDescriptors, error(kReadAfterWrite)) {
    const Buffer data = buffer({.size = kUsedBufferSize});
    pushed("write_storage.comp", Grade::Exact, 16).record(*this, commands(), data);
    copy_out(data, buggy ? kUsedOffset : 0);
}

TWINS(ShaderExtension, ArgumentsUnderACountNeedNotBeRead, error(kReadAfterWrite)) {
    tolerates_unproved = true;
    const Buffer arguments = buffer();
    const Buffer count = buffer();
    overwrite(buggy ? count : arguments, buggy ? 0 : 48, 4);
    render_elsewhere([&] {
        prepare_draw();
        vkCmdDrawIndirectCount(commands(), arguments, 0, count, 0, 4, 16);
    });
}

TWINS(ShaderExtension, DescriptorBufferReplacesASetAndEndsNoRule, error(kReadAfterWrite),
      .app = {.device_extensions = {"VK_EXT_descriptor_buffer"}}) {
    const Buffer formerly_bound = buffer();
    bind_shader("write_storage.comp", {storage(formerly_bound)});
    write_through_descriptor_buffer(*this, buffer(kAddressable));
    if (buggy) overwrite(formerly_bound);
    copy_out(formerly_bound);
    if (buggy) side_of(verify(), "vkCmdFillBuffer");
}

LEGAL(ShaderExtension, AWriteThroughADescriptorBufferIsNotTheHosts,
      .app = {.device_extensions = {"VK_EXT_descriptor_buffer"}}) {
    const Buffer data = buffer({.mapped = true, .usage = kAddressable.usage});
    write_through_descriptor_buffer(*this, data);
    sync(kComputeWrite, kTransferRead);
    copy_out(data);
    flush();
    data.words[0] = 1;  // the simulated GPU runs no shaders
}

TWINS(ShaderExtension, InputOfAnAccelerationStructure, error(kReadAfterWrite), .app = kAccelerationStructures) {
    const AccelerationStructure scene(*this);
    overwrite(scene.boxes);
    if (!buggy) sync(kTransferWrite, {AccelerationStructure::kBuildStage, VK_ACCESS_SHADER_READ_BIT});
    scene.build();
    finish();
    scene.destroy();
}

TWINS(ShaderExtension, ARayNeedsAllOfItsStructure, error(kWriteAfterRead), .app = kAccelerationStructures) {
    constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    const AccelerationStructure scene(*this);
    VkDescriptorSetLayout layout = set_layout({{kType}});
    VkDescriptorSet set = descriptor_set(layout);
    const VkWriteDescriptorSetAccelerationStructureKHR structure{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, 1, &scene.handle};
    const VkWriteDescriptorSet update{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &structure, set, 0, 0, 1, kType};
    vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
    dispatch(commands(), compute_pipeline("query_ray.comp", {layout}), {set});
    if (!buggy) sync({kCompute}, {kTransfer});
    overwrite(scene.store, 0, 4);
    finish();
    scene.destroy();
}

TWINS(ShaderExtension, ABuildExcusesNothingElse, error(kReadAfterWrite), .app = kAccelerationStructures) {
    const AccelerationStructure scene(*this);
    const Buffer data = buffer();
    overwrite(data);
    scene.build();
    if (!buggy) sync(kTransferWrite, kTransferRead);
    copy_out(data);
    finish();
    scene.destroy();
}

TWINS(UnknownCommand, ExcusesOnlyEarlierWork, error(kReadAfterWrite)) {
    allow_limit("newer than this build");
    const Buffer data = buffer();
    if (buggy) unknown_command(*this);
    overwrite(data);
    if (!buggy) unknown_command(*this);
    copy_out(data);
}

LEGAL(UnknownCommand, MayHaveWrittenAndTransitionedAnImage) {
    allow_limit("newer than this build");
    const Image picture = image({.layout = kUndefined});
    unknown_command(*this);
    copy_out(picture, {kSource});
}

TWINS(UnknownCommand, EndsNoRule, error("memory.cross-queue-race")) {
    allow_limit("newer than this build");
    unknown_command(*this);
    finish();
    const Buffer data = buffer();
    overwrite(data);
    if (!buggy) finish();
    flush({}, graphics2);
    overwrite(data);
}
