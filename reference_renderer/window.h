#pragma once

#include <optional>

#include "gpu/handles.h"

struct GLFWwindow;

namespace renderer {

// GLFW requires the main thread for all of this.
class Window {
  public:
    explicit Window(VkExtent2D size);
    ~Window();
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;

    static std::vector<const char*> instance_extensions();
    VkSurfaceKHR create_surface(VkInstance instance) const;

    // Handles input, and waits while the window is minimized. Gives its size, or nothing once it is closed.
    std::optional<VkExtent2D> poll();

  private:
    GLFWwindow* window_ = nullptr;
};

}  // namespace renderer
