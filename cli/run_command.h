#pragma once

#include <map>
#include <string>
#include <vector>

#include "report_command.h"

namespace fencepost::cli {

struct RunOptions {
    std::vector<std::string> command;
    std::map<std::string, std::string> settings;  // by key; empty where the option was not given
    ReportOptions report;
    double timeout_seconds = 0;  // 0 for none
};

// `fencepost run`. Gives the exit status.
int run_application(const RunOptions& options);

}  // namespace fencepost::cli
