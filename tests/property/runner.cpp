#include "property/runner.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "driver/control.h"

namespace fencepost::property {
namespace {

using Kind = Call::Kind;
using test::check;

// The layer reports a rule once for each call site in a run. So after a finding the calls come from a new site, and
// when the sites are used up a new instance begins a new run. This file is not optimized, which keeps them apart.
constexpr size_t kCallSites = 64;

template <size_t Site, typename Result, typename... Parameters>
Result call_from(Result (*function)(Parameters...), Parameters... arguments) {
    return function(arguments...);
}

template <typename Result, typename... Parameters, size_t... Sites>
constexpr auto call_sites(std::index_sequence<Sites...>) {
    return std::array{&call_from<Sites, Result, Parameters...>...};
}

constexpr VkDeviceSize kBufferSize = 64;
constexpr uint32_t kMostPerSubmit = 8;  // of batches, and of each kind of thing in them
constexpr uint64_t kPatienceNs = std::chrono::nanoseconds(gpu::kPatience).count();

constexpr std::pair<Kind, uint8_t> kSlots[] = {
    {Kind::FreeCommandBuffer, kCommandBuffers}, {Kind::DestroyFence, kFences}, {Kind::DestroyBinary, kBinaries},
    {Kind::DestroyTimeline, kTimelines},        {Kind::DestroyEvent, kEvents}, {Kind::DestroyBuffer, 1}};

VkPipelineStageFlags stage_mask(uint8_t stages) {
    constexpr VkPipelineStageFlags kMasks[] = {0, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                               VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT};
    return kMasks[stages];
}

// The simulated GPU is a second opinion on what can finish, so a surprise here is a fault in the oracle.
void require(bool as_predicted) {
    if (!as_predicted) throw std::logic_error("the simulated GPU contradicts the oracle");
}

template <typename Predicate>
void poll_until(const Predicate& succeeds) {
    constexpr int kMostPolls = 1000;
    for (int polls = 0; !succeeds(); ++polls) require(polls < kMostPolls);
}

VkBool32 on_finding(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                    const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) {
    auto& reported = *static_cast<Reported*>(user);
    reported.rules.set(std::find(kRuleOf.begin(), kRuleOf.end() - 1, data->pMessageIdName) - kRuleOf.begin());
    reported.text.append(data->pMessage).append("\n");
    return VK_FALSE;
}

}  // namespace

template <typename Result, typename... Parameters>
Result Runner::vk(Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) const {
    static constexpr auto kSites = call_sites<Result, Parameters...>(std::make_index_sequence<kCallSites>());
    return kSites[call_site_](function, arguments...);
}

Runner::Runner()
    // The oracle models no barriers on memory.
    : sandbox_({{"disable", "barrier.*"},
                {"log_file", "none"},
                {"log_json", "none"},
                {"provoke", "off"},
                {"hang_timeout_ms", "0"}}) {
    open();
}

// A program that threw may have left work blocked.
Runner::~Runner() { gpu::drain(); }

void Runner::open() {
    app_.close();
    app_.open({.layers = {test::kLayerName}, .queues_per_family = kQueues, .optional_extensions = false});
    app_.messenger({.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                    .messageSeverity =
                        VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
                    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                    .pfnUserCallback = on_finding,
                    .pUserData = &reported_});
    memory_ = app_.memory(kBufferSize);
    pool_ = app_.command_pool();
    call_site_ = 0;
}

Reported Runner::run(const Program& program) {
    if (call_site_ == kCallSites) open();
    gpu::set_progress(program.late_gpu ? gpu::Progress::Late : gpu::Progress::Immediate);
    submit2_ = program.submit2;
    create_objects();
    for (const Call& call : program.calls) make(call);
    gpu::drain();
    make({Kind::DeviceIdle});
    destroy_objects();
    if (reported_.rules.any()) ++call_site_;
    return std::exchange(reported_, {});
}

void Runner::create_objects() {
    for (const auto& [kind, slots] : kSlots) {
        for (uint8_t slot = 0; slot < slots; ++slot) create(kind, slot);
    }
}

void Runner::destroy_objects() {
    for (const auto& [kind, slots] : kSlots) {
        for (uint8_t slot = 0; slot < slots; ++slot) destroy(kind, slot);
    }
}

void Runner::create(Kind destruction, uint8_t slot) {
    VkDevice device = app_.device;
    if (destruction == Kind::FreeCommandBuffer) {
        const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                               VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        check(vkAllocateCommandBuffers(device, &info, &command_buffers_[slot]));
    } else if (destruction == Kind::DestroyFence) {
        const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
        check(vkCreateFence(device, &info, nullptr, &fences_[slot]));
    } else if (destruction == Kind::DestroyEvent) {
        const VkEventCreateInfo info{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
        check(vkCreateEvent(device, &info, nullptr, &events_[slot]));
    } else if (destruction == Kind::DestroyBuffer) {
        const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, kBufferSize,
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
        check(vkCreateBuffer(device, &info, nullptr, &buffer_));
        check(vkBindBufferMemory(device, buffer_, memory_, 0));
    } else {
        const bool timeline = destruction == Kind::DestroyTimeline;
        const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                             timeline ? VK_SEMAPHORE_TYPE_TIMELINE : VK_SEMAPHORE_TYPE_BINARY};
        const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
        check(vkCreateSemaphore(device, &info, nullptr, &(timeline ? timelines_ : binaries_)[slot]));
    }
}

void Runner::destroy(Kind destruction, uint8_t slot) {
    VkDevice device = app_.device;
    if (destruction == Kind::FreeCommandBuffer) vk(vkFreeCommandBuffers, device, pool_, 1, &command_buffers_[slot]);
    if (destruction == Kind::DestroyFence) vk(vkDestroyFence, device, fences_[slot], nullptr);
    if (destruction == Kind::DestroyBinary) vk(vkDestroySemaphore, device, binaries_[slot], nullptr);
    if (destruction == Kind::DestroyTimeline) vk(vkDestroySemaphore, device, timelines_[slot], nullptr);
    if (destruction == Kind::DestroyEvent) vk(vkDestroyEvent, device, events_[slot], nullptr);
    if (destruction == Kind::DestroyBuffer) vk(vkDestroyBuffer, device, buffer_, nullptr);
}

void Runner::record(const Call& call) {
    constexpr VkCommandBufferUsageFlags kFlags[] = {0, test::kSimultaneous, test::kOneTime};
    VkCommandBuffer commands = command_buffers_[call.object];
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                        kFlags[static_cast<size_t>(call.usage)]};
    check(vk(vkBeginCommandBuffer, commands, &info));
    for (const Command& command : call.commands) {
        VkEvent event = events_[command.event];
        const VkPipelineStageFlags source = stage_mask(command.source);
        const VkPipelineStageFlags destination = stage_mask(command.destination);
        switch (command.kind) {
            case Command::Kind::Set:
                vk(vkCmdSetEvent, commands, event, source);
                break;
            case Command::Kind::Reset:
                vk(vkCmdResetEvent, commands, event, source);
                break;
            case Command::Kind::Wait:
                vk(vkCmdWaitEvents, commands, 1, &event, source, destination, 0, nullptr, 0, nullptr, 0, nullptr);
                break;
            case Command::Kind::Barrier:
                vk(vkCmdPipelineBarrier, commands, source, destination, 0, 0, nullptr, 0, nullptr, 0, nullptr);
                break;
            case Command::Kind::Fill:
                vk(vkCmdFillBuffer, commands, buffer_, 0, kBufferSize, 0);
                break;
        }
    }
    check(vk(vkEndCommandBuffer, commands));
}

