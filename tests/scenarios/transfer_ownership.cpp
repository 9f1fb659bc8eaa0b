// transfer.*

#include "resource_uses.h"

using namespace fencepost::test;

namespace {

constexpr const char* kMissing = "transfer.missing";
constexpr const char* kNoRelease = "transfer.acquire-without-release";
constexpr VkImageLayout kReadOnly = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;

App::Commands half(App& app, const Barrier& barrier) {
    return [&app, barrier](VkCommandBuffer commands) { app.barrier(commands, barrier); };
}

// In the general layout with nothing in it, and out of the host's reach.
Image device_image(App& app, ImageOptions options = {}) {
    options.layout = VK_IMAGE_LAYOUT_UNDEFINED;
    const Image made = app.image(options);
    app.run(app.graphics, half(app, {.image = made, .old_layout = VK_IMAGE_LAYOUT_UNDEFINED}));
    vkQueueWaitIdle(app.graphics);
    return made;
}

// Runs each step on its queue, behind a semaphore from the one before.
void in_order(App& app, const std::vector<std::pair<VkQueue, App::Commands>>& steps) {
    VkSemaphore order = app.timeline();
    uint64_t value = 0;
    for (const auto& [queue, commands] : steps) {
        app.run(queue, commands, {.waits = {{order, value}}, .signals = {{order, value + 1}}});
        ++value;
    }
}

// A buffer on its way from the transfer queue to the graphics queue.
struct Upload {
    explicit Upload(App& app, const BufferOptions& options = {.size = kUsedBufferSize})
        : data(app.buffer(options)),
          barrier{.buffer = app.named(data.handle, "mesh"), .from = app.transfer, .to = app.graphics},
          write([&app, data = data](auto commands) { app.fill(commands, data); }),
          read([&app, data = data](auto commands) { copy_from(app, commands, data, kUsedOffset); }),
          hand_over(half(app, barrier)) {}

    Buffer data;
    Barrier barrier;
    App::Commands write;
    App::Commands read;
    App::Commands hand_over;
};

struct Maintenance9 {
    VkStructureType type = fencepost::newer::structure_type(1000584000);
    void* next = nullptr;
    VkBool32 enabled = VK_TRUE;
};
const Maintenance9 kMaintenance9;

}  // namespace

SCENARIO(Transfer, EveryReadOfAnUploadThatWasNeverHandedOver) {
    FOR_EACH_CASE(use, buffer_reads()) {
        const Upload upload(*this);
        const Commands read = [&](auto commands) { use.record(*this, commands, upload.data); };
        in_order(*this, {{transfer, upload.write}, {graphics, read}, {graphics, upload.read}});
        const LoggedFinding found = expect_findings({use.verdict(kMissing)}).front();
        expect_mentions(found, {"mesh"});
        EXPECT_EQ(side_of(found, "vkCmdFillBuffer").submit, 1U);
        EXPECT_EQ(side_of(found, use.name).submit, 2U);
    }
}

SCENARIO(Transfer, EveryReadOfAnImageThatComputeWrote) {
    FOR_EACH_CASE(use, image_reads()) {
        const Image picture = device_image(*this);
        run(compute, [&](auto commands) { clear(commands, picture); });
        vkQueueWaitIdle(compute);
        run(graphics, [&](auto commands) { use.record(*this, commands, picture); });
        expect_findings({use.verdict(kMissing)});
    }
}

SCENARIO(Transfer, EveryWriteMakesItsFamilyTheOwner) {
    FOR_EACH_CASE(use, buffer_writes()) {
        const Upload upload(*this);
        in_order(*this, {{graphics, [&](auto c) { use.record(*this, c, upload.data); }}, {compute, upload.read}});
        expect_findings({use.verdict(kMissing)});
    }
    FOR_EACH_CASE(use, image_writes()) {
        const Image picture = device_image(*this);
        in_order(*this, {{graphics, [&](auto c) { use.record(*this, c, picture); }},
                         {compute, [&](auto c) { image_reads().front().record(*this, c, picture); }}});
        expect_error(kMissing);
    }
}

SCENARIO(Transfer, ComputeShaderWritesAnImageThatGraphicsSamples) {
    const Image picture = device_image(*this);
    in_order(
        *this,
        {{compute, half(*this, {.image = picture, .old_layout = VK_IMAGE_LAYOUT_UNDEFINED})},
         {compute, Kernel(*this, "write_image.comp", {.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = picture.view})},
         {graphics, Kernel(*this, "sample.comp", sampled(*this, picture.view))}});
    expect_error(kMissing);
}

