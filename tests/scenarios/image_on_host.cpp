// Copies and layout transitions that the host makes, as FFmpeg does.

#include "driver/newer_vulkan.h"
#include "script.h"

namespace newer = fencepost::newer;
using namespace fencepost::test;

namespace {

constexpr const char* kHostWritesEarly = "memory.host-write-in-flight";
constexpr const char* kHostReadsEarly = "memory.host-read-in-flight";
constexpr VkRect2D kLeftHalf{{0, 0}, {8, 16}};
constexpr VkRect2D kRightHalf{{8, 0}, {8, 16}};

template <typename Copy>
Copy host_region(const Texels& texels, void* bytes) {
    return {.pHostPointer = bytes,
            .imageSubresource = {texels.aspect, texels.level, texels.layer, 1},
            .imageOffset = {texels.area.offset.x, texels.area.offset.y, 0},
            .imageExtent = {texels.area.extent.width, texels.area.extent.height, 1}};
}

void host_upload(App& app, VkImage image, const Texels& texels = {}) {
    std::array<uint32_t, 256> bytes{};
    const auto region = host_region<newer::MemoryToImageCopy>(texels, bytes.data());
    const newer::CopyMemoryToImageInfo info{
        .dstImage = image, .dstImageLayout = texels.layout, .regionCount = 1, .pRegions = &region};
    app.proc<newer::CopyMemoryToImage>("vkCopyMemoryToImageEXT")(app.device, &info);
}

void host_download(App& app, VkImage image, const Texels& texels = {}) {
    std::array<uint32_t, 256> bytes{};
    const auto region = host_region<newer::ImageToMemoryCopy>(texels, bytes.data());
    const newer::CopyImageToMemoryInfo info{
        .srcImage = image, .srcImageLayout = texels.layout, .regionCount = 1, .pRegions = &region};
    app.proc<newer::CopyImageToMemory>("vkCopyImageToMemoryEXT")(app.device, &info);
}

void host_copy(App& app, VkImage from, VkImageLayout from_layout, VkImage to, VkImageLayout to_layout) {
    const VkImageSubresourceLayers first{kColor, 0, 0, 1};
    const VkImageCopy2 region{VK_STRUCTURE_TYPE_IMAGE_COPY_2, nullptr, first, {}, first, {}, {16, 16, 1}};
    const newer::CopyImageToImageInfo info{.srcImage = from,
                                           .srcImageLayout = from_layout,
                                           .dstImage = to,
                                           .dstImageLayout = to_layout,
                                           .regionCount = 1,
                                           .pRegions = &region};
    app.proc<newer::CopyImageToImage>("vkCopyImageToImageEXT")(app.device, &info);
}

void host_transition(App& app, VkImage image, VkImageLayout from, VkImageLayout to) {
    const newer::HostImageLayoutTransitionInfo info{
        .image = image, .oldLayout = from, .newLayout = to, .subresourceRange = {kColor, 0, 1, 0, 1}};
    app.proc<newer::TransitionImageLayout>("vkTransitionImageLayoutEXT")(app.device, 1, &info);
}

struct HostCall {
    const char* name;
    std::function<void(App&, VkImage, VkImageLayout)> run;
};

std::vector<HostCall> host_reads() {
    return {
        {"to memory", [](App& app, VkImage image, VkImageLayout layout) { host_download(app, image, {layout}); }},
        {"to an image",
         [](App& app, VkImage image, VkImageLayout layout) { host_copy(app, image, layout, app.image(), kGeneral); }},
    };
}

std::vector<HostCall> host_writes() {
    return {
        {"from memory", [](App& app, VkImage image, VkImageLayout layout) { host_upload(app, image, {layout}); }},
        {"from an image",
         [](App& app, VkImage image, VkImageLayout layout) { host_copy(app, app.image(), kGeneral, image, layout); }},
        {"transition",
         [](App& app, VkImage image, VkImageLayout layout) { host_transition(app, image, layout, kSampled); }},
    };
}

}  // namespace

TWINS(HostImage, NamesTheLayoutThatTheDeviceLeft, error(kLayoutMismatch)) {
    for (const auto& calls : {host_reads(), host_writes()}) {
        FOR_EACH_CASE(call, calls) {
            const Image picture = image({.layout = kDestination});
            transition(picture, kDestination, kGeneral);
            finish();
            call.run(*this, picture, buggy ? kDestination : kGeneral);
            verify();
        }
    }
}

TWINS(HostImage, NamesTheLayoutThatTheHostLeft, error(kLayoutMismatch)) {
    const Image picture = image();
    host_transition(*this, picture, kUndefined, kDestination);
    host_upload(*this, picture, {buggy ? kGeneral : kDestination});
}

TWINS(HostImage, WritesWhatPendingWorkReads, error(kHostWritesEarly)) {
    const auto calls = host_writes();
    FOR_EACH_CASE(call, calls) {
        const Image picture = image();
        copy_out(picture);
        buggy ? flush() : finish();
        call.run(*this, picture, kGeneral);
        verify();
    }
}

TWINS(HostImage, ReadsWhatPendingWorkWrites, error(kHostReadsEarly)) {
    const auto calls = host_reads();
    FOR_EACH_CASE(call, calls) {
        const Image picture = image();
        buggy ? overwrite(picture) : copy_out(picture);
        flush();
        call.run(*this, picture, kGeneral);
        verify();
    }
}

TWINS(HostImage, APendingTransitionIsOneFinding, error(kHostReadsEarly)) {
    const Image picture = image();
    transition(picture, kGeneral, kSource);
    buggy ? flush() : finish();
    host_download(*this, picture, {buggy ? kGeneral : kSource});
}

TWINS(HostImage, WritesBesideAPendingCopy, error(kHostWritesEarly)) {
    const Image atlas = image();
    overwrite(atlas, {.area = kLeftHalf});
    flush();
    host_upload(*this, atlas, {.area = buggy ? kLeftHalf : kRightHalf});
}

// The first frames make the texture quiet, so the last one's read is deferred.
TWINS(HostImage, WritesATextureThatADrawSamples, warning(kHostWritesEarly)) {
    const Image atlas = image();
    for (int frame = 0; frame < 8; ++frame) {
        finish();
        render_elsewhere([&] { draw({.fragment = "sample.frag"}, {sampled(*this, atlas.view)}); });
    }
    flush();
    host_upload(*this, atlas, buggy ? Texels{} : Texels{.area = kRightHalf});
}

LEGAL(HostImage, WritesBeforeItLetsTheReaderStart) {
    const Image picture = image();
    VkSemaphore ready = timeline();
    transition(picture, kGeneral, kSource);
    copy_out(picture, {kSource});
    flush({.waits = {{ready, 1}}});
    host_upload(*this, picture);
    signal(ready, 1);
}
