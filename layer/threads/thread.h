#pragma once

#include <array>
#include <atomic>
#include <string>
#include <vector>

#include "api/api.h"
#include "api/clock.h"
#include "platform/compiler.h"
#include "platform/lock.h"
#include "platform/thread.h"
#include "threads/call_sites.h"
#include "threads/host_wait.h"

namespace fencepost {

struct CommandBuffer;

// Never reused, and never 0.
using ThreadId = uint32_t;

struct ThreadName {
    std::string name;
    uint64_t system_id = 0;
};

// What one application thread is doing. The memory is handed on when the thread ends, and never freed.
struct alignas(64) Thread {
    static constexpr uint32_t kMostReads = 12;

    // Null only if there is no memory for it.
    static Thread* current() noexcept { return existing_ != nullptr ? existing_ : adopt(); }
    static Thread* existing() { return existing_; }
    static Thread* first();
    static ThreadName name_of(ThreadId id);
    static uint64_t calls_of_all();

    void enter(CallSite site) {
        call = site;
        calls.add(1);
        presence_.store(1, std::memory_order_release);
    }
    void enter_as_resident(CallSite site, const void* pool) {
        call = site;
        calls.add(1);
        reads_[0].store(Handle(pool).value, std::memory_order_release);
        presence_.store(2, std::memory_order_release);
    }
    bool is_inside_as_resident(const void* pool) const { return is_reading(Handle(pool).value); }
    void leave() { presence_.store(0, std::memory_order_release); }
    bool inside() const { return presence_.load(std::memory_order_acquire) != 0; }

    // Shows other threads, until this call ends, that it reads an object.
    void publish_read(uint64_t key) {
        const uint32_t presence = presence_.load(std::memory_order_relaxed);
        if (presence - 1 >= kMostReads) return;
        reads_[presence - 1].store(key, std::memory_order_release);
        presence_.store(presence + 1, std::memory_order_release);
    }
    void withdraw_reads() { presence_.store(1, std::memory_order_release); }
    bool is_reading(uint64_t key) const;

    // Written by this thread on every call.
    Published<CommandBuffer*> last_command_buffer;
    Published<CallSite> call;
    Relaxed<uint64_t> calls;
    Relaxed<ThreadId> id;

  private:
    std::atomic<uint32_t> presence_{0};  // 0 outside a call, otherwise 1 + the number of reads
    std::array<std::atomic<uint64_t>, kMostReads> reads_{};

  public:
    Relaxed<Nanoseconds> last_seen;
    Relaxed<uint64_t> devices;         // Scope::bit of each device that it has used
    Relaxed<uint64_t> drives_devices;  // of each that it has created, recorded for or submitted to
    Relaxed<uint64_t> achievements;    // submits made and completions seen

    // The work that the current call has handed to the device, with `calls` at that moment.
    Relaxed<uint64_t> submitting_call;
    Relaxed<uint32_t> submitting_lane;
    Relaxed<Tick> submitting_tick;

    // The call of another thread that this one has stopped waiting for.
    const Thread* gave_up_on = nullptr;
    uint64_t gave_up_on_call = 0;

    Relaxed<uint64_t> timed_out_call;  // `calls` at the last wait that blocked and then timed out
    Relaxed<uint64_t> own_work_call;   // `calls` while the layer itself is at work on this thread, and otherwise 0

    Bell intruded;  // ends a hold

    CallSites call_sites;  // only this thread uses it

    Lock lock;  // guards what follows
    uint64_t held_call = 0;
    std::vector<uintptr_t> held_stack;
    HostWaits waits;
    uint64_t calls_when_watched = 0;

    // Fixed for the life of the memory, and apart from it because other threads scan these.
    alignas(64) uint64_t bit = 0;
    Thread* next = nullptr;

    Relaxed<bool> running;
    SystemThread system;  // guarded by the lock of the thread list

  private:
    static Thread* adopt() noexcept;
    static void retire(void* thread);

    // Eight bytes of initial-exec storage cost nothing to reach, and fit in what dlopen keeps spare.
    static inline thread_local Thread* existing_ FENCEPOST_FAST_TLS = nullptr;
};

// Says whose code a thread runs, since time that the layer itself takes is no hang. It may be nested.
class Working {
  public:
    enum class For : uint8_t { Layer, Others };

    Working(Thread& thread, For whom) : thread_(thread), outer_(thread.own_work_call) {
        thread.own_work_call = whom == For::Layer ? thread.calls.get() : 0;
    }
    Working(const Working&) = delete;
    Working& operator=(const Working&) = delete;
    ~Working() { thread_.own_work_call = outer_; }

  private:
    Thread& thread_;
    uint64_t outer_;
};

}  // namespace fencepost
