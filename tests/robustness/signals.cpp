// host_access = trap beside a program's own signal handlers.

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "harness/fiber.h"
#include "harness/scenario.h"

using namespace fencepost::test;

#define TRAPPING .settings = {{"host_access", "trap"}}, .speeds = kLate

namespace {

constexpr const char* kRule = "memory.host-write-in-flight";
constexpr size_t kPage = 4096;

std::atomic<int> signals_seen = 0;
struct sigaction replaced;

void store(void* address) { *static_cast<volatile uint32_t*>(address) = 1; }

void* guarded_page() { return mmap(nullptr, kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

void open_page(int, siginfo_t* info, void*) {
    ++signals_seen;
    const uintptr_t page = reinterpret_cast<uintptr_t>(info->si_addr) & ~(kPage - 1);
    mprotect(reinterpret_cast<void*>(page), kPage, PROT_READ | PROT_WRITE);
}

void install(void (*handler)(int, siginfo_t*, void*), int signal = SIGSEGV, int flags = 0) {
    struct sigaction action {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    sigaction(signal, &action, &replaced);
}

// The first 16 bytes of the result are in flight.
uint32_t* start_reading(App& app) {
    const Buffer data = app.buffer({.mapped = true});
    app.run(app.graphics, [&](auto commands) { app.copy(commands, data, app.buffer({.size = 16})); });
    return data.words;
}

// As some fiber libraries leave at the bottom of a stack.
[[gnu::noinline]] void store_under_a_wild_return_address(void* address) {
    volatile uintptr_t& slot = static_cast<uintptr_t*>(__builtin_frame_address(0))[1];
    const uintptr_t real = slot;
    slot = 0xdeaddeaddead;
    store(address);
    slot = real;
}

// Sanitizers have handlers of their own, and a core file takes time.
void die_plainly() {
    std::signal(SIGSEGV, SIG_DFL);
    std::signal(SIGTRAP, SIG_DFL);
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
}

}  // namespace

SCENARIO(Signals, EachHandlerGetsItsOwnFaultsWheneverItWasInstalled, TRAPPING) {
    const ChildResult child = in_child([&] {
        for (int round = 1; round <= 100; ++round) {
            install(open_page);
            uint32_t* words = start_reading(*this);
            store(words + 8);
            store(guarded_page());
            store(words);
            vkQueueWaitIdle(graphics);
            ASSERT_EQ(signals_seen, round);
        }
    });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_EQ(expect_error(kRule).sides.at(0).role, "store");
}

SCENARIO(Signals, AHandlerThatPassesFaultsBackDoesNotLoop, TRAPPING) {
    const ChildResult child = in_child([&] {
        install(open_page);
        start_reading(*this);
        install([](int signal, siginfo_t* info, void* context) {
            signals_seen += 10;
            replaced.sa_sigaction(signal, info, context);
        });
        start_reading(*this);
        store(guarded_page());
        EXPECT_EQ(signals_seen, 11);
    });
    EXPECT_EQ(child.status, 0) << child.output;
}

SCENARIO(Signals, TheProgramMayProtectMappedMemoryItself, TRAPPING) {
    const ChildResult child = in_child([&] {
        install(open_page);
        const Buffer tracked = buffer({.mapped = true});
        mprotect(tracked.words, kPage, PROT_READ);
        store(tracked.words);
        EXPECT_EQ(signals_seen, 1);
    });
    EXPECT_EQ(child.status, 0) << child.output;
}

SCENARIO(Signals, ACrashIsStillACrash, TRAPPING) {
    const ChildResult child = in_child([&] {
        die_plainly();
        start_reading(*this);
        store(guarded_page());
    });
    EXPECT_EQ(child.signal, SIGSEGV) << child.output;
}

SCENARIO(Signals, AOneTimeHandlerRunsOnce, TRAPPING) {
    const ChildResult child = in_child([&] {
        die_plainly();
        install([](int, siginfo_t*, void*) { ++signals_seen > 1 ? _exit(1) : void(); }, SIGSEGV, SA_RESETHAND);
        start_reading(*this);
        store(guarded_page());
    });
    EXPECT_EQ(child.signal, SIGSEGV) << child.output;
}

SCENARIO(Signals, ABreakpointStillEndsTheProcess, TRAPPING) {
    const ChildResult child = in_child([&] {
        die_plainly();
        store(start_reading(*this) + 8);
        std::raise(SIGTRAP);
    });
    EXPECT_EQ(child.signal, SIGTRAP) << child.output;
}

SCENARIO(Signals, AThreadThatCannotBeSteppedFallsBackOnSampling, TRAPPING) {
    const ChildResult child = in_child([&] {
        uint32_t* words = start_reading(*this);
        sigset_t steps;
        sigemptyset(&steps);
        sigaddset(&steps, SIGTRAP);
        pthread_sigmask(SIG_BLOCK, &steps, nullptr);
        store(words + 8);
        store(words);
    });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_EQ(expect_error(kRule).sides.at(0).role, "read");
}

SCENARIO(Signals, AHandlerOnAnAlternateStackStaysThere, TRAPPING) {
    const ChildResult child = in_child([&] {
        static std::array<std::byte, 32 << 10> stack;
        const stack_t alternate{.ss_sp = stack.data(), .ss_size = stack.size()};
        stack_t before{};
        sigaltstack(&alternate, &before);
        install(
            [](int signal, siginfo_t* info, void* context) {
                stack_t now{};
                sigaltstack(nullptr, &now);
                if (now.ss_flags != SS_ONSTACK) _exit(1);
                open_page(signal, info, context);
            },
            SIGSEGV, SA_ONSTACK);
        store(start_reading(*this));
        store(guarded_page());
        sigaltstack(&before, nullptr);
    });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_GT(expect_error(kRule).sides.at(0).stack.size(), 1U);
}

SCENARIO(Signals, AStoreOnASmallFiber, TRAPPING) {
    const ChildResult child = in_child([&] {
        uint32_t* words = start_reading(*this);
        Fiber([&] {
            store(words + 8);
            store(words);
        }).resume();
    });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_GT(expect_error(kRule).sides.at(0).stack.size(), 1U);
}

SCENARIO(Signals, AStoreUnderAWildReturnAddress, TRAPPING) {
    const ChildResult child = in_child([&] { store_under_a_wild_return_address(start_reading(*this)); });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_EQ(expect_error(kRule).sides.at(0).role, "store");
}

// Otherwise it could fault, and wait for a lock whose holder was not copied. The system call fails on a protected page.
SCENARIO(Signals, AForkedChildHasNoProtectedPage, TRAPPING) {
    uint32_t* words = start_reading(*this);
    const pid_t child = fork();
    if (child == 0) _exit(getentropy(words + 8, sizeof *words) == 0 ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_NE(getentropy(words + 8, sizeof *words), 0);
}
