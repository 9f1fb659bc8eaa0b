// host_access = trap beside a program's own exception handlers.

#include "robustness/trapping.h"

// After the harness, whose names its macros would change.
#include <windows.h>

namespace {

std::atomic<int> faults_seen = 0;

// Takes every fault for its own, as handlers that track writes do.
LONG WINAPI open_page(EXCEPTION_POINTERS* exception) {
    const EXCEPTION_RECORD& record = *exception->ExceptionRecord;
    if (record.ExceptionCode != EXCEPTION_ACCESS_VIOLATION) return EXCEPTION_CONTINUE_SEARCH;
    ++faults_seen;
    protect(reinterpret_cast<void*>(record.ExceptionInformation[1]), 1, Protection::ReadWrite);
    return EXCEPTION_CONTINUE_EXECUTION;
}

void expect_own_faults_only(App& app, const std::function<void()>& install) {
    for (int round = 1; round <= 20; ++round) {
        install();
        uint32_t* words = start_reading(app);
        store(words + 8);
        store(guarded_page());
        store(words);
        vkQueueWaitIdle(app.graphics);
        ASSERT_EQ(faults_seen, round);
    }
}

// GoogleTest has a filter of its own.
void die_plainly() { SetUnhandledExceptionFilter(nullptr); }

}  // namespace

SCENARIO(Exceptions, AVectoredHandlerGetsItsOwnFaultsWheneverItWasAdded, TRAPPING) {
    const ChildResult child =
        in_child([&] { expect_own_faults_only(*this, [] { AddVectoredExceptionHandler(1, open_page); }); });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_EQ(expect_error(kRule).sides.at(0).role, "store");
}

SCENARIO(Exceptions, AnUnhandledExceptionFilterGetsItsOwnFaults, TRAPPING) {
    const ChildResult child =
        in_child([&] { expect_own_faults_only(*this, [] { SetUnhandledExceptionFilter(open_page); }); });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_EQ(expect_error(kRule).sides.at(0).role, "store");
}

SCENARIO(Exceptions, TheProgramMayProtectMappedMemoryItself, TRAPPING) {
    const ChildResult child = in_child([&] {
        AddVectoredExceptionHandler(0, open_page);
        start_reading(*this);
        const Buffer tracked = buffer({.mapped = true});
        protect(tracked.words, kPageSize, Protection::Read);
        store(tracked.words);
        EXPECT_EQ(faults_seen, 1);
    });
    EXPECT_EQ(child.status, 0) << child.output;
}

SCENARIO(Exceptions, ACrashIsStillACrash, TRAPPING) {
    const ChildResult child = in_child([&] {
        die_plainly();
        start_reading(*this);
        store(guarded_page());
    });
    EXPECT_EQ(child.death, Death::Faulted) << child.output;
}

SCENARIO(Exceptions, ABreakpointStillEndsTheProcess, TRAPPING) {
    const ChildResult child = in_child([&] {
        die_plainly();
        store(start_reading(*this) + 8);
        __debugbreak();
    });
    EXPECT_EQ(child.death, Death::Breakpoint) << child.output;
}