void Runner::submit(const Call& call) {
    struct Side {
        VkSemaphore semaphores[kMostPerSubmit];
        uint64_t values[kMostPerSubmit];
        uint32_t count;
    };
    struct Arrays {
        Side waits, signals;
        VkCommandBuffer commands[kMostPerSubmit];
        VkTimelineSemaphoreSubmitInfo values;
    } arrays[kMostPerSubmit]{};
    const auto fill = [&](Side& side, const std::vector<SemaphoreUse>& uses) {
        for (const SemaphoreUse& use : uses) {
            side.semaphores[side.count] = semaphore(use);
            side.values[side.count++] = use.value;
        }
    };
    VkPipelineStageFlags stages[kMostPerSubmit];
    std::fill_n(stages, kMostPerSubmit, test::kAllCommands);
    VkSubmitInfo infos[kMostPerSubmit];
    uint32_t count = 0;
    for (const Batch& batch : call.batches) {
        auto& [waits, signals, commands, values] = arrays[count];
        fill(waits, batch.waits);
        fill(signals, batch.signals);
        uint32_t command_count = 0;
        for (const uint8_t slot : batch.command_buffers) commands[command_count++] = command_buffers_[slot];
        values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                  nullptr,
                  waits.count,
                  waits.values,
                  signals.count,
                  signals.values};
        infos[count++] = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          &values,
                          waits.count,
                          waits.semaphores,
                          stages,
                          command_count,
                          commands,
                          signals.count,
                          signals.semaphores};
    }
    check(vk(vkQueueSubmit, queue(call), count, infos, fence(call)));
}

