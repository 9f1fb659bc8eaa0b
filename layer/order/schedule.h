#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "order/batch.h"
#include "order/pass_order.h"

namespace fencepost {

// A sequence of batches in submission order.
struct Lane {
    bool has_held() const { return released < batches.size(); }
    Batch& first_held() const { return *batches[released]; }
    Point end() const { return {index, last_tick}; }

    uint32_t index = 0;
    LaneKind kind{};
    Queue* queue = nullptr;                      // null for acquires
    std::deque<std::unique_ptr<Batch>> batches;  // those that the host has not seen finish
    std::vector<std::unique_ptr<Batch>> spare;
    size_t released = 0;
    Tick last_tick = 0;
    Tick last_signal = 0;    // the end of the last batch with a semaphore or fence to signal
    Tick forced_until = 0;   // known to have run, whatever it seemed to wait for
    Tick excused_until = 0;  // may have been seen to finish in some way that adds no edge
    Tick assumed_until = 0;  // counts as seen to finish, but may still be running
    Tick indexed_until = 0;  // see Object::Marks
    Tick last_access = 0;    // the end of the last batch that may touch memory
    Tick last_unseen_read = 0;
    Tick judged_until = 0;
    Tick tables_indexed_until = 0;
    uint64_t last_finished = 0;  // a turn
    uint64_t last_finished_frame = 0;

    StageOrder order;
    PassOrder pass;
    std::vector<FirstScope> awaited_sets;  // these two are working memory
    std::vector<FirstScope> first_scopes;

    // A large recording that runs again and again, whose objects are marked only as they are asked about.
    struct Unmarked {
        Recording* recording = nullptr;
        Tick end = 0;
        size_t questions_left = 0;  // until marking them all would have been cheaper
    };
    std::vector<Unmarked> unmarked;
};

// The order of all the work on a device, and how much of it the host has seen finish. Guarded by the device lock.
//
// A batch is *submitted*, then *released* once every wait of it and of the batches before it in its lane has a
// released signal, then *seen* to finish by the host, and dropped. Until it is released it is *held*.
class Schedule {
  public:
    Lane& lane_for(Queue* queue, LaneKind kind);
    Lane& lane(uint32_t index) const { return *lanes_[index]; }
    const std::vector<std::unique_ptr<Lane>>& lanes() const { return lanes_; }
    const Clock& host() const { return host_; }
    bool has_held() const { return held_ > 0; }

    // Starts a batch at the end of a lane. The caller fills it and closes it, with `end` past all its commands.
    Batch& open(Lane& lane, Origin&& origin);
    void close(Batch& batch, Tick end);

    // Gives each batch once, upstream ones first, as soon as its order is known.
    Batch* release_next();

    // The host has proof that `point` has run, so release_next will give the batches up to it.
    void force(Point point);

    // `point` must have been released.
    void join_host(Point point) { join(host_, point); }

    // Drops what the host has seen finish.
    void retire(RecordingStore& recordings);

    // Null once it has been dropped.
    Batch* find(Point point) const;

    bool is_held(Point point) const {
        const Lane& owner = lane(point.lane);
        return owner.has_held() && point.tick >= owner.first_held().start().tick;
    }

    // Submitted, and the host cannot know that it has finished.
    bool is_pending(Point point) const { return !host_.covers(point) && point.tick > lane(point.lane).excused_until; }

    // Ends the work up to `point` being pending, but orders nothing after it.
    void excuse(Point point) const {
        Tick& excused_until = lane(point.lane).excused_until;
        excused_until = std::max(excused_until, point.tick);
    }

    // Makes `later` follow `earlier`, which must have been released, and all that precedes it.
    void add_edge(Point earlier, Batch& later) const {
        join(later.clock, earlier);
        later.has_assumed_edge = true;
    }

    // Whether a wait has a released signal, or needs none. Pairs a timeline wait if it can.
    bool is_met(SemaphoreUse& wait) const;

    // Whether some work is held for a value that another API supplies, and so may be running all the same.
    bool is_held_by_another_api() const;

  private:
    void join(Clock& clock, Point point) const;
    bool is_ready(Batch& batch) const;
    bool force_upstream(Batch& batch);
    Batch* release_first_held(Lane& lane);

    std::vector<std::unique_ptr<Lane>> lanes_;
    std::optional<uint32_t> acquire_lane_;
    Clock host_;
    size_t held_ = 0;
    Lane* newest_ = nullptr;
};

}  // namespace fencepost