SCENARIO(Transfer, TextureUploadWithOnlyLayoutTransitions, .apis = kBothApis) {
    const Image picture = device_image(*this);
    in_order(*this, {{transfer, half(*this, {.image = picture, .old_layout = VK_IMAGE_LAYOUT_UNDEFINED})},
                     {transfer, [&](auto commands) { image_writes().at(3).record(*this, commands, picture); }},
                     {graphics, half(*this, {.image = picture, .new_layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL})},
                     {graphics, half(*this, {.image = picture, .old_layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL})},
                     {graphics, [&](auto commands) { image_reads().front().record(*this, commands, picture); }}});
    expect_error(kMissing);
}

SCENARIO(Transfer, ReleaseAndNoAcquire, .apis = kBothApis) {
    const Upload upload(*this);
    in_order(*this, {{transfer, upload.write}, {transfer, upload.hand_over}, {graphics, upload.read}});
    expect_mentions(expect_error(kMissing), {"mesh", "vkCmdPipelineBarrier", "acquire"});
}

SCENARIO(Transfer, OnlyPartIsHandedOver) {
    Upload upload(*this);
    upload.barrier.size = kUsedOffset;
    const Commands part = half(*this, upload.barrier);
    in_order(*this, {{transfer, upload.write},
                     {transfer, part},
                     {graphics, part},
                     {graphics, [&](auto commands) { copy_from(*this, commands, upload.data, 0, kUsedOffset); }}});
    expect_silent();
    run(graphics, upload.read);
    expect_error(kMissing);
}

SCENARIO(Transfer, AcquireWithoutRelease, .apis = kBothApis) {
    const Upload upload(*this);
    in_order(*this, {{transfer, upload.write}, {graphics, upload.hand_over}, {graphics, upload.read}});
    const LoggedFinding found = expect_error(kNoRelease);
    expect_mentions(found, {"mesh", api == Api::Sync1 ? "02207" : "03879"});
    EXPECT_EQ(side_of(found, api == Api::Sync1 ? "vkCmdPipelineBarrier" : "vkCmdPipelineBarrier2").submit, 2U);
}

SCENARIO(Transfer, AcquireTwice) {
    const Barrier move{.image = device_image(*this), .from = compute, .to = graphics};
    in_order(*this, {{compute, half(*this, move)}, {graphics, half(*this, move)}});
    expect_silent();
    run(graphics, half(*this, move));
    expect_error(kNoRelease);
}

SCENARIO(Transfer, WrittenBetweenReleaseAndAcquire) {
    const Upload upload(*this);
    in_order(*this, {{transfer, upload.hand_over},
                     {transfer, upload.write},
                     {graphics, upload.hand_over},
                     {graphics, upload.read}});
    expect_mentions(expect_error(kNoRelease), {"vkCmdFillBuffer"});
}

SCENARIO(Transfer, HalvesWithNothingBetweenThem, .apis = kBothApis) {
    const Upload upload(*this);
    run(transfer, upload.write);
    run(transfer, upload.hand_over);
    run(graphics, upload.hand_over);
    run(graphics, upload.read);
    const LoggedFinding found = expect_error("transfer.unordered");
    expect_mentions(found, {"mesh", "semaphore"});
    ASSERT_EQ(found.sides.size(), 2U);
    EXPECT_EQ(found.sides[0].submit.value_or(0) + found.sides[1].submit.value_or(0), 5U);
}

SCENARIO(Transfer, UnorderedHalvesThatChangeLayoutAreOneFinding) {
    const Barrier move{.image = device_image(*this), .from = transfer, .to = graphics, .new_layout = kReadOnly};
    run(transfer, half(*this, move));
    run(graphics, half(*this, move));
    expect_error("transfer.unordered");
}

