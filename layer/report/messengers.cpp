#include "report/messengers.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "findings/rule_table.h"
#include "findings/strings.h"
#include "findings/text_format.h"
#include "platform/compiler.h"
#include "platform/layer_stack.h"
#include "platform/process.h"
#include "report/output.h"
#include "report/reporter.h"

namespace fencepost::report {
namespace {

struct Messenger {
    VkInstance instance = VK_NULL_HANDLE;
    VkDebugUtilsMessengerEXT handle = VK_NULL_HANDLE;
    VkDebugUtilsMessengerCreateInfoEXT info{};
    std::atomic<int> calls_running = 0;
    std::atomic<bool> removed = false;
};
using Messengers = std::vector<std::shared_ptr<Messenger>>;

struct Registry {
    platform::ForkSafeMutex mutex;  // guards `messengers`
    Messengers messengers;
};

Registry& registry() {
    static auto* const instance = new Registry;
    return *instance;
}

constinit thread_local bool inside_callback FENCEPOST_FAST_TLS = false;

// The application may free a callback's data once this returns, so a call from the watchdog thread must be over.
// The wait is bounded, because that callback may in turn be waiting for a lock that this thread holds.
template <typename Predicate>
void remove_where(const Predicate& is_removed) {
    Messengers removed;
    {
        const std::lock_guard lock(registry().mutex);
        std::erase_if(registry().messengers, [&](const std::shared_ptr<Messenger>& messenger) {
            if (!is_removed(*messenger)) return false;
            messenger->removed = true;
            removed.push_back(messenger);
            return true;
        });
    }
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    for (const auto& messenger : removed) {
        while (!inside_callback && messenger->calls_running > 0 && std::chrono::steady_clock::now() < deadline) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }
}

VkDebugUtilsMessageSeverityFlagBitsEXT severity_bit(Severity severity) {
    if (severity == Severity::Error) return VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    return severity == Severity::Warning ? VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
                                         : VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT;
}

Messengers listeners(VkInstance instance, Severity severity) {
    Messengers found;
    const std::lock_guard lock(registry().mutex);
    for (const auto& messenger : registry().messengers) {
        const VkDebugUtilsMessengerCreateInfoEXT& info = messenger->info;
        if (messenger->instance == instance && (info.messageSeverity & severity_bit(severity)) != 0 &&
            (info.messageType & VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT) != 0) {
            found.push_back(messenger);
        }
    }
    return found;
}

}  // namespace

void add_messenger(VkInstance instance, VkDebugUtilsMessengerEXT handle,
                   const VkDebugUtilsMessengerCreateInfoEXT& info) {
    if (info.pfnUserCallback == nullptr) return;
    auto messenger = std::make_shared<Messenger>();
    messenger->instance = instance;
    messenger->handle = handle;
    messenger->info = info;
    const std::lock_guard lock(registry().mutex);
    registry().messengers.push_back(std::move(messenger));
}

void remove_messenger(VkInstance instance, VkDebugUtilsMessengerEXT handle) {
    remove_where([=](const Messenger& other) { return other.instance == instance && other.handle == handle; });
}

void remove_messengers(VkInstance instance) {
    remove_where([=](const Messenger& other) { return other.instance == instance; });
}

bool has_messenger(VkInstance instance, Severity severity) { return !listeners(instance, severity).empty(); }

void call_messengers(VkInstance instance, const Finding& finding) {
    const Messengers messengers = listeners(instance, finding.severity);
    if (messengers.empty()) return;

    const std::string rule(rule_info(finding.rule).id);
    const std::string message(trim(format_finding(rule, finding)));
    std::vector<VkDebugUtilsObjectNameInfoEXT> objects;
    objects.reserve(finding.objects.size());
    for (const NamedObject& object : finding.objects) {
        objects.push_back({VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr,
                           static_cast<VkObjectType>(object.object_type), object.handle,
                           object.name.empty() ? nullptr : object.name.c_str()});
    }
    VkDebugUtilsMessengerCallbackDataEXT data{VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT};
    data.pMessageIdName = rule.c_str();
    data.messageIdNumber = static_cast<int32_t>(stable_hash(rule));
    data.pMessage = message.c_str();
    data.objectCount = static_cast<uint32_t>(objects.size());
    data.pObjects = objects.data();

    const bool was_inside = std::exchange(inside_callback, true);
    for (const auto& messenger : messengers) {
        ++messenger->calls_running;
        try {
            on_caller_stack([&] {
                if (messenger->removed) return;
                messenger->info.pfnUserCallback(severity_bit(finding.severity),
                                                VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT, &data,
                                                messenger->info.pUserData);
            });
        } catch (...) {
            complain("a debug messenger threw an exception, which cannot pass through a Vulkan call");
        }
        --messenger->calls_running;
    }
    inside_callback = was_inside;
}

}  // namespace fencepost::report
