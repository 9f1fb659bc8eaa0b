// Win32 handles, Direct3D fences and keyed mutexes. The simulated GPU has them on every system.

#include "../../layer/platform/win32_vulkan.h"
#include "hang_support.h"
#include "resource_uses.h"
#include "script.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

#define WIN32_APP                                                                                   \
    .app = {.device_extensions = {"VK_KHR_external_fence_win32", "VK_KHR_external_semaphore_win32", \
                                  "VK_KHR_external_memory_win32", "VK_NV_external_memory",          \
                                  "VK_NV_external_memory_win32", "VK_KHR_win32_keyed_mutex",        \
                                  "VK_NV_win32_keyed_mutex", "VK_EXT_full_screen_exclusive"}}
#define WIN32_CALL(app, command, ...) (app).proc<PFN_##command>(#command)((app).device, __VA_ARGS__)

namespace win32 {
namespace {

constexpr auto kOpaque = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32_BIT;
constexpr auto kDirect3dFence = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D12_FENCE_BIT;
constexpr auto kOpaqueFence = VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_WIN32_BIT;
constexpr auto kTexture = VK_EXTERNAL_MEMORY_HANDLE_TYPE_D3D11_TEXTURE_BIT;
constexpr VkDeviceSize kMemorySize = 1 << 16;

HANDLE export_handle(App& app, VkSemaphore semaphore) {
    const VkSemaphoreGetWin32HandleInfoKHR info{VK_STRUCTURE_TYPE_SEMAPHORE_GET_WIN32_HANDLE_INFO_KHR, nullptr,
                                                semaphore, kOpaque};
    HANDLE handle = nullptr;
    check(WIN32_CALL(app, vkGetSemaphoreWin32HandleKHR, &info, &handle));
    return handle;
}

HANDLE export_handle(App& app, VkFence fence) {
    const VkFenceGetWin32HandleInfoKHR info{VK_STRUCTURE_TYPE_FENCE_GET_WIN32_HANDLE_INFO_KHR, nullptr, fence,
                                            kOpaqueFence};
    HANDLE handle = nullptr;
    check(WIN32_CALL(app, vkGetFenceWin32HandleKHR, &info, &handle));
    return handle;
}

VkResult import_handle(App& app, VkSemaphore semaphore, HANDLE handle,
                       VkExternalSemaphoreHandleTypeFlagBits type = kOpaque, VkSemaphoreImportFlags flags = 0) {
    const VkImportSemaphoreWin32HandleInfoKHR info{
        VK_STRUCTURE_TYPE_IMPORT_SEMAPHORE_WIN32_HANDLE_INFO_KHR, nullptr, semaphore, flags, type, handle};
    return WIN32_CALL(app, vkImportSemaphoreWin32HandleKHR, &info);
}

void import_handle(App& app, VkFence fence, HANDLE handle, VkFenceImportFlags flags = 0) {
    const VkImportFenceWin32HandleInfoKHR info{
        VK_STRUCTURE_TYPE_IMPORT_FENCE_WIN32_HANDLE_INFO_KHR, nullptr, fence, flags, kOpaqueFence, handle};
    check(WIN32_CALL(app, vkImportFenceWin32HandleKHR, &info));
}

VkSemaphore with_direct3d_fence(App& app, VkSemaphore semaphore) {
    check(import_handle(app, semaphore, gpu::foreign_handle(), kDirect3dFence));
    return semaphore;
}

// Submits a fill that waits for and signals these values, where they are not 0.
VkCommandBuffer fill_between(App& app, VkQueue queue, VkBuffer target, VkSemaphore fence, uint64_t wait,
                             uint64_t signal, VkFence done = VK_NULL_HANDLE) {
    const VkD3D12FenceSubmitInfoKHR values{
        VK_STRUCTURE_TYPE_D3D12_FENCE_SUBMIT_INFO_KHR, nullptr, wait != 0, &wait, signal != 0, &signal};
    Batch batch{.fence = done, .next = &values};
    if (wait != 0) batch.waits = {{fence}};
    if (signal != 0) batch.signals = {{fence}};
    return app.run(
        queue, [&](auto commands) { app.fill(commands, target); }, batch);
}

VkDeviceMemory allocate(App& app, const void* chain) {
    constexpr uint32_t kMappableType = 1;
    return app.create(vkAllocateMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, chain, kMemorySize, kMappableType});
}

VkDeviceMemory import_memory(App& app, VkExternalMemoryHandleTypeFlagBits type = kTexture) {
    const VkImportMemoryWin32HandleInfoKHR info{VK_STRUCTURE_TYPE_IMPORT_MEMORY_WIN32_HANDLE_INFO_KHR, nullptr, type,
                                                gpu::foreign_handle()};
    return allocate(app, &info);
}

// Vulkan takes it with key 0 and passes it on with key 1, and Direct3D the other way round.
class KeyedMutex {
  public:
    explicit KeyedMutex(App& app) : memory(import_memory(app)) {}

