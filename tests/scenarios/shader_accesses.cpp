// Which bytes, texels and table entries a shader touches, and how sure that is.

#include "script.h"

using namespace fencepost::test;

namespace {}  // namespace

TWINS(Shader, SlicesOfOneArena, error(kReadAfterWrite)) {
    const Buffer arena = buffer();
    run_shader("write_slice.comp", {storage(arena)}, {16});
    run_shader("read_slice.comp", {storage(arena)}, {0});
    run_shader("read_slice.comp", {storage(arena)}, {buggy ? 31U : 32U});
}

TWINS(Shader, ASliceGrowsWithTheDispatch, error(kWriteAfterWrite)) {
    const Buffer arena = buffer();
    bind_shader("write_slice.comp", {storage(arena)}, {0});
    vkCmdDispatch(commands(), buggy ? 3 : 2, 1, 1);
    run_shader("write_slice.comp", {storage(arena)}, {32});
}

TWINS(Shader, InterleavedWords, error(kWriteAfterWrite)) {
    const Buffer arena = buffer();
    run_shader("write_every_other.comp", {storage(arena)}, {0});
    run_shader("write_every_other.comp", {storage(arena)}, {buggy ? 2U : 1U});
}

TWINS(Shader, PlanesChosenByAMaskOfGroupIds, error(kReadAfterWrite)) {
    const Buffer planes = buffer();
    run_shader("write_planes.comp", {storage(planes)}, {buggy ? 1U : 2U});
    copy_out(planes, 0, 16);
}

TWINS(Shader, ADeeperDispatchAfterAFlatOne, note(kUnproved)) {
    const Buffer planes = buffer();
    run_shader("write_planes.comp", {storage(planes)}, {2});
    vkCmdDispatch(commands(), 1, 1, buggy ? 2 : 1);
    copy_out(planes, 64, 16);
}

TWINS(Shader, CountedLoopInAFunction, error(kReadAfterWrite)) {
    const Buffer arena = buffer();
    run_shader("write_in_loop.comp", {storage(arena)}, {buggy ? 9U : 8U});
    copy_out(arena, 32, 32);
}

TWINS(Shader, ElementOfAMatrix, error(kReadAfterWrite)) {
    const Buffer camera = buffer();
    overwrite(camera, buggy ? 0 : 4, 4);
    run_shader("read_matrix_element.comp", {{.buffer = camera}});
}

TWINS(Shader, DynamicOffsets, error(kReadAfterWrite)) {
    const Buffer uniforms = buffer({.size = 1024});
    overwrite(uniforms, 0, 512);
    Kernel(*this, "read_uniform.comp",
           {.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, .buffer = uniforms, .range = 256})
        .dispatch(commands(), {buggy ? 256U : 512U});
}

TWINS(Shader, TilesOfAStorageImage, error(kReadAfterWrite)) {
    const DescriptorWrite picture = storage_image(image().view);
    run_shader("write_tile.comp", {picture}, {0, 0});
    run_shader("write_tile.comp", {picture}, {8, 8});
    run_shader("read_tile.comp", {picture}, {buggy ? 7U : 8U, 0});
}

TWINS(Shader, WriteOnlyImageIsNotRead, error(kWriteAfterRead)) {
    const Image picture = image();
    copy_out(picture);
    if (!buggy) sync({kTransfer}, {kCompute});
    run_shader("write_tile.comp", {storage_image(picture.view)}, {0, 0});
    sync(kComputeWrite, kComputeWrite);
    run_shader("write_tile.comp", {storage_image(picture.view)}, {0, 0});
}

TWINS(Shader, TableEntriesChosenByAPushConstant, error(kWriteAfterWrite)) {
    const Table outputs = table({storage(buffer()), storage(buffer())});
    run_shader_on(outputs, "write_entry.comp", 1);
    run_shader_on(outputs, "write_entry.comp", buggy ? 1 : 0);
}

TWINS(Shader, TextureChosenByAPushConstant, error(kReadAfterWrite)) {
    const Image uploaded = image();
    const Table textures = table({sampled(*this, image().view), sampled(*this, uploaded.view)});
    overwrite(uploaded);
    run_shader_on(textures, "sample_entry.comp", buggy ? 1 : 0);
}

TWINS(Shader, TableIsReadAtTheSubmit, error(kReadAfterWrite)) {
    const Buffer copied = buffer();
    const Buffer other = buffer();
    const Table outputs = table({storage(buggy ? other : copied)});
    run_shader_on(outputs, "write_entry.comp");
    copy_out(copied);
    write(outputs.set, storage(buggy ? copied : other));
}

TWINS(Shader, PushedAddresses, error(kReadAfterWrite)) {
    const VkDeviceAddress arena = address_of(buffer(kAddressable));
    run_shader("write_pushed_address.comp", {}, words_of(arena + 64));
    run_shader("read_pushed_address.comp", {}, words_of(arena + (buggy ? 112 : 128)));
}