void Runner::submit2(const Call& call) {
    VkSemaphoreSubmitInfo semaphores[2 * kMostPerSubmit];
    VkCommandBufferSubmitInfo commands[kMostPerSubmit];
    VkSemaphoreSubmitInfo* next_semaphore = semaphores;
    VkCommandBufferSubmitInfo* next_commands = commands;
    const auto append = [&](const std::vector<SemaphoreUse>& uses, uint32_t& count) {
        for (const SemaphoreUse& use : uses) {
            *next_semaphore++ = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, semaphore(use), use.value,
                                 test::kAllCommands};
        }
        count = uses.size();
        return next_semaphore - count;
    };
    VkSubmitInfo2 infos[kMostPerSubmit];
    uint32_t count = 0;
    for (const Batch& batch : call.batches) {
        VkSubmitInfo2& info = infos[count++] = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2};
        info.pWaitSemaphoreInfos = append(batch.waits, info.waitSemaphoreInfoCount);
        info.pSignalSemaphoreInfos = append(batch.signals, info.signalSemaphoreInfoCount);
        info.pCommandBufferInfos = next_commands;
        info.commandBufferInfoCount = batch.command_buffers.size();
        for (const uint8_t slot : batch.command_buffers) {
            *next_commands++ = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, command_buffers_[slot]};
        }
    }
    check(vk(vkQueueSubmit2, queue(call), count, infos, fence(call)));
}

VkResult Runner::wait(uint8_t timeline, uint64_t value, uint64_t timeout) {
    const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timelines_[timeline], &value};
    return vk(vkWaitSemaphores, app_.device, &info, timeout);
}

void Runner::make(const Call& call) {
    VkDevice device = app_.device;
    const uint8_t slot = call.object;
    switch (call.kind) {
        case Kind::Record:
            return record(call);
        case Kind::Submit:
            return submit2_ ? submit2(call) : submit(call);
        case Kind::WaitFence:
            return require(vk(vkWaitForFences, device, 1, &fences_[slot], VK_TRUE, kPatienceNs) == VK_SUCCESS);
        case Kind::PollFence:
            return poll_until([&] { return vk(vkGetFenceStatus, device, fences_[slot]) == VK_SUCCESS; });
        case Kind::MissFence:
            return require(vk(vkGetFenceStatus, device, fences_[slot]) == VK_NOT_READY);
        case Kind::ResetFence:
            // Seeing the call's last semaphore allows this reset, though a late GPU has yet to signal the fence.
            gpu::finish();
            return check(vk(vkResetFences, device, 1, &fences_[slot]));
        case Kind::WaitTimeline:
            return require(wait(slot, call.value, kPatienceNs) == VK_SUCCESS);
        case Kind::PollTimeline:
            return poll_until([&] {
                uint64_t value = 0;
                check(vk(vkGetSemaphoreCounterValue, device, timelines_[slot], &value));
                return value == call.value;
            });
        case Kind::MissTimeline:
            return require(wait(slot, call.value, 0) == VK_TIMEOUT);
        case Kind::SignalTimeline: {
            const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timelines_[slot],
                                             call.value};
            return check(vk(vkSignalSemaphore, device, &info));
        }
        case Kind::SetEvent:
            return check(vk(vkSetEvent, device, events_[slot]));
        case Kind::ResetEvent:
            return check(vk(vkResetEvent, device, events_[slot]));
        case Kind::PollEvent:
            // Otherwise the polls on the way could show other states, which the oracle knows nothing of.
            gpu::finish();
            return require(vk(vkGetEventStatus, device, events_[slot]) == (call.value ? VK_EVENT_SET : VK_EVENT_RESET));
        case Kind::QueueIdle:
            return check(vk(vkQueueWaitIdle, queue(call)));
        case Kind::DeviceIdle:
            return check(vk(vkDeviceWaitIdle, device));
        case Kind::ResetPool:
            return check(vk(vkResetCommandPool, device, pool_, 0));
        default:
            destroy(call.kind, slot);
            return create(call.kind, slot);
    }
}

}  // namespace fencepost::property
