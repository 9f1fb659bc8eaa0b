#pragma once

#include <array>
#include <vector>

#include "platform/tsan.h"
#include "rules/check.h"
#include "rules/provoking.h"

namespace fencepost::rules {

// What a call uses: an object, or a part of one that has its own rule.
struct Subject {
    Subject(Object& whole) : object(whole), usage(whole.usage) {}
    Subject(Object& whole, Usage& its_usage, uint32_t its_part = 0) : object(whole), usage(its_usage), part(its_part) {}

    Object& object;
    Usage& usage;
    uint32_t part = 0;  // 1 + a descriptor's index in its set
};

// The objects that one call reads and writes, in the sense of external synchronization, from its start to its end.
// Two calls race if they overlap and one writes what the other uses.
class Claims {
  public:
    explicit Claims(Check& check) : check_(check) {}
    Claims(const Claims&) = delete;
    Claims& operator=(const Claims&) = delete;
    ~Claims() { release_all(); }

    // Returns false if another thread is in the way and would not leave. The call then goes ahead all the same, but
    // must not touch what the claim guards.
    bool write(const Subject& subject) {
        Usage& usage = subject.usage;
        Thread* writer = nullptr;
        if (!usage.writer.compare_exchange_strong(writer, &check_.thread)) [[unlikely]] {
            return writer == &check_.thread || write_in_turn(subject);
        }
        if (usage.resident.load(std::memory_order_relaxed) != nullptr && !end_residence(subject)) return false;
        keep(usage);
        usage.wait_for_probe();
        const ThreadId last = usage.last_writer;
        const bool alone = (last == check_.thread.id || last == 0) && (usage.readers.load() & ~check_.thread.bit) == 0;
        if (alone && !usage.shared && subject.part == 0 && !needs_care(subject)) [[likely]] {
            note_write(usage);
            usage.trusted = check_.thread.id;
        } else {
            write_with_care(subject);
        }
        return true;
    }

    void read(const Subject& subject) {
        check_.thread.publish_read(key_of(subject));
        if (!is_quiet_read(check_.thread, subject.usage) || tsan::active()) [[unlikely]] {
            read_with_care(subject);
        }
    }

    // Whether a read, once published, needs nothing more.
    static bool is_quiet_read(const Thread& thread, const Usage& usage) {
        return (usage.readers.load(std::memory_order_relaxed) & thread.bit) != 0 &&
               usage.writer.load(std::memory_order_acquire) == nullptr;
    }

    // Naming conflicts with every use, even by the recorded commands that do not look their handles up.
    void write_against_everyone(Object& object);

    bool has(const Usage& usage) const { return usage.writer.load(std::memory_order_relaxed) == &check_.thread; }

    // Lets go of an object that is about to be destroyed.
    void release(Usage& usage);

    // Leaves it to the caller to release a write claim.
    void hand_over(Usage& usage);

    // Tells ThreadSanitizer of this call's uses. Locks inside the driver can hide a race on one side of the call only,
    // so this is done on both. It must be called outside tsan::InLayer.
    enum class Moment : uint8_t { BeforeDriver, AfterDriver };
    void announce(Moment moment = Moment::BeforeDriver) const;

  private:
    struct Announcement {
        Ref<> object;
        Usage* usage;
        bool write;
    };

    uint64_t key_of(const Subject& subject) const {
        const uint64_t key =
            check_.scope.key_of(subject.object.type, subject.object.handle.load(std::memory_order_relaxed));
        return &subject.usage == &subject.object.usage ? key : ~key;
    }
    bool needs_care(const Subject& subject) const {
        return tsan::active() ||
               (subject.object.type != CommandPool::kType && provoker.is_suspect_site(check_.call.without_stack()));
    }
    void note_write(Usage& usage) const {
        usage.last_writer = check_.thread.id;
        usage.last_call = check_.call.without_stack();
        usage.readers.store(check_.thread.bit, std::memory_order_relaxed);
    }
    void keep(Usage& usage) {
        if (count_ < first_.size()) [[likely]] {
            first_[count_++] = &usage;
        } else {
            keep_in_overflow(usage);
        }
    }
    void release_all() {
        for (uint32_t i = 0; i < count_; ++i) let_go(*first_[i]);
        for (Usage* usage : more_) let_go(*usage);
    }
    static void let_go(Usage& usage) {
        usage.part = 0;
        usage.writer.store(nullptr, std::memory_order_release);
    }

    void keep_in_overflow(Usage& usage);
    bool write_in_turn(const Subject& subject);
    bool end_residence(const Subject& subject);
    void write_with_care(const Subject& subject);
    void read_with_care(const Subject& subject);
    bool meet_readers(const Subject& subject, uint64_t readers);
    void add_announcement(const Subject& subject, bool write);

    Check& check_;
    uint32_t count_ = 0;
    std::array<Usage*, 6> first_;
    std::vector<Usage*> more_;
    std::vector<Announcement> announcements_;
};

}  // namespace fencepost::rules
