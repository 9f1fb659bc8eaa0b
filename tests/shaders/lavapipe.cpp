#include "lavapipe.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace fencepost::test {
namespace {

constexpr VkImageSubresourceRange kWholeImage{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

void check(VkResult result) {
    if (result != VK_SUCCESS) throw std::runtime_error("a Vulkan call gave " + std::to_string(result));
}

bool is_lavapipe(VkPhysicalDevice device) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device, &properties);
    return std::string_view(properties.deviceName).starts_with("llvmpipe");
}

}  // namespace

Lavapipe::Lavapipe() {
    create_device();
    create_resources();
    create_descriptors();
}

Lavapipe::~Lavapipe() {
    vkDestroyPipeline(device_, pipeline_, nullptr);
    vkDestroyPipelineLayout(device_, layout_, nullptr);
    vkDestroyDescriptorPool(device_, descriptor_pool_, nullptr);
    vkDestroyDescriptorSetLayout(device_, set_layout_, nullptr);
    vkDestroyImageView(device_, view_, nullptr);
    vkDestroyImage(device_, image_, nullptr);
    vkDestroyBuffer(device_, buffer_, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
    vkDestroyCommandPool(device_, command_pool_, nullptr);
    vkDestroyDevice(device_, nullptr);
    vkDestroyInstance(instance_, nullptr);
}

void Lavapipe::create_device() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo instance{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application};
    check(vkCreateInstance(&instance, nullptr, &instance_));
    uint32_t count = 0;
    check(vkEnumeratePhysicalDevices(instance_, &count, nullptr));
    std::vector<VkPhysicalDevice> devices(count);
    check(vkEnumeratePhysicalDevices(instance_, &count, devices.data()));
    const auto found = std::ranges::find_if(devices, is_lavapipe);
    if (found == devices.end()) throw std::runtime_error("lavapipe is not installed (mesa-vulkan-drivers)");

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkPhysicalDeviceVulkan12Features addresses{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                     .bufferDeviceAddress = VK_TRUE};
    const VkPhysicalDeviceFeatures features{.shaderStorageBufferArrayDynamicIndexing = VK_TRUE};
    const VkDeviceCreateInfo device{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                    .pNext = &addresses,
                                    .queueCreateInfoCount = 1,
                                    .pQueueCreateInfos = &queue,
                                    .pEnabledFeatures = &features};
    check(vkCreateDevice(*found, &device, nullptr, &device_));
    vkGetDeviceQueue(device_, 0, 0, &queue_);
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    check(vkCreateCommandPool(device_, &pool, nullptr, &command_pool_));
    const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, command_pool_,
                                               VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    check(vkAllocateCommandBuffers(device_, &commands, &commands_));
}

// Lavapipe has one type of memory, which is coherent.
void Lavapipe::create_resources() {
    const VkBufferCreateInfo buffer{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = kBufferBytes,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    check(vkCreateBuffer(device_, &buffer, nullptr, &buffer_));
    const VkImageCreateInfo image{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                  .imageType = VK_IMAGE_TYPE_2D,
                                  .format = VK_FORMAT_R32_UINT,
                                  .extent = {kImageSide + 1, kImageSide + 1, 1},
                                  .mipLevels = 1,
                                  .arrayLayers = 1,
                                  .samples = VK_SAMPLE_COUNT_1_BIT,
                                  .tiling = VK_IMAGE_TILING_LINEAR,
                                  .usage = VK_IMAGE_USAGE_STORAGE_BIT,
                                  .initialLayout = image_layout_};
    check(vkCreateImage(device_, &image, nullptr, &image_));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device_, image_, &needs);
    memory_bytes_ = kBufferBytes + needs.size;
    const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo memory{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, memory_bytes_};
    check(vkAllocateMemory(device_, &memory, nullptr, &memory_));
    check(vkBindBufferMemory(device_, buffer_, memory_, 0));
    check(vkBindImageMemory(device_, image_, memory_, kBufferBytes));
    void* mapped = nullptr;
    check(vkMapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, &mapped));
    words_ = static_cast<uint32_t*>(mapped);

    const VkBufferDeviceAddressInfo address{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer_};
    address_ = vkGetBufferDeviceAddress(device_, &address);
    const VkImageSubresource first{VK_IMAGE_ASPECT_COLOR_BIT};
    vkGetImageSubresourceLayout(device_, image_, &first, &rows_);
    const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .image = image_,
                                     .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                     .format = image.format,
                                     .subresourceRange = kWholeImage};
    check(vkCreateImageView(device_, &view, nullptr, &view_));
}

