// A named thread that handles the items sent to it, in order.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <thread>

#include "platform/system.h"
#include "threads/channel.h"

namespace renderer {

// Ends the process without unwinding: with a frame stuck half way, nothing can be joined or destroyed safely.
[[noreturn]] inline void abandon(const char* reason) {
    std::fprintf(stderr, "fencepost-renderer: %s\n", reason);
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
}

inline std::string worker_name(size_t worker) { return "worker-" + std::to_string(worker); }

template <typename Item>
class Stage {
  public:
    Stage(std::string name, std::function<void(Item&)> handle)
        : name_(std::move(name)), handle_(std::move(handle)), thread_([this] { run(); }) {}

    ~Stage() { finish(); }

    void send(Item item) { inbox_.push(std::move(item)); }

    // Returns once all that was sent has been handled.
    void finish() {
        inbox_.close();
        if (thread_.joinable()) thread_.join();
    }

  private:
    void run() {
        name_this_thread(name_);
        try {
            while (std::optional<Item> item = inbox_.pop()) handle_(*item);
        } catch (const std::exception& error) {
            abandon(error.what());
        }
    }

    std::string name_;
    std::function<void(Item&)> handle_;
    Channel<Item> inbox_;
    std::thread thread_;  // Last, so that it starts after the rest exists.
};

}  // namespace renderer
