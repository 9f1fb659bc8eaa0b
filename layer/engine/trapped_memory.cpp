#include "engine/trapped_memory.h"
#include "platform/compiler.h"

namespace fencepost::engine {

// Where a mapping lies. The handler reads this with no lock, so that a fault of the program's own never waits.
struct TrappedMemory::Slot {
    bool holds(uintptr_t address) const { return address < end.load() && address >= begin.load(); }

    std::atomic<uintptr_t> begin{0};
    std::atomic<uintptr_t> end{0};
    TrappedMemory* memory = nullptr;
};

namespace {

using platform::kPageBytes;
using rules::Watch;

// After this many innocent accesses a page stays open until its memory's watches next change.
constexpr uint32_t kMostSteps = 512;
// Each run splits a mapping in the kernel, and a process may have only about 65,000.
constexpr size_t kMostRuns = 8192;

struct Table {
    std::span<TrappedMemory::Slot> used() { return std::span(slots).first(count.load()); }

    std::array<TrappedMemory::Slot, 1 << 15> slots;
    std::atomic<size_t> count{0};
    Lock lock;  // guards what follows, and the slots' memories
    size_t runs = 0;
    uint64_t changes = 0;  // of any protection
};
constinit Table table;

struct ThreadState {
    bool has_lock = false;
    std::array<uintptr_t, 4> opened{};  // for the instruction that is being stepped
    uintptr_t retried = 0;
    uint64_t retried_at = 0;
};
constinit thread_local ThreadState own FENCEPOST_FAST_TLS;

// A forked child has no pending work, and may have lost the thread that held the lock.
void open_all_pages() {
    for (const TrappedMemory::Slot& slot : table.used()) {
        if (slot.end != 0)
            platform::protect_pages(slot.begin, slot.end - slot.begin, platform::PageAccess::ReadAndWrite);
    }
    table.lock.unlock();
}
bool open_all_pages_after_forks() noexcept {
    on_fork(nullptr, nullptr, open_all_pages);
    return true;
}
[[maybe_unused]] const bool kIsReadyForForks = open_all_pages_after_forks();

uint64_t page_of(uint64_t byte) { return byte & ~uint64_t{kPageBytes - 1}; }

}  // namespace

TrapsLocked::TrapsLocked() {
    own.has_lock = true;
    table.lock.lock();
}

TrapsLocked::~TrapsLocked() {
    table.lock.unlock();
    own.has_lock = false;
}

void TrappedMemory::Page::weigh_watches() {
    wanted = PageAccess::ReadAndWrite;
    for (const Watch& each : watches) {
        if (!each.bytes.empty()) wanted = std::min(wanted, each.writes ? PageAccess::None : PageAccess::Read);
    }
}

uintptr_t TrappedMemory::map(uintptr_t address, ByteRange bytes, bool needs_own) {
    // Otherwise the driver has put other allocations in the same pages.
    if ((address - bytes.begin) % kPageBytes != 0 || bytes.empty() || !platform::catch_faults(kHandlers)) return 0;
    const auto used = table.used();
    const size_t free = std::ranges::find(used, nullptr, &Slot::memory) - used.begin();
    if (free == table.slots.size()) return 0;
    const ByteRange pages{page_of(bytes.begin), page_of(bytes.end + kPageBytes - 1)};
    const uintptr_t first = needs_own ? platform::map_again(page_of(address), pages.size()) : page_of(address);
    if (first == 0) return 0;

    has_own_mapping_ = needs_own;
    mapped_ = pages;
    base_ = first - pages.begin;
    slot_ = &table.slots[free];
    slot_->memory = this;
    slot_->begin = first;
    slot_->end = first + pages.size();
    table.count = std::max(used.size(), free + 1);
    protect();
    return base_ + bytes.begin;
}

void TrappedMemory::unmap() {
    const auto is_protected = [](const auto& each) { return each.second.allowed != PageAccess::ReadAndWrite; };
    if (std::ranges::any_of(pages_, is_protected)) allow_all();
    forget_mapping();
}

void TrappedMemory::forget_mapping() {
    if (slot_ == nullptr) return;
    slot_->end = 0;
    slot_->memory = nullptr;
    slot_ = nullptr;
    table.runs -= std::exchange(runs_, 0);
    if (has_own_mapping_) platform::unmap_pages(base_ + mapped_.begin, mapped_.size());
}

void TrappedMemory::add(const Watch& watch) {
    const auto is_same = [&](const Watch& each) {
        return each.bytes == watch.bytes && each.buffer == watch.buffer && each.writes == watch.writes &&
               each.at.lane == watch.at.lane && each.at.tick <= watch.at.tick && each.certainty <= watch.certainty;
    };
    note_point(watch.at);
    for (uint64_t offset = page_of(watch.bytes.span.begin); offset < watch.bytes.span.end; offset += kPageBytes) {
        Page& page = pages_[offset];
        const auto latest = std::span(page.watches).last(std::min<size_t>(page.watches.size(), 16));
        const auto same = std::ranges::find_if(latest, is_same);
        (same != latest.end() ? *same : page.watches.emplace_back()) = watch;
        page.wanted = std::min(page.wanted, watch.writes ? PageAccess::None : PageAccess::Read);
    }
}

void TrappedMemory::note_point(Point at) {
    const auto known = std::ranges::find(earliest_, at.lane, &Point::lane);
    Point& earliest = known != earliest_.end() ? *known : earliest_.emplace_back(at);
    earliest.tick = std::min(earliest.tick, at.tick);
}

void TrappedMemory::protect() {
    table.runs -= std::exchange(runs_, 0);
    const bool can_protect = is_mapped() && has_watches() && platform::catch_faults(kHandlers);
    bool has_failed = false;
    for (auto first = pages_.lower_bound(mapped_.begin); is_mapped() && first != pages_.end();) {
        if (first->first >= mapped_.end) break;
        const PageAccess wanted = first->second.wanted;
        const bool has_room = can_protect && table.runs + runs_ < kMostRuns;
        const PageAccess allowed = has_room ? wanted : PageAccess::ReadAndWrite;
        runs_ += allowed != PageAccess::ReadAndWrite ? 1 : 0;
        const uint64_t begin = first->first;
        uint64_t end = begin;
        bool changes = false;
        for (; first != pages_.end() && first->first == end && end < mapped_.end && first->second.wanted == wanted;
             ++first, end += kPageBytes) {
            changes |= std::exchange(first->second.allowed, allowed) != allowed;
            first->second.steps = 0;
        }
        table.changes += changes ? 1 : 0;
        has_failed |= changes && !platform::protect_pages(base_ + begin, end - begin, allowed);
    }
    table.runs += runs_;
    if (has_failed) allow_all();
    std::erase_if(pages_, [](const auto& each) { return each.second.watches.empty(); });
}

bool TrappedMemory::allow(Page& page, uintptr_t address, PageAccess access) {
    if (std::exchange(page.allowed, access) == access) return true;
    ++table.changes;
    return platform::protect_pages(page_of(address), kPageBytes, access) || allow_all();
}

// This joins the kernel's mappings, so it works when there are too many to split one more.
bool TrappedMemory::allow_all() {
    ++table.changes;
    for (auto& [offset, page] : pages_) page.allowed = PageAccess::ReadAndWrite;
    return platform::protect_pages(base_ + mapped_.begin, mapped_.size(), PageAccess::ReadAndWrite);
}

TrappedMemory::Page* TrappedMemory::page_at(uintptr_t address) {
    const auto found = pages_.find(page_of(address - base_));
    return found != pages_.end() ? &found->second : nullptr;
}

void TrappedMemory::catch_if_watched(Page& page, const platform::Fault& fault) {
    // The driver and other layers may look at mapped memory during a call.
    if (const Thread* thread = Thread::existing(); thread != nullptr && thread->inside()) return;
    const uint64_t byte = fault.address - base_;
    const auto conflicts = [&](const Watch& each) { return fault.is_store || each.writes; };
    const Watch* gravest = nullptr;
    for (const Watch& each : page.watches) {
        if (conflicts(each) && each.bytes.overlaps({.span = ByteRange::of(byte, 1)}) &&
            (gravest == nullptr || each.certainty > gravest->certainty))
            gravest = &each;
    }
    if (gravest == nullptr) return;

    // One loop over a buffer is one finding.
    const Ref<Resource> buffer = gravest->buffer;
    const auto is_same = [&](const rules::TrappedAccess& each) {
        return each.watch.buffer == buffer && each.is_store == fault.is_store;
    };
    if (catches_.count < catches_.list.size() &&
        std::ranges::none_of(std::span(catches_.list).first(catches_.count), is_same)) {
        rules::TrappedAccess& caught = catches_.list[catches_.count++];
        caught.watch = *gravest;
        caught.memory = memory_;
        caught.byte = byte;
        caught.frame = catches_.scope.frame;
        caught.is_store = fault.is_store;
        fault.describe(caught.culprit);
    }
    for (Watch& each : page.watches) {
        if (each.buffer == buffer && conflicts(each)) each.bytes.span = {0, 0};
    }
    page.weigh_watches();
}

// The page is opened for one instruction, so that an innocent neighbour does not hide the access that follows it.
bool TrappedMemory::let_through(Page& page, const platform::Fault& fault) {
    catch_if_watched(page, fault);
    if (page.wanted >= (fault.is_store ? PageAccess::ReadAndWrite : PageAccess::Read))
        return allow(page, fault.address, page.wanted);
    auto* const free = std::ranges::find(own.opened, uintptr_t{0});
    if (++page.steps <= kMostSteps && free != own.opened.end() && fault.step()) *free = fault.address;
    return allow(page, fault.address, PageAccess::ReadAndWrite);
}

bool TrappedMemory::on_fault(const platform::Fault& fault) {
    const auto holds_it = [&](const Slot& slot) { return slot.holds(fault.address); };
    if (std::ranges::none_of(table.used(), holds_it)) return false;
    // A signal handler of the program's has interrupted the layer.
    if (own.has_lock) return platform::protect_pages(page_of(fault.address), kPageBytes, PageAccess::ReadAndWrite);
    const TrapsLocked locked;
    for (Slot& slot : table.used()) {
        Page* page = holds_it(slot) ? slot.memory->page_at(fault.address) : nullptr;
        if (page != nullptr && page->allowed < (fault.is_store ? PageAccess::ReadAndWrite : PageAccess::Read))
            return slot.memory->let_through(*page, fault);
    }
    // Another thread may have opened the page meanwhile. If nothing has changed, the protection is the program's own.
    const bool is_repeat = own.retried == fault.address && own.retried_at == table.changes;
    own.retried = is_repeat ? 0 : fault.address;
    own.retried_at = table.changes;
    return !is_repeat;
}

void TrappedMemory::after_step() {
    if (own.has_lock) return;
    const TrapsLocked locked;
    for (const uintptr_t address : std::exchange(own.opened, {})) {
        for (Slot& slot : address != 0 ? table.used() : std::span<Slot>()) {
            Page* page = slot.holds(address) ? slot.memory->page_at(address) : nullptr;
            if (page != nullptr && page->steps != 0) slot.memory->allow(*page, address, page->wanted);
        }
    }
}

}  // namespace fencepost::engine
