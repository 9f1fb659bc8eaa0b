#pragma once

#include "script.h"

namespace fencepost::test {

const AppOptions kAccelerationStructures{
    .device_extensions = {"VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations"}};

// Of one box.
struct AccelerationStructure {
    explicit AccelerationStructure(Script& owner) : script(owner) {
        const VkAccelerationStructureCreateInfoKHR info{
            .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
            .buffer = store,
            .size = store.size,
            .type = kType};
        check(script.proc<PFN_vkCreateAccelerationStructureKHR>("vkCreateAccelerationStructureKHR")(
            script.device, &info, nullptr, &handle));
    }

    void build() const {
        VkAccelerationStructureGeometryKHR geometry{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, nullptr,
                                                    VK_GEOMETRY_TYPE_AABBS_KHR};
        geometry.geometry.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                                   nullptr,
                                   {script.address_of(boxes)},
                                   sizeof(VkAabbPositionsKHR)};
        const VkAccelerationStructureBuildGeometryInfoKHR info{
            .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
            .type = kType,
            .flags = VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_COMPACTION_BIT_KHR,
            .dstAccelerationStructure = handle,
            .geometryCount = 1,
            .pGeometries = &geometry,
            .scratchData = {script.address_of(scratch)}};
        const VkAccelerationStructureBuildRangeInfoKHR one_box{.primitiveCount = 1};
        const auto* ranges = &one_box;
        script.proc<PFN_vkCmdBuildAccelerationStructuresKHR>("vkCmdBuildAccelerationStructuresKHR")(script.commands(),
                                                                                                    1, &info, &ranges);
    }

    void destroy() const {
        script.proc<PFN_vkDestroyAccelerationStructureKHR>("vkDestroyAccelerationStructureKHR")(script.device, handle,
                                                                                                nullptr);
    }

    static constexpr VkAccelerationStructureTypeKHR kType = VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR;
    static constexpr VkPipelineStageFlags kBuildStage = VK_PIPELINE_STAGE_ACCELERATION_STRUCTURE_BUILD_BIT_KHR;

    Script& script;
    Buffer store =
        script.buffer({.usage = kAddressable.usage | VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR});
    Buffer boxes = script.buffer(
        {.usage = kAddressable.usage | VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR});
    Buffer scratch = script.buffer(kAddressable);
    VkAccelerationStructureKHR handle = VK_NULL_HANDLE;
};

}  // namespace fencepost::test
