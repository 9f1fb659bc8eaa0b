#include "platform/loader.h"

namespace fencepost::cli {

const char* list_separator() { return ":"; }

std::string search_entry(const std::filesystem::path& manifest) { return manifest.parent_path(); }

SearchList implicit_search_list(const std::filesystem::path& manifest) {
    return {"XDG_DATA_DIRS", manifest.parent_path().parent_path().parent_path(), "/usr/local/share:/usr/share"};
}

std::unique_ptr<RunRegistration> register_for_run(const InstalledLayer& /*layer*/) { return nullptr; }

std::optional<Registrar> registrar() { return std::nullopt; }

}  // namespace fencepost::cli
