#include "engine/flushes.h"

#include <cstring>

#include "memory/host_view.h"
#include "memory/quiet.h"
#include "platform/foreign_memory.h"
#include "rules/host_write.h"

namespace fencepost {
namespace {

constexpr uint64_t kLongestCopy = 64 << 10;
constexpr uint64_t kMostBytesCopied = 16 << 20;     // in the whole process
constexpr uint64_t kMostBytesCompared = 256 << 10;  // for one batch
constexpr uint64_t kLeastCharge = 8 << 10;          // for the system call of a comparison

constinit std::atomic<uint64_t> bytes_copied{0};

}  // namespace

struct FlushedCopy {
    explicit FlushedCopy(ByteRange its_range) : range(its_range), bytes(range.size()) { bytes_copied += bytes.size(); }
    FlushedCopy(const FlushedCopy&) = delete;
    FlushedCopy& operator=(const FlushedCopy&) = delete;
    ~FlushedCopy() { bytes_copied -= bytes.size(); }

    ByteRange range;
    std::vector<std::byte> bytes;
};

namespace engine {
namespace {

bool read_mapped(const Memory::State& state, ByteRange bytes, std::byte* to) {
    return read_if_accessible(to, state.mapping + (bytes.begin - state.mapped.begin), bytes.size());
}

}  // namespace

void note_flush(rules::Check& check, Memory& memory, ByteRange bytes, bool is_sampled) {
    bytes = bytes.clipped_to(memory.state.mapped);
    if (memory.state.mapping == nullptr || bytes.empty()) return;
    std::shared_ptr<FlushedCopy> copy;
    if (is_sampled && bytes_copied < kMostBytesCopied) {
        copy = std::make_shared<FlushedCopy>(ByteRange::of(bytes.begin, std::min(bytes.size(), kLongestCopy)));
        if (!read_mapped(memory.state, copy->range, copy->bytes.data())) copy.reset();
    }
    const Region region{.span = bytes};
    host_view_of(memory).flushes.take(region) = {region, check.here(), std::move(copy)};
}

bool may_show_late(Device& device, const Memory& memory, const Resource& buffer, ByteRange of_memory) {
    if (memory.coherent) return false;
    // An unseen write may have been to a buffer that lay here before.
    const auto has_happened = [](const UnseenWrites& writes) { return writes.submit != 0; };
    const bool is_writable = static_cast<const Buffer&>(buffer).device_writable || buffer.history->aliased;
    return (is_writable && std::ranges::any_of(device.unseen, has_happened)) ||
           (memory.state.host && memory.state.host->ever_written.overlaps(of_memory));
}

void FlushJudge::judge(const BufferAccess& read) {
    const Memory::State& state = read.memory.state;
    if (!state.host || read.memory.external) return;
    HostView& view = *state.host;
    const ByteRange bytes = read.in_memory().span;
    if (!view.ever_mapped.overlaps(bytes) || may_show_late(check_.device(), read.memory, read.buffer, bytes)) return;

    bool is_flushed = false;
    view.flushes.update({.span = bytes}, [&](Flush& flush) {
        is_flushed = true;
        if (!flush.copy || state.mapping == nullptr || read.bytes.stripes || bytes_compared_ >= kMostBytesCompared)
            return Fate::Keep;
        const FlushedCopy& copy = *flush.copy;
        const ByteRange part = bytes.clipped_to(flush.region.span).clipped_to(copy.range).clipped_to(state.mapped);
        if (part.empty()) return Fate::Keep;
        bytes_compared_ += std::max(part.size(), kLeastCharge);
        std::vector<std::byte> now(part.size());
        if (read_mapped(state, part, now.data()) &&
            std::memcmp(now.data(), &copy.bytes[part.begin - copy.range.begin], now.size()) != 0)
            rules::report_unflushed(check_, read, &flush.origin);
        return Fate::Keep;
    });
    if (!is_flushed) rules::report_unflushed(check_, read, nullptr);
}

}  // namespace engine
}  // namespace fencepost