SCENARIO(Transfer, HalvesThatDiffer, .apis = kBothApis) {
    struct Case {
        const char* name;
        bool of_image;
        std::function<void(Barrier&)> change;
        const char* mention;
    };
    const Case cases[] = {
        {"size", false, [](Barrier& b) { b.size = 512; }, "bytes 0 to 511"},
        {"offset", false, [](Barrier& b) { b.offset = 128; }, "128"},
        {"family", false, [&](Barrier& b) { b.from = compute; }, "from family 1 "},
        {"levels", true, [](Barrier& b) { b.range.levelCount = 1; }, "mip 0,"},
        {"layers", true, [](Barrier& b) { b.range.baseArrayLayer = 1; }, "layer 1 "},
        {"layout", true, [](Barrier& b) { b.new_layout = kReadOnly; }, "SHADER_READ_ONLY_OPTIMAL"},
    };
    FOR_EACH_CASE(each, cases) {
        const Upload upload(*this);
        const Barrier release =
            each.of_image
                ? Barrier{.image = device_image(*this, {.levels = 2, .layers = 2}), .from = transfer, .to = graphics}
                : upload.barrier;
        Barrier acquire = release;
        each.change(acquire);
        if (!each.of_image) run(transfer, upload.write);
        in_order(*this, {{transfer, half(*this, release)}, {graphics, half(*this, acquire)}, {graphics, upload.read}});
        const LoggedFinding found = expect_error("transfer.mismatch");
        expect_mentions(found, {each.mention});
        EXPECT_EQ(found.sides.size(), 2U);
    }
}

SCENARIO(Transfer, Maintenance9DoesNotCoverAttachments,
         .app = {.device_extensions = {"VK_KHR_maintenance9"}, .device_next = &kMaintenance9}) {
    const Image picture = device_image(*this);
    in_order(*this, {{compute, [&](auto commands) { clear(commands, picture); }},
                     {graphics, [&](auto commands) { image_reads().front().record(*this, commands, picture); }}});
    expect_error(kMissing);
}

SCENARIO(TransferLegal, Maintenance9,
         .app = {.device_extensions = {"VK_KHR_maintenance9"}, .device_next = &kMaintenance9}) {
    const Upload upload(*this);
    in_order(*this, {{transfer, upload.write}, {graphics, upload.read}});
    for (const Image& picture :
         {device_image(*this, {.tiling = VK_IMAGE_TILING_LINEAR}), device_image(*this, {.usage = 0x7})}) {
        in_order(*this, {{compute, [&](auto commands) { clear(commands, picture); }},
                         {graphics, [&](auto commands) { image_reads().front().record(*this, commands, picture); }}});
    }
}

SCENARIO(TransferLegal, ThereAndBackAgain, .apis = kBothApis) {
    const Upload upload(*this);
    const Commands back = half(*this, {.buffer = upload.data, .from = graphics, .to = transfer});
    in_order(*this, {{transfer, upload.write},
                     {transfer, upload.hand_over},
                     {graphics, upload.hand_over},
                     {graphics, upload.read},
                     {graphics, back},
                     {transfer, back},
                     {transfer, upload.read},
                     {transfer, upload.write},
                     {transfer, upload.hand_over},
                     {graphics2, upload.hand_over},
                     {graphics, upload.read}});
}

SCENARIO(TransferLegal, HalvesSpelledDifferently) {
    const Upload upload(*this);
    Barrier spelled_out = upload.barrier;
    spelled_out.size = kUsedBufferSize;
    spelled_out.source = VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT;
    const Barrier release{.image = device_image(*this, {.levels = 3, .layers = 2}),
                          .from = transfer,
                          .to = graphics,
                          .new_layout = kReadOnly};
    Barrier acquire = release;
    acquire.range = {kColor, 0, 3, 0, 2};
    VkSemaphore released = semaphore();
    run(transfer, upload.hand_over);
    run(transfer, half(*this, release), {.signals = {{released}}});
    api = Api::Sync2;
    run(graphics, half(*this, spelled_out), {.waits = {{released, 0, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT}}});
    run(graphics, half(*this, acquire));
}

SCENARIO(TransferLegal, OrderedByTheHostAThirdQueueOrALaterSignal) {
    const Upload by_host(*this);
    run(transfer, by_host.hand_over);
    vkQueueWaitIdle(transfer);
    run(graphics, by_host.hand_over);

    const Upload by_compute(*this);
    in_order(*this, {{transfer, by_compute.hand_over}, {compute, {}}, {graphics, by_compute.hand_over}});

    const Upload later(*this);
    VkSemaphore released = timeline();
    run(graphics, later.hand_over, {.waits = {{released, 1}}});
    run(graphics, later.read);
    run(transfer, later.write);
    run(transfer, later.hand_over, {.signals = {{released, 1}}});
}

