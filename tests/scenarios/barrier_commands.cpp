// barrier.*: the stage and access of each command. The narrowest scope is enough, and all others together are not.

#include "script.h"

using namespace fencepost::test;

namespace {

struct Resources {
    Buffer data;
    Image picture;
};

struct Access {
    const char* name;
    Scope scope;
    void (*make)(Script&, const Resources&);
    bool likely = false;
};

constexpr VkAccessFlags2 kTransferReads = VK_ACCESS_2_TRANSFER_READ_BIT;
constexpr VkAccessFlags2 kTransferWrites = VK_ACCESS_2_TRANSFER_WRITE_BIT;
constexpr Scope kArguments{kIndirect, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT};

void prepared(Script& s, const std::function<void()>& draw) {
    s.render_elsewhere([&] {
        s.prepare_draw();
        draw();
    });
}

constexpr Access kReads[] = {
    {"copy", {VK_PIPELINE_STAGE_2_COPY_BIT, kTransferReads}, [](Script& s, const Resources& r) { s.copy_out(r.data); }},
    {"image copy",
     {VK_PIPELINE_STAGE_2_COPY_BIT, kTransferReads},
     [](Script& s, const Resources& r) { s.copy_out(r.picture); }},
    {"blit",
     {VK_PIPELINE_STAGE_2_BLIT_BIT, kTransferReads},
     [](Script& s, const Resources& r) { s.blit(r.picture, s.image()); }},
    {"draw arguments", kArguments,
     [](Script& s, const Resources& r) { prepared(s, [&] { vkCmdDrawIndirect(s.commands(), r.data, 0, 1, 0); }); }},
    {"draw count", kArguments,
     [](Script& s, const Resources& r) {
         prepared(s, [&] { vkCmdDrawIndirectCount(s.commands(), s.buffer(), 0, r.data, 0, 4, 16); });
     }},
    {"dispatch arguments", kArguments,
     [](Script& s, const Resources& r) {
         s.bind_shader("nothing.comp", {});
         vkCmdDispatchIndirect(s.commands(), r.data, 0);
     }},
    {"indices",
     {VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT, VK_ACCESS_2_INDEX_READ_BIT},
     [](Script& s, const Resources& r) {
         prepared(s, [&] {
             vkCmdBindIndexBuffer(s.commands(), r.data, 0, VK_INDEX_TYPE_UINT16);
             vkCmdDrawIndexed(s.commands(), 3, 1, 0, 0, 0);
         });
     }},
    {"vertices",
     {VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT, VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT},
     [](Script& s, const Resources& r) { draw_vertices(s, s.commands(), r.data, 0); }},
    {"uniform buffer",
     {kCompute, VK_ACCESS_2_UNIFORM_READ_BIT},
     [](Script& s, const Resources& r) { s.run_shader("read_uniform.comp", {{.buffer = r.data}}); }},
    {"sampled image",
     {kCompute, VK_ACCESS_2_SHADER_SAMPLED_READ_BIT},
     [](Script& s, const Resources& r) { s.run_shader("sample.comp", {sampled(s, r.picture.view)}); }},
    {"storage buffer",
     {kCompute, VK_ACCESS_2_SHADER_STORAGE_READ_BIT},
     [](Script& s, const Resources& r) { s.run_shader("read_storage.comp", {storage(r.data)}); }},
    {"storage image",
     {kCompute, VK_ACCESS_2_SHADER_STORAGE_READ_BIT},
     [](Script& s, const Resources& r) {
         s.run_shader("read_tile.comp", {storage_image(r.picture.view)}, {0, 0});
     }},
    {"address",
     {kCompute, VK_ACCESS_2_SHADER_STORAGE_READ_BIT},
     [](Script& s, const Resources& r) {
         s.run_shader("read_pushed_address.comp", {}, words_of(s.address_of(r.data)));
     }},
    {"fragment shader",
     {kFragment, VK_ACCESS_2_UNIFORM_READ_BIT},
     [](Script& s, const Resources& r) {
         s.render_elsewhere([&] { s.draw({.fragment = "read_uniform.frag"}, {{.buffer = r.data}}); });
     },
     true},
    {"colour load",
     {kColorOutput, VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT},
     [](Script& s, const Resources& r) {
         s.render({.color = {r.picture.view, kLoad, kStoreNothing}});
     }},
};

constexpr Access kWrites[] = {
    {"copy",
     {VK_PIPELINE_STAGE_2_COPY_BIT, kTransferWrites},
     [](Script& s, const Resources& r) { s.copy(s.commands(), s.buffer(), r.data); }},
    {"query copy",
     {VK_PIPELINE_STAGE_2_COPY_BIT, kTransferWrites},
     [](Script& s, const Resources& r) {
         VkQueryPool clock = s.query_pool();
         vkCmdWriteTimestamp(s.commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, 0);
         vkCmdCopyQueryPoolResults(s.commands(), clock, 0, 1, r.data, 0, 4, VK_QUERY_RESULT_WAIT_BIT);
     }},
    {"blit",
     {VK_PIPELINE_STAGE_2_BLIT_BIT, kTransferWrites},
     [](Script& s, const Resources& r) { s.blit(s.image(), r.picture); }},
    {"resolve",
     {VK_PIPELINE_STAGE_2_RESOLVE_BIT, kTransferWrites},
     [](Script& s, const Resources& r) {
         const Image samples = s.image(kMultisampledImage);
         clear(s.commands(), samples);
         s.sync(kEverything, kEverything);
         s.resolve(samples, r.picture);
     }},
    {"fill",
     {VK_PIPELINE_STAGE_2_CLEAR_BIT, kTransferWrites},
     [](Script& s, const Resources& r) { s.overwrite(r.data); }},
    {"update",
     {VK_PIPELINE_STAGE_2_CLEAR_BIT, kTransferWrites},
     [](Script& s, const Resources& r) { vkCmdUpdateBuffer(s.commands(), r.data, 0, 8, "8 bytes"); }},
    {"image clear",
     {VK_PIPELINE_STAGE_2_CLEAR_BIT, kTransferWrites},
     [](Script& s, const Resources& r) { clear(s.commands(), r.picture); }},
    {"storage buffer",
     {kCompute, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT},
     [](Script& s, const Resources& r) { s.run_shader("write_storage.comp", {storage(r.data)}); }},
    {"storage image",
     {kCompute, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT},
     [](Script& s, const Resources& r) { s.run_shader("write_image.comp", {storage_image(r.picture.view)}); }},
    {"address",
     {kCompute, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT},
     [](Script& s, const Resources& r) {
         s.run_shader("write_pushed_address.comp", {}, words_of(s.address_of(r.data)));
     }},
    {"fragment shader",
     {kFragment, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT},
     [](Script& s, const Resources& r) {
         s.render_elsewhere([&] { s.draw({.fragment = "write_storage.frag"}, {storage(r.data)}); });
     },
     true},
    {"colour store", kColorWrite,
     [](Script& s, const Resources& r) {
         s.render({.color = {r.picture.view, kClear}});
     }},
};

// Every single access but this one, at any stage.
Scope other_accesses(Scope scope) {
    constexpr VkAccessFlags2 kSingleAccesses =
        VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_2_INDEX_READ_BIT | VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT |
        VK_ACCESS_2_UNIFORM_READ_BIT | kInputRead.access | kColorUse.access | kDepthUse.access | kTransferReads |
        kTransferWrites | VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_READ_BIT |
        VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;
    return {kAllCommands, kSingleAccesses & ~scope.access};
}

// Every access, at every single stage but this one.
Scope other_stages(Scope scope) {
    constexpr VkPipelineStageFlags2 kSingleStages = VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_CLEAR_BIT |
                                                    VK_PIPELINE_STAGE_2_BLIT_BIT | VK_PIPELINE_STAGE_2_RESOLVE_BIT |
                                                    kIndirect | VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT |
                                                    VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT | kVertex |
                                                    kFragment | kDepthUse.stages | kColorOutput | kCompute;
    return {kSingleStages & ~scope.stages, kEverything.access};
}

std::vector<Scope> scopes_to_try(Scope right, bool buggy) {
    if (buggy) return {other_accesses(right), other_stages(right)};
    return {right};
}

}  // namespace

