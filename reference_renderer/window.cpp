#include "window.h"

#include <GLFW/glfw3.h>

namespace renderer {
namespace {

std::runtime_error window_error() {
    const char* reason = nullptr;
    glfwGetError(&reason);
    return std::runtime_error(std::string("cannot open a window: ") + (reason ? reason : "GLFW gave no reason"));
}

}  // namespace

Window::Window(VkExtent2D size) {
    if (!glfwInit()) throw window_error();
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    window_ = glfwCreateWindow(static_cast<int>(size.width), static_cast<int>(size.height), "fencepost-renderer",
                               nullptr, nullptr);
    if (!window_) throw window_error();
    glfwSetInputMode(window_, GLFW_STICKY_KEYS, GLFW_TRUE);
}

Window::~Window() { glfwTerminate(); }

std::vector<const char*> Window::instance_extensions() {
    uint32_t count = 0;
    const char** names = glfwGetRequiredInstanceExtensions(&count);
    if (!names) throw window_error();
    return {names, names + count};
}

VkSurfaceKHR Window::create_surface(VkInstance instance) const {
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    check(glfwCreateWindowSurface(instance, window_, nullptr, &surface), "glfwCreateWindowSurface");
    return surface;
}

std::optional<VkExtent2D> Window::poll() {
    for (glfwPollEvents(); !glfwWindowShouldClose(window_); glfwWaitEvents()) {
        if (glfwGetKey(window_, GLFW_KEY_ESCAPE) == GLFW_PRESS) break;
        int width = 0;
        int height = 0;
        glfwGetFramebufferSize(window_, &width, &height);
        if (width > 0 && height > 0) return VkExtent2D{static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
    }
    return std::nullopt;
}

}  // namespace renderer
