#include "rules/mapped_memory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "memory/accesses.h"
#include "order/walk.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

using namespace std::chrono_literals;

// A little under what is promised, since work that has started is finished.
constexpr Nanoseconds kInitialBudget = 80ms;
constexpr double kShareOfRunTime = 0.015;

// A program whose work reads no mapped memory gives up only this much to finding that out.
constexpr Nanoseconds kInitialWaste = 10ms;
constexpr double kShareWasted = 0.001;
constexpr Nanoseconds kMostWastedByABatch = 1ms;  // more is the parsing of its shaders, which is done only once

// Following the device's writes cannot be put off while there are snapshots, so far over budget they are dropped.
constexpr Nanoseconds kMostOverdrawn = 10ms;
constexpr size_t kMostSnapshots = 1 << 17;

// Mapped device memory can be very slow to read, so large ranges are taken piece by piece, in turn.
constexpr uint64_t kPieceBytes = 16 << 10;
constexpr Nanoseconds kLongestHashing = 2ms;

// Beyond this many in one memory, the device's writes are merged, which can only hide a finding.
constexpr size_t kMostDeviceWrites = 64;

struct Ledger {
    Relaxed<Nanoseconds> start;
    std::atomic<int64_t> spent_ns{0};
};
constinit Ledger ledger;

Nanoseconds time_left(Nanoseconds now) {
    const auto earned = std::chrono::duration_cast<Nanoseconds>(kShareOfRunTime * (now - ledger.start.get()));
    return kInitialBudget + earned - Nanoseconds(ledger.spent_ns.load(std::memory_order_relaxed));
}

bool has_time(const Device& device) {
    const Nanoseconds now = coarse_now();
    return time_left(now) > 0ns && device.mapped.live_snapshots < kMostSnapshots &&
           device.mapped.wasted < kInitialWaste + kShareWasted * (now - device.created);
}

class Charge {
  public:
    Charge() = default;
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge() { ledger.spent_ns += elapsed().count(); }
    Nanoseconds elapsed() const { return precise_now() - start_; }

  private:
    Nanoseconds start_ = precise_now();
};

uint64_t hash_of(const Memory& memory, ByteRange bytes) {
    return XXH3_64bits(memory.state.mapping + (bytes.begin - memory.state.mapped.begin), bytes.size());
}

// Visits the released batches that the host has not seen finish, newest first in each lane, while `visit` says so.
template <typename Visit>
void for_each_running_batch(Device& device, Visit visit) {
    for (const auto& lane : device.schedule.lanes()) {
        for (size_t i = lane->released; i > 0 && visit(*lane->batches[i - 1]); --i) {
        }
    }
}

template <typename Condition>
void cancel_where(MappedMemory& mapped, Batch& batch, Condition condition) {
    mapped.live_snapshots -= std::erase_if(batch.snapshots, [&](const Snapshot& snapshot) {
        if (!condition(snapshot)) return false;
        --snapshot.memory->state.snapshots;
        return true;
    });
}

bool draws_matter(const MappedMemory& mapped) {
    return std::ranges::any_of(mapped.memories, [](const Memory* memory) { return memory->feeds_draws.get(); });
}

ByteRange bytes_in_memory(const Resource& resource, const Access& access) {
    return resource.type == Buffer::kType ? access.region.span.moved_by(resource.memory_offset)
                                          : resource.bytes_in_memory();
}

void add_device_write(const Clock& host, Memory& memory, ByteRange bytes, Point at) {
    auto& writes = memory.state.device_writes;
    const auto is_same_batch = [&] { return !writes.empty() && writes.back().at == at; };
    if (!is_same_batch()) std::erase_if(writes, [&](const auto& write) { return host.covers(write.at); });
    const bool is_full = writes.size() >= kMostDeviceWrites;
    if (!writes.empty() && writes.back().at.lane == at.lane &&
        (is_full || (is_same_batch() && writes.back().bytes.end == bytes.begin))) {
        auto& last = writes.back();
        last = {{std::min(last.bytes.begin, bytes.begin), std::max(last.bytes.end, bytes.end)},
                {at.lane, std::max(last.at.tick, at.tick)}};
    } else {
        writes.push_back({bytes, at});
    }
}

