// How this system's Vulkan loader is told where a layer is.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace fencepost::cli {

inline constexpr const char* kManifestName = "VkLayer_fencepost.json";

struct InstalledLayer {
    std::filesystem::path manifest;
    bool is_implicit = false;
};

// Between the entries of the loader's variables.
const char* list_separator();

// What VK_ADD_LAYER_PATH and its kin must hold for the loader to find this manifest.
std::string search_entry(const std::filesystem::path& manifest);

struct SearchList {
    const char* variable;
    std::string entry;
    const char* if_unset;
};

// Where an implicit layer is added to those that the loader finds by itself.
SearchList implicit_search_list(const std::filesystem::path& manifest);

class RunRegistration {
  public:
    virtual ~RunRegistration() = default;
};

// Where the loader would ignore the environment, registers the layer for as long as the result lives.
std::unique_ptr<RunRegistration> register_for_run(const InstalledLayer& layer);

enum class Scope : uint8_t { User, Machine };

// `fencepost register` and `unregister`. Without a scope, they take what suits this process's rights.
struct Registrar {
    void (*add)(const InstalledLayer& layer, std::optional<Scope> scope);
    void (*remove)(std::optional<Scope> scope);
};

// Nothing on a system that has no registry, where installing the manifest is all that it takes.
std::optional<Registrar> registrar();

}  // namespace fencepost::cli
