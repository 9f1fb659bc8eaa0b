#pragma once

#include <array>

#include "api/stages.h"

namespace fencepost {

// How a shader reaches memory.
enum class ShaderAccess : uint8_t { Uniform, Sampled, StorageRead, StorageWrite, Structure, Count };

// A pipeline stage with a kind of access: what an access scope is a set of.
enum class AccessType : uint8_t {
    IndirectRead,
    IndexRead,
    VertexRead,
    InputAttachmentRead,
    ColorRead,
    ColorWrite,
    DepthLoadRead,
    DepthLoadWrite,
    DepthTestRead,  // early or late
    DepthTestWrite,
    DepthStoreWrite,
    ShadingRateRead,
    DensityMapRead,
    CopyRead,
    CopyWrite,
    BlitRead,
    BlitWrite,
    ResolveRead,
    ResolveWrite,
    ClearWrite,
    FillWrite,  // a clear of a buffer
    ConditionRead,
    FeedbackWrite,
    FeedbackCounterRead,
    FeedbackCounterWrite,
    DrawCounterRead,
    BuildInputRead,
    BuildRead,
    BuildWrite,
    StructureCopyRead,
    StructureCopyWrite,
    BindingTableRead,
    HostRead,
    PresentRead,   // by the presentation engine, in no stage
    Transition,    // of an image's layout, in no stage
    UnknownWrite,  // by a command that is not modelled
    FirstOfShaders,
};

constexpr size_t kShaderStages = 9;
constexpr size_t kAccessTypes =
    static_cast<size_t>(AccessType::FirstOfShaders) + kShaderStages * static_cast<size_t>(ShaderAccess::Count);

// `stage` is from index_of_stage.
constexpr AccessType shader_access(uint32_t stage, ShaderAccess access) {
    return static_cast<AccessType>(static_cast<uint32_t>(AccessType::FirstOfShaders) +
                                   stage * static_cast<uint32_t>(ShaderAccess::Count) + static_cast<uint32_t>(access));
}
// An atomic that writes has read first.
constexpr AccessType read_of_atomic(AccessType write) { return static_cast<AccessType>(static_cast<int>(write) - 1); }
uint32_t index_of_stage(VkShaderStageFlagBits stage);

struct AccessTypeFacts {
    Stages stages = 0;  // where there are two, a dependency on either will do
    VkAccessFlags2 access = 0;
    bool writes = false;
};

extern const std::array<AccessTypeFacts, kAccessTypes> kAccessTypeFacts;

inline const AccessTypeFacts& facts_of(AccessType type) { return kAccessTypeFacts[static_cast<size_t>(type)]; }
inline Stages stages_of(AccessType type) { return facts_of(type).stages; }
inline bool is_write(AccessType type) { return facts_of(type).writes; }

struct AccessSet {
    static constexpr AccessSet all() { return {~uint64_t{0}, ~uint64_t{0}}; }
    static constexpr AccessSet of(AccessType type) {
        const auto bit = static_cast<uint32_t>(type);
        return bit < 64 ? AccessSet{uint64_t{1} << bit, 0} : AccessSet{0, uint64_t{1} << (bit - 64)};
    }

    bool empty() const { return (low | high) == 0; }
    bool has(AccessType type) const {
        const auto bit = static_cast<uint32_t>(type);
        return ((bit < 64 ? low : high) >> bit % 64 & 1) != 0;
    }
    bool contains(const AccessSet& other) const { return ((other.low & ~low) | (other.high & ~high)) == 0; }
    constexpr AccessSet operator&(const AccessSet& other) const { return {low & other.low, high & other.high}; }
    constexpr AccessSet& operator|=(const AccessSet& other) { return *this = {low | other.low, high | other.high}; }
    bool operator==(const AccessSet&) const = default;

    uint64_t low = 0;
    uint64_t high = 0;
};

// The accesses that a pair of masks names. Unlike stages, these never widen.
AccessSet access_scope(Stages stages, VkAccessFlags2 access);

// The four masks of a barrier, as the application gave them.
struct BarrierMasks {
    static constexpr BarrierMasks full() {
        constexpr VkAccessFlags2 kAny = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT;
        return {kAllCommands, kAny, kAllCommands, kAny};
    }

    bool operator==(const BarrierMasks&) const = default;

    Stages source_stages = 0;
    VkAccessFlags2 source_access = 0;
    Stages destination_stages = 0;
    VkAccessFlags2 destination_access = 0;
};

// One side of a dependency: its synchronization scope and its access scope.
struct Half {
    static constexpr Half everything() { return {kEveryDeviceStage, AccessSet::all()}; }

    Stages stages = 0;
    AccessSet accesses;
};

struct Dependency {
    Dependency() = default;
    explicit Dependency(const BarrierMasks& masks);

    Half source;  // its accesses are writes only, since reads need no availability
    Half destination;
};

}  // namespace fencepost