bool device_may_write(const Clock& host, const Memory& memory, ByteRange bytes) {
    return memory.changes_unseen(bytes) || std::ranges::any_of(memory.state.device_writes, [&](const auto& write) {
               return write.bytes.overlaps(bytes) && !host.covers(write.at);
           });
}

// Returns whether the batch writes to memory that has snapshots.
bool note_writes(Device& device, Batch& batch, Accesses::Depth depth) {
    batch.writes_noted = depth;
    bool under_snapshots = false;
    for (size_t i = batch.finished; i < batch.executions.size(); ++i) {
        const Accesses& accesses = accesses_of(device, *batch.executions[i].recording, depth);
        for (const uint32_t index : accesses.writes) {
            const Resource* resource = accesses.all[index].resource.pin();
            Memory* memory = resource != nullptr ? resource->memory() : nullptr;
            if (memory == nullptr || memory->state.times_mapped == 0) continue;
            add_device_write(device.schedule.host(), *memory, bytes_in_memory(*resource, accesses.all[index]),
                             batch.finish());
            under_snapshots |= memory->state.snapshots > 0;
        }
    }
    return under_snapshots;
}

// Whatever the device may write proves nothing about the host.
void note_all_writes(Device& device) {
    const auto depth = draws_matter(device.mapped) ? Accesses::Depth::AllWrites : Accesses::Depth::WithoutDraws;
    bool under_snapshots = false;
    for_each_running_batch(device, [&](Batch& batch) {
        if (batch.writes_noted >= depth) return false;
        under_snapshots |= note_writes(device, batch, depth);
        return true;
    });
    for_each_running_batch(device, [&](Batch& batch) {
        if (!under_snapshots) return false;
        cancel_where(device.mapped, batch, [&](const Snapshot& each) {
            return device_may_write(device.schedule.host(), *each.memory, each.bytes);
        });
        return true;
    });
}

// Null unless the buffer is in mapped memory that only the host and recorded commands write.
Memory* watched_memory(const Resource& buffer, const Memory* only) {
    Memory* memory = buffer.type == Buffer::kType && !buffer.written_unseen ? buffer.memory() : nullptr;
    const bool watched = memory != nullptr && memory->state.mapping != nullptr && !memory->external;
    return watched && (only == nullptr || memory == only) ? memory : nullptr;
}

// Lists the mapped ranges that a batch reads, not yet hashed.
void list_mapped_reads(Device& device, const Batch& batch, const Memory* only, std::vector<Snapshot>& reads) {
    const bool with_draws = draws_matter(device.mapped);
    for (size_t i = batch.finished; with_draws && i < batch.executions.size(); ++i) {
        include_draws_if(device, *batch.executions[i].recording,
                         [&](const Resource& resource) { return watched_memory(resource, only) != nullptr; });
    }
    reads.clear();
    const Clock& host = device.schedule.host();
    for_each_access(device, batch, Accesses::Depth::WithoutDraws,
                    [&](const Execution& execution, const Access& access) {
                        const Resource* buffer = access.kind == AccessKind::Read ? access.resource.pin() : nullptr;
                        Memory* memory = buffer != nullptr ? watched_memory(*buffer, only) : nullptr;
                        if (memory == nullptr || host.covers(execution.at(batch.lane(), access.place))) return;
                        const ByteRange bytes = bytes_in_memory(*buffer, access).clipped_to(memory->state.mapped);
                        if (bytes.empty() || device_may_write(host, *memory, bytes)) return;
                        const auto index = static_cast<uint32_t>(&execution - batch.executions.data());

                        reads.push_back({memory, bytes, 0, access.resource, access.place, index, access.grade});
                    });
}

