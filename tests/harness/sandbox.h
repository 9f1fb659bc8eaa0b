#pragma once

#include <string>
#include <utility>
#include <vector>

#include "harness/log.h"
#include "harness/system.h"

namespace fencepost::test {

inline constexpr const char* kLayerName = "VK_LAYER_FENCEPOST_sync";

// Keys as in the settings file, without the layer's prefix: {"provoke", "hard"}.
using Settings = std::vector<std::pair<std::string, std::string>>;

// While it lives, the loader sees only the simulated GPU and this build's layer, none of the user's settings apply, and
// the layer logs into a temporary directory. It changes the environment, so make it before starting threads.
class Sandbox {
  public:
    // A given `directory` is used as it is, and kept.
    explicit Sandbox(const Settings& settings = {}, std::string directory = {});
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;
    ~Sandbox();

    // The layer reads its settings when the first instance is created.
    void set(const Settings& settings);
    // Leaves the simulated GPU for the drivers that the user has.
    void use_system_driver();

    std::string path(const std::string& file = {}) const { return directory_ + "/" + file; }
    // Gives the path. "vk_layer_settings.txt" is the settings file.
    std::string write_file(const std::string& file, const std::string& contents) const;
    std::string read_file(const std::string& file) const;

    Log log() const { return read_log(path("log.jsonl")); }
    std::string text_log() const { return read_file("log.txt"); }
    // Only between runs of the layer.
    void clear_logs() const;

  private:
    std::string directory_;
    bool temporary_;
    std::vector<std::pair<std::string, std::string>> original_environment_;
};

}  // namespace fencepost::test
