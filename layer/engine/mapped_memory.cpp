#include "engine/mapped_memory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "engine/flushes.h"
#include "engine/host_traps.h"
#include "engine/read_backs.h"
#include "memory/host_view.h"
#include "memory/quiet.h"
#include "memory/tracker.h"
#include "platform/foreign_memory.h"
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
// Time that was saved up is not all spent in one frame. Small samples do not count, since they cost no more than a
// submit.
constexpr Nanoseconds kWindow = 16ms;
constexpr Nanoseconds kMostInOneWindow = 2ms;
constexpr uint64_t kMostSubmitsSkipped = 256;
constexpr uint64_t kLongestStretch = 256 << 10;  // of a log
constexpr uint64_t kMostUsesInStretch = 1024;    // each of another object is a cache miss
constexpr size_t kMostSnapshots = 1 << 17;
// Mapped device memory can be very slow to read, so large ranges are taken piece by piece, in turn.
constexpr uint64_t kPieceBytes = 16 << 10;

struct Ledger {
    Relaxed<Nanoseconds> start;
    std::atomic<int64_t> spent_ns{0};
    Relaxed<Nanoseconds> window_end;
    Relaxed<Nanoseconds> spent_in_window;
};
constinit Ledger ledger;

bool has_time(const Device& device) {
    const Nanoseconds now = coarse_now();
    if (now >= ledger.window_end.get()) {
        ledger.window_end = now + kWindow;
        ledger.spent_in_window = 0ns;
    }
    const auto earned = std::chrono::duration_cast<Nanoseconds>(kShareOfRunTime * (now - ledger.start.get()));
    return kInitialBudget + earned > Nanoseconds(ledger.spent_ns.load(std::memory_order_relaxed)) &&
           ledger.spent_in_window.get() < kMostInOneWindow && device.mapped.live_snapshots < kMostSnapshots;
}

// One of `count`. Any turns at a fixed interval come to all of them evenly, so no rhythm of the program hides one.
uint64_t spread(uint64_t turn, uint64_t count) { return (scramble(turn) >> 32) * count >> 32; }

// Time is earned between frames, so when it is short the first submit of each frame would get it all.
bool is_chosen_for_sample(Device& device) {
    MappedMemory& mapped = device.mapped;
    if (!has_time(device)) {
        ++mapped.submits_refused;
        return false;
    }
    if (const uint64_t refused = std::exchange(mapped.submits_refused, 0); refused != 0)
        mapped.submits_to_skip = spread(device.activity.mapped_submits_checked, std::min(refused, kMostSubmitsSkipped));
    if (mapped.submits_to_skip == 0) return true;
    --mapped.submits_to_skip;
    return false;
}

class Charge {
  public:
    Charge() = default;
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge() {
        const Nanoseconds spent = std::min(elapsed(), 2 * kLongestSample);
        ledger.spent_ns += factor * spent.count();
        if (is_large) ledger.spent_in_window.add(spent);
    }

    Nanoseconds elapsed() const { return precise_now() - start_; }

    int factor = 1;
    bool is_large = false;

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
    // With `only`, the batch is running already.
    Sample(Check& check, Batch& batch, const Memory* only)
        : device_(check.device()), batch_(batch), only_(only), flushes_(check) {}

