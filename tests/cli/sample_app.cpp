// A small application whose arguments say what it does:
//   KEY=VALUE    passes a setting through VK_EXT_layer_settings
//   --messenger  prints what a debug messenger hears
//   --wait       waits for standard input to close before it makes its mistakes
//   --crash      writes through a null pointer after its mistakes
//   NAME         sets a device-only event of that name from the host, which is an error
#include <vulkan/vulkan_core.h>

#include <cstdio>
#include <cstdlib>
#include <list>
#include <string>
#include <vector>

#include "settings/setting_sources.h"
#include "settings/setting_table.h"

namespace {

void check(VkResult result) {
    if (result == VK_SUCCESS) return;
    std::fprintf(stderr, "sample_app: a call failed with %d\n", result);
    std::exit(1);
}

template <typename Function>
Function lookup(VkInstance instance, const char* name) {
    return reinterpret_cast<Function>(vkGetInstanceProcAddr(instance, name));
}

VKAPI_ATTR VkBool32 VKAPI_CALL print_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                             VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                             const VkDebugUtilsMessengerCallbackDataEXT* data, void* /*user*/) {
    const char* name = data->objectCount > 0 ? data->pObjects[0].pObjectName : nullptr;
    std::printf("heard %s %s\n", data->pMessageIdName, name != nullptr ? name : "");
    return VK_FALSE;
}

VkInstance create_instance(const std::vector<fencepost::layer_settings::Setting>& settings) {
    const fencepost::layer_settings::CreateInfo chained{fencepost::layer_settings::kStructureType, nullptr,
                                                        static_cast<uint32_t>(settings.size()), settings.data()};
    VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO, nullptr, "sample"};
    application.apiVersion = VK_API_VERSION_1_3;
    const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, settings.empty() ? nullptr : &chained, 0,
                              &application};
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &extension;
    VkInstance instance = VK_NULL_HANDLE;
    check(vkCreateInstance(&info, nullptr, &instance));
    return instance;
}

VkDevice create_device(VkInstance instance) {
    uint32_t count = 1;
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
    vkEnumeratePhysicalDevices(instance, &count, &physical_device);
    std::vector<VkPhysicalDeviceToolProperties> tools(8, {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TOOL_PROPERTIES});
    count = static_cast<uint32_t>(tools.size());
    check(vkGetPhysicalDeviceToolProperties(physical_device, &count, tools.data()));
    for (uint32_t index = 0; index < count; ++index) std::printf("tool %s\n", tools[index].layer);

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkPhysicalDeviceSynchronization2Features features{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES, nullptr, VK_TRUE};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &queue};
    VkDevice device = VK_NULL_HANDLE;
    check(vkCreateDevice(physical_device, &info, nullptr, &device));
    return device;
}

VkEvent misuse_event(VkInstance instance, VkDevice device, const std::string& name) {
    const VkEventCreateInfo info{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO, nullptr, VK_EVENT_CREATE_DEVICE_ONLY_BIT};
    VkEvent event = VK_NULL_HANDLE;
    check(vkCreateEvent(device, &info, nullptr, &event));
    const VkDebugUtilsObjectNameInfoEXT naming{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr,
                                               VK_OBJECT_TYPE_EVENT, reinterpret_cast<uint64_t>(event), name.c_str()};
    check(lookup<PFN_vkSetDebugUtilsObjectNameEXT>(instance, "vkSetDebugUtilsObjectNameEXT")(device, &naming));
    vkSetEvent(device, event);  // the mistake
    return event;
}

}  // namespace

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    std::vector<fencepost::layer_settings::Setting> settings;
    std::list<std::pair<std::string, const char*>> setting_texts;
    std::vector<std::string> names;
    bool wants_messenger = false;
    bool waits = false;
    bool crashes = false;
    for (int index = 1; index < argc; ++index) {
        const std::string argument = argv[index];
        if (const size_t equals = argument.find('='); equals != std::string::npos && equals < argument.find(' ')) {
            const auto& [key, value] = setting_texts.emplace_back(argument.substr(0, equals), argv[index] + equals + 1);
            settings.push_back(
                {fencepost::kLayerName, key.c_str(), fencepost::layer_settings::Type::String, 1, &value});
        } else if (argument == "--messenger") {
            wants_messenger = true;
        } else if (argument == "--wait") {
            waits = true;
        } else if (argument == "--crash") {
            crashes = true;
        } else {
            names.push_back(argument);
        }
    }

    VkInstance instance = create_instance(settings);
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    if (wants_messenger) {
        const VkDebugUtilsMessengerCreateInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                      nullptr,
                                                      0,
                                                      VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                      VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                      print_message};
        check(lookup<PFN_vkCreateDebugUtilsMessengerEXT>(instance, "vkCreateDebugUtilsMessengerEXT")(
            instance, &info, nullptr, &messenger));
    }
    VkDevice device = create_device(instance);
    if (waits) {
        std::puts("waiting");
        std::getchar();
    }
    for (const std::string& name : names) vkDestroyEvent(device, misuse_event(instance, device, name), nullptr);
    if (int* volatile nowhere = nullptr; crashes) *nowhere = 0;
    vkDestroyDevice(device, nullptr);
    if (wants_messenger) {
        lookup<PFN_vkDestroyDebugUtilsMessengerEXT>(instance, "vkDestroyDebugUtilsMessengerEXT")(instance, messenger,
                                                                                                 nullptr);
    }
    vkDestroyInstance(instance, nullptr);
    std::puts("finished");
    return 0;
}
