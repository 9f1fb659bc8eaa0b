#pragma once

#include <cstdio>
#include <string>

#include "harness/sandbox.h"

namespace fencepost::test {

struct Outcome {
    int status;
    std::string output;  // Both streams.
};

// The renderer as a child process, with this process's environment. Arguments are split by the shell.
class RendererRun {
  public:
    explicit RendererRun(const std::string& arguments);
    RendererRun(const RendererRun&) = delete;
    RendererRun& operator=(const RendererRun&) = delete;
    ~RendererRun();

    Outcome finish();

  private:
    FILE* pipe_;
};

inline Outcome run_renderer(const std::string& arguments) { return RendererRun(arguments).finish(); }

// Turns the layer on and picks a GPU: "lavapipe", or else the simulated one with its
// queues and mode, such as "one-family late". Gives the arguments that select that GPU and keep a run small.
std::string choose_gpu(Sandbox& sandbox, const std::string& gpu, const std::string& size = "96x64");

}  // namespace fencepost::test
