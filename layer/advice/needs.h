#pragma once

#include <unordered_map>

#include "advice/chain_log.h"
#include "memory/history.h"
#include "order/schedule.h"

namespace fencepost::advice {

// Takes each pair of accesses that meet in a history to the barriers that order it.
class Needs {
  public:
    Needs(const Clock& host, Sites& sites, ChainLog& log) : host_(host), sites_(sites), log_(log) {}

    // These come before the tracker hears of the same thing.
    void access(const Lane& lane, const Access& access, Tick tick);
    // `after` is the last tick whose dependencies it follows.
    void transition(const Lane& lane, Resource& resource, const Region& region, Tick tick, Tick after,
                    Interval<uint64_t> own_links, Group group);
    // The tracker is about to forget the finished accesses there.
    void keep_finished(Resource& resource, const Region& region);
    // For a transition that the history does not record.
    void keep_transition(Resource& resource, const Region& region, Point at);
    void forget(Resource& resource) { forgotten_of(resource).clear(); }

    // A read that names no resource. Its route is UnknownCommand for the host's.
    void unseen_read(const Lane& lane, Route route, AccessType type, Tick tick);
    // The host, or another API, may rely on all that chains to a signal in these stages.
    void signal(const Lane& lane, Stages stages, Tick tick);
    void event_command(const Lane& lane, const Event::Use& earlier, Stages stages, Tick tick);

  private:
    struct Met {
        AccessRecord record;
        Resource* resource = nullptr;
        Region overlap;
    };
    // A history forgets what the host has seen finish. In another run the host may see that later, so it is kept here.
    struct Forgotten {
        Ref<Resource> resource;
        RegionMap<AccessRecord> records;
    };
    // One kind of unseen read.
    struct Reader {
        uint32_t lane = 0;
        Route route{};
        AccessType type{};
        std::unordered_map<const Resource*, Ref<Resource>> unsettled;  // written, and perhaps not yet shown to it
        std::deque<PastAccess> reads;                                  // the last between each two links
        uint64_t last_link = 0;
        Point dropped;
    };
    // The work of a lane since its last signal of all commands.
    struct Unsignaled {
        std::vector<Need> work;
        size_t since_link = 0;  // where in `work` the accesses after the last link start
        uint64_t last_link = 0;
        Point dropped;
    };

    RegionMap<AccessRecord>& forgotten_of(Resource& resource);
    void keep(Resource& resource, AccessRecord record);
    void gather(Resource& resource, const Region& region);
    void add_met_by_pass(const Lane& lane, const Resource& image, bool replaces);
    bool meet_all(const Lane& lane, const Need& later, const Access* access);
    bool was_read(const Lane& lane, const Met& write) const;
    ChainLog::Found meet(const Need& need);
    void pin_since(const PastAccess& earlier);
    void pin_before_transition(Point at);
    void note_write(Resource& resource, const Region& region, const Need& later, bool overwrites);
    void follow_unseen_reads(Reader& reader, Need need);
    void note_work(const PastAccess& access, const Resource* resource, const Region& region);

    const Clock& host_;
    Sites& sites_;
    ChainLog& log_;
    std::unordered_map<const Resource*, Forgotten> forgotten_;  // objects are recycled, so this needs no sweeping
    std::deque<Reader> readers_;
    std::unordered_map<uint32_t, Unsignaled> unsignaled_;
    std::vector<Met> met_;
    Point pass_;
    std::vector<Met> met_by_pass_;
    std::deque<std::pair<Point, uint64_t>> transitions_;  // pending ones, with the first link after what they replaced
    std::vector<uint64_t> settled_ = std::vector<uint64_t>(16384);  // hashes of needs that have their chain
};

}  // namespace fencepost::advice
