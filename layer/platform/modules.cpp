#include "platform/modules.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cstring>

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

}  // namespace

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
    return LoadedModule{std::move(*path), record.l_addr, reinterpret_cast<uintptr_t>(found.dlfo_map_start),
                        reinterpret_cast<uintptr_t>(found.dlfo_map_end)};
}

}  // namespace fencepost::platform
