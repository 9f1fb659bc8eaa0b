// The contract with the loader: the entry point, the lookups, and the life of instances and devices.

#include <vulkan/vk_layer.h>

#include <cstring>

#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "hooks/hook_table.h"
#include "hooks/newer_commands.h"
#include "hooks/run.h"
#include "platform/compiler.h"
#include "report/reporter.h"
#include "settings/setting_table.h"

namespace fencepost::hooks {
namespace {

const KnownCommand* find_command(std::string_view name) {
    const auto commands = known_commands();
    const auto found = std::ranges::lower_bound(commands, name, {},
                                                [](const KnownCommand& each) { return std::string_view(each.name); });
    return found != commands.end() && found->name == name ? &*found : nullptr;
}

// The loader's link to the next layer, which each layer advances before it calls down.
template <typename LinkInfo>
auto* take_link(const void* chain, VkStructureType type) {
    const LinkInfo* info = find_chained<LinkInfo>(chain, type);
    while (info != nullptr && info->function != VK_LAYER_LINK_INFO) info = find_chained<LinkInfo>(info->pNext, type);
    auto* link = info != nullptr ? info->u.pLayerInfo : nullptr;
    if (link != nullptr) const_cast<LinkInfo*>(info)->u.pLayerInfo = link->pNext;
    return link;
}

template <typename Function>
void set_next(Scope& scope, Command command, Function function) {
    scope.next[static_cast<size_t>(command)] = reinterpret_cast<PFN_vkVoidFunction>(function);
}

bool is_tool_query(Command command) {
    return command == Command::vkGetPhysicalDeviceToolProperties ||
           command == Command::vkGetPhysicalDeviceToolPropertiesEXT;
}

// They belong to an instance extension, and the loader routes them that way.
bool is_name_or_label(const KnownCommand& command) { return std::strstr(command.name, "DebugUtils") != nullptr; }

// The hook for a command that the next layer has, or else whatever that layer gave.
PFN_vkVoidFunction hook_over(const KnownCommand* known, PFN_vkVoidFunction next) {
    const bool hooked =
        known != nullptr && known->hook != nullptr && (next != nullptr || is_tool_query(known->command));
    return hooked ? known->hook : next;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_physical_device_proc_addr(VkInstance instance, const char* name) {
    const Scope* scope = instance != VK_NULL_HANDLE ? scope_of(instance) : nullptr;
    if (scope == nullptr || scope->next_physical_device_lookup == nullptr) return nullptr;
    return hook_over(find_command(name), scope->next_physical_device_lookup(instance, name));
}

// All that can fail comes before the next layer is called: old loaders crash if a layer takes a creation back.
template <typename T, typename Fill>
std::unique_ptr<T> prepare_scope(Fill fill) noexcept {
    const tsan::InLayer in_layer;
    try {
        std::unique_ptr<T> scope;
        on_layer_stack([&] {
            make_room_for_a_scope();
            scope = std::make_unique<T>();
            fill(*scope);
        });
        return scope;
    } catch (...) {
        return nullptr;
    }
}

void describe_device(Device& device, const VkDeviceCreateInfo& info, const VkPhysicalDeviceMemoryProperties& memory) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
        if ((memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0)
            device.coherent_memory_types |= 1U << type;
        if ((memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0)
            device.mappable_memory_types |= 1U << type;
    }
    const auto queues = array_of(info.pQueueCreateInfos, info.queueCreateInfoCount);
    device.has_several_families = std::ranges::any_of(
        queues, [&](const auto& each) { return each.queueFamilyIndex != queues.front().queueFamilyIndex; });
    const auto* features = find_chained<newer::Maintenance9Features>(info.pNext);
    device.has_maintenance9 = features != nullptr && features->maintenance9 == VK_TRUE;
    const auto* vulkan13 = find_chained<VkPhysicalDeviceVulkan13Features>(
        info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    const auto* version2 = find_chained<VkPhysicalDeviceSynchronization2Features>(
        info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES);
    device.has_synchronization2 = (vulkan13 != nullptr && vulkan13->synchronization2 == VK_TRUE) ||
                                  (version2 != nullptr && version2->synchronization2 == VK_TRUE);
}

}  // namespace

VKAPI_ATTR VkResult VKAPI_CALL replace_vkCreateInstance(const VkInstanceCreateInfo* info,
                                                        const VkAllocationCallbacks* allocator, VkInstance* instance) {
    const auto* link = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    if (link == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
    const PFN_vkGetInstanceProcAddr lookup = link->pfnNextGetInstanceProcAddr;
    const auto physical_device_lookup = link->pfnNextGetPhysicalDeviceProcAddr;
    LoadedSettings settings;
    std::unique_ptr<Instance> scope = prepare_scope<Instance>([&](Scope& fresh) {
        settings = load_settings(*info);
        fresh.settings = settings.settings;
    });
    if (!scope) return VK_ERROR_OUT_OF_HOST_MEMORY;
    const auto create = reinterpret_cast<PFN_vkCreateInstance>(lookup(VK_NULL_HANDLE, "vkCreateInstance"));
    if (const VkResult result = create(info, allocator, instance); result != VK_SUCCESS) return result;

    scope->instance = *instance;
    scope->next_physical_device_lookup = physical_device_lookup;
    // All that the layer calls is looked up now. Later, the loader answers with the functions of the topmost layer,
    // which may expect handles that it has wrapped.
    for (const KnownCommand& each : known_commands()) {
        if (each.hook != nullptr && (!each.device_level || is_name_or_label(each)))
            set_next(*scope, each.command, lookup(*instance, each.name));
    }
    scope->get_properties =
        reinterpret_cast<PFN_vkGetPhysicalDeviceProperties>(lookup(*instance, "vkGetPhysicalDeviceProperties"));
    scope->get_memory_properties = reinterpret_cast<PFN_vkGetPhysicalDeviceMemoryProperties>(
        lookup(*instance, "vkGetPhysicalDeviceMemoryProperties"));
    set_next(*scope, Command::vkGetInstanceProcAddr, lookup);
    const tsan::InLayer in_layer;
    on_layer_stack([&] {
        add_instance(std::move(scope), settings,
                     info->pApplicationInfo != nullptr ? info->pApplicationInfo->pApplicationName : nullptr);
    });
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL replace_vkDestroyInstance(VkInstance instance, const VkAllocationCallbacks* allocator) {
    if (instance == VK_NULL_HANDLE) return;
    auto& scope = static_cast<Instance&>(*scope_of(instance));
    const auto destroy = next_of<PFN_vkDestroyInstance>(scope, Command::vkDestroyInstance);
    try {
        const tsan::InLayer in_layer;
        on_layer_stack([&] { remove_instance(scope, dispatch_key(instance)); });
    } catch (...) {
        std::fputs("fencepost: could not write the summary\n", stderr);
    }
    destroy(instance, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL replace_vkCreateDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info,
                                                      const VkAllocationCallbacks* allocator, VkDevice* handle) {
    const auto* link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    auto* instance = static_cast<Instance*>(scope_of(gpu));
    if (link == nullptr || instance == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
    const PFN_vkGetInstanceProcAddr instance_lookup = link->pfnNextGetInstanceProcAddr;
    const PFN_vkGetDeviceProcAddr lookup = link->pfnNextGetDeviceProcAddr;
    VkPhysicalDeviceMemoryProperties memory{};
    instance->get_memory_properties(gpu, &memory);
    std::unique_ptr<Device> device = prepare_scope<Device>([&](Device& fresh) {
        fresh.instance = instance->instance;
        fresh.instance_scope = instance;
        fresh.settings = instance->settings;
        fresh.callers = CallersAbove::discover();
        fresh.all_stacks = fresh.settings.stacks == Stacks::All || fresh.settings.advice || report::needs_all_stacks();
        fresh.gpu = gpu;
        VkPhysicalDeviceProperties properties{};
        instance->get_properties(gpu, &properties);
        fresh.runs_on_host = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
        describe_device(fresh, *info, memory);
    });
    if (!device) return VK_ERROR_OUT_OF_HOST_MEMORY;
    const auto create = reinterpret_cast<PFN_vkCreateDevice>(instance_lookup(instance->instance, "vkCreateDevice"));
    if (const VkResult result = create(gpu, info, allocator, handle); result != VK_SUCCESS) return result;

    device->handle = *handle;
    for (const KnownCommand& each : known_commands()) {
        if (each.hook == nullptr || !each.device_level) continue;
        PFN_vkVoidFunction next = lookup(*handle, each.name);
        if (next == nullptr && is_name_or_label(each)) next = next_of<PFN_vkVoidFunction>(*instance, each.command);
        set_next(*device, each.command, next);
    }
    set_next(*device, Command::vkGetDeviceProcAddr, lookup);
    const auto* group =
        find_chained<VkDeviceGroupDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    if (group != nullptr && group->physicalDeviceCount > 1) stand_down_memory_rules(*device, "a group of devices");
    const tsan::InLayer in_layer;
    on_layer_stack([&] { add_device(std::move(device)); });
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL replace_vkDestroyDevice(VkDevice handle, const VkAllocationCallbacks* allocator) {
    if (handle == VK_NULL_HANDLE) return;
    bool is_in_use = false;
    {
        Call call(handle, Command::vkDestroyDevice, FENCEPOST_RETURN_ADDRESS());
        call.guarded([&] {
            for (Queue* queue : call.device().copy_of_queues()) is_in_use |= !call.claims.write(*queue);
        });
    }
    PFN_vkDestroyDevice destroy = nullptr;
    on_layer_stack([&] {
        const tsan::InLayer in_layer;
        std::unique_ptr<Device> device = remove_device(static_cast<Device&>(*scope_of(handle)));
        destroy = next_of<PFN_vkDestroyDevice>(*device, Command::vkDestroyDevice);
        // The thread that this one has raced will come back to the layer, if the driver lets it.
        if (is_in_use) keep_for_good(std::move(device));
    });
    destroy(handle, allocator);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL replace_vkGetDeviceProcAddr(VkDevice handle, const char* name) {
    Scope* device = handle != VK_NULL_HANDLE ? scope_of(handle) : nullptr;
    if (device == nullptr) return nullptr;
    const KnownCommand* known = find_command(name);
    const bool is_ours = known != nullptr && known->hook != nullptr && known->device_level;
    if (is_ours) return next_of<PFN_vkVoidFunction>(*device, known->command) != nullptr ? known->hook : nullptr;
    const PFN_vkVoidFunction next =
        next_of<PFN_vkGetDeviceProcAddr>(*device, Command::vkGetDeviceProcAddr)(handle, name);
    // A recorded command with no hook is in the registry, but nobody has said what it does.
    const bool is_unknown = known == nullptr || std::string_view(name).starts_with("vkCmd");
    return is_unknown && next != nullptr ? wire_unknown_command(static_cast<Device&>(*device), name, next) : next;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL replace_vkGetInstanceProcAddr(VkInstance instance, const char* name) {
    const KnownCommand* known = find_command(name);
    const Command command = known != nullptr ? known->command : Command::None;
    if (command == Command::vkCreateInstance || command == Command::vkGetInstanceProcAddr) return known->hook;
    if (std::string_view(name) == "vk_layerGetPhysicalDeviceProcAddr")
        return reinterpret_cast<PFN_vkVoidFunction>(get_physical_device_proc_addr);
    if (command == Command::vkCreateDevice) return known->hook;
    const Scope* scope = instance != VK_NULL_HANDLE ? scope_of(instance) : nullptr;
    if (scope == nullptr) return nullptr;
    return hook_over(known, next_of<PFN_vkGetInstanceProcAddr>(*scope, Command::vkGetInstanceProcAddr)(instance, name));
}

VKAPI_ATTR VkResult VKAPI_CALL replace_vkGetPhysicalDeviceToolProperties(VkPhysicalDevice gpu, uint32_t* count,
                                                                         VkPhysicalDeviceToolProperties* tools) {
    const Scope& instance = *scope_of(gpu);
    auto next = next_of<PFN_vkGetPhysicalDeviceToolProperties>(instance, Command::vkGetPhysicalDeviceToolPropertiesEXT);
    if (next == nullptr)
        next = next_of<PFN_vkGetPhysicalDeviceToolProperties>(instance, Command::vkGetPhysicalDeviceToolProperties);
    if (count == nullptr) return next != nullptr ? next(gpu, count, tools) : VK_INCOMPLETE;
    if (tools != nullptr && *count == 0) return VK_INCOMPLETE;
    // Some layers write their own entry without looking at the count, so an array with no room is not passed on.
    const uint32_t room = tools != nullptr ? *count - 1 : 0;
    uint32_t others = next != nullptr ? room : 0;
    VkResult result = next != nullptr ? next(gpu, &others, room > 0 ? tools + 1 : nullptr) : VK_SUCCESS;
    if (result < 0) return result;
    if (tools != nullptr && others > room) result = VK_INCOMPLETE;
    *count = 1 + (tools != nullptr ? std::min(others, room) : others);
    if (tools == nullptr) return result;
    std::strcpy(tools->name, "Fencepost");
    std::strcpy(tools->version, FENCEPOST_VERSION);
    std::strcpy(tools->description, "Finds thread races, synchronization hazards and hangs");
    std::strcpy(tools->layer, kLayerName);
    tools->purposes = VK_TOOL_PURPOSE_VALIDATION_BIT | VK_TOOL_PURPOSE_DEBUG_REPORTING_BIT_EXT |
                      VK_TOOL_PURPOSE_DEBUG_MARKERS_BIT_EXT;
    return result;
}

}  // namespace fencepost::hooks

extern "C" FENCEPOST_EXPORT VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {
    using namespace fencepost::hooks;
    if (pVersionStruct->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = replace_vkGetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = replace_vkGetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = get_physical_device_proc_addr;
    return VK_SUCCESS;
}