void Lavapipe::create_descriptors() {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    std::vector<VkDescriptorPoolSize> sizes;
    for (uint32_t i = 0; i <= kReachedBinding; ++i) {
        sizes.push_back({i == kImageBinding ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                         i == kTableBinding ? kTableEntries : 1});
        bindings.push_back({i, sizes.back().type, sizes.back().descriptorCount, VK_SHADER_STAGE_COMPUTE_BIT});
    }
    const auto count = static_cast<uint32_t>(bindings.size());
    const VkDescriptorSetLayoutCreateInfo set_layout{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                                     count, bindings.data()};
    check(vkCreateDescriptorSetLayout(device_, &set_layout, nullptr, &set_layout_));
    const VkDescriptorPoolCreateInfo pool{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, count, sizes.data()};
    check(vkCreateDescriptorPool(device_, &pool, nullptr, &descriptor_pool_));
    const VkDescriptorSetAllocateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, descriptor_pool_, 1,
                                          &set_layout_};
    check(vkAllocateDescriptorSets(device_, &set, &set_));
    const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, 128};
    const VkPipelineLayoutCreateInfo layout{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_, 1, &push};
    check(vkCreatePipelineLayout(device_, &layout, nullptr, &layout_));

    const VkDescriptorImageInfo image{VK_NULL_HANDLE, view_, VK_IMAGE_LAYOUT_GENERAL};
    for (const VkDescriptorSetLayoutBinding& binding : bindings) {
        for (uint32_t element = 0; element < binding.descriptorCount; ++element) {
            const VkDescriptorBufferInfo range{buffer_, offset_of(binding.binding, element), kSliceBytes};
            const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                             nullptr,
                                             set_,
                                             binding.binding,
                                             element,
                                             1,
                                             binding.descriptorType,
                                             &image,
                                             &range};
            vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
        }
    }
}

void Lavapipe::load(const Spirv& code) {
    vkDestroyPipeline(device_, std::exchange(pipeline_, VK_NULL_HANDLE), nullptr);
    const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                          code.size() * sizeof(uint32_t), code.data()};
    VkShaderModule module{};
    check(vkCreateShaderModule(device_, &source, nullptr, &module));
    const VkBool32 clamps = VK_TRUE;
    const VkSpecializationMapEntry entry{kClampingConstant, 0, sizeof(clamps)};
    const VkSpecializationInfo constants{1, &entry, sizeof(clamps), &clamps};
    const VkComputePipelineCreateInfo pipeline{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                               nullptr,
                                               VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
                                               {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                                VK_SHADER_STAGE_COMPUTE_BIT, module, "main", &constants},
                                               layout_};
    check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &pipeline, nullptr, &pipeline_));
    vkDestroyShaderModule(device_, module, nullptr);
}

void Lavapipe::dispatch(const Work& work, std::span<const uint32_t> input) {
    std::memset(words_, 0, memory_bytes_);
    std::ranges::copy(input, slice(kInputBinding, 0));

    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands_, &begin));
    const VkImageMemoryBarrier layout{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                      nullptr,
                                      0,
                                      VK_ACCESS_SHADER_WRITE_BIT,
                                      std::exchange(image_layout_, VK_IMAGE_LAYOUT_GENERAL),
                                      VK_IMAGE_LAYOUT_GENERAL,
                                      0,
                                      0,
                                      image_,
                                      kWholeImage};
    vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, nullptr, 0,
                         nullptr, 1, &layout);
    vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
    vkCmdPushConstants(commands_, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, work.push.size() * sizeof(uint32_t),
                       work.push.data());
    vkCmdDispatchBase(commands_, work.first[0], work.first[1], work.first[2], work.count[0], work.count[1],
                      work.count[2]);
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                         nullptr, 0, nullptr);
    check(vkEndCommandBuffer(commands_));
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
    check(vkQueueSubmit(queue_, 1, &submit, VK_NULL_HANDLE));
    check(vkQueueWaitIdle(queue_));
}

bool Lavapipe::written(uint32_t target, uint32_t element, uint32_t word) const {
    if (target != kImageBinding) return slice(target, element)[word] != 0;
    const VkDeviceSize row = kBufferBytes + rows_.offset + word / kImageSide * rows_.rowPitch;
    return words_[row / sizeof(uint32_t) + word % kImageSide] != 0;
}

}  // namespace fencepost::test
