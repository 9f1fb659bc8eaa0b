#include "platform/page_faults.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <string_view>
#include <utility>

#include "platform/clock.h"
#include "platform/stack_walk.h"

namespace fencepost::platform {
namespace {

#if defined(__x86_64__)
constexpr bool kIsSupported = true;
constexpr greg_t kStepFlag = 0x100;
constexpr greg_t kFaultOfStore = 0x2;

// A return address is looked up by the byte before it.
Registers registers_of(const ucontext_t& context) {
    const greg_t* saved = context.uc_mcontext.gregs;
    return {static_cast<uintptr_t>(saved[REG_RIP]) + 1, static_cast<uintptr_t>(saved[REG_RSP]),
            reinterpret_cast<uintptr_t>(&saved[REG_RBP])};
}
bool is_of_store(const ucontext_t& context) { return (context.uc_mcontext.gregs[REG_ERR] & kFaultOfStore) != 0; }
void set_stepping(ucontext_t& context, bool on) {
    greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
    flags = on ? flags | kStepFlag : flags & ~kStepFlag;
}
#else
constexpr bool kIsSupported = false;

Registers registers_of(const ucontext_t&) { return {}; }
bool is_of_store(const ucontext_t&) { return false; }
void set_stepping(ucontext_t&, bool) {}
#endif

// A handler that the program installs over the layer's may pass signals back to the one that it replaced. So each
// handler of the program gets its own entry in front of it, which leads to that handler alone, and no chain loops.
constexpr size_t kEntries = 32;
constexpr size_t kRoomToUnwind = 6 << 10;

using Action = struct sigaction;
using Entry = void (*)(int, siginfo_t*, void*);

struct Chain {
    std::array<Action, kEntries> behind{};
    std::array<std::atomic<bool>, kEntries> has_run{};  // for SA_RESETHAND
    size_t used = 0;
};
constinit Chain fault_chain;
constinit Chain step_chain;
constinit std::atomic<const FaultHandlers*> handlers{nullptr};
constinit thread_local bool has_stepped [[gnu::tls_model("initial-exec")]] = false;

Chain& chain_of(int signal) { return signal == SIGSEGV ? fault_chain : step_chain; }

// Does what the kernel would have done without the layer.
void pass_on(size_t entry, int signal, siginfo_t* info, ucontext_t* context) {
    Chain& chain = chain_of(signal);
    const Action& action = chain.behind[entry];
    const bool was_sent = info->si_code <= 0;
    if (action.sa_handler == SIG_IGN && was_sent) return;
    const bool is_spent = (action.sa_flags & SA_RESETHAND) != 0 && chain.has_run[entry].exchange(true);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || is_spent) {
        const Action by_default{};
        sigaction(signal, &by_default, nullptr);
        // A fault comes again by itself, and then with its own address.
        if (was_sent || signal != SIGSEGV || info->si_code == SI_KERNEL) raise(signal);
        return;
    }
    sigset_t blocked = action.sa_mask;
    for (int each = 1; each < NSIG; ++each) {
        if (sigismember(&context->uc_sigmask, each) == 1) sigaddset(&blocked, each);
    }
    if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&blocked, signal);
    pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
    (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context) : action.sa_handler(signal);
}

void handle(size_t entry, int signal, siginfo_t* info, ucontext_t* context) {
    const int error = errno;
    bool is_ours = false;
    if (signal == SIGSEGV) {
        is_ours = info->si_code == SEGV_ACCERR &&
                  handlers.load()->on_fault(Fault(reinterpret_cast<uintptr_t>(info->si_addr), context));
    } else if (info->si_code == TRAP_TRACE && has_stepped) {
        is_ours = true;
        set_stepping(*context, false);
        handlers.load()->after_step();
    }
    errno = error;
    if (!is_ours) pass_on(entry, signal, info, context);
}

template <size_t... Numbers>
constexpr std::array<Entry, kEntries> make_entries(std::index_sequence<Numbers...>) {
    return {[](int signal, siginfo_t* info, void* context) {
        // Some handlers pass a signal back without its details.
        if (info != nullptr && context != nullptr)
            return handle(Numbers, signal, info, static_cast<ucontext_t*>(context));
        siginfo_t unknown{};
        ucontext_t nowhere{};
        pass_on(Numbers, signal, &unknown, &nowhere);
    }...};
}
constexpr std::array<Entry, kEntries> kEntryOf = make_entries(std::make_index_sequence<kEntries>());