    const void* chain(bool acquires, bool releases,
                      VkStructureType type = VK_STRUCTURE_TYPE_WIN32_KEYED_MUTEX_ACQUIRE_RELEASE_INFO_KHR) {
        info_ = {type, nullptr, acquires, &memory, &kOurKey, &kTimeoutMs, releases, &memory, &kTheirKey};
        return &info_;
    }

    void let_direct3d_have_a_turn() const {
        ASSERT_TRUE(gpu::acquire_externally(memory, kTheirKey));
        gpu::release_externally(memory, kOurKey);
    }

    VkDeviceMemory memory;

  private:
    static constexpr uint64_t kOurKey = 0;
    static constexpr uint64_t kTheirKey = 1;
    static constexpr uint32_t kTimeoutMs = 1000;
    VkWin32KeyedMutexAcquireReleaseInfoKHR info_{};
};

}  // namespace

TWINS(Win32, AnotherApiWaitsOnAnExportedSemaphore, error("semaphore.double-signal"), WIN32_APP) {
    VkSemaphore outgoing = semaphore();
    if (!buggy) export_handle(*this, outgoing);
    for (int frame = 0; frame < 2; ++frame) flush({.signals = {{outgoing}}});
}

TWINS(Win32, AnotherApiSignalsAnImportedSemaphore, error("semaphore.wait-without-signal"), WIN32_APP) {
    VkSemaphore incoming = semaphore();
    if (buggy) gpu::fail_call("vkImportSemaphoreWin32HandleKHR", VK_ERROR_INVALID_EXTERNAL_HANDLE);
    EXPECT_EQ(import_handle(*this, incoming, gpu::foreign_handle()) != VK_SUCCESS, buggy);
    gpu::signal_externally(incoming);
    flush({.waits = {{incoming}}});
}

TWINS(Win32, ATemporaryImportServesOneWait, error("semaphore.wait-without-signal"), WIN32_APP) {
    VkSemaphore incoming = semaphore();
    check(import_handle(*this, incoming, gpu::foreign_handle(), kOpaque, VK_SEMAPHORE_IMPORT_TEMPORARY_BIT));
    gpu::signal_externally(incoming);
    flush({.waits = {{incoming}}});
    if (buggy) flush({.waits = {{incoming}}});
}

TWINS(Win32, ASemaphoreIsOpenedByItsName, error("semaphore.wait-without-signal"), WIN32_APP) {
    const VkExportSemaphoreWin32HandleInfoKHR name{.sType = VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_WIN32_HANDLE_INFO_KHR,
                                                   .name = buggy ? nullptr : L"frames"};
    const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, &name, kOpaque};
    VkSemaphore incoming = create(vkCreateSemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exported});
    gpu::signal_externally(incoming);
    flush({.waits = {{incoming}}});
}

TWINS(Win32, AFenceIsOpenedByItsName, error("fence.reset-in-use"), WIN32_APP) {
    const VkExportFenceWin32HandleInfoKHR name{.sType = VK_STRUCTURE_TYPE_EXPORT_FENCE_WIN32_HANDLE_INFO_KHR,
                                               .name = buggy ? nullptr : L"frames"};
    const VkExportFenceCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_FENCE_CREATE_INFO, &name, kOpaqueFence};
    VkFence done = create(vkCreateFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, &exported});
    flush({.fence = done});
    gpu::finish();
    reset(done);
}

TWINS(Win32, AFenceIsAwaitedThroughAnotherHandle, error("command-buffer.reset-in-use"), WIN32_APP) {
    VkFence done = fence();
    VkFence twin = fence();
    import_handle(*this, twin, export_handle(*this, done));
    VkCommandBuffer before = run(graphics, {}, {.fence = done});
    VkCommandBuffer after = run(graphics, {});
    wait(twin);
    reset(twin);
    submit(compute, {.fence = done});
    rerecord(buggy ? after : before);
}

TWINS(Win32, AResetEndsATemporaryImport, error("fence.reset-in-use"), WIN32_APP) {
    VkFence done = fence();
    import_handle(*this, done, gpu::foreign_handle(), buggy ? VK_FENCE_IMPORT_TEMPORARY_BIT : 0);
    reset(done);
    flush({.fence = done});
    gpu::finish();
    reset(done);
}

