#include "engine/mapped_memory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "memory/quiet.h"
#include "memory/tracker.h"
#include "platform/foreign_memory.h"
#include "record/descriptor_access.h"
#include "rules/host_write.h"

namespace fencepost::engine {
namespace {

using namespace std::chrono_literals;
using rules::Check;

constexpr Nanoseconds kInitialBudget = 30ms;
constexpr double kShareOfRunTime = 0.015;
// Looking through work that reads no mapped memory is charged this many times over, so that it is done less often.
constexpr int kPenaltyForNothing = 10;
// One sample is no hitch in a frame. More than twice that is a thread that lost its processor.
constexpr Nanoseconds kLongestSample = 500us;
constexpr uint64_t kLongestStretch = 256 << 10;  // of a log
constexpr size_t kMostSnapshots = 1 << 17;
// Mapped device memory can be very slow to read, so large ranges are taken piece by piece, in turn.
constexpr uint64_t kPieceBytes = 16 << 10;

struct Ledger {
    Relaxed<Nanoseconds> start;
    std::atomic<int64_t> spent_ns{0};
};
constinit Ledger ledger;

bool has_time(const Device& device) {
    const auto earned = std::chrono::duration_cast<Nanoseconds>(kShareOfRunTime * (coarse_now() - ledger.start.get()));
    return kInitialBudget + earned > Nanoseconds(ledger.spent_ns.load(std::memory_order_relaxed)) &&
           device.mapped.live_snapshots < kMostSnapshots;
}

class Charge {
  public:
    Charge() = default;
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge() { ledger.spent_ns += factor * std::min(elapsed(), 2 * kLongestSample).count(); }

    Nanoseconds elapsed() const { return precise_now() - start_; }

    int factor = 1;

  private:
    Nanoseconds start_ = precise_now();
};

// Reads mappings that the application may have protected. Asking is a system call, so answers are kept for one pass.
class Hasher {
  public:
    std::optional<uint64_t> hash(const Memory& memory, const Resource& buffer, const Region& bytes) {
        const Memory::State& state = memory.state;
        const auto address_of = [&](uint64_t byte) {
            return state.mapping + (byte + buffer.memory_offset - state.mapped.begin);
        };
        if (!is_safe(state, bytes.span.moved_by(buffer.memory_offset))) return std::nullopt;
        if (!bytes.stripes) return XXH3_64bits(address_of(bytes.span.begin), bytes.span.size());
        uint64_t hash = 0;
        const Stripes& stripes = bytes.stripes;
        for (uint64_t at = stripes.first_from(bytes.span.begin); at < bytes.span.end;) {
            const uint64_t end =
                std::min(at + stripes.width - (at % stripes.period + stripes.period - stripes.phase) % stripes.period,
                         bytes.span.end);
            hash = XXH3_64bits_withSeed(address_of(at), end - at, hash);
            at = stripes.first_from(end);
        }
        return hash;
    }

  private:
    static constexpr uint64_t kBlock = 64 << 10;

    bool is_safe(const Memory::State& state, ByteRange bytes) {
        const auto can_read = [&](ByteRange part) {
            return is_readable(state.mapping + (part.begin - state.mapped.begin), part.size());
        };
        for (uint64_t block = bytes.begin / kBlock; block * kBlock < bytes.end; ++block) {
            const uint64_t key = mix(Handle(state.mapping).value, block);
            uint64_t& known = readable_[key >> 58];
            if (known == key) continue;
            if (!can_read(ByteRange::of(block * kBlock, kBlock).clipped_to(state.mapped))) return can_read(bytes);
            known = key;
        }
        return true;
    }

    std::array<uint64_t, 64> readable_{};
};

template <typename Condition>
void cancel_where(MappedMemory& mapped, Batch& batch, Condition condition) {
    mapped.live_snapshots -= std::erase_if(batch.snapshots, [&](const Snapshot& snapshot) {
        if (!condition(snapshot)) return false;
        --snapshot.memory->state.snapshots;
        return true;
    });
}

// Takes one batch's snapshots, for as long as one sample may last.
class Sample {
  public:
    Sample(Device& device, Batch& batch, const Memory* only) : device_(device), batch_(batch), only_(only) {}

    void take(const Charge& charge) {
        list_reads();
        uint64_t total = 0;
        for (const Snapshot& read : reads_) total += read.bytes.span.size();
        device_.activity.mapped_bytes += total;
        if (total == 0) return;
        // Start where the last sample that ran out of time left off.
        size_t index = 0;
        uint64_t offset = device_.mapped.next_byte % total;
        for (; offset >= reads_[index].bytes.span.size(); ++index) offset -= reads_[index].bytes.span.size();
        const Nanoseconds deadline = charge.elapsed() + kLongestSample;
        Hasher hasher;
        uint64_t done = 0;
        for (uint64_t since_clock = 0; done < total;) {
            Snapshot piece = reads_[index];
            piece.bytes.span = ByteRange::of(offset, std::min(kPieceBytes, total - done)).inside(piece.bytes.span);
            add(hasher, piece);
            done += piece.bytes.span.size();
            offset += piece.bytes.span.size();
            if (offset == reads_[index].bytes.span.size()) {
                offset = 0;
                index = (index + 1) % reads_.size();
            }
            since_clock += piece.bytes.span.size() + 256;
            if (since_clock >= kPieceBytes && (since_clock = 0, charge.elapsed() >= deadline)) break;
        }
        if (done < total) device_.mapped.next_byte += done;
    }