bool is_ours(const Action& action) {
    return (action.sa_flags & SA_SIGINFO) != 0 && std::ranges::find(kEntryOf, action.sa_sigaction) != kEntryOf.end();
}

bool get_in_front(int signal) {
    Action current{};
    if (sigaction(signal, nullptr, &current) != 0) return false;
    if (is_ours(current)) return true;
    // A program that puts back what `signal` gave it drops the flags.
    size_t entry = std::ranges::find(kEntryOf, current.sa_sigaction) - kEntryOf.begin();
    Chain& chain = chain_of(signal);
    if (entry == kEntries) {
        const auto used = std::span(chain.behind).first(chain.used);
        const auto is_same = [&](const Action& each) {
            return each.sa_handler == current.sa_handler && each.sa_flags == current.sa_flags;
        };
        entry = std::ranges::find_if(used, is_same) - used.begin();
        if (entry == kEntries) return false;
        if (entry == chain.used) chain.behind[chain.used++] = current;
        chain.has_run[entry] = false;
    }
    Action ours{};
    ours.sa_sigaction = kEntryOf[entry];
    ours.sa_flags = SA_SIGINFO | (chain.behind[entry].sa_flags & (SA_ONSTACK | SA_RESTART));
    sigfillset(&ours.sa_mask);
    return sigaction(signal, &ours, nullptr) == 0;
}

// A debugger keeps the signal of a step for itself. The calls are raw, since `open` is a cancellation point.
bool is_debugged() {
    constexpr Nanoseconds kShelfLife = std::chrono::milliseconds(50);
    static constinit std::atomic<int64_t> good_until{0};
    static constinit std::atomic<bool> answer{false};
    const Nanoseconds now = coarse_now();
    if (now.count() < good_until) return answer;
    std::array<char, 512> status{};
    const long file = syscall(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        syscall(SYS_read, file, status.data(), status.size() - 1);
        syscall(SYS_close, file);
    }
    answer = std::string_view(status.data()).find("TracerPid:\t0\n") == std::string_view::npos;
    good_until = (now + kShelfLife).count();
    return answer;
}

}  // namespace

bool protect_pages(uintptr_t address, size_t size, PageAccess allowed) {
    static constexpr std::array kProtections{PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    return syscall(SYS_mprotect, address, size, kProtections[static_cast<size_t>(allowed)]) == 0;
}

uintptr_t map_again(uintptr_t address, size_t size) {
    const long again = syscall(SYS_mremap, address, 0UL, size, MREMAP_MAYMOVE);
    return again != -1 ? static_cast<uintptr_t>(again) : 0;
}

void unmap_pages(uintptr_t address, size_t size) { munmap(reinterpret_cast<void*>(address), size); }

Fault::Fault(uintptr_t its_address, void* context)
    : address(its_address), is_store(is_of_store(*static_cast<ucontext_t*>(context))), context_(context) {}

void Fault::describe(Culprit& culprit) const {
    const auto& context = *static_cast<ucontext_t*>(context_);
    culprit.thread_id = syscall(SYS_gettid);
    syscall(SYS_prctl, PR_GET_NAME, culprit.thread_name.data());
    // A walk of another thread allocates nothing, as a signal handler needs.
    StackWalk walk(registers_of(context), StackWalk::Owner::AnotherThread);
    culprit.stack[0] = walk.return_address();
    culprit.depth = 1;
    // This may be a small alternate stack of the program's.
    const uintptr_t room =
        reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<uintptr_t>(context.uc_stack.ss_sp);
    while (room >= kRoomToUnwind && culprit.depth < culprit.stack.size() && walk.step())
        culprit.stack[culprit.depth++] = walk.return_address();
}

bool Fault::step() const {
    auto& context = *static_cast<ucontext_t*>(context_);
    Action current{};
    if (sigismember(&context.uc_sigmask, SIGTRAP) != 0 || sigaction(SIGTRAP, nullptr, &current) != 0 ||
        !is_ours(current) || is_debugged())
        return false;
    has_stepped = true;
    set_stepping(context, true);
    return true;
}

bool catch_faults(const FaultHandlers& its_handlers) {
    if (!kIsSupported) return false;
    // The search for unwind tables sets itself up on first use, which a signal handler must not do.
    if (handlers.exchange(&its_handlers) == nullptr) unwind_rule_at(reinterpret_cast<uintptr_t>(&catch_faults));
    return get_in_front(SIGSEGV) && get_in_front(SIGTRAP);
}

}  // namespace fencepost::platform
