// What to draw. It knows nothing of Vulkan or of threads, and depends on the frame number alone.
#pragma once

#include <cstdint>
#include <glm/mat4x4.hpp>
#include <glm/vec3.hpp>
#include <vector>

namespace renderer {

// Laid out as the View block in shaders/common.glsl.
struct View {
    glm::mat4 camera;
    glm::mat4 inverse_camera;
    glm::mat4 light;
    glm::vec4 eye;
    glm::vec4 to_sun;
};

// One object in one frame. One that is out of view is still drawn into the shadow map.
struct Task {
    glm::vec3 center;
    float radius;
    float spin;
    float tilt;
    uint16_t mesh;
    uint8_t material;
    bool in_view;

    glm::mat4 model() const;
};

struct TaskList {
    float time;
    View view;
    std::vector<Task> tasks;  // By material, then near to far.
};

class Scene {
  public:
    explicit Scene(uint32_t object_count);

    // Animates, culls and sorts.
    void update(uint64_t frame, float aspect, TaskList& list);

  private:
    struct Object {
        Task at_rest;
        glm::vec2 bob;  // Its height is a wave: these are the weights of sin(time) and cos(time).
        float spin_rate;
    };

    std::vector<Object> objects_;
    std::vector<uint16_t> sort_keys_;
};

}  // namespace renderer
