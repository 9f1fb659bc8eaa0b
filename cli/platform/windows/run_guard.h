// fencepost-guard.exe sweeps the registry if the tool is killed. So that what kills the tool spares it, it has another
// name, no console and none of the tool's handles, leaves the tool's job, and is started through a parent that exits.
#pragma once

#include <string>
#include <vector>

#include "platform/windows/system_calls.h"

namespace fencepost::cli {

// Has this process watched for as long as it lives. Throws if the guard cannot be started.
class RunGuard {
  public:
    RunGuard();
    ~RunGuard();

  private:
    OwnedHandle guard_;
};

// The guard's own work. Gives its exit status.
int guard(const std::vector<std::string>& arguments);

}  // namespace fencepost::cli