TWINS(BarrierCommand, EveryRead, error(kReadAfterWrite), .apis = kSync2) {
    for (const Access& read : kReads) {
        SCOPED_TRACE(read.name);
        if (buggy) verdict = read.likely ? warning(kReadAfterWrite) : error(kReadAfterWrite);
        for (const Scope scope : scopes_to_try(read.scope, buggy)) {
            restart();
            const Resources resources{buffer(kAddressable), image()};
            overwrite(resources.data);
            overwrite(resources.picture);
            sync(kTransferWrite, scope);
            read.make(*this, resources);
            verify();
        }
    }
}

TWINS(BarrierCommand, EveryWrite, error(kReadAfterWrite), .apis = kSync2) {
    for (const Access& written : kWrites) {
        SCOPED_TRACE(written.name);
        if (buggy) verdict = written.likely ? warning(kReadAfterWrite) : error(kReadAfterWrite);
        for (const Scope scope : scopes_to_try(written.scope, buggy)) {
            restart();
            const Resources resources{buffer(kAddressable), image()};
            written.make(*this, resources);
            sync(scope, kTransferRead);
            copy_out(resources.data);
            copy_out(resources.picture);
            verify();
        }
    }
}

TWINS(BarrierCommand, SharedVertexAndIndexBufferIsBoundedByTheDraw, error(kReadAfterWrite)) {
    const Buffer mesh = buffer();
    overwrite(mesh, 48, 80);
    render_elsewhere([&] {
        prepare_draw();
        vkCmdBindIndexBuffer(commands(), mesh, 0, VK_INDEX_TYPE_UINT32);
        vkCmdDrawIndexed(commands(), 12, 1, 0, 0, 0);
        bind_vertices(mesh);
        vkCmdDraw(commands(), 3, 1, 0, 0);
        vkCmdDraw(commands(), 3, 1, buggy ? 7 : 8, 0);
    });
}

