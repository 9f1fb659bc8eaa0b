// An elevated run lists a copy of the manifest in HKLM. All runs of one installation share that entry, and each holds a
// lease on it: a named object, which Windows takes away however the run ends. An entry with no lease is removed.
#pragma once

#include <filesystem>
#include <string>

#include "platform/windows/system_calls.h"

namespace fencepost::cli {

// Held by whoever changes our entries in HKLM.
class RegistryLock {
  public:
    RegistryLock();
    ~RegistryLock() { ReleaseMutex(mutex_.get()); }

  private:
    OwnedHandle mutex_;
};

// Where runs keep their copy of this manifest.
std::filesystem::path run_copy_of(const std::filesystem::path& manifest);
bool is_run_copy(const std::filesystem::path& manifest);

OwnedHandle take_lease(const std::filesystem::path& run_copy);

// Removes the entries, copies and keys of the runs that have ended.
void sweep_ended_runs(const RegistryLock& held);

}  // namespace fencepost::cli
