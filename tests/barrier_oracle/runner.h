#pragma once

#include <fstream>
#include <memory>

#include "barrier_oracle/call_sites.h"
#include "barrier_oracle/objects.h"
#include "harness/sandbox.h"

namespace fencepost::barrier_oracle {

struct Side {
    std::string role;
    std::string command;
    std::string detail;
    int id = kNone;  // from its innermost label
};

struct Finding {
    std::string rule;
    bool is_note = false;
    std::string message;
    std::string why;
    std::string fix;
    std::vector<Side> sides;
    std::vector<std::string> objects;
};

// Runs programs through the loader and the layer, on the simulated GPU.
class Runner {
  public:
    explicit Runner(const test::Settings& more = {});
    std::vector<Finding> run(const Program& program);
    // On a device of its own, so that the findings include those of its end.
    std::vector<Finding> run_alone(const Program& program);

  private:
    void open();
    std::vector<Finding> read_findings();

    test::Sandbox sandbox_;
    test::App app_;
    std::unique_ptr<Fixtures> fixtures_;
    CallSites call_;
    std::ifstream log_;
};

}  // namespace fencepost::barrier_oracle
