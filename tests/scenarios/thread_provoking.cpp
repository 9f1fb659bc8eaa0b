// Races that never overlap by themselves, their legal twins, what provoking costs, and who owns a pool.
// FENCEPOST_LONG_TESTS=N runs each once-a-frame program N times for 200 frames, and hammers for ten seconds.

#include <deque>
#include <set>

#include "harness/scenario.h"

using namespace fencepost;
using namespace fencepost::test;
using namespace std::chrono_literals;

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

const char* const kLongRuns = std::getenv("FENCEPOST_LONG_TESTS");
const bool kLong = kLongRuns != nullptr;
constexpr int kFrames = 200;
// A machine that is busy with other work stretches every hold, so the short form waits for the budget to grow.
const int kFramesToFindARace = kLong ? kFrames : 25 * kFrames;
constexpr microseconds kGap = 300us;

// Something that threads share, and one thread's use of it.
using Use = std::function<void(int thread)>;

struct Shared {
    const char* name;
    const char* type;
    Use (*make)(App&, int threads);
};

Use share_pool(App& app, int threads) {
    VkCommandPool pool = app.command_pool();
    std::vector<VkCommandBuffer> buffers(threads);
    for (VkCommandBuffer& commands : buffers) commands = app.command_buffer({.pool = pool});
    return
        [=, &app](int thread) { app.rerecord(buffers[thread], [](auto commands) { vkCmdSetLineWidth(commands, 1); }); };
}

Use share_queue(App& app, int) {
    return [&app](int) { app.submit(app.graphics, Batch{}); };
}

Use share_set(App& app, int) {
    return [&app, set = app.descriptor_set(app.set_layout()), data = app.buffer()](int) {
        app.write(set, {.buffer = data});
    };
}

constexpr Shared kShared[] = {
    {"Pool", "VkCommandPool", share_pool}, {"Queue", "VkQueue", share_queue}, {"Set", "VkDescriptorSet", share_set}};

struct Pace {
    const char* name;
    microseconds frame;
    int threads;
    int short_frames;  // for legal programs, which cannot stop at their first finding
};

