#include "threads/thread.h"

#include <map>

#include "platform/clock.h"
#include "platform/tsan.h"

namespace fencepost {
namespace {

constexpr size_t kMostEndedNames = 4096;

struct ThreadList {
    std::atomic<Thread*> first{nullptr};
    Lock lock;  // guards what follows
    std::vector<Thread*> spare;
    std::map<ThreadId, ThreadName> ended;
    uint32_t size = 0;
    ThreadId last_id = 0;
};

// Never destroyed: threads outlive static destructors.
ThreadList& list() {
    static ThreadList* const threads = [] {
        on_fork([] { list().lock.lock(); }, [] { list().lock.unlock(); }, [] { list().lock.unlock(); });
        return new ThreadList;
    }();
    return *threads;
}

Thread* running_thread(ThreadId id) {
    Thread* thread = Thread::first();
    while (thread != nullptr && (thread->id != id || !thread->running)) thread = thread->next;
    return thread;
}

}  // namespace

Thread* Thread::first() { return list().first.load(std::memory_order_acquire); }

Thread* Thread::adopt() noexcept {
    try {
        const tsan::InLayer in_layer;
        ThreadList& threads = list();
        const Locked locked(threads.lock);
        if (threads.spare.empty()) {
            threads.spare.reserve(threads.size + 1);  // so that retiring never allocates here
            auto* fresh = new Thread;
            fresh->bit = uint64_t{1} << threads.size++ % 64;
            fresh->next = first();
            threads.first.store(fresh, std::memory_order_release);
            threads.spare.push_back(fresh);
        }
        Thread* thread = threads.spare.back();
        threads.spare.pop_back();
        thread->id = ++threads.last_id;
        thread->system = SystemThread::current();
        thread->last_command_buffer = nullptr;
        thread->last_seen = coarse_now();  // recorded commands read no clock
        thread->devices = 0;
        thread->drives_devices = 0;
        thread->running = true;
        at_thread_exit(retire, thread);
        return existing_ = thread;
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

void Thread::retire(void* state) {
    const tsan::InLayer in_layer;
    auto* thread = static_cast<Thread*>(state);
    existing_ = nullptr;
    {
        const Locked locked(thread->lock);
        thread->waits.clear();
    }
    ThreadList& threads = list();
    const Locked locked(threads.lock);
    thread->running = false;
    threads.spare.push_back(thread);
    if (threads.ended.size() >= kMostEndedNames) threads.ended.erase(threads.ended.begin());
    try {
        threads.ended[thread->id] = {thread->system.name(), thread->system.id};
    } catch (const std::bad_alloc&) {
        return;  // reports will show a number in place of the name
    }
}

ThreadName Thread::name_of(ThreadId id) {
    ThreadList& threads = list();
    const Locked locked(threads.lock);
    if (const Thread* thread = running_thread(id)) return {thread->system.name(), thread->system.id};
    const auto ended = threads.ended.find(id);
    return ended != threads.ended.end() ? ended->second : ThreadName{"ended thread " + std::to_string(id)};
}

uint64_t Thread::calls_of_all() {
    uint64_t calls = 0;
    for (const Thread* thread = first(); thread != nullptr; thread = thread->next) calls += thread->calls;
    return calls;
}

bool Thread::is_reading(uint64_t key) const {
    const uint32_t presence = presence_.load(std::memory_order_acquire);
    for (uint32_t i = 0; i + 1 < presence; ++i) {
        if (reads_[i].load(std::memory_order_acquire) == key) return true;
    }
    return false;
}

}  // namespace fencepost
