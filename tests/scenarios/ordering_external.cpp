// Fences and semaphores whose payloads are exported or imported.

#include "harness/scenario.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

namespace {

enum class Fd : uint8_t { Opaque, Sync };
constexpr int kSignaledSyncFd = -1;

constexpr auto fence_type(Fd kind) {
    return kind == Fd::Sync ? VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT : VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT;
}

constexpr auto semaphore_type(Fd kind) {
    return kind == Fd::Sync ? VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT
                            : VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
}

int export_fd(App& app, VkFence fence, Fd kind) {
    const VkFenceGetFdInfoKHR info{VK_STRUCTURE_TYPE_FENCE_GET_FD_INFO_KHR, nullptr, fence, fence_type(kind)};
    int fd = -1;
    check(app.proc<PFN_vkGetFenceFdKHR>("vkGetFenceFdKHR")(app.device, &info, &fd));
    return fd;
}

int export_fd(App& app, VkSemaphore semaphore, Fd kind) {
    const VkSemaphoreGetFdInfoKHR info{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, semaphore,
                                       semaphore_type(kind)};
    int fd = -1;
    check(app.proc<PFN_vkGetSemaphoreFdKHR>("vkGetSemaphoreFdKHR")(app.device, &info, &fd));
    return fd;
}

// Sync files are imported temporarily, the others for good.
VkResult import_fd(App& app, VkFence fence, Fd kind, int fd) {
    const VkImportFenceFdInfoKHR info{.sType = VK_STRUCTURE_TYPE_IMPORT_FENCE_FD_INFO_KHR,
                                      .fence = fence,
                                      .flags = kind == Fd::Sync ? VkFlags{VK_FENCE_IMPORT_TEMPORARY_BIT} : 0,
                                      .handleType = fence_type(kind),
                                      .fd = fd};
    return app.proc<PFN_vkImportFenceFdKHR>("vkImportFenceFdKHR")(app.device, &info);
}

VkResult import_fd(App& app, VkSemaphore semaphore, Fd kind, int fd) {
    const VkImportSemaphoreFdInfoKHR info{.sType = VK_STRUCTURE_TYPE_IMPORT_SEMAPHORE_FD_INFO_KHR,
                                          .semaphore = semaphore,
                                          .flags = kind == Fd::Sync ? VkFlags{VK_SEMAPHORE_IMPORT_TEMPORARY_BIT} : 0,
                                          .handleType = semaphore_type(kind),
                                          .fd = fd};
    return app.proc<PFN_vkImportSemaphoreFdKHR>("vkImportSemaphoreFdKHR")(app.device, &info);
}

}  // namespace

SCENARIO(ExternalLegal, AnotherApiSignalsTheNextValue) {
    VkSemaphore shared = timeline();
    VkSemaphore acquired = semaphore();
    VkSemaphore rendered = semaphore();
    const Swapchain chain = swapchain();
    gpu::close_descriptor(export_fd(*this, shared, Fd::Opaque));
    run(graphics, {}, {.signals = {{shared, 1}}});
    gpu::finish();
    gpu::signal_externally(shared, 2);
    const uint32_t image = acquire(chain, acquired);
    run(graphics, {}, {.waits = {{shared, 2}, {acquired}}, .signals = {{rendered}}});
    present(graphics, chain, {image, {rendered}});
}

SCENARIO(ExternalLegal, ExportedAfterAWaitWasSubmitted) {
    VkSemaphore shared = timeline();
    VkSemaphore link = semaphore();
    run(graphics, {}, {.waits = {{shared, 1}}, .signals = {{link}}});
    gpu::close_descriptor(export_fd(*this, shared, Fd::Opaque));
    gpu::signal_externally(shared, 1);
    run(compute, {}, {.waits = {{link}}});
}

SCENARIO(ExternalLegal, AnotherApiWaitsAndSignals) {
    VkSemaphore outgoing = semaphore();
    VkSemaphore incoming = semaphore();
    gpu::close_descriptor(export_fd(*this, outgoing, Fd::Opaque));
    check(import_fd(*this, incoming, Fd::Opaque, export_fd(*this, semaphore(), Fd::Opaque)));
    for (int frame = 0; frame < 3; ++frame) {
        gpu::signal_externally(incoming);
        run(graphics, {}, {.waits = {{incoming}}, .signals = {{outgoing}}});
    }
}

SCENARIO(ExternalLegal, TwoHandlesOfOnePayloadOrderTwoQueues) {
    const Buffer target = buffer();
    VkSemaphore original = semaphore();
    VkSemaphore twin = semaphore();
    check(import_fd(*this, twin, Fd::Opaque, export_fd(*this, original, Fd::Opaque)));
    VkCommandBuffer work = run(graphics, [&](auto commands) { fill(commands, target); }, {.signals = {{original}}});
    run(graphics2, [&](auto commands) { fill(commands, target); }, {.waits = {{twin}}});
    vkQueueWaitIdle(graphics2);
    rerecord(work);
}

SCENARIO(ExternalLegal, ASharedFenceIsAwaitedAndResetElsewhere) {
    VkFence shared = fence();
    VkFence twin = fence();
    check(import_fd(*this, twin, Fd::Opaque, export_fd(*this, shared, Fd::Opaque)));
    VkCommandBuffer work = record();
    for (int frame = 0; frame < 3; ++frame) {
        submit(graphics, work, shared);
        wait(twin);
        reset(twin);
    }
}

