#include "report/debug_info.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace fencepost::platform {
namespace {

struct Libdw {
    void* library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);

#define FENCEPOST_IMPORT(name)                                        \
    decltype(&::name) name = /* NOLINT(bugprone-macro-parentheses) */ \
        library != nullptr ? reinterpret_cast<decltype(&::name)>(dlsym(library, #name)) : nullptr
    FENCEPOST_IMPORT(dwfl_begin);
    FENCEPOST_IMPORT(dwfl_end);
    FENCEPOST_IMPORT(dwfl_report_elf);
    FENCEPOST_IMPORT(dwfl_report_end);
    FENCEPOST_IMPORT(dwfl_build_id_find_debuginfo);
    FENCEPOST_IMPORT(dwfl_module_build_id);
    FENCEPOST_IMPORT(dwfl_module_getsymtab);
    FENCEPOST_IMPORT(dwfl_module_getsymtab_first_global);
    FENCEPOST_IMPORT(dwfl_module_getsym);
    FENCEPOST_IMPORT(dwelf_elf_gnu_build_id);
    FENCEPOST_IMPORT(elf_begin);
    FENCEPOST_IMPORT(elf_end);
    FENCEPOST_IMPORT(dwfl_module_addrname);
    FENCEPOST_IMPORT(dwfl_module_getdwarf);
    FENCEPOST_IMPORT(dwarf_get_units);
    FENCEPOST_IMPORT(dwarf_haspc);
    FENCEPOST_IMPORT(dwarf_child);
    FENCEPOST_IMPORT(dwarf_siblingof);
    FENCEPOST_IMPORT(dwarf_tag);
    FENCEPOST_IMPORT(dwarf_attr_integrate);
    FENCEPOST_IMPORT(dwarf_formstring);
    FENCEPOST_IMPORT(dwarf_formudata);
    FENCEPOST_IMPORT(dwarf_getsrc_die);
    FENCEPOST_IMPORT(dwarf_getsrcfiles);
    FENCEPOST_IMPORT(dwarf_filesrc);
    FENCEPOST_IMPORT(dwarf_linesrc);
    FENCEPOST_IMPORT(dwarf_lineno);
#undef FENCEPOST_IMPORT
};

// Loaded along with the layer, while this thread has the dynamic linker's lock anyway. At a finding, another thread may
// hold that lock and be waiting for this one.
const Libdw kLibdw;

const Libdw& dw() { return kLibdw; }

bool is_of_the_same_build(Dwfl_Module* module, int descriptor) {
    const unsigned char* wanted = nullptr;
    GElf_Addr unused = 0;
    const int wanted_size = std::max(dw().dwfl_module_build_id(module, &wanted, &unused), 0);
    Elf* file = dw().elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
    const void* found = nullptr;
    const bool same = dw().dwelf_elf_gnu_build_id(file, &found) == wanted_size &&
                      (wanted_size == 0 || std::memcmp(wanted, found, wanted_size) == 0);
    dw().elf_end(file);
    return same;
}

// libdw's standard search is not used: it ends by loading a debuginfod client and asking a server.
int find_local_debug_file(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base, const char* path,
                          const char* link, GElf_Word checksum, char** found) {
    if (path != nullptr && link != nullptr) {
        const std::filesystem::path directory = std::filesystem::path(path).parent_path();
        for (const std::filesystem::path& candidate : {directory / link, directory / ".debug" / link}) {
            const int descriptor = candidate != path ? open(candidate.c_str(), O_RDONLY | O_CLOEXEC) : -1;
            if (descriptor < 0) continue;
            if (is_of_the_same_build(module, descriptor)) {
                *found = strdup(candidate.c_str());
                return descriptor;
            }
            close(descriptor);
        }
    }
    return dw().dwfl_build_id_find_debuginfo(module, user_data, name, base, path, link, checksum, found);
}

// "ns::Type::method", without the parameters or a compiler's ".cold" and ".isra" suffixes.
std::string readable_name(const char* symbol) {
    if (symbol == nullptr) return {};
    std::string name = symbol;
    name.resize(std::min(name.find_first_of(".@"), name.size()));
    char* demangled = name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr;
    if (demangled == nullptr) return name;
    name = demangled;
    std::free(demangled);
    int depth = 0;
    for (size_t index = name.rfind(')') + 1; index-- > 0;) {
        if (name[index] == ')') ++depth;
        if (name[index] == '(' && --depth == 0) return name.substr(0, index);
    }
    return name;
}

const char* text_of(Dwarf_Die* entry, unsigned int attribute) {
    Dwarf_Attribute value;
    return dw().dwarf_formstring(dw().dwarf_attr_integrate(entry, attribute, &value));
}

Dwarf_Word number_of(Dwarf_Die* entry, unsigned int attribute) {
    Dwarf_Attribute value;
    Dwarf_Word number = 0;
    dw().dwarf_formudata(dw().dwarf_attr_integrate(entry, attribute, &value), &number);
    return number;
}

std::string source_path(Dwarf_Die* unit, const char* file) {
    if (file == nullptr) return {};
    const char* directory = text_of(unit, DW_AT_comp_dir);
    // A relative directory comes from a prefix map, and libdw has already put it in front.
    const bool anchored = directory != nullptr && *directory == '/';
    return (std::filesystem::path(anchored ? directory : "") / file).lexically_normal();
}

// Collects the inlined calls around `address`, innermost first, and last the function that holds them. It looks
// inside entries that do not cover the address too: a lambda's code is described inside the function that defines it.
bool find_scopes(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& scopes) {
    Dwarf_Die entry;
    for (int end = dw().dwarf_child(parent, &entry); end == 0; end = dw().dwarf_siblingof(&entry, &entry)) {
        const int tag = dw().dwarf_tag(&entry);
        const bool is_call = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_call && dw().dwarf_haspc(&entry, address) > 0) {
            find_scopes(&entry, address, scopes);
            scopes.push_back(entry);
            return true;
        }
        if (tag != DW_TAG_inlined_subroutine && find_scopes(&entry, address, scopes)) return true;
    }
    return false;
}

// `described` holds the functions: it is `unit` itself, or its other half under -gsplit-dwarf.
std::vector<StackFrame> frames_in_unit(Dwarf_Die* unit, Dwarf_Die* described, Dwarf_Addr address,
                                       const std::string& symbol) {
    StackFrame frame{symbol};
    if (Dwarf_Line* line = dw().dwarf_getsrc_die(unit, address)) {
        frame.file = source_path(unit, dw().dwarf_linesrc(line, nullptr, nullptr));
        dw().dwarf_lineno(line, &frame.line);
    }
    Dwarf_Files* files = nullptr;
    dw().dwarf_getsrcfiles(unit, &files, nullptr);
    std::vector<Dwarf_Die> scopes;
    find_scopes(described, address, scopes);

    std::vector<StackFrame> frames;
    for (Dwarf_Die& scope : scopes) {
        const bool inlined = dw().dwarf_tag(&scope) == DW_TAG_inlined_subroutine;
        frame.function = inlined ? "" : symbol;
        if (frame.function.empty()) frame.function = readable_name(text_of(&scope, DW_AT_linkage_name));
        if (frame.function.empty()) frame.function = readable_name(text_of(&scope, DW_AT_name));
        frames.push_back(frame);
        if (!inlined) break;
        frame.file = source_path(unit, dw().dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), nullptr, nullptr));
        frame.line = static_cast<int>(number_of(&scope, DW_AT_call_line));
    }
    if (frames.empty()) frames.push_back(frame);
    return frames;
}

}  // namespace

