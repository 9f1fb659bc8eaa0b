#pragma once

#include <array>
#include <bit>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "api/region.h"

namespace fencepost {

// Finds the entries whose intervals overlap a given one, in a time that does not grow with the others.
class IntervalIndex {
  public:
    // Entries are numbered as in a vector: a new one is the last, and the last takes an erased one's number.
    void push_back(ByteRange interval);
    void erase(uint32_t entry);
    // Gives them highest number first, and at most `most` of each class of length. The list is valid until the next
    // call.
    const std::vector<uint32_t>& find(ByteRange interval, size_t most);

  private:
    static constexpr uint32_t kNone = ~0U;

    // An interval and the entries that have it. Most come back in every frame, so it outlives them.
    struct Node {
        ByteRange interval;
        uint32_t first = kNone;
        bool alone = true;  // it overlaps no other node of its class
    };
    // Nodes are sorted by start within classes of length, so a search starts only a little before its interval.
    struct LengthClass {
        std::multimap<uint64_t, Node> nodes;
        size_t entries = 0;
    };
    struct Link {
        Node* node;
        uint32_t previous;
        uint32_t next;
    };

    size_t home_of(ByteRange interval) const;
    size_t slot_of(ByteRange interval) const;  // its node's, or a free one
    void unlist(const Node& node);
    Node& add_node(ByteRange interval);
    void drop_empty_nodes(LengthClass& members);

    std::array<LengthClass, 32> classes_;
    uint32_t used_classes_ = 0;
    size_t node_count_ = 0;
    size_t passed_empty_nodes_ = 0;
    std::vector<Node*> by_interval_ = std::vector<Node*>(256);  // open addressing
    std::vector<Link> links_;                                   // by the number of the entry
    std::vector<uint32_t> found_;
};

// A bound on a region of an image, in an order that keeps near texels and subresources together.
ByteRange image_interval(const Region& region);

// What RegionMap::update does with an entry.
enum class Fate : uint8_t { Keep, Erase, Cut };

// Entries with a `region`, which may overlap. Most maps have one or two, and only long ones get an index.
template <typename T>
class RegionMap {
  public:
    static constexpr size_t kUnlimited = ~size_t{0};

    RegionMap() = default;
    explicit RegionMap(bool of_image) : of_image_(of_image) {}

    size_t size() const { return entries_.size(); }
    bool empty() const { return entries_.empty(); }
    const std::vector<T>& all() const { return entries_; }
    // Null unless there is just one. Its region must be left as it is.
    T* only() { return entries_.size() == 1 ? entries_.data() : nullptr; }

    void clear() {
        entries_.clear();
        index_.reset();
    }
    void insert(const T& entry) {
        entries_.push_back(entry);
        index_last();
    }

    // Calls `decide` with each entry that overlaps `region`; Cut keeps only what lies outside it. `decide` may change
    // all of an entry but its region, and may insert others once it is done with the entry.
    template <typename Decide>
    void update(const Region& region, Decide decide, size_t most = kUnlimited) {
        const auto visit = [&](size_t number) {
            if (!entries_[number].region.overlaps(region)) return;
            const Fate fate = decide(entries_[number]);
            if (fate == Fate::Keep) return;
            if (fate == Fate::Cut && !region.contains(entries_[number].region)) insert_outside(number, region);
            erase(number);
        };
        if (!index_) [[likely]] {
            for (size_t number = entries_.size(); number-- > 0;) visit(number);
            return;
        }
        for (const uint32_t number : index_->find(interval_of(region), most)) visit(number);
    }

    // For a map whose entries do not overlap: gives the one entry of `region`, for the caller to fill in.
    T& take(const Region& region) {
        if (!index_) [[likely]] {
            for (T& entry : entries_) {
                if (entry.region == region) return entry;
            }
        } else if (++last_taken_ < entries_.size() && entries_[last_taken_].region == region) {
            return entries_[last_taken_];  // frames mostly come in the same order
        } else if (const T* met = find(
                       region, [](const T&) { return true; }, 1);
                   met && met->region == region) {
            last_taken_ = static_cast<uint32_t>(met - entries_.data());
            return entries_[last_taken_];
        }
        update(region, [](const T&) { return Fate::Cut; });
        entries_.emplace_back().region = region;
        index_last();
        return entries_.back();
    }

    // One that overlaps `region` and meets the condition, or null.
    template <typename Condition>
    const T* find(const Region& region, Condition condition, size_t most = kUnlimited) const {
        const auto is_wanted = [&](const T& entry) { return entry.region.overlaps(region) && condition(entry); };
        if (!index_) [[likely]] {
            const auto found = std::ranges::find_if(entries_, is_wanted);
            return found != entries_.end() ? &*found : nullptr;
        }
        for (const uint32_t number : index_->find(interval_of(region), most)) {
            if (is_wanted(entries_[number])) return &entries_[number];
        }
        return nullptr;
    }

    // Erases stale entries whenever the map has doubled, which costs a constant time for each insertion.
    template <typename IsStale>
    void sweep(IsStale is_stale) {
        if (entries_.size() < sweep_at_) [[likely]] {
            return;
        }
        for (size_t number = entries_.size(); number-- > 0;) {
            if (is_stale(entries_[number])) erase(number);
        }
        if (entries_.size() <= kLongestUnindexed / 2) index_.reset();
        if (entries_.capacity() > 8 * (entries_.size() + kLongestUnindexed)) entries_.shrink_to_fit();
        sweep_at_ = static_cast<uint32_t>(2 * entries_.size() + kLongestUnindexed);
    }

  private:
    static constexpr size_t kLongestUnindexed = 24;

    ByteRange interval_of(const Region& region) const { return of_image_ ? image_interval(region) : region.span; }

    void index_last() {
        if (index_) {
            index_->push_back(interval_of(entries_.back().region));
        } else if (entries_.size() > kLongestUnindexed) [[unlikely]] {
            index_ = std::make_unique<IntervalIndex>();
            for (const T& each : entries_) index_->push_back(interval_of(each.region));
        }
    }
    void erase(size_t number) {
        if (index_) index_->erase(static_cast<uint32_t>(number));
        if (number + 1 != entries_.size()) entries_[number] = entries_.back();
        entries_.pop_back();
    }
    void insert_outside(size_t number, const Region& hole) {
        Region(entries_[number].region).for_each_piece_outside(hole, [&](const Region& region) {
            entries_.push_back(entries_[number]);
            entries_.back().region = region;
            index_last();
        });
    }

    std::vector<T> entries_;
    std::unique_ptr<IntervalIndex> index_;
    uint32_t sweep_at_ = kLongestUnindexed;
    uint32_t last_taken_ = 0;
    bool of_image_ = false;
};

}  // namespace fencepost