SCENARIO(ExternalLegal, ExportingASyncFileResetsTheFence) {
    VkFence done = fence();
    VkCommandBuffer work = record();
    for (int frame = 0; frame < 3; ++frame) {
        submit(graphics, work, done);
        gpu::close_descriptor(export_fd(*this, done, Fd::Sync));
        gpu::finish();  // stands for polling the file
        if (frame == 1) reset(done);
        rerecord(work);
    }
}

SCENARIO(ExternalLegal, ExportingASyncFileWaitsOnTheSemaphore) {
    VkSemaphore rendered = semaphore();
    VkCommandBuffer work = record();
    for (int frame = 0; frame < 3; ++frame) {
        submit(frame == 1 ? graphics2 : graphics, {.commands = {work}, .signals = {{rendered}}});
        gpu::close_descriptor(export_fd(*this, rendered, Fd::Sync));
        gpu::finish();
        rerecord(work);
    }
}

SCENARIO(ExternalLegal, ATemporaryPayloadHidesThePermanentOne) {
    VkSemaphore ready = semaphore();
    run(graphics, {}, {.signals = {{ready}}});
    vkDeviceWaitIdle(device);
    check(import_fd(*this, ready, Fd::Sync, kSignaledSyncFd));
    run(compute, {}, {.waits = {{ready}}});
    run(compute, {}, {.waits = {{ready}}});

    VkFence done = fence();
    check(import_fd(*this, done, Fd::Sync, kSignaledSyncFd));
    wait(done);
    reset(done);
    run(graphics, {}, {.fence = done});
}

SCENARIO(External, ATemporaryImportServesOneWait) {
    VkSemaphore ready = semaphore();
    check(import_fd(*this, ready, Fd::Sync, kSignaledSyncFd));
    run(graphics, {}, {.waits = {{ready}}});
    expect_silent();
    run(graphics, {}, {.waits = {{ready}}});
    expect_error("semaphore.wait-without-signal");
}

SCENARIO(External, AResetEndsATemporaryImport) {
    VkFence done = fence();
    check(import_fd(*this, done, Fd::Sync, kSignaledSyncFd));
    reset(done);
    run(graphics, {}, {.fence = done});
    reset(done);
    expect_error("fence.reset-in-use");
}

SCENARIO(External, AFailedImportChangesNothing) {
    VkSemaphore ready = semaphore();
    gpu::fail_call("vkImportSemaphoreFdKHR", VK_ERROR_INVALID_EXTERNAL_HANDLE);
    EXPECT_NE(import_fd(*this, ready, Fd::Sync, kSignaledSyncFd), VK_SUCCESS);
    run(graphics, {}, {.waits = {{ready}}});
    expect_error("semaphore.wait-without-signal");
}

SCENARIO(External, ASyncFileTookTheSignal) {
    VkSemaphore rendered = semaphore();
    run(graphics, {}, {.signals = {{rendered}}});
    gpu::close_descriptor(export_fd(*this, rendered, Fd::Sync));
    run(compute, {}, {.waits = {{rendered}}});
    expect_error("semaphore.wait-without-signal");
}

SCENARIO(External, WorkAfterTheExportedSignalIsStillPending) {
    VkFence done = fence();
    run(graphics, {}, {.fence = done});
    VkCommandBuffer later = run(graphics, {});
    gpu::close_descriptor(export_fd(*this, done, Fd::Sync));
    rerecord(later);
    expect_error("command-buffer.reset-in-use");
}

SCENARIO(ExternalLegal, EveryFrameWaitsForAnotherApi) {
    VkSemaphore shared = timeline();
    gpu::close_descriptor(export_fd(*this, shared, Fd::Opaque));
    const Swapchain chain = swapchain();
    const Buffer target = buffer();
    const VkSemaphore acquired[] = {semaphore(), semaphore()};
    const VkSemaphore copied[] = {semaphore(), semaphore()};
    const VkSemaphore rendered[] = {semaphore(), semaphore(), semaphore()};
    const VkFence done[] = {fence(true), fence(true)};
    for (uint64_t frame = 0; frame < 12; ++frame) {
        const size_t slot = frame % 2;
        wait(done[slot]);
        reset(done[slot]);
        const uint32_t image = acquire(chain, acquired[slot]);
        // The other API signals each odd value once it has seen the even one before it.
        gpu::finish();
        gpu::signal_externally(shared, 2 * frame + 1);
        const auto write_target = [&](auto commands) { fill(commands, target); };
        run(graphics2, write_target, {.waits = {{shared, 2 * frame + 1}}, .signals = {{copied[slot]}}});
        run(graphics, write_target,
            {{}, {{copied[slot]}, {acquired[slot]}}, {{rendered[image]}, {shared, 2 * frame + 2}}, done[slot]});
        present(graphics, chain, {image, {rendered[image]}});
    }
}

SCENARIO(ExternalLegal, ASyncFileCarriesASignalToAnotherQueue) {
    const Buffer target = buffer();
    VkSemaphore outgoing = semaphore();
    VkSemaphore incoming = semaphore();
    const VkQueue turns[] = {graphics, graphics2};
    for (int turn = 0; turn < 4; ++turn) {
        Batch batch{.signals = {{outgoing}}};
        if (turn > 0) batch.waits = {{incoming}};
        run(
            turns[turn % 2], [&](auto commands) { fill(commands, target); }, batch);
        check(import_fd(*this, incoming, Fd::Sync, export_fd(*this, outgoing, Fd::Sync)));
    }
}

SCENARIO(ExternalLegal, ASyncFileIsExportedFromAnAcquire) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    for (int frame = 0; frame < 5; ++frame) {
        const uint32_t image = acquire(chain, acquired);
        gpu::close_descriptor(export_fd(*this, acquired, Fd::Sync));
        gpu::finish();
        present(graphics, chain, {image});
    }
}