TWINS(Direct3dFence, AsATimelineItTakesTurnsWithDirect3d, error("command-buffer.reset-in-use"), WIN32_APP) {
    VkSemaphore turns = with_direct3d_fence(*this, timeline());
    const Buffer target = buffer({.memory = import_memory(*this, VK_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_HEAP_BIT)});
    for (uint64_t value = 1; value < 8; value += 2) {
        VkCommandBuffer work =
            run(value % 4 == 1 ? graphics : graphics2, [&](auto commands) { fill(commands, target); },
                {.waits = {{turns, value}}, .signals = {{turns, value + 1}}});
        gpu::signal_externally(turns, value);
        ASSERT_TRUE(gpu::await_externally(turns, value + 1));
        rerecord(work);
    }
    if (buggy) rerecord(run(compute, {}));
}

// Only vkQueueSubmit can give the values of a binary semaphore.
SCENARIO(Direct3dFence, InABinarySemaphoreItOrdersOnlyWhatWaits, WIN32_APP) {
    VkSemaphore turns = with_direct3d_fence(*this, semaphore());
    const Buffer target = buffer();
    fill_between(*this, graphics2, target, turns, 0, 0);
    fill_between(*this, graphics, target, turns, 0, 2);
    expect_error("memory.cross-queue-race");
}

SCENARIO(Direct3dFenceLegal, InABinarySemaphoreItMayBeAwaitedBeforeItsSignal, WIN32_APP) {
    VkSemaphore turns = with_direct3d_fence(*this, semaphore());
    const Buffer target = buffer();
    fill_between(*this, graphics2, target, turns, 2, 0);
    fill_between(*this, graphics, target, turns, 0, 2);
}

SCENARIO(Direct3dFenceLegal, OneSignalServesManyWaitsFromItsCreation, WIN32_APP) {
    const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, nullptr, kDirect3dFence};
    VkSemaphore turns = create(vkCreateSemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exported});
    const Buffer target = buffer();
    fill_between(*this, graphics2, target, turns, 2, 0);
    for (const uint64_t value : {1, 2}) fill_between(*this, graphics, value == 1 ? buffer() : target, turns, 0, value);
    for (int reader = 0; reader < 2; ++reader) fill_between(*this, graphics, buffer(), turns, 2, 0);
}

SCENARIO(Direct3dFence, AStallNamesItAndNeverAsksABinarySemaphoreForItsValue, .settings = kImpatient,
         .speeds = kImmediate, WIN32_APP) {
    VkSemaphore turns = named(with_direct3d_fence(*this, semaphore()), "turns");
    VkFence done = fence();
    fill_between(*this, graphics, buffer(), turns, 5, 0, done);
    const auto stuck = spawn("render", [&] { wait(done); });
    const LoggedFinding found = await_finding("hang.stall");
    gpu::signal_externally(turns, 5);
    EXPECT_TRUE(says(found, "\"turns\" is shared with another API")) << sandbox->text_log();
    EXPECT_EQ(gpu::call_count("vkGetSemaphoreCounterValue") + gpu::call_count("vkGetSemaphoreCounterValueKHR"), 0U);
}

TWINS(Win32Memory, AnotherApiWroteTheImage, warning(kUndefinedRead), WIN32_APP) {
    const VkImportMemoryWin32HandleInfoNV imported{VK_STRUCTURE_TYPE_IMPORT_MEMORY_WIN32_HANDLE_INFO_NV, nullptr,
                                                   VK_EXTERNAL_MEMORY_HANDLE_TYPE_D3D11_IMAGE_BIT_NV,
                                                   gpu::foreign_handle()};
    const VkExportMemoryAllocateInfoNV exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO_NV, nullptr,
                                                VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_BIT_NV};
    const std::vector shared{import_memory(*this),
                             import_memory(*this, VK_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_RESOURCE_BIT),
                             win32::allocate(*this, &imported), win32::allocate(*this, &exported)};
    for (VkDeviceMemory each : buggy ? std::vector{win32::allocate(*this, nullptr)} : shared) {
        const Image picture = image({.layout = kUndefined, .memory = each});
        transition(picture, kUndefined, kGeneral);
        copy_out(picture);
    }
}

TWINS(Win32Memory, AnotherApiChangedTheLayout, error(kLayoutMismatch), WIN32_APP) {
    const VkExternalMemoryImageCreateInfoNV shared{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO_NV, nullptr,
                                                   VK_EXTERNAL_MEMORY_HANDLE_TYPE_D3D11_IMAGE_BIT_NV};
    overwrite(image({.layout = kUndefined, .next = buggy ? nullptr : &shared}));
}

TWINS(KeyedMutex, ItsReleaseTellsTheHostThatTheWorkIsDone, error("command-buffer.reset-in-use"), WIN32_APP) {
    KeyedMutex mutex(*this);
    VkCommandBuffer work = run(graphics, {}, {.next = mutex.chain(true, !buggy)});
    if (!buggy) mutex.let_direct3d_have_a_turn();
    rerecord(work);
}