    void take(Charge& charge) {
        charge.is_large |= list_reads() > kPieceBytes;
        uint64_t total = 0;
        for (const Snapshot& read : reads_) total += read.bytes.span.size();
        // The stretches that were not looked at are taken to be like this one.
        device_.activity.mapped_bytes += total * stretches_;
        charge.is_large |= total > kPieceBytes;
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
    // Of a batch too long for one sample, each sample takes another stretch of its logs. Gives the size of them all.
    uint64_t list_reads() {
        const auto executions = std::span(batch_.executions).subspan(batch_.finished);
        uint64_t total = 0;
        uint64_t uses = 0;
        for (const Execution& execution : executions) {
            total += execution.recording->size();
            uses += execution.recording->summary.uses.size();
        }
        stretches_ = 1 + std::max(total / kLongestStretch, uses / kMostUsesInStretch);
        const uint64_t length = (total + stretches_ - 1) / stretches_;
        const auto stretch =
            ByteRange::of((stretches_ > 1 ? spread(device_.mapped.next_stretch++, stretches_) : 0) * length, length);
        uint64_t start = 0;
        for (const Execution& execution : executions) {
            const Recording& recording = *execution.recording;
            const ByteRange part = ByteRange::of(start, recording.size()).clipped_to(stretch);
            if (!part.empty()) {
                for_each_buffer_access(device_, batch_, execution, {part.begin - start, part.end - start},
                                       [&](const BufferAccess& access) { list(access); });
            }
            start += recording.size();
        }
        return total;
    }

    void list(const BufferAccess& read) {
        Memory& memory = read.memory;
        if (is_write(read.type) || (only_ != nullptr && &memory != only_)) return;
        if (!memory.coherent && only_ == nullptr) flushes_.judge(read);
        const uint64_t offset = read.buffer.memory_offset;
        const ByteRange mapped = read.bytes.span.moved_by(offset).clipped_to(memory.state.mapped);
        if (memory.state.mapping == nullptr || mapped.empty() ||
            !device_.settings.enabled(Rule::MemoryHostWriteInFlight))
            return;
        Region bytes = read.bytes;
        bytes.span = {mapped.begin - offset, mapped.end - offset};
        reads_.push_back({&memory, &read.buffer, bytes, 0, read.call, read.at.tick, read.certainty, read.by_shader()});
    }

    void add(Hasher& hasher, Snapshot& piece) {
        Resource& buffer = *piece.buffer.object;
        const bool shows_late =
            may_show_late(device_, *piece.memory, buffer, piece.bytes.span.moved_by(buffer.memory_offset));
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
    FlushJudge flushes_;
    std::vector<Snapshot> reads_;
    uint64_t stretches_ = 1;
};

bool may_sample(const Device& device, const Batch* batch) {
    // Work that runs although the model says otherwise has writes that would pass for the host's.
    const auto is_assumed = [](const auto& lane) { return lane->assumed_until != 0; };
    return knows_what_is_running(device, batch) && std::ranges::none_of(device.schedule.lanes(), is_assumed) &&
           (device.settings.enabled(Rule::MemoryHostWriteInFlight) || device.settings.enabled(Rule::MemoryUnflushed));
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

template <typename Condition>
void cancel_everywhere(Device& device, Condition condition) {
    for_each_running_batch(device, [&](Batch& batch) {
        cancel_where(device.mapped, batch, condition);
        return device.mapped.live_snapshots > 0;
    });
}

}  // namespace

bool knows_what_is_running(const Device& device, const Batch* batch) {
    const Schedule& schedule = device.schedule;
    const bool has_run = batch != nullptr && batch->start().tick <= schedule.lane(batch->lane()).forced_until;
    // Work behind a gate that the layer cannot see may be waiting for the very write.
    return !has_run && schedule.host().covers(device.last_gate) && !schedule.is_held_by_another_api() &&
           !device.accesses_unknown && !device.unordered;
}

void map_memory(Check& check, Memory& memory, ByteRange bytes, void*& mapping, bool is_placed) {
    Device& device = check.device();
    unmap_memory(check, memory);
    memory.state.mapping = static_cast<const std::byte*>(mapping);
    memory.state.mapped = bytes.clipped_to({0, memory.size});
    if (memory.state.times_mapped++ == 0 || memory.coherent) ++device.mapped.users;
    if (!memory.coherent) host_view_of(memory).ever_mapped.add(memory.state.mapped);
    if (device.settings.host_access == HostAccess::Trap) mapping = trap_mapping(check, memory, mapping, is_placed);
    if (memory.state.used.empty()) return;
    note_early_look(check, memory, memory.state.mapped);
    if (!may_sample(device, nullptr) || !has_time(device)) return;
    // Many programs map, write and unmap, so work that is already running is looked at now.
    Charge charge;
    for_each_running_batch(device, [&](Batch& batch) {
        Sample(check, batch, &memory).take(charge);
        return charge.elapsed() < kLongestSample;
    });
}

void flush_memory(Check& check, Memory& memory, ByteRange bytes) {
    if (memory.coherent || !check.scope.settings.enabled(Rule::MemoryUnflushed)) return;
    // Submits that are waiting for time come first, since a copy is of no use without them.
    const MappedMemory& mapped = check.device().mapped;
    if (mapped.submits_refused + mapped.submits_to_skip != 0 || !has_time(check.device()))
        return note_flush(check, memory, bytes, false);
    Charge charge;
    charge.is_large = bytes.clipped_to(memory.state.mapped).size() > kPieceBytes;
    note_flush(check, memory, bytes, true);
}

void unmap_memory(Check& check, Memory& memory) {
    if (memory.state.mapping == nullptr) return;
    untrap_mapping(check, memory);
    if (memory.state.snapshots > 0)
        compare_where(check, nullptr, [&](const Batch&, const Snapshot& each) { return each.memory == &memory; });
    judge_results_at_unmap(check, memory);
    memory.state.mapping = nullptr;
    if (memory.coherent) --check.device().mapped.users;
}

void free_memory(Check& check, Memory& memory) {
    unmap_memory(check, memory);
    forget_traps(check.device(), memory);
    if (!memory.coherent && memory.state.times_mapped != 0) --check.device().mapped.users;
}

void watch_mapped_reads(Check& check, Batch& batch) {
    Device& device = check.device();
    const auto may_read = [](const Execution& each) {
        const Summary& summary = each.recording->summary;
        return summary.has_deferred || summary.reads_buffers || !summary.table_reads.empty();
    };
    if (std::ranges::none_of(batch.executions, may_read) || !may_sample(device, &batch)) return;
    ++device.activity.mapped_submits;
    if (!is_chosen_for_sample(device)) return;
    ++device.activity.mapped_submits_checked;
    Charge charge;
    Sample sample(check, batch, nullptr);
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
    lift_traps(device, &batch);
    forget_results(device);
}

void drop_snapshots(Device& device) {
    cancel_everywhere(device, [](const Snapshot&) { return true; });
    lift_traps(device, nullptr);
}

void drop_snapshots_of(Device& device, const Ref<Resource>& buffer) {
    cancel_everywhere(device, [&](const Snapshot& each) { return each.buffer == buffer; });
}

void begin_watching_mapped_memory() {
    ledger.start = coarse_now();
    ledger.spent_ns = 0;
    ledger.spent_in_window = 0ns;
}

}  // namespace fencepost::engine
