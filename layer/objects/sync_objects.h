#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "api/guarantee.h"
#include "objects/origin.h"

// Each `state` is guarded by the device lock.
namespace fencepost {

// Work on one queue is ordered in three separate lanes; acquires have a lane of their own, on no queue.
enum class LaneKind : uint8_t { Commands, Sparse, Present, Acquire };

struct Queue : Object {
    static constexpr ObjectType kType = ObjectType::Queue;

    uint32_t family = 0;
    uint32_t index = 0;
    bool internally_synchronized = false;

    struct State {
        std::array<std::optional<uint32_t>, 3> lanes;
        Labels labels;
        uint32_t open_labels = 0;
    } state;
};

struct Fence : Object {
    static constexpr ObjectType kType = ObjectType::Fence;
    enum class Phase : uint8_t { Unsignaled, CreatedSignaled, Submitted };

    void recycle() override { state = {}; }
    bool opaque() const { return state.shared || state.borrowed; }

    struct State {
        Phase phase = Phase::Unsignaled;
        Origin origin;         // of the call that put it in this phase
        Point signal;          // the last one submitted, even if a reset has followed
        CallSite signaled_by;  // the call that submitted `signal`
        CallSite seen_by;      // the wait or poll that has seen `signal`
        ThreadId seen_on = 0;
        bool shared = false;    // others can signal and reset it unseen
        bool borrowed = false;  // it has a temporary payload
    } state;
};

struct BinarySignal {
    Origin origin;
    Stages stages = 0;
    Origin wait;            // empty until one is submitted
    bool optional = false;  // a report has upset the pairing, so it needs no wait
};

struct TimelineSignal {
    uint64_t value = 0;
    Point at;
    Stages stages = 0;
};

struct Semaphore : Object {
    static constexpr ObjectType kType = ObjectType::Semaphore;
    void recycle() override {
        shared = is_direct3d_fence = false;
        binary = {};
        timeline = {};
        seen_value = 0;
        last_uses.clear();
    }

    bool is_timeline = false;
    bool is_direct3d_fence = false;    // created binary, but its payload has values, so it is followed as a timeline
    bool shared = false;               // others can signal it and wait on it unseen
    std::atomic<uint64_t> seen_value;  // all that follows from the timeline reaching this has been done
    Clock last_uses;                   // in each lane, the last wait or signal submitted

    struct Binary {
        BinarySignal current;            // the last signal released; its origin is empty before the first
        std::vector<BinarySignal> held;  // submitted, but behind a timeline wait
        bool borrowed = false;           // it has a temporary payload
        bool spare_wait = false;         // a report has upset the pairing, so the next wait needs no signal
        bool spare_signal = false;       // likewise for the next signal
    } binary;

    struct Timeline {
        // The lowest released signal at or above `value`, or null.
        const TimelineSignal* first_at_least(uint64_t value) const {
            const auto found = std::lower_bound(signals.begin() + oldest, signals.end(), value,
                                                [](const TimelineSignal& s, uint64_t v) { return s.value < v; });
            return found != signals.end() ? &*found : nullptr;
        }
        bool has_released() const { return oldest < signals.size(); }
        uint64_t highest_released() const { return has_released() ? std::max(signals.back().value, reached) : reached; }
        uint64_t highest_submitted() const {
            return std::max(highest_released(), held.empty() ? 0 : held.rbegin()->first);
        }

        // Moves the signals that the host has seen finish into `reached`.
        void drop_finished(const Clock& host) {
            for (; has_released() && host.covers(signals[oldest].at); ++oldest) {
                reached = std::max(reached, signals[oldest].value);
            }
            if (2 * oldest < signals.size()) return;
            signals.erase(signals.begin(), signals.begin() + oldest);
            oldest = 0;
        }

        uint64_t reached = 0;                 // the value that the host knows of
        std::vector<TimelineSignal> signals;  // released ones, by value, from `oldest` on
        size_t oldest = 0;
        std::multimap<uint64_t, Point> held;
        Origin last_signal;
        uint64_t excused_up_to = 0;  // signals this low are part of a disorder already reported
    } timeline;
};

enum class EventCommand : uint8_t { Set, Reset, Wait };

// What a set and its wait must agree on.
struct EventTerms {
    Stages source = 0;
    uint64_t dependencies = 0;  // a hash of the VkDependencyInfo
    bool version2 = false;
    bool asymmetric = false;
    bool unknown = false;  // it has barriers that the layer cannot read
};

struct Event : Object {
    static constexpr ObjectType kType = ObjectType::Event;
    enum class Status : uint8_t { Unsignaled, Signaled, Unknown };

    // A device command on the event that the host has not seen finish.
    struct Use {
        EventCommand kind{};
        Stages stages = 0;        // a wait's destination, otherwise the source
        bool superseded = false;  // a later command of its queue stands in for it there
        Origin origin;
    };
    // What a poll can prove: the event reads `signaled` only if the work up to `proves` has run.
    struct Change {
        bool signaled = false;
        Point at;
        Point proves;
    };

    void recycle() override { state = {}; }

    bool device_only = false;
    bool shared = false;

    struct State {
        Status status = Status::Unsignaled;  // after all released work
        Origin cause;                        // the set that took effect, or the last reset, or the creation
        std::optional<EventTerms> terms;     // of that set, if it is known which one took effect
        bool waited = false;                 // since that set
        Origin ignored_set;                  // a set from a later use that did nothing
        Stages ignored_stages = 0;
        std::vector<Use> uses;
        std::vector<Use> held_uses;  // submitted, but behind a timeline wait

        Status settled = Status::Unsignaled;  // before `changes`
        std::vector<Change> changes;
        std::vector<Guarantee> guaranteed_at_set;  // what a wait can chain to

        Point seen_through;  // its own commands up to here have run, even if those around them have not
    } state;
};

struct Swapchain : Object {
    static constexpr ObjectType kType = ObjectType::SwapchainKHR;
    void recycle() override {
        existence.forget_history();
        has_other_images = false;
        state = {};
    }

    bool shared_present = false;
    bool exclusive = false;
    uint32_t layers = 1;
    VkExtent2D extent{};
    uint32_t least_images = 0;       // that the surface keeps for itself, plus one; 0 if unknown
    Relaxed<bool> has_other_images;  // the application has bound images of its own to it
    VkFormat format = VK_FORMAT_UNDEFINED;
    VkImageUsageFlags image_usage = 0;
    Usage existence;  // read by the calls that conflict only with its destruction

    struct Slot {
        Ref<> image;
        Point last_present;
        Origin acquire;  // empty unless the application has the image
    };
    struct State {
        std::vector<Slot> slots;
        Point last_present;                          // at first, that of the swapchain that it replaces
        std::map<uint64_t, Point> pending_presents;  // by present id
        uint64_t finished_present_id = 0;
        bool knows_all_images = false;
    } state;
};

struct QueryPool : Object {
    static constexpr ObjectType kType = ObjectType::QueryPool;
    void recycle() override {
        writers.clear();
        last_named = {};
        results_read_after = 0;
    }

    uint32_t count = 0;
    uint32_t values_per_query = 0;    // 0 if unknown
    std::vector<Point> writers;       // the last for each query; guarded by the device lock
    Point last_named;                 // stands in for a writer that is not known
    uint64_t results_read_after = 0;  // the device's latest submit when the host last had all the results it asked for
};

}  // namespace fencepost