SCENARIO(TransferLegal, BarriersThatTransferNothing) {
    const Upload upload(*this);
    run(graphics, half(*this, {.buffer = upload.data}));
    run(graphics, half(*this, {.buffer = upload.data, .from = graphics2, .to = graphics}));
    for (const uint32_t outside : {VK_QUEUE_FAMILY_EXTERNAL, VK_QUEUE_FAMILY_FOREIGN_EXT}) {
        const VkBufferMemoryBarrier acquire{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                            nullptr,
                                            0,
                                            0,
                                            outside,
                                            family_of(graphics),
                                            upload.data,
                                            0,
                                            VK_WHOLE_SIZE};
        vkDeviceWaitIdle(device);
        in_order(*this, {{transfer, upload.write},
                         {graphics,
                          [&](auto c) {
                              vkCmdPipelineBarrier(c, kAllCommands, kAllCommands, 0, 0, nullptr, 1, &acquire, 0,
                                                   nullptr);
                          }},
                         {graphics, upload.read}});
    }
    api = Api::Sync2;
    run(graphics, Upload(*this, {.concurrent = true}).hand_over);
}

SCENARIO(TransferLegal, ReleasesThatAreNeverAcquired) {
    Upload upload(*this);
    upload.barrier.size = 512;
    in_order(*this, {{transfer, half(*this, upload.barrier)},
                     {transfer, upload.write},
                     {transfer, upload.hand_over},
                     {graphics, upload.hand_over},
                     {graphics, upload.read}});
    run(transfer, Upload(*this).hand_over);
}

SCENARIO(TransferLegal, NothingToHandOver) {
    const Upload first_use(*this);
    const Upload same_family(*this);
    const Upload concurrent(*this, {.size = kUsedBufferSize, .concurrent = true});
    const Upload disjoint(*this);
    in_order(*this, {{transfer, first_use.read},
                     {graphics, first_use.read},
                     {graphics2, same_family.write},
                     {graphics, same_family.read},
                     {transfer, concurrent.write},
                     {graphics, concurrent.read},
                     {transfer, [&](auto c) { vkCmdFillBuffer(c, disjoint.data, 0, kUsedOffset, 0); }},
                     {graphics, disjoint.read}});
}

SCENARIO(TransferLegal, OverwrittenFirst) {
    for (const auto& uses : {buffer_writes(), possible_buffer_writes()}) {
        for (const auto& use : uses) {
            if (use.name.find("count.comp") != std::string::npos) continue;  // an atomic reads as well
            SCOPED_TRACE(use.name);
            const Upload upload(*this);
            in_order(*this,
                     {{transfer, upload.write},
                      {graphics, [&](auto commands) { use.record(*this, commands, upload.data); }},
                      {graphics, [&](auto commands) { copy_from(*this, commands, upload.data, kUsedOffset, 4); }}});
            expect_silent();
        }
    }
    for (const auto& use : image_writes()) {
        const Image picture = device_image(*this);
        in_order(*this, {{compute, [&](auto commands) { clear(commands, picture); }},
                         {graphics, [&](auto commands) { use.record(*this, commands, picture); }},
                         {graphics, Kernel(*this, "sample.comp", sampled(*this, picture.view))}});
    }
}

SCENARIO(TransferLegal, OverwrittenByTheHost) {
    for (const bool stays_mapped : {true, false}) {
        const Upload upload(*this, {.size = kUsedBufferSize, .mapped = stays_mapped});
        run(transfer, upload.write);
        vkQueueWaitIdle(transfer);
        std::fill_n(stays_mapped ? upload.data.words : map(upload.data.memory), kUsedBufferSize / 4, 1);
        if (!stays_mapped) vkUnmapMemory(device, upload.data.memory);
        run(graphics, upload.read);
    }
}

SCENARIO(TransferLegal, OverwrittenThroughAnAlias) {
    const Upload upload(*this);
    const Buffer alias = buffer({.size = kUsedBufferSize, .memory = upload.data.memory});
    in_order(
        *this,
        {{transfer, upload.write}, {graphics, [&](auto commands) { fill(commands, alias); }}, {graphics, upload.read}});
}