// Returns whether the batch reads any mapped memory.
bool take_snapshots(Device& device, Batch& batch, const Memory* only) {
    MappedMemory& mapped = device.mapped;
    std::vector<Snapshot>& reads = mapped.reads;
    list_mapped_reads(device, batch, only, reads);
    uint64_t total = 0;
    for (const Snapshot& read : reads) total += read.bytes.size();
    if (total == 0) return false;

    // Start where the last batch that ran out of time left off.
    size_t index = 0;
    uint64_t offset = mapped.turn % total;
    for (; offset >= reads[index].bytes.size(); ++index) offset -= reads[index].bytes.size();
    const Nanoseconds deadline = precise_now() + kLongestHashing;
    uint64_t done = 0;
    for (uint64_t since_clock = 0; done < total;) {
        Snapshot& piece = batch.snapshots.emplace_back(reads[index]);
        piece.bytes = ByteRange::of(offset, std::min(kPieceBytes, total - done)).inside(piece.bytes);
        piece.hash = hash_of(*piece.memory, piece.bytes);
        ++piece.memory->state.snapshots;
        ++mapped.live_snapshots;
        done += piece.bytes.size();
        offset += piece.bytes.size();
        if (offset == reads[index].bytes.size()) {
            offset = 0;
            index = (index + 1) % reads.size();
        }
        since_clock += piece.bytes.size() + 256;
        if (since_clock < kPieceBytes) continue;
        since_clock = 0;
        if (precise_now() >= deadline) break;
    }
    if (done < total) mapped.turn += done;
    device.activity.mapped_bytes += total;
    device.activity.mapped_bytes_checked += done;
    return true;
}

bool may_take_snapshots(const Check& check) {
    const Device& device = check.device();
    const Schedule& schedule = device.schedule;
    // Work behind a gate that the layer cannot see may be waiting for the very write.
    if (!schedule.host().covers(device.mapped.last_gate)) return false;
    // Work that runs although the model says otherwise has writes that would pass for the host's.
    const auto is_assumed = [](const auto& lane) { return lane->assumed_until != 0; };
    if (schedule.is_held_by_another_api() || std::ranges::any_of(schedule.lanes(), is_assumed)) return false;
    return !device.accesses_unknown && !device.unordered && check.scope.settings.enabled(Rule::MemoryHostWriteInFlight);
}

Point point_of(const Batch& batch, const Snapshot& snapshot) {
    return batch.executions[snapshot.execution].at(batch.lane(), snapshot.place);
}

// One write is one finding, however many commands read it, so `changed` lists the buffers that are dealt with.
void compare(Check& check, const Batch& batch, const Snapshot& snapshot, std::vector<const Resource*>& changed) {
    if (hash_of(*snapshot.memory, snapshot.bytes) == snapshot.hash) return;
    Resource* buffer = snapshot.buffer.pin();
    if (buffer == nullptr || buffer->written_unseen) return;
    if (snapshot.memory->changes_unseen(snapshot.bytes) || std::ranges::find(changed, buffer) != changed.end()) return;
    changed.push_back(buffer);

    const bool certain = snapshot.grade == Grade::Certain;
    Draft finding = check.report(Rule::MemoryHostWriteInFlight, certain ? Severity::Error : Severity::Warning, buffer,
                                 snapshot.place.op->call);
    if (!finding) return;
    const Region region{
        .span = {snapshot.bytes.begin - buffer->memory_offset, snapshot.bytes.end - buffer->memory_offset}};
    finding
        .says("The host changed mapped ", describe(check, buffer), " (within ", describe_region(*buffer, region),
              ") while ", describe_submit(check, batch.origin), " could still read it.")
        .why(
            "The device reads a buffer when it runs the command, not when the command is recorded or submitted. These "
            "bytes changed between that submit and "
            "the call below, and no command on the device writes them.")
        .fix(wait_that_proves(check, point_of(batch, snapshot)),
             " before writing, or give each frame in flight its own range.")
        .object(snapshot.memory)
        .side("read", Walk::origin_of(batch, batch.executions[snapshot.execution], snapshot.place),
              certain ? "" : "Its shaders read these bytes.")
        .side_here("noticed", "The write came before this call.")
        .missing_edge(0, 1);
}

