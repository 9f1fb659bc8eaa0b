#include "platform/windows/run_lease.h"

#include <fmt/format.h>

#include "findings/strings.h"
#include "platform/paths.h"
#include "platform/windows/layer_registry.h"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRunCopyPrefix = "VkLayer_fencepost.run-";

std::wstring lease_name(const fs::path& run_copy) { return L"Global\\" + run_copy.filename().native(); }

bool is_abandoned(const fs::path& manifest) {
    if (!is_run_copy(manifest)) return false;
    const std::wstring name = lease_name(manifest);
    const OwnedHandle lease = own(OpenEventW(SYNCHRONIZE, FALSE, name.c_str()));
    return !lease && GetLastError() == ERROR_FILE_NOT_FOUND;
}

}  // namespace

RegistryLock::RegistryLock() : mutex_(own(CreateMutexW(nullptr, FALSE, L"Global\\VkLayer_fencepost.registry"))) {
    constexpr DWORD kPatienceMs = 60'000;
    if (!mutex_) throw_windows_error(GetLastError(), "cannot lock the layer's registry entries");
    const DWORD woken = WaitForSingleObject(mutex_.get(), kPatienceMs);
    if (woken != WAIT_OBJECT_0 && woken != WAIT_ABANDONED)
        throw std::runtime_error("another process has held the layer's registry entries for a minute");
}

fs::path run_copy_of(const fs::path& manifest) {
    const uint64_t installation = stable_hash(lower_case(platform::text_of(manifest)));
    return folder_of_copies(Scope::Machine) / fmt::format("{}{:016x}.json", kRunCopyPrefix, installation);
}

bool is_run_copy(const fs::path& manifest) {
    return platform::text_of(manifest.filename()).starts_with(kRunCopyPrefix);
}

OwnedHandle take_lease(const fs::path& run_copy) {
    const std::wstring name = lease_name(run_copy);
    OwnedHandle lease = own(CreateEventW(nullptr, TRUE, FALSE, name.c_str()));
    if (!lease) throw_windows_error(GetLastError(), "cannot mark the run's registry entry as in use");
    return lease;
}

void sweep_ended_runs(const RegistryLock& /*held*/) {
    for (const LayerEntry& entry : fencepost_entries(Scope::Machine)) {
        if (is_abandoned(platform::path_of(entry.manifest))) remove_entry(entry);
    }
    remove_our_empty_keys(Scope::Machine);
    const fs::path folder = folder_of_copies(Scope::Machine);
    std::error_code error;
    for (fs::directory_iterator file(folder, error), end; !error && file != end; file.increment(error)) {
        if (is_abandoned(file->path())) DeleteFileW(file->path().c_str());
    }
    RemoveDirectoryW(folder.c_str());  // if it is empty
}

}  // namespace fencepost::cli