    bool found_any() const { return !reads_.empty(); }

  private:
    // Of a batch too long for one sample, each sample takes the next stretch of its logs.
    void list_reads() {
        const auto executions = std::span(batch_.executions).subspan(batch_.finished);
        uint64_t total = 0;
        for (const Execution& execution : executions) total += execution.recording->size();
        if (total == 0) return;
        const uint64_t stretches = (total + kLongestStretch - 1) / kLongestStretch;
        const auto stretch = ByteRange::of(
            (stretches > 1 ? device_.mapped.next_stretch++ % stretches : 0) * kLongestStretch, kLongestStretch);
        uint64_t start = 0;
        for (const Execution& execution : executions) {
            const Recording& recording = *execution.recording;
            const ByteRange part = ByteRange::of(start, recording.size()).clipped_to(stretch);
            if (!part.empty()) list_reads_of(execution, {part.begin - start, part.end - start});
            start += recording.size();
        }
    }

    void list_reads_of(const Execution& execution, ByteRange stretch) {
        const Recording& recording = *execution.recording;
        const Summary* summary = &recording.summary;
        if (summary->has_deferred || stretch.size() < recording.size()) {
            replay(device_.catalog(), recording, device_.mapped.sample, Detail::Sample, stretch);
            summary = &device_.mapped.sample;
        }
        for (const Access& access : summary->accesses) {
            if (access.resource.pin() != nullptr)
                list(*access.resource.object, access.region, access.type, access.grade, access.call,
                     execution.base + access.position);
        }
        for (const TableRead& read : summary->table_reads) {
            if (!read.set.alive()) continue;
            const DescriptorAccess found(read.set.object->at(read.index), read.dynamic_offset, read.footprint,
                                         read.stage, read.touch);
            if (found.resource != nullptr)
                list(*found.resource, found.region, found.type, found.grade, read.op->call,
                     execution.base + read.position);
        }
    }

    void list(Resource& buffer, Region bytes, AccessType type, Grade grade, CallSite call, Tick tick) {
        Memory* memory = buffer.type == Buffer::kType && grade.is_exact() && !is_write(type) && buffer.history
                             ? buffer.memory()
                             : nullptr;
        if (memory == nullptr || memory->state.mapping == nullptr || (only_ != nullptr && memory != only_)) return;
        const ByteRange mapped = bytes.span.moved_by(buffer.memory_offset).clipped_to(memory->state.mapped);
        if (mapped.empty() || device_.schedule.host().covers(Point{batch_.lane(), tick})) return;
        bytes.span = {mapped.begin - buffer.memory_offset, mapped.end - buffer.memory_offset};
        reads_.push_back({memory, &buffer, bytes, 0, call, tick, grade.certainty, type >= AccessType::FirstOfShaders});
    }

    void add(Hasher& hasher, Snapshot& piece) {
        auto& buffer = static_cast<Buffer&>(*piece.buffer.object);
        // Without coherence, the device's writes show whenever the host's cache lets go of the old bytes.
        const bool shows_late = !piece.memory->coherent && (buffer.device_writable || buffer.history->aliased);
        const bool is_exempt = piece.memory->external || shows_late ||
                               has_device_write(buffer, piece.bytes, &device_.schedule.host()) ||
                               may_be_written_unseen(device_, buffer, piece.bytes, std::nullopt);
        const std::optional<uint64_t> hash = is_exempt ? std::nullopt : hasher.hash(*piece.memory, buffer, piece.bytes);
        (hash ? device_.activity.mapped_bytes_checked : device_.activity.mapped_bytes_exempt) +=
            piece.bytes.span.size();
        if (!hash) return;
        piece.hash = *hash;
        batch_.snapshots.push_back(piece);
        ++piece.memory->state.snapshots;
        ++device_.mapped.live_snapshots;
    }

