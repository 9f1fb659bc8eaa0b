#include "report/symbols.h"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "findings/strings.h"
#include "platform/modules.h"
#include "platform/process.h"
#include "report/debug_info.h"

namespace fencepost::platform {
namespace {

struct Module {
    explicit Module(const LoadedModule& loaded) : path(loaded.path), debug_info(loaded.file) {
        const std::string_view name = file_name_of(path);
        is_loader_or_layer = loaded.is_loader() || name.starts_with("libVkLayer_") || name.starts_with("VkLayer_") ||
                             debug_info.exports("vkNegotiateLoaderLayerInterfaceVersion");
    }

    std::string path;
    DebugInfo debug_info;
    bool is_loader_or_layer = false;
    std::map<uint64_t, std::vector<StackFrame>> frames;  // by offset
};

struct Cache {
    uint64_t process = process_id();
    Cache* inherited = nullptr;
    Mutex mutex;  // guards `modules`
    std::map<LoadedModule, Module> modules;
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

void add_frames(const LoadedModule& loaded, uint64_t offset, std::vector<StackFrame>& stack) {
    Cache& known = cache();
    const std::lock_guard lock(known.mutex);
    Module& module = known.modules.try_emplace(loaded, loaded).first->second;
    if (stack.empty() && module.is_loader_or_layer) return;
    std::vector<StackFrame>& frames = module.frames[offset];
    if (frames.empty()) frames = module.debug_info.frames_at(offset);
    for (StackFrame& frame : frames.empty() ? std::vector{StackFrame{}} : frames) {
        frame.module = module.path;
        frame.offset = offset;
        if (frame.file.empty()) frame.build_id = module.debug_info.build_id();
        stack.push_back(std::move(frame));
    }
}

}  // namespace

std::vector<StackFrame> resolve_stack(std::span<const uintptr_t> return_addresses) {
    std::vector<StackFrame> stack;
    for (const uintptr_t return_address : return_addresses) {
        if (return_address == 0) continue;
        // A return address may already belong to the next line; the byte before it is part of the call.
        const uintptr_t address = return_address - 1;
        if (const auto loaded = module_at(address)) {
            add_frames(*loaded, address - loaded->bias, stack);
        } else {
            stack.push_back({.offset = address});
        }
    }
    return stack;
}

}  // namespace fencepost::platform