TWINS(Shader, TextureOfATableDestroyedInFlight, error(kDestroyed)) {
    const Image pictures[] = {image(), image()};
    run_shader_on(table({sampled(*this, pictures[0].view), sampled(*this, pictures[1].view)}), "sample_entry.comp", 1);
    flush();
    destroy(pictures[buggy ? 1 : 0].view);
    destroy(pictures[buggy ? 1 : 0].handle);
}

TWINS(Shader, AddressedBufferDestroyedInFlight, error(kDestroyed)) {
    const Buffer buffers[] = {buffer(kAddressable), buffer(kAddressable)};
    address_of(buffers[0]);
    run_shader("read_pushed_address.comp", {}, words_of(address_of(buffers[1])));
    flush();
    destroy(buffers[buggy ? 1 : 0].handle);
}

TWINS(Shader, TableEntryRewrittenInFlight, error("descriptor.update-in-use")) {
    const Table textures = table({sampled(*this, image().view), sampled(*this, image().view)});
    run_shader_on(textures, "sample_entry.comp", 1);
    flush();
    DescriptorWrite streamed = sampled(*this, image().view);
    streamed.element = buggy ? 1 : 0;
    write(textures.set, streamed);
}

TWINS(Shader, AddressedBufferOverwrittenByTheHost, error("memory.host-write-in-flight")) {
    const Buffer arena = buffer({.mapped = true, .usage = kAddressable.usage});
    run_shader("read_pushed_address.comp", {}, words_of(address_of(arena)));
    flush();
    arena.words[buggy ? 15 : 16] = 1;
}

TWINS(Shader, AtomicsConflictOnlyWithPlainAccesses, error(kReadAfterWrite)) {
    const Buffer counts = buffer();
    run_shader("count.comp", {storage(counts)});
    run_shader("count.comp", {storage(counts)});
    if (buggy) copy_out(counts);
}

TWINS(Shader, AtomicAfterAFill, error(kWriteAfterWrite)) {
    const Buffer counts = buffer();
    overwrite(counts);
    if (!buggy) sync(kTransferWrite, {kCompute, kComputeRead.access | kComputeWrite.access});
    run_shader("count.comp", {storage(counts)});
}

TWINS(Shader, AnAtomicAlsoReads, error(kReadAfterWrite)) {
    const Buffer counts = buffer();
    overwrite(counts);
    sync(kTransferWrite, {kCompute, kComputeWrite.access | (buggy ? 0 : kComputeRead.access)});
    run_shader("count.comp", {storage(counts)});
}

LEGAL(Shader, AppendsThroughAnAtomicCounter) {
    tolerates_unproved = true;
    const Buffer list = buffer();
    run_shader("append.comp", {storage(list)});
    run_shader("append.comp", {storage(list)});
}

TWINS(Shader, BranchOnAPushConstant, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    run_shader("write_if_pushed.comp", {storage(data)}, {buggy ? 1U : 0U});
    copy_out(data);
}

TWINS(Shader, BranchOnASpecializationConstant, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    const uint32_t off = 0;
    const VkSpecializationMapEntry entry{0, 0, sizeof off};
    const VkSpecializationInfo turned_off{1, &entry, sizeof off, &off};
    run_shader("write_if_specialized.comp", {storage(data)}, {}, buggy ? nullptr : &turned_off);
    copy_out(data);
}

LEGAL(Shader, BoundAndNotTouched) {
    const Buffer data = buffer();
    const Image picture = image();
    overwrite(data);
    overwrite(picture);
    for (const char* file : {"nothing.comp", "never_called.comp", "buffer_size.comp"})
        run_shader(file, {storage(data)});
    run_shader("image_size.comp", {sampled(*this, picture.view)});
    bind_shader("write_storage.comp", {storage(data)});
    vkCmdDispatch(commands(), 1, 0, 1);
}

TWINS(ShaderGrade, SomewhereInARangeThatIsWhollyWritten, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    if (!buggy) sync(kTransferWrite, kComputeRead);
    run_shader("read_anywhere.comp", {storage(data)});
}

TWINS(ShaderGrade, SomewhereInARangeThatIsPartlyWritten, note(kUnproved)) {
    const Buffer data = buffer({.size = 512});
    overwrite(data, 0, 256);
    run_shader("read_anywhere.comp", {storage(data, buggy ? 0 : 256)});
}

TWINS(ShaderGrade, SomewhereTwice, note(kUnproved)) {
    const Buffer data = buffer();
    named(data.handle, "grid");
    run_shader("write_anywhere.comp", {storage(data)});
    if (!buggy) sync(kComputeWrite, kComputeRead);
    run_shader("read_anywhere.comp", {storage(data)});
    if (buggy) expect_mentions(verify(), {"grid", "memory"});
}

TWINS(ShaderGrade, AFailedBarrierOnTheRangeShowsIntent, warning(kReadAfterWrite)) {
    const Buffer data = buffer();
    run_shader("write_anywhere.comp", {storage(data)});
    sync(buggy ? kTransferWrite : kComputeWrite, kComputeRead, {.buffer = data});
    run_shader("read_anywhere.comp", {storage(data)});
}

