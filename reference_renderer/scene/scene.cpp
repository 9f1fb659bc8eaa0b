#include "scene/scene.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <numeric>

#include "scene/procedural.h"

namespace renderer {
namespace {

constexpr float kFieldRadius = 12;
constexpr float kGoldenAngle = 2.39996323F;
constexpr float kFramesPerSecond = 60;
constexpr float kFieldOfView = 0.85F;
constexpr uint32_t kDepthBands = 32;  // One unit each.
constexpr glm::vec3 kUp(0, 1, 0);
constexpr glm::vec3 kFocus(0, 0.6F, 0);

View view_at(float time, float aspect) {
    const glm::vec3 eye(14 * std::cos(0.15F * time), 5.2F, 14 * std::sin(0.15F * time));
    const glm::vec3 to_sun = glm::normalize(glm::vec3(0.1F, 0.62F, 0.75F));
    const glm::mat4 y_down = glm::scale(glm::mat4(1), {1, -1, 1});
    const glm::mat4 camera =
        y_down * glm::perspective(kFieldOfView, aspect, 0.5F, 150.0F) * glm::lookAt(eye, kFocus, kUp);
    const float reach = kFieldRadius + 2;
    const glm::mat4 light = y_down * glm::ortho(-reach, reach, -reach, reach, 0.0F, 4 * reach) *
                            glm::lookAt(2 * reach * to_sun, glm::vec3(0), kUp);
    return {camera, glm::inverse(camera), light, {eye, 1}, {to_sun, 0}};
}

// The sides of the view, in the camera's axes. By symmetry, two tests stand for four.
class Frustum {
  public:
    Frustum(glm::vec3 eye, float aspect)
        : eye_(eye),
          forward_(glm::normalize(kFocus - eye)),
          right_(glm::normalize(glm::cross(forward_, kUp))),
          up_(glm::cross(right_, forward_)),
          slope_(std::tan(kFieldOfView / 2) * glm::vec2(aspect, 1)),
          secant_(glm::sqrt(1.0F + slope_ * slope_)) {}

    float depth(glm::vec3 point) const { return glm::dot(point - eye_, forward_); }

    bool touches(glm::vec3 center, float radius) const {
        const glm::vec2 reach = slope_ * depth(center) + secant_ * radius;
        return std::abs(glm::dot(center - eye_, right_)) < reach.x && std::abs(glm::dot(center - eye_, up_)) < reach.y;
    }

  private:
    glm::vec3 eye_, forward_, right_, up_;
    glm::vec2 slope_, secant_;
};

}  // namespace

glm::mat4 Task::model() const {
    const glm::mat4 turned = glm::rotate(glm::translate(glm::mat4(1), center), spin, kUp);
    return glm::scale(glm::rotate(turned, tilt, {1, 0, 0}), glm::vec3(radius));
}

// The ground, then a sunflower spiral whose objects shrink as their number grows.
Scene::Scene(uint32_t object_count) : sort_keys_(object_count) {
    objects_.push_back({.at_rest = {.center = glm::vec3(0), .radius = 100}, .bob = glm::vec2(0)});
    const float spacing = kFieldRadius / std::sqrt(static_cast<float>(std::max(object_count, 50U)));
    for (uint32_t index = 1; index < object_count; ++index) {
        const auto turn = static_cast<float>(index);
        const float distance = spacing * std::sqrt(turn - 0.5F);
        const float variety = glm::fract(turn * 0.7548777F);
        const float radius = spacing * (0.55F + 0.25F * variety);
        const float hill = 3.2F * std::exp(-distance * distance / 18);
        const Task at_rest{.center = {distance * std::cos(turn * kGoldenAngle), radius + 0.3F + hill,
                                      distance * std::sin(turn * kGoldenAngle)},
                           .radius = radius,
                           .spin = turn,
                           .tilt = 0.2F + variety,
                           .mesh = static_cast<uint16_t>(1 + index % (kMeshCount - 1)),
                           .material = static_cast<uint8_t>(1 + index % (kMaterialCount - 1))};
        objects_.push_back({at_rest, 0.3F * glm::vec2(std::cos(distance), -std::sin(distance)), 2 * variety - 1});
    }
}

// This is the serial part of a frame, so it is a counting sort, with no trigonometry for each object.
void Scene::update(uint64_t frame, float aspect, TaskList& list) {
    const float time = static_cast<float>(frame) / kFramesPerSecond;
    const glm::vec2 wave(std::sin(2 * time), std::cos(2 * time));
    list.view = view_at(time, aspect);
    list.time = time;
    const Frustum frustum(glm::vec3(list.view.eye), aspect);

    std::array<uint32_t, kMaterialCount * kDepthBands> places{};
    for (size_t index = 0; index < objects_.size(); ++index) {
        const Task& task = objects_[index].at_rest;
        const auto band = static_cast<uint32_t>(std::clamp(frustum.depth(task.center), 0.0F, float{kDepthBands - 1}));
        sort_keys_[index] = static_cast<uint16_t>(task.material * kDepthBands + band);
        ++places[sort_keys_[index]];
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);

    list.tasks.resize(objects_.size());
    for (size_t index = 0; index < objects_.size(); ++index) {
        const Object& object = objects_[index];
        Task task = object.at_rest;
        task.center.y += glm::dot(object.bob, wave);
        task.spin += object.spin_rate * time;
        task.in_view = frustum.touches(task.center, task.radius);
        list.tasks[places[sort_keys_[index]]++] = task;
    }
}

}  // namespace renderer