// Ends the snapshots that are due, in the batches that start within `until`. Errors go before warnings.
template <typename Condition>
void compare_where(Check& check, const Clock* until, Condition is_due) {
    const Charge charge;
    std::vector<const Resource*> changed;
    for (const Grade grade : {Grade::Certain, Grade::Declared}) {
        for (const auto& lane : check.schedule().lanes()) {
            for (const auto& batch : lane->batches) {
                if (!batch->released || (until != nullptr && !until->covers(batch->start()))) break;
                cancel_where(check.device().mapped, *batch, [&](const Snapshot& snapshot) {
                    const bool due = snapshot.grade == grade && is_due(*batch, snapshot);
                    if (due) compare(check, *batch, snapshot, changed);
                    return due;
                });
            }
        }
    }
}

}  // namespace

void map_memory(Check& check, Memory& memory, ByteRange bytes, const void* mapping) {
    Device& device = check.device();
    unmap_memory(check, memory);
    memory.state.mapping = static_cast<const std::byte*>(mapping);
    memory.state.mapped = bytes.clipped_to({0, memory.size});
    device.mapped.memories.push_back(&memory);
    const bool is_first_mapping = memory.state.times_mapped++ == 0;
    if (memory.born_submit == device.last_submit.load(std::memory_order_relaxed)) return;
    // Writes are noted only for memory that has been mapped before.
    if (is_first_mapping)
        for_each_running_batch(device, [](Batch& batch) { return (batch.writes_noted = Accesses::Depth::None, true); });
    if (!may_take_snapshots(check) || !has_time(device)) return;

    // Many programs map, write and unmap, so work that is already running is looked at now.
    const Charge charge;
    note_all_writes(device);
    for_each_running_batch(device, [&](Batch& batch) {
        take_snapshots(device, batch, &memory);
        return charge.elapsed() < kLongestHashing;
    });
}

void unmap_memory(Check& check, Memory& memory) {
    if (memory.state.mapping == nullptr) return;
    if (memory.state.snapshots > 0)
        compare_where(check, nullptr, [&](const Batch&, const Snapshot& each) { return each.memory == &memory; });
    memory.state.mapping = nullptr;
    auto& memories = check.device().mapped.memories;
    *std::find(memories.rbegin(), memories.rend(), &memory) = memories.back();
    memories.pop_back();
}

void watch_mapped_reads(Check& check, Batch& batch) {
    Device& device = check.device();
    if (!batch.any_recording(&Recording::Facts::has_accesses)) return;
    const bool has_run = batch.start().tick <= device.schedule.lane(batch.lane()).forced_until;
    const bool wanted = !has_run && may_take_snapshots(check);
    device.activity.mapped_submits += wanted ? 1 : 0;
    if (!wanted || !has_time(device)) {
        if (device.mapped.live_snapshots == 0) return;
        if (time_left(coarse_now()) < -kMostOverdrawn) return drop_snapshots(device);
        const Charge charge;
        note_all_writes(device);
        return;
    }
    const Charge charge;
    ++device.activity.mapped_submits_checked;
    note_all_writes(device);
    const bool reads_mapped = take_snapshots(device, batch, nullptr);
    device.mapped.wasted = reads_mapped ? 0ns : device.mapped.wasted + std::min(charge.elapsed(), kMostWastedByABatch);
}

void compare_finished_snapshots(Check& check) {
    const Clock& host = check.schedule().host();
    compare_where(check, &host,
                  [&](const Batch& batch, const Snapshot& each) { return host.covers(point_of(batch, each)); });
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

}  // namespace fencepost::rules
