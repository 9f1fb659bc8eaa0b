// host_access = trap beside a program's own signal handlers.
// Not on Windows: it has no POSIX signals; see the Exceptions suite.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "robustness/trapping.h"

namespace {

std::atomic<int> signals_seen = 0;
struct sigaction replaced;

void open_page(int, siginfo_t* info, void*) {
    ++signals_seen;
    protect(info->si_addr, 1, Protection::ReadWrite);
}

void install(void (*handler)(int, siginfo_t*, void*), int signal = SIGSEGV, int flags = 0) {
    struct sigaction action {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    sigaction(signal, &action, &replaced);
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
        protect(tracked.words, kPageSize, Protection::Read);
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
    EXPECT_EQ(child.death, Death::Faulted) << child.output;
}

SCENARIO(Signals, AOneTimeHandlerRunsOnce, TRAPPING) {
    const ChildResult child = in_child([&] {
        die_plainly();
        install([](int, siginfo_t*, void*) { ++signals_seen > 1 ? _exit(1) : void(); }, SIGSEGV, SA_RESETHAND);
        start_reading(*this);
        store(guarded_page());
    });
    EXPECT_EQ(child.death, Death::Faulted) << child.output;
}

SCENARIO(Signals, ABreakpointStillEndsTheProcess, TRAPPING) {
    const ChildResult child = in_child([&] {
        die_plainly();
        store(start_reading(*this) + 8);
        std::raise(SIGTRAP);
    });
    EXPECT_EQ(child.death, Death::Breakpoint) << child.output;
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