TWINS(BarrierCommand, DrawsInALoopKeepTheGapsBetweenTheirReads, error(kReadAfterWrite)) {
    const Buffer indices = buffer();
    overwrite(indices, buggy ? 32 : 36, 4);
    render_elsewhere([&] {
        prepare_draw();
        vkCmdBindIndexBuffer(commands(), indices, 0, VK_INDEX_TYPE_UINT32);
        for (const uint32_t first : {0, 3, 6, 10, 13}) vkCmdDrawIndexed(commands(), 3, 1, first, 0, 0);
    });
}

TWINS(BarrierCommand, VerticesOfAnIndexedDraw, error(kReadAfterWrite)) {
    const Buffer vertices = buffer();
    overwrite(vertices);
    if (!buggy) sync(kTransferWrite, kVertexRead);
    prepared(*this, [&] {
        bind_vertices(vertices);
        vkCmdBindIndexBuffer(commands(), buffer(), 0, VK_INDEX_TYPE_UINT32);
        vkCmdDrawIndexed(commands(), 3, 1, 0, 0, 0);
    });
}

TWINS(BarrierCommand, EmptyDrawsReadNothing, error(kReadAfterWrite)) {
    const Buffer vertices = buffer();
    overwrite(vertices);
    prepared(*this, [&] {
        bind_vertices(vertices);
        vkCmdDraw(commands(), 0, 1, 0, 0);
        vkCmdDraw(commands(), 3, buggy ? 1 : 0, 0, 0);
    });
}
