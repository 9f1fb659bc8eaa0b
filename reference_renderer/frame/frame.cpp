#include "frame/frame.h"

#include <cstdio>

#include "threads/stage.h"

namespace renderer {
namespace {

constexpr uint64_t kOneSecond = 1'000'000'000;
constexpr uint32_t kFlakesPerObject = 12;
constexpr uint32_t kMostFlakes = 4096;

void log_slow_fence(const Frame& frame, uint32_t seconds) {
    std::string line = "frame " + std::to_string(frame.number) + " is not done after " + std::to_string(seconds) +
                       " s (" + (frame.submitted->try_wait() ? "submitted" : "not submitted") + "); draws recorded:";
    for (size_t worker = 0; worker < frame.shares.size(); ++worker) {
        line.append(" ").append(worker_name(worker)).append(" ");
        line.append(std::to_string(frame.shares[worker].draws_recorded.load()));
    }
    std::fprintf(stderr, "fencepost-renderer: %s\n", line.c_str());
}

}  // namespace

Frame::Frame(const Device& device, const Assets& assets, const DynamicData& dynamic, EventPool& event_pool,
             const Options& options, uint32_t slot)
    : device(device),
      assets(assets),
      options(options),
      slot(slot),
      name(indexed("frame", slot)),
      view(dynamic.view.slice(slot)),
      model_staging(dynamic.models.slice(slot)),
      flake_count(std::min(options.objects * kFlakesPerObject, kMostFlakes)),
      models(device, options.objects * kModelBytes,
             VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, Placement::kDevice,
             name + " models"),
      flakes(device, flake_count * kFlakeBytes, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, Placement::kDevice,
             name + " flakes"),
      confetti_draw(device, sizeof(VkDrawIndirectCommand) + flake_count * kFlakeBytes,
                    VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                        VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT,
                    Placement::kComputeAndGraphics, name + " confetti draw"),
      descriptors(device, name),
      draw_set(descriptors.allocate(assets.pipelines.draw_set.get(), "draw")),
      confetti_set(descriptors.allocate(assets.pipelines.confetti_set.get(), "confetti")),
      graphics_commands(device, device.queues().graphics, name + " graphics"),
      compute_commands(device, device.queues().compute, name + " compute"),
      graphics_events(device, event_pool, name),
      compute_events(device, event_pool, name),
      image_available(device.create_semaphore(VK_SEMAPHORE_TYPE_BINARY, name + " image available")),
      graphics_fence(device.create_signaled_fence(name + " graphics")),
      compute_fence(device.create_signaled_fence(name + " compute")),
      submitted(std::in_place, 0) {
    for (uint32_t worker = 0; worker < options.threads; ++worker) {
        shares.emplace_back(device, event_pool, name + " " + worker_name(worker));
    }
    if ((options.benchmark || options.gpu_time) && device.has_timestamps()) {
        timestamps = device.create(vkCreateQueryPool, vkDestroyQueryPool, VK_OBJECT_TYPE_QUERY_POOL,
                                   {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, 2},
                                   name + " timestamps");
    }
    write_descriptor(device, draw_set, kViewBinding, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, view.range);
    write_descriptor(device, confetti_set, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, flakes.whole());
    write_descriptor(device, confetti_set, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, confetti_draw.whole());
}

void Frame::wait() const {
    const std::array fences{graphics_fence.get(), compute_fence.get()};
    for (uint32_t seconds = 1;; ++seconds) {
        const VkResult result = vkWaitForFences(device.handle(), count_of(fences), fences.data(), VK_TRUE, kOneSecond);
        check(result, "vkWaitForFences");
        if (result == VK_SUCCESS) return;
        log_slow_fence(*this, seconds);
        if (seconds == options.wait_limit_seconds) abandon("gave up waiting (see --wait-limit)");
    }
}

void Frame::recycle() {
    graphics_commands.recycle();
    compute_commands.recycle();
    graphics_events.recycle();
    compute_events.return_to_pool();
    for (Share& share : shares) share.draws_recorded = 0;
    arrivals.clear();
    textures = {};
    targets = nullptr;
    recorded.emplace(options.threads);
    submitted.emplace(1);

    const std::array fences{graphics_fence.get(), compute_fence.get()};
    check(vkResetFences(device.handle(), count_of(fences), fences.data()), "vkResetFences");
}

void Frame::write_images() const {
    // With the placeholder in its gaps, the table needs no partially bound descriptors.
    std::vector<const Image*> table;
    table.reserve(textures.size());
    for (const auto& texture : textures) table.push_back(texture ? texture.get() : &assets.placeholder);
    write_descriptor(device, draw_set, kTextureTableBinding, assets.texture_sampler.get(), table);
    write_descriptor(device, draw_set, kShadowMapBinding, assets.shadow_sampler.get(), {&targets->shadow_map()});
    write_descriptor(device, draw_set, kRadianceBinding, assets.texture_sampler.get(), {&targets->radiance});
}

std::optional<double> Frame::gpu_milliseconds() const {
    if (!timestamps) return std::nullopt;
    std::array<uint64_t, 2> ticks{};
    check(vkGetQueryPoolResults(device.handle(), timestamps.get(), 0, count_of(ticks), sizeof ticks, ticks.data(),
                                sizeof ticks[0], VK_QUERY_RESULT_64_BIT),
          "vkGetQueryPoolResults");
    return static_cast<double>(ticks[1] - ticks[0]) * device.properties().limits.timestampPeriod / 1e6;
}

}  // namespace renderer
