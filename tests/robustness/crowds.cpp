// More threads and devices than the layer has bits for.

#include "harness/scenario.h"

using namespace fencepost::test;

SCENARIO(Scale, SeventyThreads) {
    constexpr int kThreads = 70;
    VkDescriptorSetLayout layout = set_layout();
    VkDescriptorSet shared_set = descriptor_set(layout);
    write(shared_set, {.buffer = buffer()});
    const Pipeline pipeline = compute_pipeline("nothing.comp", {layout});
    std::mutex queue_lock;
    Meeting all_running(kThreads);
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int i = 0; i < kThreads; ++i) {
        threads.push_back(spawn("worker-" + std::to_string(i), [&] {
            VkCommandBuffer commands = command_buffer();
            VkFence done = fence();
            all_running.arrive_and_wait();
            for (int frame = 0; frame < 10; ++frame) {
                rerecord(commands, [&](auto) { dispatch(commands, pipeline, {shared_set}); });
                {
                    const std::lock_guard locked(queue_lock);
                    submit(graphics, commands, done);
                }
                wait(done);
                reset(done);
            }
        }));
    }
    threads.clear();
    finish_run();
    expect_silent();
}

SCENARIO(Scale, SixteenDevicesKeepTheirOwnState) {
    std::vector<std::unique_ptr<App>> apps;
    std::vector<VkFence> fences;
    for (int i = 0; i < 16; ++i) {
        App& app = *apps.emplace_back(std::make_unique<App>(AppOptions{.layers = {kLayerName}}));
        fences.push_back(app.named(app.fence(), "fence " + std::to_string(i)));
        app.run(app.graphics, [](auto) {}, {.fence = fences.back()});
    }
    for (int i = 0; i < 16; ++i) {
        if (i != 11) apps[i]->wait(fences[i]);
        apps[i]->reset(fences[i]);
    }
    EXPECT_TRUE(expect_error("fence.reset-in-use").mentions("fence 11"));
}
