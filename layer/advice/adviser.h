#pragma once

#include "advice/needs.h"
#include "rules/check.h"

namespace fencepost::advice {

// Watches the steps of one device, to learn what each pipeline barrier is needed for. The engine tells it of each thing
// before the tracker. Needs the device lock.
class Adviser {
  public:
    explicit Adviser(Device& device) : device_(device), needs_(device.schedule.host(), sites_, log_) {}

    // Gives the device's own.
    static Adviser* begin_batch(Device& device, Lane& lane);
    void take_waits(const Batch& batch);
    void take_signals(const Batch& batch);
    void before_step(const rules::Check& check, const Batch& batch, const Execution& execution, const Step& step);
    void after_step(const rules::Check& check, const Batch& batch, const Execution& execution, const Step& step);

    // Each barrier of a step comes with its first halves, and then the step's transitions are judged.
    void add_barrier(const Lane& lane, const Barrier& barrier, std::span<const FirstScope> firsts);
    void end_barriers(const Lane& lane);

    void access(const Lane& lane, const Access& access, Tick tick);
    void pass_transition(const Lane& lane, const PassTransition& transition, std::span<const FirstScope> firsts,
                         const Half& second, Tick tick, Group group);
    void acquire_image(Resource& image) { needs_.forget(image); }
    // The host has learnt from an event that work in some stages has finished, and so whatever chains to those.
    void note_polled_event() { sites_.pin_since(0); }

    // Once, when the run ends.
    void report(rules::Check& check);

  private:
    struct LaneWork {
        std::array<Tick, 64> last_in_stage{};
        std::vector<Site*> holders;  // the last barriers
        bool has_work_since = false;
        Origin last_command;
        // Waits for something that the layer cannot see, with the stages that follow each so far.
        struct Unseen {
            Stages awaited = 0;
            Stages reach = 0;
            Point until;
        };
        std::vector<Unseen> unseen_waits;
    };
    struct Transition {
        const Barrier* barrier = nullptr;
        Interval<uint64_t> links;
        Tick after = 0;
    };

    void give_up(std::string_view reason);
    void add_link(const Link& link);
    Interval<uint64_t> add_links(const Lane& lane, const Barrier& barrier, const Link& link,
                                 std::span<const FirstScope> firsts);
    void take_journal(Point at, bool of_waits);
    void wait_for_unseen(Point at, Stages reach);
    void count_work(const rules::Check& check, const Batch& batch, const Execution& execution, const Step& step);
    void take_event(const Lane& lane, const EventOp& op, Tick tick);
    void take_unseen(const Lane& lane, const Step& step, Tick tick);
    void begin_barriers(const rules::Check& check, const Batch& batch, const Execution& execution, const Step& step);
    void fit_parts(const rules::Check& check, Site& site, std::span<const Barrier> barriers);
    Stages work_after(Point point);

    Device& device_;
    Sites sites_;
    ChainLog log_;
    Needs needs_;
    std::vector<StageOrder::Added> journal_;
    std::unordered_map<uint32_t, LaneWork> work_;
    const PassDescription* pass_ = nullptr;  // at the start of the step in hand
    std::string_view gave_up_;               // why

    // Of the barrier command in hand.
    Site* site_ = nullptr;
    size_t next_barrier_ = 0;
    Point barriers_at_;
    BarrierMasks lent_;  // its global barrier, in the first version
    bool shows_host_ = false;
    std::vector<Transition> transitions_;
};

}  // namespace fencepost::advice
