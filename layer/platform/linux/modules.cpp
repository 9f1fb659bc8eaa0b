#include "platform/modules.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "platform/foreign_memory.h"

namespace fencepost::platform {
namespace {

std::optional<std::string> read_text(const char* from) {
    std::string text;
    // An aligned piece lies in one page.
    std::array<char, 256> piece{};
    while (true) {
        const size_t size = piece.size() - reinterpret_cast<uintptr_t>(from) % piece.size();
        if (!read_if_accessible(piece.data(), from, size)) return std::nullopt;
        const size_t length = strnlen(piece.data(), size);
        text.append(piece.data(), length);
        if (length < size) return text;
        from += size;
    }
}

bool is_named(std::string_view path, std::string_view start) {
    return path.substr(path.rfind('/') + 1).starts_with(start);
}

}  // namespace

const bool kLoaderMakesTailCalls = true;

bool LoadedModule::is_loader() const { return is_named(path, "libvulkan.so"); }

bool LoadedModule::is_c_runtime() const {
    return is_named(path, "libc.so") || is_named(path, "libasan.so") || is_named(path, "libtsan.so");
}

std::optional<LoadedModule> module_at(uintptr_t address) {
    dl_find_object found{};
    if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return std::nullopt;
    // Another thread may be unloading it, so its record is read with care and believed only if it is still there.
    link_map record{};
    if (!read_if_accessible(&record, found.dlfo_link_map, sizeof record)) return std::nullopt;
    std::optional<std::string> path = read_text(record.l_name);
    dl_find_object again{};
    if (!path || _dl_find_object(reinterpret_cast<void*>(address), &again) != 0 ||
        again.dlfo_link_map != found.dlfo_link_map)
        return std::nullopt;
    constexpr const char* kOwnProgram = "/proc/self/exe";
    std::string file = path->empty() ? kOwnProgram : *path;
    if (std::error_code ignored; path->empty()) path = std::filesystem::read_symlink(kOwnProgram, ignored);
    return LoadedModule{std::move(*path), std::move(file), record.l_addr,
                        reinterpret_cast<uintptr_t>(found.dlfo_map_start),
                        reinterpret_cast<uintptr_t>(found.dlfo_map_end)};
}

}  // namespace fencepost::platform
