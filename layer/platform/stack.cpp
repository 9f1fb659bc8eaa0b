#include "platform/stack.h"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace fencepost {
namespace {

constexpr size_t kMostFrames = 64;

// Calls `visit` with each return address until it returns false.
template <typename Visit>
void unwind(Visit visit) {
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* state) {
            const uintptr_t address = _Unwind_GetIP(context);
            return address != 0 && (*static_cast<Visit*>(state))(address) ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        &visit);
}

template <typename Visit>
void for_each_code_segment(Visit visit) {
    dl_iterate_phdr(
        [](dl_phdr_info* module, size_t, void* state) {
            const std::string_view path = module->dlpi_name;
            for (int i = 0; i < module->dlpi_phnum; ++i) {
                const auto& segment = module->dlpi_phdr[i];
                if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
                const uintptr_t begin = module->dlpi_addr + segment.p_vaddr;
                (*static_cast<Visit*>(state))(path.substr(path.rfind('/') + 1), begin, begin + segment.p_memsz);
            }
            return 0;
        },
        &visit);
}

}  // namespace

std::vector<uintptr_t> stack_from(uintptr_t site) {
    std::array<uintptr_t, kMostFrames> frames{site};
    size_t count = 0;
    unwind([&](uintptr_t address) {
        if (count > 0 || address == site) frames[count++] = address;
        return count < frames.size();
    });
    return {frames.begin(), frames.begin() + std::max<size_t>(count, 1)};
}

CallersAbove CallersAbove::discover() {
    std::vector<uintptr_t> stack;
    stack.reserve(kMostFrames);
    unwind([&](uintptr_t address) {
        stack.push_back(address);
        return stack.size() < kMostFrames;
    });

    // Whatever lies between this layer's frames and the loader's is a layer, whatever its file is called.
    struct Segment {
        Range range;
        bool loader;
        size_t first_frame;
    };
    std::array<Segment, kMostFrames> segments{};
    size_t count = 0;
    for_each_code_segment([&](std::string_view file, uintptr_t begin, uintptr_t end) {
        const auto frame = std::ranges::find_if(stack, [&](uintptr_t at) { return at >= begin && at < end; });
        if (frame == stack.end()) return;
        segments[count++] = {
            {begin, end}, file.starts_with("libvulkan.so"), static_cast<size_t>(frame - stack.begin())};
    });

    CallersAbove callers;
    const auto* loader = std::ranges::find_if(segments, &Segment::loader);
    for (size_t i = 0; loader != segments.end() && i < count; ++i) {
        if (segments[i].first_frame == 0 || segments[i].first_frame > loader->first_frame) continue;
        callers.code_.push_back(segments[i].range);
        callers.include_a_layer_ |= !segments[i].loader;
    }
    return callers;
}

bool CallersAbove::contain(uintptr_t address) const {
    return std::ranges::any_of(code_,
                               [&](const Range& range) { return address >= range.begin && address < range.end; });
}

uintptr_t CallersAbove::application_site(uintptr_t site) const {
    if (!contain(site)) return site;
    uintptr_t found = site;
    bool reached_site = false;
    unwind([&](uintptr_t address) {
        reached_site |= address == site;
        if (!reached_site || contain(address)) return true;
        found = address;
        return false;
    });
    return found;
}

}  // namespace fencepost
