#include "platform/clock.h"

#include <algorithm>

#include "platform/windows/system.h"

namespace fencepost {

Nanoseconds precise_now() {
    constexpr int64_t kSecond = 1'000'000'000;
    LARGE_INTEGER rate;
    LARGE_INTEGER ticks;
    QueryPerformanceFrequency(&rate);
    QueryPerformanceCounter(&ticks);
    // The usual rate, which spares the divisions.
    if (rate.QuadPart == kSecond / 100) return Nanoseconds(ticks.QuadPart * 100);
    return Nanoseconds(ticks.QuadPart / rate.QuadPart * kSecond +
                       ticks.QuadPart % rate.QuadPart * kSecond / rate.QuadPart);
}

// The tick count moves in steps of 16 ms, and from another origin.
Nanoseconds coarse_now() { return precise_now(); }

// Sleep rounds up to those 16 ms.
void nap(Nanoseconds length) {
    constexpr DWORD kHighResolution = 2;
    const platform::OwnedHandle timer(CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS));
    const LARGE_INTEGER from_now{.QuadPart = -std::max<int64_t>(length.count() / 100, 1)};
    if (SetWaitableTimer(timer.get(), &from_now, 0, nullptr, nullptr, FALSE) != 0)
        WaitForSingleObject(timer.get(), INFINITE);
}

}  // namespace fencepost
