// The loader's way in: an entry point for every command, and what a command does when nothing implements it.

#include <array>

#include "driver/call.h"
#include "driver/commands.h"
#include "driver/execution.h"
#include "driver/newer_vulkan.h"

namespace fencepost::gpu {
namespace {

struct Command {
    std::string_view name;
    PFN_vkVoidFunction entry = nullptr;       // of the simulated device
    PFN_vkVoidFunction null_entry = nullptr;  // of the device that does nothing
    PFN_vkVoidFunction implementation = nullptr;
    bool claims_arguments = false;
};

struct Commands {
    Commands();
    std::vector<Command> by_index;
    std::unordered_map<std::string_view, size_t> index_of;
};

// Creation and destruction are known by their signatures. Any other command succeeds and lists nothing.
template <typename Function>
struct Default;

template <typename Result, typename... Arguments>
struct Default<Result (*)(Arguments...)> {
    static Result simulated(Arguments... arguments) {
        (clear_count(arguments), ...);
        return Result();
    }
    static constexpr auto null = simulated;

    template <typename Argument>
    static void clear_count([[maybe_unused]] Argument argument) {
        if constexpr (std::is_same_v<Argument, uint32_t*>) {
            if (argument) *argument = 0;
        }
    }
};

template <Handle Parent, typename Info, Handle Created>
struct Default<VkResult (*)(Parent, const Info*, const VkAllocationCallbacks*, Created*)> {
    static VkResult simulated(Parent parent, const Info*, const VkAllocationCallbacks*, Created* created) {
        *created = create<Created>(parent);
        return VK_SUCCESS;
    }
    static VkResult null(Parent, const Info*, const VkAllocationCallbacks*, Created* created) {
        *created = reinterpret_cast<Created>(null_device_handle());
        return VK_SUCCESS;
    }
};

template <typename Info, Handle Created>
struct Default<VkResult (*)(VkDevice, VkPipelineCache, uint32_t, const Info*, const VkAllocationCallbacks*, Created*)> {
    static VkResult simulated(VkDevice device, VkPipelineCache, uint32_t count, const Info*,
                              const VkAllocationCallbacks*, Created* created) {
        for (Created& pipeline : std::span(created, count)) pipeline = create<Created>(device);
        return VK_SUCCESS;
    }
    static VkResult null(VkDevice, VkPipelineCache, uint32_t count, const Info*, const VkAllocationCallbacks*,
                         Created* created) {
        for (Created& pipeline : std::span(created, count)) pipeline = reinterpret_cast<Created>(null_device_handle());
        return VK_SUCCESS;
    }
};

template <typename Info, Handle Created>
struct Default<VkResult (*)(VkDevice, uint32_t, const Info*, const VkAllocationCallbacks*, Created*)> {
    using Pipelines =
        Default<VkResult (*)(VkDevice, VkPipelineCache, uint32_t, const Info*, const VkAllocationCallbacks*, Created*)>;
    static VkResult simulated(VkDevice device, uint32_t count, const Info* infos, const VkAllocationCallbacks*,
                              Created* created) {
        return Pipelines::simulated(device, VK_NULL_HANDLE, count, infos, nullptr, created);
    }
    static VkResult null(VkDevice device, uint32_t count, const Info* infos, const VkAllocationCallbacks*,
                         Created* created) {
        return Pipelines::null(device, VK_NULL_HANDLE, count, infos, nullptr, created);
    }
};

template <Handle Parent, Handle Destroyed>
struct Default<void (*)(Parent, Destroyed, const VkAllocationCallbacks*)> {
    static void simulated(Parent, Destroyed handle, const VkAllocationCallbacks*) { remove_object(value_of(handle)); }
    static void null(Parent, Destroyed, const VkAllocationCallbacks*) {}
};

template <typename Argument>
uint64_t claim([[maybe_unused]] const Command& command, [[maybe_unused]] Argument argument) {
    if constexpr (kIsOneOf<Argument, VkCommandBuffer, VkQueue, VkCommandPool, VkDescriptorPool>) {
        return value_of(argument);
    } else if constexpr (Handle<Argument> && !kIsOneOf<Argument, VkInstance, VkPhysicalDevice, VkDevice>) {
        return command.claims_arguments ? value_of(argument) : 0;
    } else {
        return 0;
    }
}

template <typename... Arguments>
auto claims(const Command& command, Arguments... arguments) {
    return std::array<uint64_t, sizeof...(Arguments)>{claim(command, arguments)...};
}

// Commands whose claims lie in structs or arrays.
auto claims(const Command&, VkDevice device) { return std::array{value_of(device)}; }
auto claims(const Command&, VkDevice, const VkCommandBufferAllocateInfo* info, VkCommandBuffer*) {
    return std::array{value_of(info->commandPool)};
}
auto claims(const Command&, VkDevice, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet*) {
    return std::array{value_of(info->descriptorPool)};
}
auto claims(const Command&, VkDevice, uint32_t count, const VkFence* fences) {
    std::vector<uint64_t> result;
    for (VkFence fence : std::span(fences, count)) result.push_back(value_of(fence));
    return result;
}
auto claims(const Command&, VkDevice, uint32_t write_count, const VkWriteDescriptorSet* writes, uint32_t copy_count,
            const VkCopyDescriptorSet* copies) {
    std::vector<uint64_t> result;
    for (const auto& write : std::span(writes, write_count)) result.push_back(value_of(write.dstSet));
    for (const auto& copy : std::span(copies, copy_count)) result.push_back(value_of(copy.dstSet));
    return result;
}
auto claims(const Command&, VkQueue queue, const VkPresentInfoKHR* info) {
    std::vector<uint64_t> result{value_of(queue)};
    for (auto* chain : std::span(info->pSwapchains, info->swapchainCount)) result.push_back(value_of(chain));
    return result;
}

// Keeps the part that is the same for every signature out of the template.
[[gnu::noinline]] void run(const Command& command, std::span<const uint64_t> claimed, VkResult* result,
                           void (*invoke)(void*), void* closure) {
    const Call call(command.name, result != nullptr, claimed);
    if (call.takes_effect()) {
        const std::lock_guard lock(driver_mutex());
        invoke(closure);
    }
    if (result) *result = call.result(*result);
}

[[gnu::noinline]] const Command& command_at(size_t index) { return immortal<Commands>().by_index[index]; }

template <size_t Index, typename Function>
struct Entry;

template <size_t Index, typename Result, typename... Arguments>
struct Entry<Index, Result (*)(Arguments...)> {
    static Result call(Arguments... arguments) {
        const Command& command = command_at(Index);
        const auto implementation = reinterpret_cast<Result (*)(Arguments...)>(command.implementation);
        [[maybe_unused]] std::conditional_t<std::is_void_v<Result>, char, Result> result{};
        VkResult* status = nullptr;
        if constexpr (std::is_same_v<Result, VkResult>) status = &result;
        auto body = [&] {
            if constexpr (std::is_void_v<Result>) {
                implementation(arguments...);
            } else {
                result = implementation(arguments...);
            }
        };
        run(
            command, claims(command, arguments...), status,
            [](void* closure) { (*static_cast<decltype(body)*>(closure))(); }, &body);
        if constexpr (!std::is_void_v<Result>) return result;
    }
};

PFN_vkVoidFunction find_implementation(const Implementations& table, std::string_view name) {
    auto found = table.find(name);
    if (found == table.end() && (name.ends_with("KHR") || name.ends_with("EXT"))) {
        found = table.find(name.substr(0, name.size() - 3));
    }
    return found == table.end() ? nullptr : found->second;
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) { return name.starts_with(prefix); });
}