    Device& device_;
    Batch& batch_;
    const Memory* only_;
    std::vector<Snapshot> reads_;
};

bool may_take_snapshots(const Check& check) {
    const Device& device = check.device();
    const Schedule& schedule = device.schedule;
    // Work behind a gate that the layer cannot see may be waiting for the very write.
    if (!schedule.host().covers(device.last_gate)) return false;
    // Work that runs although the model says otherwise has writes that would pass for the host's.
    const auto is_assumed = [](const auto& lane) { return lane->assumed_until != 0; };
    if (schedule.is_held_by_another_api() || std::ranges::any_of(schedule.lanes(), is_assumed)) return false;
    return !device.accesses_unknown && !device.unordered && check.scope.settings.enabled(Rule::MemoryHostWriteInFlight);
}

// Ends the snapshots that are due, in the batches that start within `until`. Errors go before warnings, and one write
// is one finding however many commands read it.
template <typename Condition>
void compare_where(Check& check, const Clock* until, Condition is_due) {
    Device& device = check.device();
    const Charge charge;
    Hasher hasher;
    std::unordered_set<const Resource*> changed;
    const auto compare = [&](const Batch& batch, const Snapshot& snapshot) {
        Resource* buffer = snapshot.buffer.pin();
        if (buffer == nullptr ||
            hasher.hash(*snapshot.memory, *buffer, snapshot.bytes).value_or(snapshot.hash) == snapshot.hash)
            return;
        if (has_device_write(*buffer, snapshot.bytes, nullptr) ||
            may_be_written_unseen(device, *buffer, snapshot.bytes, batch.origin.submit))
            return;
        if (changed.insert(buffer).second) rules::report_host_write(check, batch, snapshot);
    };
    for (const Certainty certainty : {Certainty::Certain, Certainty::Likely}) {
        for (const auto& lane : check.schedule().lanes()) {
            for (const auto& batch : lane->batches) {
                if (!batch->released || (until != nullptr && !until->covers(batch->start()))) break;
                cancel_where(device.mapped, *batch, [&](const Snapshot& snapshot) {
                    const bool due = snapshot.certainty == certainty && is_due(*batch, snapshot);
                    if (due) compare(*batch, snapshot);
                    return due;
                });
            }
        }
    }
}

// Visits the released batches that the host has not seen finish, newest first in each lane, while `visit` says so.
template <typename Visit>
void for_each_running_batch(Device& device, Visit visit) {
    for (const auto& lane : device.schedule.lanes()) {
        for (size_t i = lane->released; i > 0 && visit(*lane->batches[i - 1]); --i) {
        }
    }
}

}  // namespace

void map_memory(Check& check, Memory& memory, ByteRange bytes, const void* mapping) {
    Device& device = check.device();
    unmap_memory(check, memory);
    memory.state.mapping = static_cast<const std::byte*>(mapping);
    memory.state.mapped = bytes.clipped_to({0, memory.size});
    ++memory.state.times_mapped;
    ++device.mapped.mappings;
    if (memory.state.used.empty() || !may_take_snapshots(check) || !has_time(device)) return;
    // Many programs map, write and unmap, so work that is already running is looked at now.
    const Charge charge;
    for_each_running_batch(device, [&](Batch& batch) {
        Sample(device, batch, &memory).take(charge);
        return charge.elapsed() < kLongestSample;
    });
}

void unmap_memory(Check& check, Memory& memory) {
    if (memory.state.mapping == nullptr) return;
    if (memory.state.snapshots > 0)
        compare_where(check, nullptr, [&](const Batch&, const Snapshot& each) { return each.memory == &memory; });
    memory.state.mapping = nullptr;
    --check.device().mapped.mappings;
}

void watch_mapped_reads(Check& check, Batch& batch) {
    Device& device = check.device();
    const bool has_run = batch.start().tick <= device.schedule.lane(batch.lane()).forced_until;
    const auto may_read = [](const Execution& each) {
        const Summary& summary = each.recording->summary;
        return summary.has_deferred || summary.reads_buffers || !summary.table_reads.empty();
    };
    if (has_run || std::ranges::none_of(batch.executions, may_read) || !may_take_snapshots(check)) return;
    ++device.activity.mapped_submits;
    if (!has_time(device)) return;
    ++device.activity.mapped_submits_checked;
    Charge charge;
    Sample sample(device, batch, nullptr);
    sample.take(charge);
    if (!sample.found_any() && ledger.spent_ns.load(std::memory_order_relaxed) > kInitialBudget.count() / 2)
        charge.factor = kPenaltyForNothing;
}

void compare_finished_snapshots(Check& check) {
    const Clock& host = check.schedule().host();
    compare_where(check, &host, [&](const Batch& batch, const Snapshot& each) {
        return host.covers(Point{batch.lane(), each.tick});
    });
}

void withdraw_snapshots(Device& device, Batch& batch) {
    cancel_where(device.mapped, batch, [](const Snapshot&) { return true; });
}

void drop_snapshots(Device& device) {
    if (device.mapped.live_snapshots == 0) return;
    for_each_running_batch(device, [&](Batch& batch) {
        withdraw_snapshots(device, batch);
        return device.mapped.live_snapshots > 0;
    });
}

void begin_watching_mapped_memory() {
    ledger.start = coarse_now();
    ledger.spent_ns = 0;
}

}  // namespace fencepost::engine
