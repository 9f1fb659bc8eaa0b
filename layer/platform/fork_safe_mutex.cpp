#include "platform/process.h"
#include "platform/thread.h"

namespace fencepost::platform {
namespace {

Mutex list_mutex;  // guards the list that starts at `first_mutex`
ForkSafeMutex* first_mutex = nullptr;

}  // namespace

ForkSafeMutex::ForkSafeMutex() {
    [[maybe_unused]] static const bool is_registered = (on_fork(lock_all, unlock_all, unlock_all), true);
    const std::lock_guard guard(list_mutex);
    next_ = first_mutex;
    first_mutex = this;
}

void ForkSafeMutex::lock_all() {
    list_mutex.lock();
    for (ForkSafeMutex* each = first_mutex; each != nullptr; each = each->next_) each->lock();
}

void ForkSafeMutex::unlock_all() {
    for (ForkSafeMutex* each = first_mutex; each != nullptr; each = each->next_) each->unlock();
    list_mutex.unlock();
}

}  // namespace fencepost::platform
