#pragma once

// Between before_abort and the system's handling of SIGABRT.
namespace fencepost::platform {

// Installs a handler that calls run_abort_actions, unless the application handles or ignores the signal.
void catch_abort();
void run_abort_actions();

}  // namespace fencepost::platform
