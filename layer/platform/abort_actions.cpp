#include "platform/abort_actions.h"

#include <array>
#include <atomic>

#include "platform/process.h"

namespace fencepost::platform {
namespace {

constinit std::array<std::atomic<void (*)()>, 2> abort_actions{};

}  // namespace

void before_abort(void (*action)()) {
    for (auto& slot : abort_actions) {
        void (*known)() = slot.load();
        if (known == nullptr && slot.compare_exchange_strong(known, action)) break;
        if (known == action) return;
    }
    catch_abort();
}

void run_abort_actions() {
    for (const auto& slot : abort_actions) {
        if (const auto action = slot.load()) action();
    }
}

}  // namespace fencepost::platform
