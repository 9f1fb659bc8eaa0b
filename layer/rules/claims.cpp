#include "rules/claims.h"

#include "rules/thread_race.h"

namespace fencepost::rules {
namespace {

using namespace std::chrono_literals;

// How long a thread that has run into another waits for it to leave.
constexpr Nanoseconds kPatience = 250ms;
constexpr Nanoseconds kPatienceWithABlockingCall = 50ms;

bool can_block(Command command) {
    const std::string_view name = name_of(command);
    return name.starts_with("vkWait") || name.ends_with("WaitIdle") || name.starts_with("vkAcquireNextImage") ||
           command == Command::vkQueuePresentKHR || command == Command::vkGetQueryPoolResults;
}

// Another thread may see the work that such a call hands over finish, and act on that, before the call has returned.
bool hands_to_device(Command command, ObjectType type) {
    if (type != ObjectType::CommandBuffer && type != ObjectType::Semaphore && type != ObjectType::Fence) return false;
    const std::string_view name = name_of(command);
    return name.starts_with("vkQueue") || name.starts_with("vkSignalSemaphore") ||
           name.starts_with("vkAcquireNextImage");
}

// Waits while `in_the_way` holds, but never makes a call block for long. Returns whether the way is clear.
template <typename Condition>
bool wait_for(Thread& self, const Rival& rival, Condition in_the_way) {
    if (self.gave_up_on == rival.thread && self.gave_up_on_call == rival.call_number) return false;
    Nanoseconds patience = kPatience;
    if (can_block(rival.call.command())) patience = rival.was_held ? kPatienceWithABlockingCall : 0ms;
    const Nanoseconds deadline = precise_now() + patience;
    for (Backoff backoff; in_the_way() && rival.is_still_there(); backoff.pause()) {
        if (precise_now() < deadline) continue;
        self.gave_up_on = rival.thread;
        self.gave_up_on_call = rival.call_number;
        return false;
    }
    return true;
}

}  // namespace

void Claims::keep_in_overflow(Usage& usage) {
    try {
        more_.push_back(&usage);
    } catch (...) {
        let_go(usage);
        throw;
    }
}

bool Claims::write_in_turn(const Subject& subject) {
    Usage& usage = subject.usage;
    const uint32_t generation = subject.object.generation();
    bool reported = false;
    const Nanoseconds deadline = precise_now() + kPatience;
    Backoff backoff;
    for (Thread* writer = nullptr; !usage.writer.compare_exchange_strong(writer, &check_.thread); writer = nullptr) {
        // Descriptors share these records, so a writer here may be at a different one.
        if (usage.part != subject.part) return false;
        const Rival rival(*writer);
        const auto in_the_way = [&] { return usage.writer.load() == writer; };
        if (!in_the_way()) continue;
        if (!rival.is_still_there()) {
            // It is about to let go, unless a call nested in its own has hidden where it is.
            if (precise_now() > deadline) return false;
            backoff.pause();
            continue;
        }
        if (std::exchange(reported, true)) {
            rival.end_hold();
        } else {
            report_race(check_, subject, rival);
        }
        if (!wait_for(check_.thread, rival, in_the_way)) return false;
    }
    if (subject.object.generation() != generation) {
        let_go(usage);
        return false;
    }
    if (usage.resident.load() != nullptr && !end_residence(subject)) return false;
    keep(usage);
    usage.wait_for_probe();
    usage.part = subject.part;
    note_use(check_, subject, true, Holding::NotNow);
    note_write(usage);
    if (tsan::active()) add_announcement(subject, true);
    return true;
}

void Claims::write_with_care(const Subject& subject) {
    Usage& usage = subject.usage;
    usage.part = subject.part;
    const bool raced = meet_readers(subject, usage.readers.load());
    note_use(check_, subject, true, raced ? Holding::NotNow : Holding::Allowed);
    note_write(usage);
    if (tsan::active()) add_announcement(subject, true);
}

bool Claims::meet_readers(const Subject& subject, uint64_t readers) {
    const uint64_t key = key_of(subject);
    bool raced = false;
    for (Thread* reader = Thread::first(); reader != nullptr; reader = reader->next) {
        if ((reader->bit & readers) == 0 || reader == &check_.thread || !reader->is_reading(key)) continue;
        const Rival rival(*reader);
        const auto in_the_way = [&] { return reader->is_reading(key); };
        if (!in_the_way() || !rival.is_still_there()) continue;
        raced = true;
        report_race(check_, subject, rival);
        if (rival.was_held) wait_for(check_.thread, rival, in_the_way);
    }
    return raced;
}

void Claims::read_with_care(const Subject& subject) {
    Usage& usage = subject.usage;
    if (tsan::active()) add_announcement(subject, false);
    const uint64_t bit = check_.thread.bit;
    const bool is_first_read = (usage.readers.load() & bit) == 0 && (usage.readers.fetch_or(bit) & bit) == 0;
    Thread* writer = usage.writer.load();
    if (writer == nullptr) {
        if (is_first_read) note_use(check_, subject, false, Holding::Allowed);
        return;
    }
    if (writer == &check_.thread) return;
    const Rival rival(*writer);
    const auto in_the_way = [&] { return usage.writer.load() == writer; };
    if (!in_the_way() || !rival.is_still_there()) return;
    report_race(check_, subject, rival);
    if (rival.was_held) wait_for(check_.thread, rival, in_the_way);
    usage.readers.fetch_or(bit);
}

// The caller has just claimed the pool. Lets go of it, and returns false, if the resident is inside and will not leave.
bool Claims::end_residence(const Subject& subject) try {
    Usage& usage = subject.usage;
    Thread* resident = usage.resident.load();
    if (resident == nullptr || resident == &check_.thread) {
        usage.resident.store(nullptr, std::memory_order_relaxed);
        return true;
    }
    usage.resident = nullptr;
    usage.had_eviction = true;
    const auto in_the_way = [&] { return resident->is_inside_as_resident(&usage); };
    // A resident uses no fence, which is the whole saving. After this, either its entry shows or it sees the eviction.
    fence_all_threads();
    if (!in_the_way()) return true;
    const Rival rival(*resident);
    if (!in_the_way() || !rival.is_still_there()) return true;
    report_race(check_, subject, rival);
    if (wait_for(check_.thread, rival, in_the_way)) return true;
    usage.resident = resident;
    let_go(usage);
    return false;
} catch (...) {
    let_go(subject.usage);
    throw;
}

void Claims::write_against_everyone(Object& object) {
    if (write(object)) meet_readers(object, ~uint64_t{0});
}

void Claims::hand_over(Usage& usage) {
    // The latest claim is by far the likeliest.
    if (const auto found = std::find(more_.rbegin(), more_.rend(), &usage); found != more_.rend()) {
        more_.erase(std::next(found).base());
    } else if (const auto kept = std::find(first_.begin(), first_.begin() + count_, &usage);
               kept != first_.begin() + count_) {
        *kept = first_[--count_];
    }
}

void Claims::release(Usage& usage) {
    if (tsan::active()) {
        // The object's memory may belong to another by the time that the driver is called.
        tsan::leave_layer();
        announce();
        tsan::enter_layer();
        std::erase_if(announcements_, [&](const Announcement& each) { return each.usage == &usage; });
    }
    if (!has(usage)) return;
    hand_over(usage);
    let_go(usage);
}

void Claims::add_announcement(const Subject& subject, bool write) {
    // Descriptors that share a record would look like one.
    if (subject.part != 0) return;
    auto& token = subject.usage.sanitizer_token;
    if (token.load() == nullptr) {
        void* none = nullptr;
        void* made = tsan::make_token();
        if (!token.compare_exchange_strong(none, made)) tsan::free_token(made);
    }
    announcements_.push_back({&subject.object, &subject.usage, write});
}

void Claims::announce(Moment moment) const {
    const auto token_of = [](const Announcement& each) {
        return each.object.alive() ? each.usage->sanitizer_token.load() : nullptr;
    };
    // ThreadSanitizer cannot see the device order a submit before what follows its completion. So whoever next writes
    // a submitted object is taken to have waited for it, which other rules check.
    for (const Announcement& each : announcements_) {
        if (void* token = each.write ? token_of(each) : nullptr) tsan::happens_after(token);
    }
    const auto is_handed_over = [&](const Announcement& each) {
        return hands_to_device(check_.call.command(), each.object.object->type);
    };
    for (const Announcement& each : announcements_) {
        void* token = token_of(each);
        if (token == nullptr || (moment == Moment::AfterDriver && is_handed_over(each))) continue;
        const ObjectType type = each.object.object->type;
        tsan::announce_use(token, static_cast<size_t>(type), facts_of(type).name, check_.call.address(), each.write);
    }
    for (const Announcement& each : announcements_) {
        void* token = moment == Moment::BeforeDriver && is_handed_over(each) ? token_of(each) : nullptr;
        if (token != nullptr) tsan::happens_before(token);
    }
}

}  // namespace fencepost::rules
