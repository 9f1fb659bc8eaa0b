#pragma once

#include "harness/system.h"

// Gives the path of a library that runs `body` while it is being loaded.
inline std::string plugin_that_runs(const std::function<void()>& body) {
    static std::function<void()> latest;
    latest = body;
    fencepost::test::set_variable("PLUGIN_CALLBACK", std::to_string(reinterpret_cast<uintptr_t>(+[] { latest(); })));
    return fencepost::test::path_list({FENCEPOST_PLUGIN});
}
