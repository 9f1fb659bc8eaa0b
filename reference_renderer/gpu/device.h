#pragma once

#include <functional>

#include "gpu/handles.h"
#include "gpu/queues.h"
#include "options.h"

namespace renderer {

class Window;

inline VkDebugUtilsLabelEXT debug_label(const char* text) {
    return {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, text};
}

// The instance, the device and its queues. Nothing here changes after construction, so every thread may use it.
class Device {
  public:
    Device(const Options& options, const Window* window, const std::vector<const char*>& layers = {});

    VkDevice handle() const { return device_.get(); }
    VkPhysicalDevice physical() const { return physical_; }
    VkSurfaceKHR surface() const { return surface_.get(); }
    const VkPhysicalDeviceProperties& properties() const { return properties_; }
    const Queues& queues() const { return queues_; }
    bool has_timestamps() const { return properties_.limits.timestampComputeAndGraphics == VK_TRUE; }
    bool indexes_textures() const { return indexes_textures_; }  // Whether a variable may index an array of them.

    // Creates an object and names it, so that no report has to show a bare handle.
    template <typename Handle, typename Info>
    Owned<Handle> create(VkResult(VKAPI_PTR* make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                         decltype(Destroy<Handle>::function) destroy, VkObjectType type, const Info& info,
                         const std::string& name) const {
        Handle object = VK_NULL_HANDLE;
        check(make(handle(), &info, nullptr, &object), ("creating " + name).c_str());
        set_name(type, object, name);
        return {object, {handle(), destroy}};
    }

    Owned<VkFence> create_signaled_fence(const std::string& name) const;
    Owned<VkSemaphore> create_semaphore(VkSemaphoreType type, const std::string& name) const;
    Owned<VkDeviceMemory> allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags flags,
                                   VkMemoryAllocateFlags allocate_flags, const std::string& name) const;

    void set_name(VkObjectType type, const void* object, const std::string& name) const;

  private:
    // For the handles whose destroy call does not fit Owned.
    template <typename Handle>
    using Scoped = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

    void create_instance(const Window* window, const std::vector<const char*>& layers);
    void choose_physical_device(const Options& options);
    void create_device();

    Scoped<VkInstance> instance_;
    Scoped<VkSurfaceKHR> surface_;
    Scoped<VkDevice> device_;
    VkPhysicalDevice physical_ = VK_NULL_HANDLE;
    VkPhysicalDeviceProperties properties_{};
    Queues queues_;
    bool indexes_textures_ = false;
};

}  // namespace renderer
