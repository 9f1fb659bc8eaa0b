#include "report/debug_info.h"

#include <fmt/format.h>
#include <windows.h>
// It needs windows.h.
#include <dbghelp.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "platform/clock.h"
#include "platform/paths.h"
#include "platform/windows/system.h"
#include "platform/windows/wide_text.h"

namespace fencepost::platform {
namespace {

// MinGW's header lacks these.
using SymAddrIncludeInlineTrace = DWORD WINAPI(HANDLE, DWORD64);
using SymQueryInlineTrace = BOOL WINAPI(HANDLE, DWORD64, DWORD, DWORD64, DWORD64, DWORD*, DWORD*);
using SymFromInlineContextW = BOOL WINAPI(HANDLE, DWORD64, ULONG, DWORD64*, SYMBOL_INFOW*);
using SymGetLineFromInlineContextW = BOOL WINAPI(HANDLE, DWORD64, ULONG, DWORD64, DWORD*, IMAGEHLP_LINEW64*);

// The system's copy: an application may ship an older one. The functions that only read headers are linked to as usual,
// so that at exit dbghelp is shut down after the layer, which may still have findings.
struct DbgHelp {
    static std::wstring load() {
        std::array<wchar_t, MAX_PATH> directory{};
        GetSystemDirectoryW(directory.data(), directory.size());
        std::wstring path = std::wstring(directory.data()) + L"\\dbghelp.dll";
        LoadLibraryW(path.c_str());
        return path;
    }
    std::wstring library = load();

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FENCEPOST_IMPORT(name) decltype(&::name) name = function_in<decltype(::name)>(library.c_str(), #name)
    FENCEPOST_IMPORT(SymGetOptions);
    FENCEPOST_IMPORT(SymSetOptions);
    FENCEPOST_IMPORT(SymInitializeW);
    FENCEPOST_IMPORT(SymCleanup);
    FENCEPOST_IMPORT(SymLoadModuleExW);
    FENCEPOST_IMPORT(SymFromAddrW);
    FENCEPOST_IMPORT(SymGetLineFromAddrW64);
#undef FENCEPOST_IMPORT
#define FENCEPOST_IMPORT(name) platform::name* name = function_in<platform::name>(library.c_str(), #name)
    FENCEPOST_IMPORT(SymAddrIncludeInlineTrace);
    FENCEPOST_IMPORT(SymQueryInlineTrace);
    FENCEPOST_IMPORT(SymFromInlineContextW);
    FENCEPOST_IMPORT(SymGetLineFromInlineContextW);
#undef FENCEPOST_IMPORT
};

// Loaded along with the layer, while this thread has the loader's lock anyway. At a finding, another thread may hold
// that lock and be waiting for this one.
const DbgHelp& kHelp = *new DbgHelp;

constexpr DWORD64 kBase = DWORD64{1} << 32;  // where dbghelp is told that each binary lies

// Set if a thread was ended inside dbghelp, which then cannot be trusted.
constinit bool is_in_use = false;

extern "C" LONG NTAPI LdrLockLoaderLock(ULONG flags, ULONG* outcome, ULONG_PTR* cookie);
extern "C" LONG NTAPI LdrUnlockLoaderLock(ULONG flags, ULONG_PTR cookie);

// Starting a session takes the loader's lock, and a DllMain that holds it may be waiting for this thread. Such a holder
// is waited for once.
bool loader_lock_opens() {
    constexpr ULONG kOnlyTry = 2;
    constexpr ULONG kTaken = 1;
    static constinit bool opened = true;
    const Nanoseconds deadline = precise_now() + std::chrono::milliseconds(opened ? 500 : 0);
    for (;; nap(std::chrono::milliseconds(1))) {
        ULONG outcome = 0;
        ULONG_PTR cookie = 0;
        opened = LdrLockLoaderLock(kOnlyTry, &outcome, &cookie) == 0 && outcome == kTaken;
        if (opened) LdrUnlockLoaderLock(0, cookie);
        if (opened || precise_now() >= deadline) return opened;
    }
}

// The options are the whole process's, so the application's are put back. These read local files only, and show no
// window.
class Options {
  public:
    Options() : before_(kHelp.SymGetOptions()) {
        is_in_use = true;
        kHelp.SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_IGNORE_NT_SYMPATH |
                            SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
    }
    ~Options() {
        kHelp.SymSetOptions(before_);
        is_in_use = false;
    }
    Options(const Options&) = delete;
    Options& operator=(const Options&) = delete;

  private:
    DWORD before_;
};

struct Symbol : SYMBOL_INFOW {
    Symbol() : SYMBOL_INFOW{.SizeOfStruct = sizeof(SYMBOL_INFOW), .MaxNameLen = MAX_SYM_NAME} {}

    // As the other system spells it, so that one suppression serves both.
    std::string readable_name() const {
        constexpr std::string_view kAnonymous = "`anonymous namespace'";
        std::string name = narrow(static_cast<const wchar_t*>(Name));
        for (size_t at = 0; (at = name.find(kAnonymous, at)) != std::string::npos;)
            name.replace(at, kAnonymous.size(), "(anonymous namespace)");
        return name;
    }

    std::array<wchar_t, MAX_SYM_NAME + 4> rest_of_name{};
};

void set_place(StackFrame& frame, const IMAGEHLP_LINEW64& line) {
    frame.file = text_of(std::filesystem::path(line.FileName).lexically_normal());
    frame.line = static_cast<int>(line.LineNumber);
}

struct ViewCloser {
    void operator()(void* view) const { UnmapViewOfFile(view); }
};

}  // namespace

struct DebugInfo::Session {
    // Empty unless all of it lies in the image.
    template <typename T>
    std::span<const T> array_at(uint64_t offset, size_t count) const {
        const bool fits = image && offset + count * sizeof(T) <= ImageNtHeader(image.get())->OptionalHeader.SizeOfImage;
        return fits ? std::span(reinterpret_cast<const T*>(static_cast<std::byte*>(image.get()) + offset), count)
                    : std::span<const T>();
    }

