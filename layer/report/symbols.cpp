#include "report/symbols.h"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "findings/strings.h"
#include "platform/process.h"
#include "report/debug_info.h"

namespace fencepost::platform {
namespace {

struct Mapping {
    std::string path;  // empty for the main program
    uintptr_t bias = 0;

    bool operator<(const Mapping& other) const { return std::tie(bias, path) < std::tie(other.bias, other.path); }
};

std::optional<Mapping> find_mapping(uintptr_t address) {
    struct Search {
        uintptr_t address;
        std::optional<Mapping> found;
    } search{address};
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* data) {
            auto& wanted = *static_cast<Search*>(data);
            for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
                if (segment.p_type == PT_LOAD && wanted.address - info->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
                    wanted.found = Mapping{info->dlpi_name, info->dlpi_addr};
                    return 1;
                }
            }
            return 0;
        },
        &search);
    return search.found;
}

bool is_loader_or_layer(const std::string& path) {
    if (path.empty()) return false;
    const std::string_view name = file_name_of(path);
    if (name.starts_with("libvulkan.so") || name.starts_with("libVkLayer_")) return true;
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return false;
    const bool is_layer = dlsym(library, "vkNegotiateLoaderLayerInterfaceVersion") != nullptr;
    dlclose(library);
    return is_layer;
}

struct Module {
    explicit Module(const Mapping& mapping)
        : path(mapping.path), debug_info(mapping.path.empty() ? kOwnProgram : mapping.path) {
        std::error_code ignored;
        if (path.empty()) path = std::filesystem::read_symlink(kOwnProgram, ignored);
    }

    static constexpr const char* kOwnProgram = "/proc/self/exe";
    std::string path;
    DebugInfo debug_info;
    std::map<uint64_t, std::vector<StackFrame>> frames;  // by offset
};

struct Cache {
    uint64_t process = process_id();
    Cache* inherited = nullptr;
    std::mutex mutex;  // guards `modules`
    std::map<Mapping, Module> modules;
};

// A forked child starts again: another thread of its parent may have been halfway through the cache.
Cache& cache() {
    static std::atomic<Cache*> current = nullptr;
    Cache* seen = current;
    if (seen != nullptr && seen->process == process_id()) return *seen;
    auto fresh = std::make_unique<Cache>();
    fresh->inherited = seen;
    return current.compare_exchange_strong(seen, fresh.get()) ? *fresh.release() : *seen;
}

std::vector<StackFrame> frames_at(const Mapping& mapping, uint64_t offset) {
    // Before the lock: a thread that holds the dynamic linker's lock may be waiting for this one.
    DebugInfo::load_library();
    Cache& known = cache();
    const std::lock_guard lock(known.mutex);
    Module& module = known.modules.try_emplace(mapping, mapping).first->second;
    std::vector<StackFrame>& frames = module.frames[offset];
    if (frames.empty()) {
        frames = module.debug_info.frames_at(offset);
        for (StackFrame& frame : frames) {
            frame.module = module.path;
            frame.offset = offset;
        }
    }
    return frames;
}

}  // namespace

std::vector<StackFrame> resolve_stack(std::span<const uintptr_t> return_addresses) {
    std::vector<StackFrame> stack;
    for (const uintptr_t return_address : return_addresses) {
        if (return_address == 0) continue;
        // A return address may already belong to the next line; the byte before it is part of the call.
        const uintptr_t address = return_address - 1;
        const std::optional<Mapping> mapping = find_mapping(address);
        if (!mapping) {
            stack.push_back({.offset = address});
        } else if (!stack.empty() || !is_loader_or_layer(mapping->path)) {
            const std::vector<StackFrame> frames = frames_at(*mapping, address - mapping->bias);
            stack.insert(stack.end(), frames.begin(), frames.end());
        }
    }
    return stack;
}

}  // namespace fencepost::platform