TWINS(ShaderGrade, AnUnprovedHazardHidesNoProvedOne, error(kWriteAfterWrite)) {
    tolerates_unproved = true;
    const Buffer data = buffer();
    overwrite(data, 0, 16);
    run_shader("read_anywhere.comp", {storage(data)});
    sync(buggy ? Scope{kAllCommands} : kEverything, kEverything);
    overwrite(data, 0, 16);
}

TWINS(ShaderGrade, NoInexactWriteErasesHistory, error(kReadAfterWrite)) {
    const Buffer data = buffer();
    overwrite(data);
    sync(kTransferWrite, kComputeWrite);
    run_shader("maybe_write.comp", {storage(data)});
    tolerates_unproved = true;
    if (!buggy) sync(kEverything, kTransferRead);
    copy_out(data, 128, 16);
}

TWINS(ShaderGrade, BoundedByACountInMemory, warning(kReadAfterWrite)) {
    const Buffer data = buffer();
    run_shader("write_counted.comp", {storage(data), storage(buffer())});
    copy_out(data, buggy ? 0 : 64, 64);
}

TWINS(ShaderGrade, IndirectDispatch, warning(kReadAfterWrite)) {
    const Buffer data = buffer();
    bind_shader("write_storage.comp", {storage(data)});
    vkCmdDispatchIndirect(commands(), buffer(), 0);
    copy_out(data, buggy ? 0 : 16, 16);
}

TWINS(ShaderGrade, BehindAnUnknownCondition, note(kUnproved)) {
    const Buffer data = buffer();
    run_shader("maybe_write.comp", {storage(data)});
    if (!buggy) sync(kComputeWrite, kTransferRead);
    copy_out(data);
}

LEGAL(ShaderGrade, EntriesAndAddressesFromMemory) {
    const Buffer data = buffer(kAddressable);
    const Table outputs = table({storage(data), storage(buffer())});
    address_of(data);
    overwrite(data);
    run_shader_on(outputs, "write_any_entry.comp");
    run_shader("write_address.comp", {{.buffer = buffer()}});
    sync(kTransferWrite, kTransferRead);
    copy_out(data);
}

LEGAL(ShaderGrade, SummarySaysHowEachCommandWasJudged) {
    const Table outputs = table({storage(buffer()), storage(buffer())});
    for (int frame = 0; frame < 2; ++frame) {
        for (uint32_t i = 0; i < 3; ++i) run_shader("write_slice.comp", {storage(buffer())}, {i});
        run_shader("write_anywhere.comp", {storage(buffer())});
        run_shader("read_anywhere.comp", {storage(buffer())});
        run_shader_on(outputs, "write_any_entry.comp");
        finish();
    }
    finish_run();
    Fields summary = sandbox->log().summaries.at(0);
    EXPECT_EQ(summary["/commands_exact"], "6");
    EXPECT_EQ(summary["/commands_coarse"], "4");
    EXPECT_EQ(summary["/commands_unjudged"], "2");
    EXPECT_NE(sandbox->text_log().find("exactly"), std::string::npos);
}

TWINS(Shader, DynamicDiscardRunsNoFragmentShader, warning(kWriteAfterRead)) {
    const Buffer data = buffer();
    copy_out(data);
    render_elsewhere([&] {
        prepare_draw({.fragment = "write_storage.frag", .dynamic = {VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE}},
                     {storage(data)});
        vkCmdSetRasterizerDiscardEnable(commands(), buggy ? VK_FALSE : VK_TRUE);
        vkCmdDraw(commands(), 3, 1, 0, 0);
    });
}

TWINS(Shader, AReadAcrossAControlBarrierMaySeeItsOwnCommand, error(kReadAfterWrite)) {
    const Buffer arena = buffer();
    overwrite(arena);
    sync(kTransferWrite, kComputeWrite);
    tolerates_unproved = true;
    run_shader(buggy ? "increment.comp" : "read_neighbour.comp", {storage(arena)});
}

TWINS(Shader, OnlyTheDeclaredPartOfABindingMustBeValid, error("command-buffer.invalidated")) {
    VkDescriptorSetLayout layout = set_layout({{.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .count = 3}});
    VkDescriptorSet set = descriptor_set(layout);
    const std::array targets{buffer(), buffer(), buffer()};
    for (uint32_t element = 0; element < targets.size(); ++element)
        write(set, {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .element = element, .buffer = targets[element]});
    destroy(targets[buggy ? 0 : 2].handle);
    dispatch(commands(), compute_pipeline("write_second_of_two.comp", {layout}), {set});
}

TWINS(ShaderGrade, ANoteFromTheSameCallsHidesNoIntent, warning(kReadAfterWrite)) {
    tolerates_unproved = true;
    for (const bool has_barrier : {false, true}) {
        const Buffer data = buffer();
        run_shader("write_anywhere.comp", {storage(data)});
        if (has_barrier) sync(buggy ? kTransferWrite : kComputeWrite, kComputeRead, {.buffer = data});
        run_shader("read_anywhere.comp", {storage(data)});
    }
}