    template <typename T>
    std::span<const T> directory(USHORT index) const {
        ULONG size = 0;
        const void* first = image ? ImageDirectoryEntryToData(image.get(), TRUE, index, &size) : nullptr;
        if (first == nullptr) return {};
        return array_at<T>(static_cast<const std::byte*>(first) - static_cast<std::byte*>(image.get()),
                           size / sizeof(T));
    }

    // Without a PDB, dbghelp offers the export before the address, however far away.
    bool may_span(uint64_t start, uint64_t address) const {
        const auto functions = directory<RUNTIME_FUNCTION>(IMAGE_DIRECTORY_ENTRY_EXCEPTION);
        const auto after = std::ranges::upper_bound(functions, address, {}, &RUNTIME_FUNCTION::BeginAddress);
        return after == functions.begin() || after[-1].BeginAddress <= start;
    }

    // dbghelp takes any unique value for a process.
    HANDLE process() { return this; }

    std::filesystem::path path;
    std::unique_ptr<void, ViewCloser> image;
    bool is_loaded = false;  // in dbghelp, which waits for the first address
};

DebugInfo::DebugInfo(const std::string& path) : session_(std::make_unique<Session>()) {
    if (kHelp.SymQueryInlineTrace == nullptr) return;
    session_->path = path_of(path).make_preferred();
    const HANDLE opened = CreateFileW(session_->path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                      nullptr, OPEN_EXISTING, 0, nullptr);
    if (opened == INVALID_HANDLE_VALUE) return;
    const OwnedHandle file(opened);
    const OwnedHandle section(
        CreateFileMappingW(file.get(), nullptr, PAGE_READONLY | SEC_IMAGE_NO_EXECUTE, 0, 0, nullptr));
    if (section) session_->image.reset(MapViewOfFile(section.get(), FILE_MAP_READ, 0, 0, 0));
}

DebugInfo::~DebugInfo() {
    if (session_->is_loaded) kHelp.SymCleanup(session_->process());
}

// The PDB's GUID and age, as a symbol server spells them.
std::string DebugInfo::build_id() {
    struct PdbRecord {
        std::array<char, 4> kind;
        GUID guid;
        DWORD age;
    };
    for (const auto& entry : session_->directory<IMAGE_DEBUG_DIRECTORY>(IMAGE_DIRECTORY_ENTRY_DEBUG)) {
        for (const auto& [kind, guid, age] : session_->array_at<PdbRecord>(entry.AddressOfRawData, 1)) {
            if (entry.Type == IMAGE_DEBUG_TYPE_CODEVIEW && kind == std::array{'R', 'S', 'D', 'S'})
                return fmt::format("{:08x}{:04x}{:04x}{:02x}{:x}", guid.Data1, guid.Data2, guid.Data3,
                                   fmt::join(guid.Data4, ""), age);
        }
    }
    return {};
}

bool DebugInfo::exports(std::string_view symbol) {
    const auto tables = session_->directory<IMAGE_EXPORT_DIRECTORY>(IMAGE_DIRECTORY_ENTRY_EXPORT);
    if (tables.empty()) return false;
    return std::ranges::any_of(session_->array_at<DWORD>(tables[0].AddressOfNames, tables[0].NumberOfNames),
                               [&](DWORD offset) {
                                   const auto name = session_->array_at<char>(offset, symbol.size() + 1);
                                   return !name.empty() && name.back() == '\0' && symbol == name.data();
                               });
}

std::vector<StackFrame> DebugInfo::frames_at(uint64_t address) {
    if (!session_->image || is_in_use) return {StackFrame{}};
    if (!session_->is_loaded && !loader_lock_opens()) return {};
    const Options options;
    const HANDLE process = session_->process();
    if (!std::exchange(session_->is_loaded, true)) {
        kHelp.SymInitializeW(process, session_->path.parent_path().c_str(), FALSE);
        kHelp.SymLoadModuleExW(process, nullptr, session_->path.c_str(), nullptr, kBase, 0, nullptr, 0);
    }
    const DWORD64 at = kBase + address;
    const auto symbol = std::make_unique<Symbol>();
    IMAGEHLP_LINEW64 line{.SizeOfStruct = sizeof line};
    DWORD64 from_symbol = 0;
    DWORD from_line = 0;

    std::vector<StackFrame> frames;
    DWORD context = 0;
    DWORD first_index = 0;
    const DWORD inlined = kHelp.SymAddrIncludeInlineTrace(process, at);
    if (inlined != 0 && kHelp.SymQueryInlineTrace(process, at, 0, at, at, &context, &first_index) != 0) {
        for (DWORD index = 0; index < inlined; ++index, ++context) {
            StackFrame& frame = frames.emplace_back();
            if (kHelp.SymFromInlineContextW(process, at, context, &from_symbol, symbol.get()) != 0)
                frame.function = symbol->readable_name();
            if (kHelp.SymGetLineFromInlineContextW(process, at, context, 0, &from_line, &line) != 0)
                set_place(frame, line);
        }
    }
    StackFrame& outermost = frames.emplace_back();
    if (kHelp.SymGetLineFromAddrW64(process, at, &from_line, &line) != 0) set_place(outermost, line);
    if (kHelp.SymFromAddrW(process, at, &from_symbol, symbol.get()) != 0 &&
        (!outermost.file.empty() || session_->may_span(symbol->Address - kBase, address)))
        outermost.function = symbol->readable_name();
    return frames;
}

}  // namespace fencepost::platform