TWINS(KeyedMutex, ItOrdersFramesOnTwoQueues, error("memory.cross-queue-race"), WIN32_APP) {
    for (const VkStructureType type : {VK_STRUCTURE_TYPE_WIN32_KEYED_MUTEX_ACQUIRE_RELEASE_INFO_KHR,
                                       VK_STRUCTURE_TYPE_WIN32_KEYED_MUTEX_ACQUIRE_RELEASE_INFO_NV}) {
        KeyedMutex mutex(*this);
        const Buffer target = buffer({.memory = mutex.memory});
        const auto write_target = [&](auto commands) { fill(commands, target); };
        run(graphics, write_target, {.next = buggy ? nullptr : mutex.chain(true, true, type)});
        if (buggy) return void(run(graphics2, write_target));
        mutex.let_direct3d_have_a_turn();
        run(graphics2, write_target, {.next = mutex.chain(true, true, type)});
    }
}

TWINS(KeyedMutex, WorkThatHoldsItStillNeedsBarriers, error(kReadAfterWrite), WIN32_APP) {
    KeyedMutex mutex(*this);
    const Buffer target = buffer({.memory = mutex.memory});
    overwrite(target);
    if (!buggy) sync(kTransferWrite, kTransferRead);
    copy_out(target);
    flush({.next = mutex.chain(true, true)});
}

TWINS(KeyedMutex, WorkAfterTheReleaseIsStillPending, error("command-buffer.reset-in-use"), WIN32_APP) {
    KeyedMutex mutex(*this);
    VkCommandBuffer first = run(graphics, {}, {.next = mutex.chain(true, false)});
    run(graphics, {}, {.next = mutex.chain(false, true)});
    VkCommandBuffer later = run(graphics, {});
    mutex.let_direct3d_have_a_turn();
    rerecord(buggy ? later : first);
}

TWINS(KeyedMutex, TheHostWritesBeforeDirect3dLetsTheWorkStart, error("memory.host-write-in-flight"), WIN32_APP) {
    KeyedMutex mutex(*this);
    ASSERT_TRUE(gpu::acquire_externally(mutex.memory, 0));
    const Buffer data = buffer({.mapped = true});
    copy_out(data);
    flush({.next = buggy ? nullptr : mutex.chain(true, false)});
    data.words[0] = 1;
    gpu::release_externally(mutex.memory, 0);
}

TWINS(KeyedMutex, ASubmitThatTimedOutIsRepeated, error("semaphore.wait-without-signal"), WIN32_APP) {
    KeyedMutex mutex(*this);
    VkSemaphore uploaded = semaphore();
    VkSemaphore drawn = semaphore();
    VkSemaphore frames = timeline();
    submit(transfer, {.signals = {{uploaded}}});
    const Batch frame{
        {record({}, {.flags = kOneTime})}, {{uploaded}}, {{drawn}, {frames, 1}}, fence(), mutex.chain(true, true)};
    gpu::fail_call("", VK_TIMEOUT);
    EXPECT_EQ(submit(graphics, frame), VK_TIMEOUT);
    if (!buggy) check(submit(graphics, frame));
    submit(compute, {.waits = {{drawn}}});
}

TWINS(Win32, TheOtherCommandsEndNoRule, error("memory.host-write-in-flight"), WIN32_APP) {
    const Swapchain chain = swapchain();
    check(WIN32_CALL(*this, vkAcquireFullScreenExclusiveModeEXT, chain));
    check(WIN32_CALL(*this, vkReleaseFullScreenExclusiveModeEXT, chain));
    const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr, kTexture};
    const VkMemoryGetWin32HandleInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_GET_WIN32_HANDLE_INFO_KHR, nullptr,
                                             win32::allocate(*this, &exported), kTexture};
    HANDLE handle = nullptr;
    check(WIN32_CALL(*this, vkGetMemoryWin32HandleKHR, &info, &handle));
    check(WIN32_CALL(*this, vkGetMemoryWin32HandleNV, info.memory, VK_EXTERNAL_MEMORY_HANDLE_TYPE_D3D11_IMAGE_BIT_NV,
                     &handle));
    VkMemoryWin32HandlePropertiesKHR properties{VK_STRUCTURE_TYPE_MEMORY_WIN32_HANDLE_PROPERTIES_KHR};
    check(WIN32_CALL(*this, vkGetMemoryWin32HandlePropertiesKHR, kTexture, handle, &properties));
    EXPECT_NE(properties.memoryTypeBits, 0U);

    const Buffer data = buffer({.mapped = true});
    copy_out(data);
    flush();
    if (!buggy) finish();
    data.words[0] = 1;
}

}  // namespace win32

#undef WIN32_CALL
#undef WIN32_APP