template <typename Function>
PFN_vkVoidFunction erased(Function function) {
    return reinterpret_cast<PFN_vkVoidFunction>(function);
}

Commands::Commands() {
    constexpr size_t kFirst = __COUNTER__ + 1;
#define ENTRY(name, Function)                                                                     \
    {#name, erased(Entry<__COUNTER__ - kFirst, Function>::call), erased(Default<Function>::null), \
     erased(Default<Function>::simulated)},
#define CORE_AND_KHR(name, Function) ENTRY(name, Function) ENTRY(name##KHR, Function)
    // clang-format off
    by_index = {
#include "command_list.inc"
        CORE_AND_KHR(vkMapMemory2, newer::MapMemory2)
        CORE_AND_KHR(vkUnmapMemory2, newer::UnmapMemory2)
        CORE_AND_KHR(vkCmdBindDescriptorSets2, newer::CmdBindDescriptorSets2)
        CORE_AND_KHR(vkCmdBindIndexBuffer2, newer::CmdBindIndexBuffer2)
        CORE_AND_KHR(vkCmdPushConstants2, newer::CmdWithInfo)
        CORE_AND_KHR(vkCmdPushDescriptorSet2, newer::CmdWithInfo)
        CORE_AND_KHR(vkCmdPushDescriptorSetWithTemplate2, newer::CmdWithInfo)
        ENTRY(vkCmdPushDescriptorSet, PFN_vkCmdPushDescriptorSetKHR)
        ENTRY(vkCmdPushDescriptorSetWithTemplate, PFN_vkCmdPushDescriptorSetWithTemplateKHR)
        ENTRY(vkWaitForPresent2KHR, newer::WaitForPresent2)
        ENTRY(vkCopyMemoryToImage, newer::CopyMemoryToImage)
        ENTRY(vkCopyMemoryToImageEXT, newer::CopyMemoryToImage)
        ENTRY(vkCopyImageToMemory, newer::CopyImageToMemory)
        ENTRY(vkCopyImageToMemoryEXT, newer::CopyImageToMemory)
        ENTRY(vkCopyImageToImage, newer::CopyImageToImage)
        ENTRY(vkCopyImageToImageEXT, newer::CopyImageToImage)
        ENTRY(vkTransitionImageLayout, newer::TransitionImageLayout)
        ENTRY(vkTransitionImageLayoutEXT, newer::TransitionImageLayout)
        ENTRY(vkCreateShadersEXT, newer::CreateShaders)
        ENTRY(vkDestroyShaderEXT, newer::DestroyShader)
        ENTRY(vkCmdBindShadersEXT, newer::CmdBindShaders)
        ENTRY(vkCmdSetDescriptorBufferOffsets2EXT, newer::CmdWithInfo)
        ENTRY(vkCmdSetRenderingAttachmentLocationsKHR, newer::CmdWithInfo)
        // No header will ever have this one, so it is unknown to every build of the layer.
        ENTRY(vkCmdWriteFromTheFutureEXT, newer::CmdWithInfo)
    };
    // clang-format on

    Implementations simulated;
    for (auto add : {add_physical_device_commands, add_queue_commands, add_sync_commands, add_recording_commands,
                     add_memory_commands, add_swapchain_commands, add_win32_commands}) {
        add(simulated);
    }
    Implementations null;
    add_null_commands(null);

    for (size_t index = 0; index < by_index.size(); ++index) {
        Command& command = by_index[index];
        index_of[command.name] = index;
        command.claims_arguments = starts_with_any(command.name, {"vkDestroy", "vkFree", "vkReset", "vkSetEvent",
                                                                  "vkMap", "vkUnmap", "vkQueue", "vkAcquireNextImage"});
        if (auto function = find_implementation(simulated, command.name)) command.implementation = function;
        if (auto function = find_implementation(null, command.name)) command.null_entry = function;
        // Both kinds of device share the commands that no benchmark times.
        if (starts_with_any(command.name, {"vkGetDevice", "vkDestroyDevice", "vkCreateSwapchain", "vkDestroySwapchain",
                                           "vkGetSwapchain", "vkAcquireNextImage", "vkQueuePresent"})) {
            command.null_entry = command.entry;
        }
    }
}

const Command* find_command(std::string_view name) {
    const auto& commands = immortal<Commands>();
    const auto found = commands.index_of.find(name);
    return found == commands.index_of.end() || is_hidden(name) ? nullptr : &commands.by_index[found->second];
}

PFN_vkVoidFunction get_device_proc_addr(VkDevice device, const char* name) {
    if (std::string_view(name) == "vkGetDeviceProcAddr") return erased(get_device_proc_addr);
    const Command* command = find_command(name);
    if (!command) return nullptr;
    const std::lock_guard lock(driver_mutex());
    return get<Device>(device)->does_nothing ? command->null_entry : command->entry;
}

}  // namespace

extern "C" {

GPU_EXPORT VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
    *version = std::min(*version, 5U);
    return VK_SUCCESS;
}

GPU_EXPORT PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance, const char* name) {
    if (std::string_view(name) == "vkGetDeviceProcAddr") return erased(get_device_proc_addr);
    const Command* command = find_command(name);
    return command ? command->entry : nullptr;
}

GPU_EXPORT PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char* name) {
    return std::string_view(name).starts_with("vkGetPhysicalDevice") ? vk_icdGetInstanceProcAddr(instance, name)
                                                                     : nullptr;
}
}

}  // namespace fencepost::gpu
