#include "symbol_files.h"

#include <filesystem>

#include "logged_paths.h"
#include "platform/paths.h"

namespace fencepost::cli {

namespace fs = std::filesystem;

SymbolFiles::SymbolFiles(const std::vector<std::string>& directories) {
    for (const std::string& directory : directories) {
        for (const auto& entry : fs::recursive_directory_iterator(platform::path_of(directory),
                                                                  fs::directory_options::skip_permission_denied)) {
            if (std::error_code ignored; !entry.is_regular_file(ignored)) continue;
            const std::string path = platform::text_of(entry.path());
            const std::string id = platform::DebugInfo(path).build_id();
            if (!id.empty()) files_.emplace(id, File{path});
        }
    }
}

// The stripped binary may lie beside its debug file, with the same build id.
std::vector<StackFrame> SymbolFiles::look_up(const StackFrame& frame) {
    std::vector<StackFrame> best;
    for (auto [each, end] = files_.equal_range(frame.build_id); each != end; ++each) {
        File& file = each->second;
        if (!file.opened) file.opened = std::make_unique<platform::DebugInfo>(file.path);
        std::vector<StackFrame> frames = file.opened->frames_at(frame.offset);
        if (frames.empty()) continue;
        if (!frames.front().file.empty()) return frames;
        if (frame.function.empty() && !frames.front().function.empty()) best = std::move(frames);
    }
    return best;
}

void SymbolFiles::complete(std::vector<StackFrame>& stack) {
    std::vector<StackFrame> whole;
    for (const StackFrame& frame : stack) {
        std::vector<StackFrame> found = frame.file.empty() ? look_up(frame) : std::vector<StackFrame>();
        if (found.empty()) whole.push_back(frame);
        frames_completed_ += found.size();
        for (StackFrame& each : found) {
            each.module = frame.module;
            each.offset = frame.offset;
            whole.push_back(std::move(each));
        }
    }
    stack = std::move(whole);
}

void SymbolFiles::complete(Finding& finding) {
    for_each_stack(finding, [this](std::vector<StackFrame>& stack) { complete(stack); });
}

}  // namespace fencepost::cli
