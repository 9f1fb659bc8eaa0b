#include "layer_location.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "findings/strings.h"
#include "platform/host.h"
#include "platform/paths.h"
#include "settings/setting_table.h"

namespace fencepost::cli {

void prepend(const char* name, const std::string& entry, const char* separator, const char* if_unset) {
    std::string list = variable(name).value_or("");
    if (list.empty()) list = if_unset;
    const auto entries = split(list, separator);
    if (std::find(entries.begin(), entries.end(), entry) != entries.end()) return;
    set_variable(name, list.empty() ? entry : entry + separator + list);
}

InstalledLayer find_layer() {
    const std::filesystem::path layers = own_program().parent_path().parent_path() / "share/vulkan";
    const std::filesystem::path as_explicit = layers / "explicit_layer.d" / kManifestName;
    const std::filesystem::path as_implicit = layers / "implicit_layer.d" / kManifestName;
    if (std::filesystem::exists(as_explicit)) return {as_explicit, false};
    if (std::filesystem::exists(as_implicit)) return {as_implicit, true};
    throw std::runtime_error("cannot find the layer: there is no " + platform::text_of(as_explicit));
}

std::unique_ptr<RunRegistration> enable_layer() {
    const InstalledLayer layer = find_layer();
    const std::string entry = search_entry(layer.manifest);
    if (entry.find(list_separator()) != std::string::npos) {
        throw std::runtime_error(
            fmt::format("the Vulkan loader cannot search {}, because of the '{}' in it", entry, list_separator()));
    }
    if (layer.is_implicit) {
        const SearchList list = implicit_search_list(layer.manifest);
        prepend(list.variable, list.entry, list_separator(), list.if_unset);
        if (!variable("VK_IMPLICIT_LAYER_PATH").value_or("").empty()) prepend("VK_IMPLICIT_LAYER_PATH", entry);
        set_variable("FENCEPOST_ENABLE", "1");
    } else {
        // The loader ignores VK_ADD_LAYER_PATH while VK_LAYER_PATH is set.
        prepend(variable("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", entry);
        // First is nearest to the application, where the layer sees its call sites.
        prepend("VK_INSTANCE_LAYERS", kLayerName);
    }
    return register_for_run(layer);
}

}  // namespace fencepost::cli