SCENARIO(TransferLegal, ContentsDiscardedFirst, .apis = kBothApis) {
    const RenderTarget target = render_target();
    const Commands write = [&](auto commands) { clear(commands, target.image); };
    const Commands sample = Kernel(*this, "sample.comp", sampled(*this, target.image.view));
    const Commands pass = [&](auto commands) {
        begin_pass(commands, target);
        vkCmdEndRenderPass(commands);
    };
    in_order(
        *this,
        {{compute, half(*this, {.image = target.image, .old_layout = VK_IMAGE_LAYOUT_UNDEFINED})},
         {compute, write},
         {graphics, half(*this, {.image = target.image, .old_layout = VK_IMAGE_LAYOUT_UNDEFINED})},
         {graphics,
          [&](auto c) {
              render_to(c, target.image.view, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_STORE_OP_STORE, {{}, {1, 1}});
          }},
         {graphics, sample},
         {compute, write},
         {graphics, pass},
         {graphics, sample}});
}

SCENARIO(TransferLegal, ReadsThatAreOnlyPossible) {
    const Upload upload(*this);
    run(transfer, upload.write);
    vkQueueWaitIdle(transfer);
    for (const auto& use : possible_buffer_reads()) run(graphics, [&](auto c) { use.record(*this, c, upload.data); });
}

SCENARIO(TransferLegal, TwoThreadsSubmitTheHalves) {
    constexpr uint64_t kRounds = 1000;
    const Upload upload(*this);
    VkSemaphore released = timeline();
    VkSemaphore acquired = timeline();
    const auto repeat = [&](VkQueue queue, VkSemaphore awaited, uint64_t lag, VkSemaphore signaled,
                            const Commands& body) {
        VkCommandBuffer commands = record(body, {.queue = queue, .flags = kSimultaneous});
        for (uint64_t round = 1; round <= kRounds; ++round) {
            submit(queue, {.commands = {commands}, .waits = {{awaited, round - lag}}, .signals = {{signaled, round}}});
        }
    };
    const auto uploader = spawn("uploader", [&] {
        repeat(transfer, acquired, 1, released, [&](auto commands) {
            upload.write(commands);
            upload.hand_over(commands);
        });
    });
    repeat(graphics, released, 0, acquired, [&](auto commands) {
        upload.hand_over(commands);
        upload.read(commands);
    });
}

SCENARIO(TransferLegal, TransitionedAndThenOverwritten, .apis = kBothApis) {
    const Image picture = device_image(*this);
    const Commands write = [&](auto commands) { clear(commands, picture); };
    in_order(*this, {{compute, write},
                     {graphics, half(*this, {.image = picture, .new_layout = kReadOnly})},
                     {graphics, half(*this, {.image = picture, .old_layout = kReadOnly})},
                     {graphics, write},
                     {graphics, Kernel(*this, "sample.comp", sampled(*this, picture.view))}});
}

SCENARIO(TransferLegal, ShaderReadsBackWhatItHasJustStored) {
    const Upload upload(*this);
    in_order(*this,
             {{transfer, upload.write}, {graphics, Kernel(*this, "store_then_load.comp", storage(upload.data))}});
}

SCENARIO(TransferLegal, HalvesOrderedThroughAnotherApi) {
    const Upload upload(*this);
    VkSemaphore inward = exported_timeline(*this);
    run(graphics, upload.hand_over, {.waits = {{inward, 1}}});
    run(graphics, upload.read);
    run(transfer, upload.write);
    run(transfer, upload.hand_over, {.signals = {{exported_timeline(*this), 1}}});
    fencepost::gpu::finish();
    fencepost::gpu::signal_externally(inward, 1);
    vkQueueWaitIdle(graphics);
}

SCENARIO(TransferLegal, PlaneHandedOverAsColour) {
    const Image video = device_image(*this, {.format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, .usage = 0x7});
    const VkBufferImageCopy plane{0, 0, 0, {VK_IMAGE_ASPECT_PLANE_0_BIT, 0, 0, 1}, {}, {16, 16, 1}};
    const Commands hand_over = half(*this, {.image = video, .from = transfer, .to = graphics});
    in_order(
        *this,
        {{transfer, [&](auto c) { vkCmdCopyBufferToImage(c, buffer(), video, VK_IMAGE_LAYOUT_GENERAL, 1, &plane); }},
         {transfer, hand_over},
         {graphics, hand_over},
         {graphics, [&](auto c) { vkCmdCopyImageToBuffer(c, video, VK_IMAGE_LAYOUT_GENERAL, buffer(), 1, &plane); }}});
}
