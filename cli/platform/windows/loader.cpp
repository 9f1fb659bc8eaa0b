#include "platform/loader.h"

#include <fmt/format.h>

#include "platform/host.h"
#include "platform/paths.h"
#include "platform/windows/layer_registry.h"
#include "platform/windows/registered_manifest.h"
#include "platform/windows/run_guard.h"
#include "platform/windows/run_lease.h"
#include "report_command.h"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;

bool is_for(const LayerEntry& entry, const InstalledLayer& layer) {
    const std::optional<fs::path> library = real_path(library_of(platform::path_of(entry.manifest)));
    return library && entry.is_implicit == layer.is_implicit && library == real_path(library_of(layer.manifest));
}

class LeasedEntry : public RunRegistration {
  public:
    LeasedEntry(const InstalledLayer& layer, const RegistryLock& held) {
        const fs::path copy = run_copy_of(layer.manifest);
        lease_ = take_lease(copy);
        try {
            add_entry({Scope::Machine, layer.is_implicit, copy_manifest(layer.manifest, copy)});
        } catch (...) {
            lease_.reset();
            sweep_ended_runs(held);
            throw;
        }
    }

    ~LeasedEntry() override {
        lease_.reset();
        try {
            sweep_ended_runs(RegistryLock());
        } catch (const std::exception& error) {
            warn(error.what());
        }
    }

  private:
    RunGuard guard_;  // first to come and last to go
    OwnedHandle lease_;
};

std::unique_ptr<RunRegistration> register_elevated_run(const InstalledLayer& layer) {
    const RegistryLock lock;
    sweep_ended_runs(lock);
    bool is_registered = false;
    for (const LayerEntry& entry : fencepost_entries(Scope::Machine)) {
        const fs::path manifest = platform::path_of(entry.manifest);
        if (!entry.is_enabled || !suits_the_registry(entry.manifest) || library_of(manifest).empty()) continue;
        if (is_for(entry, layer)) {
            is_registered |= !is_run_copy(manifest);
            continue;
        }
        warn(fmt::format("{} also lists {}, and the loader may take that copy of the layer. {}", entry.key(),
                         with_backslashes(library_of(manifest)),
                         is_run_copy(manifest) ? "Another run is using it." : "`fencepost unregister` removes it."));
    }
    return is_registered ? nullptr : std::make_unique<LeasedEntry>(layer, lock);
}

// Entries of runs are left to those runs. Returns how many it removed.
size_t remove_lasting_entries(Scope scope, const std::string& except = {}) {
    size_t count = 0;
    for (const LayerEntry& entry : fencepost_entries(scope)) {
        if (is_run_copy(platform::path_of(entry.manifest)) || entry.manifest == except) continue;
        remove_entry(entry);
        tell(fmt::format("removed {} from {}", entry.manifest, entry.key()));
        ++count;
    }
    return count;
}

void remove_lasting_copy(Scope scope) {
    DeleteFileW((folder_of_copies(scope) / kManifestName).c_str());
    RemoveDirectoryW(folder_of_copies(scope).c_str());  // if it is empty
}

// Gives the lock that the scope needs, if any.
std::unique_ptr<RegistryLock> begin_change(Scope scope) {
    if (scope == Scope::User) return nullptr;
    if (!is_elevated()) throw std::runtime_error("only an elevated console can change the layers in HKLM");
    auto lock = std::make_unique<RegistryLock>();
    sweep_ended_runs(*lock);
    return lock;
}

void register_layer(const InstalledLayer& layer, std::optional<Scope> chosen) {
    const Scope scope = chosen.value_or(is_elevated() ? Scope::Machine : Scope::User);
    if (!real_path(library_of(layer.manifest)))
        throw std::runtime_error("cannot find the DLL that " + with_backslashes(layer.manifest) + " should name");
    const auto lock = begin_change(scope);
    LayerEntry entry{scope, layer.is_implicit, with_backslashes(layer.manifest)};
    const bool needs_copy = !suits_the_registry(entry.manifest);
    if (needs_copy) entry.manifest = copy_manifest(layer.manifest, folder_of_copies(scope) / kManifestName);
    add_entry(entry);
    // The loader would take whichever copy it came to first.
    remove_lasting_entries(scope, entry.manifest);
    if (!needs_copy) remove_lasting_copy(scope);
    tell(fmt::format("registered {} in {}", entry.manifest, entry.key()));
    if (scope == Scope::User && is_elevated()) warn("elevated programs, as from this console, do not see that key");
}

void unregister_layer(std::optional<Scope> chosen) {
    size_t count = 0;
    for (const Scope scope : {Scope::User, Scope::Machine}) {
        if (chosen ? scope != *chosen : scope == Scope::Machine && fencepost_entries(scope).empty()) continue;
        const auto lock = begin_change(scope);
        count += remove_lasting_entries(scope);
        remove_lasting_copy(scope);
        remove_our_empty_keys(scope);
    }
    if (count == 0) tell("the layer was not registered");
}

}  // namespace

const char* list_separator() { return ";"; }

// The file itself: the loader lists a folder in the application's code page, and so fails on a name that is not ASCII.
std::string search_entry(const fs::path& manifest) { return with_backslashes(manifest); }

SearchList implicit_search_list(const fs::path& manifest) {
    return {"VK_ADD_IMPLICIT_LAYER_PATH", search_entry(manifest), ""};
}

std::unique_ptr<RunRegistration> register_for_run(const InstalledLayer& layer) try {
    return is_elevated() ? register_elevated_run(layer) : nullptr;
} catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("this process is elevated, so the Vulkan loader takes layers only from HKLM, and the layer could "
                    "not be listed there: {}. Use a console that is not elevated.",
                    error.what()));
}

std::optional<Registrar> registrar() { return Registrar{register_layer, unregister_layer}; }

}  // namespace fencepost::cli