struct DebugInfo::Session {
    Dwfl* dwfl = nullptr;
    Dwfl_Module* module = nullptr;
};

DebugInfo::DebugInfo(const std::string& path) : session_(std::make_unique<Session>()) {
    static constexpr Dwfl_Callbacks kCallbacks{.find_debuginfo = find_local_debug_file};
    if (dw().library == nullptr) return;
    session_->dwfl = dw().dwfl_begin(&kCallbacks);
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (session_->dwfl == nullptr || descriptor < 0) return;
    std::error_code ignored;
    const std::string real_path = std::filesystem::canonical(path, ignored);
    session_->module = dw().dwfl_report_elf(session_->dwfl, path.c_str(), real_path.c_str(), descriptor, 0, true);
    if (session_->module == nullptr) close(descriptor);
    dw().dwfl_report_end(session_->dwfl, nullptr, nullptr);
}

DebugInfo::~DebugInfo() {
    if (session_->dwfl != nullptr) dw().dwfl_end(session_->dwfl);
}

std::string DebugInfo::build_id() {
    const unsigned char* bytes = nullptr;
    GElf_Addr unused = 0;
    const int size = session_->module != nullptr ? dw().dwfl_module_build_id(session_->module, &bytes, &unused) : 0;
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string id;
    for (int index = 0; index < size; ++index) id += {kDigits[bytes[index] >> 4], kDigits[bytes[index] & 15]};
    return id;
}

bool DebugInfo::exports(std::string_view wanted) {
    if (session_->module == nullptr) return false;
    const int count = dw().dwfl_module_getsymtab(session_->module);
    for (int index = std::max(dw().dwfl_module_getsymtab_first_global(session_->module), 0); index < count; ++index) {
        GElf_Sym symbol;
        const char* name = dw().dwfl_module_getsym(session_->module, index, &symbol, nullptr);
        if (name != nullptr && symbol.st_shndx != SHN_UNDEF && name == wanted) return true;
    }
    return false;
}

std::vector<StackFrame> DebugInfo::frames_at(uint64_t address) {
    if (session_->module == nullptr) return {StackFrame{}};
    const std::string symbol = readable_name(dw().dwfl_module_addrname(session_->module, address));
    Dwarf_Addr bias = 0;
    Dwarf* dwarf = dw().dwfl_module_getdwarf(session_->module, &bias);
    // Each unit is asked, because Clang writes no address index.
    Dwarf_CU* cursor = nullptr;
    Dwarf_Die unit;
    Dwarf_Die split;
    uint8_t type = 0;
    while (dwarf != nullptr && dw().dwarf_get_units(dwarf, cursor, &cursor, nullptr, &type, &unit, &split) == 0) {
        if (dw().dwarf_haspc(&unit, address - bias) <= 0) continue;
        const bool is_split = type == DW_UT_skeleton && split.addr != nullptr;
        return frames_in_unit(&unit, is_split ? &split : &unit, address - bias, symbol);
    }
    return {StackFrame{symbol}};
}

}  // namespace fencepost::platform