constexpr Pace k1000{"At1000Hz", 1ms, 2, 100};
constexpr Pace k60{"At60Hz", 16'667us, 2, 12};
constexpr Pace kCrowd{"AmongEightThreads", 4ms, 8, 25};

void on_threads(int count, const std::function<void(int)>& body) {
    std::vector<std::jthread> threads(count);
    for (int thread = 0; thread < count; ++thread) {
        threads[thread] = spawn("worker-" + std::to_string(thread), [&, thread] { body(thread); });
    }
}

// All threads start a frame together, and each does its work one gap after the one before.
void run_frames(const Pace& pace, int frames, const Use& work, const std::function<bool()>& stop = {}) {
    Clock::time_point start;
    bool over = false;
    Meeting next_frame(pace.threads, [&] {
        start = std::max(start + pace.frame, Clock::now());
        over = frames-- == 0 || (stop && stop());
    });
    on_threads(pace.threads, [&](int thread) {
        while (next_frame.arrive_and_wait(), !over) {
            std::this_thread::sleep_until(start + thread * kGap);
            work(thread);
        }
    });
}

// A legal way to pass an object around: runs the frames, calling `use` for each thread in each.
struct Handover {
    const char* name;
    void (*run)(const Pace&, int frames, const Use& use);
};

void by_mutex(const Pace& pace, int frames, const Use& use) {
    std::mutex mutex;
    run_frames(pace, frames, [&](int thread) {
        const std::lock_guard lock(mutex);
        use(thread);
    });
}

void by_spinlock(const Pace& pace, int frames, const Use& use) {
    std::atomic_flag taken;
    run_frames(pace, frames, [&](int thread) {
        while (taken.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
        use(thread);
        taken.clear(std::memory_order_release);
    });
}

void by_atomic(const Pace& pace, int frames, const Use& use) {
    std::atomic<int> turn = 0;
    run_frames(pace, frames, [&](int thread) {
        while (turn.load(std::memory_order_acquire) != thread) std::this_thread::yield();
        use(thread);
        turn.store((thread + 1) % pace.threads, std::memory_order_release);
    });
}

// Whichever worker is free takes the next job, and with it the object; a job queues its successor.
void by_jobs(const Pace& pace, int frames, const Use& use) {
    std::mutex mutex;
    std::deque<int> ready{0};
    const auto take = [&] {
        const std::lock_guard lock(mutex);
        const int job = ready.empty() ? -1 : ready.front();
        ready.clear();
        return job;
    };
    run_frames(pace, frames, [&](int) {
        int job = take();
        for (; job < 0; job = take()) std::this_thread::yield();
        use(job);
        const std::lock_guard lock(mutex);
        ready.push_back((job + 1) % pace.threads);
    });
}

void by_thread_exit(const Pace& pace, int frames, const Use& use) {
    run_frames({pace.name, pace.frame, 1}, frames, [&](int) {
        for (int thread = 0; thread < pace.threads; ++thread) spawn("short-lived", [&] { use(thread); });
    });
}

constexpr Handover kHandovers[] = {{"Mutex", by_mutex},
                                   {"Spinlock", by_spinlock},
                                   {"Atomic", by_atomic},
                                   {"Jobs", by_jobs},
                                   {"ThreadExit", by_thread_exit}};

template <int Site>
void record_at(VkCommandBuffer commands) {
    vkCmdSetLineWidth(commands, Site);
}

// Pools that are each passed around under a lock, each from call sites of its own.
template <int... Pool>
Use legal_suspects(App& app, std::integer_sequence<int, Pool...>) {
    std::vector<VkCommandBuffer> buffers{(void(Pool), app.command_buffer())...};
    for (VkCommandBuffer commands : buffers) app.begin(commands);
    return [buffers, locks = std::make_shared<std::vector<std::mutex>>(buffers.size())](int thread) {
        const auto use = [&](int pool, void (*record)(VkCommandBuffer)) {
            const std::lock_guard lock(locks->at(pool));
            record(buffers[pool]);
        };
        (use(Pool, thread % 2 ? record_at<2 * Pool> : record_at<2 * Pool + 1>), ...);
    };
}

// The number of errors that the layer has sent so far; far cheaper to ask than the log.
std::shared_ptr<std::atomic<int>> count_errors(App& app) {
    static const auto errors = std::make_shared<std::atomic<int>>();
    *errors = 0;
    app.messenger({.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                   .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                   .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                   .pfnUserCallback = [](auto, auto, auto, auto) {
                       ++*errors;
                       return VkBool32{VK_FALSE};
                   }});
    return errors;
}

uint64_t summary_count(const Sandbox& sandbox, const std::string& field) {
    return std::stoull(sandbox.log().summaries.at(0).at(field));
}

// The bodies of the tests that are repeated for each kind of object.
struct Program : Scenario {
    explicit Program(std::function<void(Program&)> its_body) : body(std::move(its_body)) {}
    void TestBody() override { body(*this); }

    void repeat(const std::function<void()>& once) {
        for (int run = 0; run < (kLong ? std::stoi(kLongRuns) : 1) && !HasFailure(); ++run) {
            if (run > 0) restart();
            once();
        }
    }

    std::vector<LoggedFinding> expect_only_races_on(const Shared& shared) {
        std::vector found = findings();
        std::erase_if(found, [](const auto& finding) { return finding.severity == "note"; });
        EXPECT_FALSE(found.empty());
        for (const LoggedFinding& finding : found) {
            EXPECT_EQ(finding.rule, "thread.race");
            EXPECT_EQ(finding.objects.at(0).type, shared.type);
        }
        return found;
    }

    void race_once_a_frame(const Shared& shared, const Pace& pace, bool among_suspects) {
        if (among_suspects && !kLong) restart({{"provoke", "hard"}});
        const Use use = shared.make(*this, pace.threads);
        const Use others = among_suspects ? legal_suspects(*this, std::make_integer_sequence<int, 40>()) : [](int) {};
        const auto errors = count_errors(*this);
        const auto work = [&](int thread) {
            others(thread);
            if (thread == 0 || thread == pace.threads / 2) use(thread);
        };
        run_frames(pace, kFramesToFindARace, work, [&] { return *errors > 0; });
        expect_only_races_on(shared);
        EXPECT_TRUE(gpu::collisions().empty());
    }

    void hand_over(const Shared& shared, const Pace& pace, const Handover& handover) {
        handover.run(pace, kLong ? kFrames : pace.short_frames, shared.make(*this, pace.threads));
        expect_silent();
    }

    void hammer(const Shared& shared) {
        const Use use = shared.make(*this, 8);
        const auto errors = count_errors(*this);
        const auto start = Clock::now();
        const auto length = [&] { return *errors == 0 ? gpu::kPatience : kLong ? 10s : 300ms; };
        on_threads(8, [&](int thread) {
            while (Clock::now() < start + length()) use(thread);
        });
        finish_run();
        // One for each pair of the three calls that a use of the pool makes.
        EXPECT_LE(expect_only_races_on(shared).size(), 6U);
    }

    std::function<void(Program&)> body;
};

void add(const char* suite, const std::string& name, const std::function<void(Program&)>& body) {
    Scenario::add(suite, name.c_str(), __FILE__, __LINE__, {.speeds = kImmediate}, [=] { return new Program(body); });
}

void add_programs_for(const Shared& shared) {
    const std::string name = shared.name;
    for (const Pace& pace : {k1000, k60, kCrowd}) {
        for (const bool suspects : {false, true}) {
            add("ThreadProvoking", name + pace.name + (suspects ? "WithManyLegalSuspects" : ""),
                [=](Program& test) { test.repeat([&] { test.race_once_a_frame(shared, pace, suspects); }); });
        }
    }
    for (const Handover& handover : kHandovers) {
        add("ThreadProvokingLegal", name + "By" + handover.name, [=](Program& test) {
            test.repeat([&] {
                for (const Pace& pace : {k1000, k60, kCrowd}) test.hand_over(shared, pace, handover);
            });
        });
    }
    add("ThreadHammering", name, [=](Program& test) { test.hammer(shared); });
}

[[maybe_unused]] const bool kProgramsAdded = []() noexcept {
    for (const Shared& shared : kShared) add_programs_for(shared);
    return true;
}();

void upload_textures(VkQueue queue) { vkQueueSubmit(queue, 0, nullptr, VK_NULL_HANDLE); }
void stream_level(VkQueue queue) { upload_textures(queue); }
void submit_frame(VkQueue queue) { vkQueueSubmit(queue, 0, nullptr, VK_NULL_HANDLE); }
void render_frame(VkQueue queue) { submit_frame(queue); }

}  // namespace

// Two milliseconds apart, so that only a hold makes them meet.
SCENARIO(ThreadProvoking, TheReportHasBothWholeStacks) {
    const auto errors = count_errors(*this);
    const auto work = [&](int thread) {
        if (thread == 0) return stream_level(graphics);
        std::this_thread::sleep_for(2ms);
        render_frame(graphics);
    };
    run_frames(k60, kFramesToFindARace, work, [&] { return *errors > 0; });
    const LoggedFinding finding = expect_error("thread.race");
    for (const char* text :
         {"worker-0", "upload_textures", "stream_level", "worker-1", "submit_frame", "render_frame"}) {
        EXPECT_TRUE(finding.mentions(text)) << text;
    }
    EXPECT_TRUE(gpu::collisions().empty());
}

SCENARIO(ThreadProvoking, AHostResetWhileAnotherThreadRecordsTheEvent, .speeds = kImmediate) {
    VkEvent flag = event();
    VkCommandBuffer commands = command_buffer();
    begin(commands);
    const auto errors = count_errors(*this);
    const auto work = [&](int thread) { thread == 0 ? set_event(commands, flag) : void(vkResetEvent(device, flag)); };
    run_frames(k1000, kFramesToFindARace, work, [&] { return *errors > 0; });
    EXPECT_EQ(expect_error("thread.race").objects.at(0).type, "VkEvent");
}

SCENARIO(ThreadProvoking, AnIdleWaitWhileAnotherThreadSubmits) {
    const auto errors = count_errors(*this);
    const auto work = [&](int thread) { thread == 0 ? submit_frame(compute) : void(vkDeviceWaitIdle(device)); };
    run_frames(k1000, kFramesToFindARace, work, [&] { return *errors > 0; });
    EXPECT_TRUE(expect_error("thread.race").mentions("compute"));
}

SCENARIO(ThreadProvokingLegal, AProgramThatSharesNothingIsNeverHeld, .speeds = kImmediate) {
    const Use uses[] = {share_pool(*this, 1), share_set(*this, 1), share_pool(*this, 1), share_set(*this, 1)};
    run_frames(k1000, kFrames, [&](int thread) {
        for (const int use : {0, 1}) uses[2 * thread + use](0);
        submit(thread == 0 ? graphics : compute, Batch{});
    });
    finish_run();
    EXPECT_EQ(summary_count(*sandbox, "/holds"), 0U);
}

SCENARIO(ThreadProvokingLegal, PoolsOfWorkersWithOneSubmitThreadAreNeverHeld, .speeds = kImmediate) {
    const std::vector buffers{command_buffer(), command_buffer()};
    by_atomic({"", 1ms, 3}, 100, [&](int thread) {
        if (thread < 2) return void(rerecord(buffers[thread]));
        submit(graphics, {.commands = buffers});
        vkQueueWaitIdle(graphics);
    });
    finish_run();
    EXPECT_EQ(summary_count(*sandbox, "/holds"), 0U);
}

SCENARIO(ThreadProvokingLegal, NothingIsHeldWhenProvokingIsOff, .settings = {{"provoke", "off"}},
         .speeds = kImmediate) {
    by_mutex(k1000, 50, share_queue(*this, 2));
    finish_run();
    EXPECT_EQ(summary_count(*sandbox, "/holds"), 0U);
}

SCENARIO(ThreadProvokingLegal, HoldsAreTriedLessAndLessOften, .speeds = kImmediate) {
    by_mutex(k1000, 500, share_queue(*this, 2));
    finish_run();
    EXPECT_GT(summary_count(*sandbox, "/holds"), 0U);
    EXPECT_LT(summary_count(*sandbox, "/holds"), 100U);
}

SCENARIO(ThreadUsageLegal, TheSummaryNamesThreadsAndCountsHandovers) {
    VkCommandBuffer passed = command_buffer({.pool = named(command_pool(), "passed-pool")});
    for (const char* name : {"loader", "renderer", "audio"}) {
        spawn(name, [&] {
            submit(compute, rerecord(passed));
            vkQueueWaitIdle(compute);
        });
    }
    finish_run();
    const Fields summary = sandbox->log().summaries.at(0);
    std::set<std::string> seen;
    for (const auto& [key, object] : summary) {
        if (!key.ends_with("/object/name") || (object != "passed-pool" && object != "compute")) continue;
        seen.insert(object);
        const std::string row = key.substr(0, key.rfind("object/"));
        std::set<std::string> threads;
        for (const auto& [field, value] : summary) {
            if (field.starts_with(row + "threads/")) threads.insert(value);
        }
        for (const char* name : {"loader", "renderer", "audio"}) EXPECT_TRUE(threads.contains(name)) << name;
        // The main thread had both first, and has the queue again for its last idle wait.
        EXPECT_EQ(summary.at(row + "handovers"), object == "compute" ? "4" : "3") << object;
    }
    EXPECT_EQ(seen.size(), 2U);
}

SCENARIO(ThreadOwnership, ASecondThreadRecords, .settings = {{"ownership", "strict"}}) {
    VkCommandPool pool = named(command_pool(), "frame-pool");
    for (const char* name : {"owner", "guest"}) {
        spawn(name, [&] { record([](auto commands) { vkCmdSetLineWidth(commands, 1); }, {.pool = pool}); });
    }
    const LoggedFinding finding = expect_error("thread.ownership");
    for (const char* text : {"frame-pool", "owner", "guest"}) EXPECT_TRUE(finding.mentions(text)) << text;
}

SCENARIO(ThreadOwnership, ASecondThreadContinuesARecording, .settings = {{"ownership", "strict"}}) {
    VkCommandBuffer commands = command_buffer();
    begin(commands);
    spawn("guest", [&] { vkCmdSetLineWidth(commands, 1); });
    EXPECT_TRUE(expect_error("thread.ownership").mentions("vkCmdSetLineWidth"));
}

SCENARIO(ThreadOwnershipLegal, APoolIsResetBeforeItMoves, .settings = {{"ownership", "strict"}}) {
    VkCommandPool pool = command_pool();
    VkCommandBuffer commands = command_buffer({.pool = pool});
    for (const char* name : {"one", "two"}) {
        spawn(name, [&] { rerecord(commands); });
        submit(graphics, commands);
        vkQueueWaitIdle(graphics);
        vkResetCommandPool(device, pool, 0);
    }
    vkFreeCommandBuffers(device, pool, 1, &commands);
}
