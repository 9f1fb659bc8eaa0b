#pragma once

#include "harness/scenario.h"

using namespace fencepost::test;

#define TRAPPING .settings = {{"host_access", "trap"}}, .speeds = kLate

inline constexpr const char* kRule = "memory.host-write-in-flight";

inline void store(void* address) { *static_cast<volatile uint32_t*>(address) = 1; }

// The first 16 bytes of the result are in flight.
inline uint32_t* start_reading(App& app) {
    const Buffer data = app.buffer({.mapped = true});
    app.run(app.graphics, [&](auto commands) { app.copy(commands, data, app.buffer({.size = 16})); });
    return data.words;
}
