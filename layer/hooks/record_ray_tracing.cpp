// Acceleration structures and ray tracing.
#include "generated/handlers.h"
#include "hooks/chain.h"
#include "hooks/recorder.h"

namespace fencepost::hooks {
namespace {

using Geometry = VkAccelerationStructureGeometryKHR;
using BuildInfo = VkAccelerationStructureBuildGeometryInfoKHR;
using Range = VkAccelerationStructureBuildRangeInfoKHR;

// A structure is one thing to its users, so an access of it counts for all its bytes.
void use_structure(Recorder& recorder, VkAccelerationStructureKHR structure, AccessType access) {
    if (structure != VK_NULL_HANDLE) recorder.accesses(AccelerationStructure::kType, structure, {}, access);
}

// For memory whose size only the driver knows: its first byte is surely used, and the rest of its buffer may be
// written.
void use_from(Recorder& recorder, VkDeviceAddress address, AccessType access) {
    recorder.accesses_address(ByteRange::of(address, 1), access);
    if (is_write(access)) recorder.accesses_address({address}, access, Grade::excuse());
}

void read_inputs(Recorder& recorder, const Geometry& geometry, const Range& range) {
    const auto read = [&](VkDeviceAddress address, uint64_t offset, uint64_t size, Extent extent = Extent::Exact) {
        if (address != 0 && size != 0)
            recorder.accesses_address(
                ByteRange::of(address + offset, size), AccessType::BuildInputRead,
                {Certainty::Certain, extent, extent == Extent::Exact ? Doubt::None : Doubt::IndexedVertices});
    };
    const uint64_t count = range.primitiveCount;
    if (count == 0) return;
    if (geometry.geometryType == VK_GEOMETRY_TYPE_TRIANGLES_KHR) {
        const auto& triangles = geometry.geometry.triangles;
        const uint64_t first = range.firstVertex * triangles.vertexStride;
        const uint64_t vertex = texel_block(triangles.vertexFormat).bytes;
        if (triangles.indexType == VK_INDEX_TYPE_NONE_KHR) {
            read(triangles.vertexData.deviceAddress, range.primitiveOffset + first,
                 (3 * count - 1) * triangles.vertexStride + vertex,
                 vertex == triangles.vertexStride ? Extent::Exact : Extent::Somewhere);
        } else {
            read(triangles.vertexData.deviceAddress, 0, triangles.maxVertex * triangles.vertexStride + vertex,
                 Extent::Somewhere);
            read(triangles.indexData.deviceAddress, range.primitiveOffset,
                 3 * count * (triangles.indexType == VK_INDEX_TYPE_UINT16 ? 2 : 4));
        }
        read(triangles.transformData.deviceAddress, range.transformOffset, sizeof(VkTransformMatrixKHR));
    } else if (geometry.geometryType == VK_GEOMETRY_TYPE_AABBS_KHR) {
        const auto& boxes = geometry.geometry.aabbs;
        read(boxes.data.deviceAddress, range.primitiveOffset, (count - 1) * boxes.stride + sizeof(VkAabbPositionsKHR),
             boxes.stride == sizeof(VkAabbPositionsKHR) || count == 1 ? Extent::Exact : Extent::Somewhere);
    } else if (geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR) {
        const auto& instances = geometry.geometry.instances;
        read(instances.data.deviceAddress, range.primitiveOffset,
             count * (instances.arrayOfPointers != VK_FALSE ? sizeof(VkDeviceAddress)
                                                            : sizeof(VkAccelerationStructureInstanceKHR)));
    }
}

// With no ranges, the sizes are in a buffer.
void build(Recorder& recorder, const BuildInfo& info, const Range* ranges) {
    for (uint32_t i = 0; ranges != nullptr && i < info.geometryCount; ++i) {
        const Geometry* geometry = info.pGeometries != nullptr    ? &info.pGeometries[i]
                                   : info.ppGeometries != nullptr ? info.ppGeometries[i]
                                                                  : nullptr;
        if (geometry != nullptr) read_inputs(recorder, *geometry, ranges[i]);
    }
    if (info.mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR)
        use_structure(recorder, info.srcAccelerationStructure, AccessType::BuildRead);
    use_structure(recorder, info.dstAccelerationStructure, AccessType::BuildWrite);
    use_from(recorder, info.scratchData.deviceAddress, AccessType::BuildWrite);
}

void trace(Recorder& recorder, std::initializer_list<const VkStridedDeviceAddressRegionKHR*> tables, bool is_empty) {
    constexpr Grade grade{Certainty::Likely, Extent::Somewhere, Doubt::IndirectSize};
    for (const VkStridedDeviceAddressRegionKHR* table : tables) {
        if (table != nullptr && table->size != 0 && !is_empty)
            recorder.accesses_address(ByteRange::of(table->deviceAddress, table->size), AccessType::BindingTableRead,
                                      grade);
    }
    recorder.may_run_shaders(BindPoint::RayTracing, is_empty ? LaunchSize::Empty : LaunchSize::Unknown);
}

}  // namespace

void record_vkCmdBuildAccelerationStructuresKHR(Recorder& recorder, uint32_t count, const BuildInfo* infos,
                                                const Range* const* ranges) {
    for (uint32_t i = 0; i < count; ++i) build(recorder, infos[i], ranges[i]);
}

void record_vkCmdBuildAccelerationStructuresIndirectKHR(Recorder& recorder, uint32_t count, const BuildInfo* infos,
                                                        const VkDeviceAddress*, const uint32_t*,
                                                        const uint32_t* const*) {
    for (const BuildInfo& info : array_of(infos, count)) build(recorder, info, nullptr);
}

void record_vkCmdCopyAccelerationStructureKHR(Recorder& recorder, const VkCopyAccelerationStructureInfoKHR* info) {
    use_structure(recorder, info->src, AccessType::StructureCopyRead);
    use_structure(recorder, info->dst, AccessType::StructureCopyWrite);
}

void record_vkCmdCopyAccelerationStructureToMemoryKHR(Recorder& recorder,
                                                      const VkCopyAccelerationStructureToMemoryInfoKHR* info) {
    use_structure(recorder, info->src, AccessType::StructureCopyRead);
    recorder.accesses_address({info->dst.deviceAddress}, AccessType::UnknownWrite, Grade::excuse());
}

void record_vkCmdCopyMemoryToAccelerationStructureKHR(Recorder& recorder,
                                                      const VkCopyMemoryToAccelerationStructureInfoKHR* info) {
    use_structure(recorder, info->dst, AccessType::StructureCopyWrite);
}

void record_vkCmdWriteAccelerationStructuresPropertiesKHR(Recorder& recorder, uint32_t count,
                                                          const VkAccelerationStructureKHR* structures, VkQueryType,
                                                          VkQueryPool pool, uint32_t first) {
    for (VkAccelerationStructureKHR each : array_of(structures, count))
        use_structure(recorder, each, AccessType::StructureCopyRead);
    recorder.starts_anew();
    recorder.uses_queries(pool, first, count, QueriesOp::Effect::Write);
}

void record_vkCmdTraceRaysKHR(Recorder& recorder, const VkStridedDeviceAddressRegionKHR* generation,
                              const VkStridedDeviceAddressRegionKHR* miss, const VkStridedDeviceAddressRegionKHR* hit,
                              const VkStridedDeviceAddressRegionKHR* callable, uint32_t x, uint32_t y, uint32_t z) {
    trace(recorder, {generation, miss, hit, callable}, x == 0 || y == 0 || z == 0);
}

void record_vkCmdTraceRaysIndirectKHR(Recorder& recorder, const VkStridedDeviceAddressRegionKHR* generation,
                                      const VkStridedDeviceAddressRegionKHR* miss,
                                      const VkStridedDeviceAddressRegionKHR* hit,
                                      const VkStridedDeviceAddressRegionKHR* callable, VkDeviceAddress size) {
    recorder.accesses_address(ByteRange::of(size, sizeof(VkTraceRaysIndirectCommandKHR)), AccessType::IndirectRead);
    trace(recorder, {generation, miss, hit, callable}, false);
}

void record_vkCmdTraceRaysIndirect2KHR(Recorder& recorder, VkDeviceAddress arguments) {
    recorder.accesses_address(ByteRange::of(arguments, sizeof(VkTraceRaysIndirectCommand2KHR)),
                              AccessType::IndirectRead);
    trace(recorder, {}, false);
}

}  // namespace fencepost::hooks
