// Makes three mistakes through vulkan.hpp. Each line that a person would change says so.
#define VULKAN_HPP_NO_TO_STRING
#define VULKAN_HPP_NO_SMART_HANDLE
#include <vulkan/vulkan.hpp>

namespace {

struct Gpu {
    vk::Buffer make_buffer() const {
        const vk::Buffer buffer = device.createBuffer({{}, 256, vk::BufferUsageFlagBits::eTransferDst});
        device.bindBufferMemory(buffer, device.allocateMemory({device.getBufferMemoryRequirements(buffer).size, 0}), 0);
        return buffer;
    }
    vk::CommandBuffer begin() const {
        const vk::CommandBuffer commands =
            device.allocateCommandBuffers({pool, vk::CommandBufferLevel::ePrimary, 1})[0];
        commands.begin(vk::CommandBufferBeginInfo());
        return commands;
    }
    void submit(const vk::CommandBuffer& commands) const {
        commands.end();
        device.getQueue(0, 0).submit(vk::SubmitInfo().setCommandBuffers(commands));
    }

    vk::Device device;
    vk::CommandPool pool;
};

void shadow_pass(const Gpu& gpu) {
    const vk::Buffer buffer = gpu.make_buffer();
    const vk::CommandBuffer commands = gpu.begin();
    commands.fillBuffer(buffer, 0, VK_WHOLE_SIZE, 1);
    gpu.submit(commands);
    gpu.device.destroyBuffer(buffer);  // a mistake
}

void particle_pass(const Gpu& gpu) {
    const vk::Buffer buffer = gpu.make_buffer();
    const vk::CommandBuffer commands = gpu.begin();
    commands.fillBuffer(buffer, 0, VK_WHOLE_SIZE, 2);
    gpu.submit(commands);
    gpu.device.destroyBuffer(buffer);  // a mistake
}

void upload_pass(const Gpu& gpu) {
    const vk::Buffer buffer = gpu.make_buffer();
    const vk::CommandBuffer commands = gpu.begin();
    commands.fillBuffer(buffer, 0, VK_WHOLE_SIZE, 3);
    constexpr auto kTransfer = vk::PipelineStageFlagBits::eTransfer;
    commands.pipelineBarrier(kTransfer, kTransfer, {}, vk::MemoryBarrier(), {}, {});  // a mistake
    commands.fillBuffer(buffer, 0, VK_WHOLE_SIZE, 4);
    gpu.submit(commands);
}

}  // namespace

int main() try {
    const vk::Instance instance = vk::createInstance({});
    const float priority = 1;
    const vk::DeviceQueueCreateInfo queue({}, 0, 1, &priority);
    Gpu gpu{instance.enumeratePhysicalDevices().at(0).createDevice({{}, queue})};
    gpu.pool = gpu.device.createCommandPool({});
    for (int frame = 0; frame < 3; ++frame) {
        shadow_pass(gpu);
        particle_pass(gpu);
        upload_pass(gpu);
        gpu.device.waitIdle();
    }
    gpu.device.destroy();
    instance.destroy();
} catch (const std::exception&) {
    return 1;
}
