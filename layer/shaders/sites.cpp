#include "shaders/sites.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

#include "shaders/lowering.h"

namespace fencepost::shaders {
namespace {

// The layer pays for each site at each draw. Beyond these, precision is given up, for reads sooner than for writes.
constexpr size_t kMostReadPieces = 3;
constexpr size_t kMostWrittenPieces = 8;
constexpr size_t kMostSitesOfOneKind = 16;  // with one binding and one touch
constexpr size_t kMostAddressSitesOfOneKind = 48;
constexpr size_t kMostPossibleReads = 4;  // of one binding

bool writes(Touch touch) { return touch == Touch::Write || touch == Touch::AtomicWrite; }

// Bytes, in the first axis, or texels, from a place that depends on the invocation.
struct Piece {
    bool operator<(const Piece& other) const {
        return std::tie(begin[2], begin[1], begin[0]) < std::tie(other.begin[2], other.begin[1], other.begin[0]);
    }

    // Whether the two together fill their hull.
    bool adjoins(const Piece& other) const {
        const Piece both = hull(other);
        int differing = 0;
        for (size_t axis = 0; axis < 3; ++axis) {
            if (begin[axis] > other.end[axis] || other.begin[axis] > end[axis]) return false;
            if (begin[axis] != other.begin[axis] || end[axis] != other.end[axis]) ++differing;
        }
        return differing <= 1 || (both.begin == begin && both.end == end) ||
               (both.begin == other.begin && both.end == other.end);
    }

    Piece hull(const Piece& other) const {
        Piece both{.has_gaps = has_gaps || other.has_gaps};
        for (size_t axis = 0; axis < 3; ++axis) {
            both.begin[axis] = std::min(begin[axis], other.begin[axis]);
            both.end[axis] = std::max(end[axis], other.end[axis]);
        }
        return both;
    }

    std::array<int64_t, 3> begin{};
    std::array<int64_t, 3> end{};
    bool has_gaps = false;
};

void merge_pieces(std::vector<Piece>& pieces, size_t most, Budget& budget) {
    // Along rows, then rows with each other, then slices.
    for (size_t before = 0; before != pieces.size();) {
        before = pieces.size();
        budget.spend(before);
        std::sort(pieces.begin(), pieces.end());
        size_t last = 0;
        for (size_t i = 1; i < pieces.size(); ++i) {
            if (pieces[last].adjoins(pieces[i])) {
                pieces[last] = pieces[last].hull(pieces[i]);
            } else {
                pieces[++last] = pieces[i];
            }
        }
        pieces.resize(last + 1);
    }
    if (pieces.size() <= most) return;
    // Keeps the widest gaps.
    std::vector<std::pair<int64_t, size_t>> gaps;
    for (size_t i = 1; i < pieces.size(); ++i) gaps.emplace_back(pieces[i].begin[0] - pieces[i - 1].end[0], i);
    std::ranges::sort(gaps, std::greater());
    gaps.resize(most - 1);
    std::vector<Piece> kept;
    for (size_t i = 0; i < pieces.size(); ++i) {
        if (i == 0 || std::ranges::find(gaps, i, &std::pair<int64_t, size_t>::second) != gaps.end()) {
            kept.push_back(pieces[i]);
        } else {
            kept.back() = kept.back().hull(pieces[i]);
            kept.back().has_gaps = true;
        }
    }
    pieces = std::move(kept);
}

bool contains(const Footprint& outer, const Footprint& inner) {
    return !outer.stripes && outer.elements.contains(inner.elements) && outer.bytes.contains(inner.bytes) &&
           outer.x.contains(inner.x) && outer.y.contains(inner.y) && outer.z.contains(inner.z);
}

// Makes `kept` stand for both, if that loses little.
bool absorb(Footprint& kept, const Footprint& other, const Site& site) {
    const auto covers = [](const Footprint& outer, const Footprint& inner) {
        if (!contains(outer, inner) || outer.certainty < inner.certainty) return false;
        return outer.exact || inner.certainty == Certainty::Possible || (!inner.exact && contains(inner, outer));
    };
    // An unknown address is not known to be in the same buffer as any other.
    if (site.set == Site::kAddress) return kept.bytes.begin == 0 && other.bytes.begin == 0;
    if (covers(kept, other)) return true;
    if (covers(other, kept)) {
        kept = other;
        return true;
    }
    if (kept.certainty != other.certainty || kept.elements != other.elements || kept.stripes || other.stripes ||
        kept.x != other.x || kept.y != other.y || kept.z != other.z) {
        return false;
    }
    const bool adjoin = kept.bytes.begin <= other.bytes.end && other.bytes.begin <= kept.bytes.end;
    const bool merges =
        kept.certainty == Certainty::Possible ? adjoin || !writes(site.touch) : adjoin && kept.exact && other.exact;
    if (merges) kept.bytes = {std::min(kept.bytes.begin, other.bytes.begin), std::max(kept.bytes.end, other.bytes.end)};
    return merges;
}

bool is_at_most_possible(const PlannedSite& planned) {
    if (planned.site.fixed) return planned.site.fixed->certainty == Certainty::Possible;
    const Plan& plan = planned.plan;
    return plan.has_unknown < plan.constants.size() && plan.constants[plan.has_unknown] != 0;
}

struct NoSizes : BoundSizes {
    std::optional<std::array<uint64_t, 3>> size_of(uint32_t, uint32_t, uint32_t) const override { return std::nullopt; }
};

class SiteMaker {
  public:
    SiteMaker(const Trace& trace, VkShaderStageFlagBits stage, Expressions& nodes, Budget& budget)
        : trace_(trace), stage_(stage), nodes_(nodes), budget_(budget), guards_(trace, nodes, budget) {}

    std::vector<PlannedSite> run() {
        for (const Access& access : trace_.accesses) add(access);
        for (Group& group : groups_) {
            merge_pieces(group.pieces, writes(group.first->touch) ? kMostWrittenPieces : kMostReadPieces, budget_);
            for (const Piece& piece : group.pieces) keep(plan(group, piece));
        }
        drop_redundant();
        return std::move(sites_);
    }

  private:
    // Accesses under one guard that differ only by a constant distance.
    struct Group {
        const Access* first = nullptr;
        const Planner* planner = nullptr;
        bool reads_own_write = false;
        Target target;
        std::vector<Piece> pieces;
    };

    struct Earlier {
        const Access* access = nullptr;
        uint64_t begin = 0;
    };

    // Whether the invocation has surely touched all of it, in one way, before.
    bool is_covered(const Access& access, uint64_t begin, const std::vector<Earlier>& earlier, Touch touch) {
        for (uint64_t at = begin; at - begin < access.size;) {
            budget_.spend(earlier.size() / 16);
            const auto cover = std::ranges::find_if(earlier, [&](const Earlier& other) {
                if (other.access->touch != touch || at - other.begin >= other.access->size) return false;
                uint32_t path = access.path;
                for (; path > other.access->path; path = trace_.paths[path].parent) budget_.spend(1);
                return path == other.access->path;
            });
            if (cover == earlier.end()) return false;
            at = cover->begin + cover->access->size;
        }
        return true;
    }

    void add(const Access& access) {
        const Guard& guard = guards_.of_path(access.path);
        if (guard.enabled == kFalse || (access.is_first_iteration && !last_was_unknown_)) return;
        last_was_unknown_ = guard.has_unknown != kFalse;
        bool reads_own_write = false;
        if (access.shape != Access::Shape::Whole && access.doubt == Doubt::None) {
            const Node place = nodes_[access.place[0]];
            const bool splits = place.op == Op::Add && nodes_.constant_of(place.b);
            const auto distance = nodes_.constant_of(splits ? place.b : access.place[0]);
            const Value origin = splits ? place.a : distance ? kZero : access.place[0];
            auto& earlier =
                earlier_[{access.resource, access.element, origin, access.place[1], access.place[2], access.level}];
            const auto begin = static_cast<uint64_t>(distance.value_or(0));
            if (is_covered(access, begin, earlier, access.touch)) return;
            reads_own_write = access.touch == Touch::Read && is_covered(access, begin, earlier, Touch::Write);
            // What is loaded in the first iteration has the same name as in later ones, but not the same value.
            if (!access.is_first_iteration) earlier.push_back({&access, begin});
        }

        Planner& planner =
            planners_.try_emplace({&guard, access.loop}, trace_, nodes_, budget_, guards_, guard, access.loop)
                .first->second;
        Target target{planner.linear(access.element), {}, nodes_.is_uniform(access.level) ? access.level : kOne};
        Piece piece;
        for (size_t axis = 0; axis < 3; ++axis) {
            Linear& place = target.place[axis] = planner.linear(access.place[axis]);
            const auto literal = static_cast<int64_t>(place.literal);
            constexpr int64_t kFar = int64_t{1} << 30;
            if (literal > -kFar && literal < kFar) {
                piece.begin[axis] = literal;
                place.literal = 0;
            }
            piece.end[axis] = piece.begin[axis] + (axis == 0 ? access.size : 1);
        }
        if (access.resource == Access::kAddress) target.anchor = anchor_of(access.place[0]);
        group_for(access, planner, reads_own_write, std::move(target)).pieces.push_back(piece);
    }

    Group& group_for(const Access& access, const Planner& planner, bool reads_own_write, Target target) {
        const auto same = [](const Linear& a, const Linear& b) {
            return a.differs_only_in_literal(b) && a.literal == b.literal;
        };
        std::vector<size_t>& candidates = groups_by_kind_[{&planner, access.resource, access.touch}];
        budget_.spend(candidates.size() / 4);
        for (const size_t index : candidates) {
            Group& group = groups_[index];
            if (group.first->shape != access.shape || group.first->doubt != access.doubt ||
                group.reads_own_write != reads_own_write || group.target.level != target.level ||
                !same(group.target.element, target.element) ||
                !std::ranges::equal(group.target.place, target.place, same)) {
                continue;
            }
            const auto add_checks = [](Linear& to, const Linear& from) {
                to.checks.insert(to.checks.end(), from.checks.begin(), from.checks.end());
            };
            add_checks(group.target.element, target.element);
            for (size_t axis = 0; axis < 3; ++axis) add_checks(group.target.place[axis], target.place[axis]);
            return group;
        }
        candidates.push_back(groups_.size());
        return groups_.emplace_back(Group{&access, &planner, reads_own_write, std::move(target)});
    }

    // The uniform summands of an address, less its constant ones.
    Value anchor_of(Value address) {
        const Budget::Level level(budget_);
        const Node node = nodes_[address];
        if (node.op == Op::Constant || node.op == Op::Multiply) return kZero;
        if (node.op == Op::Add && (node.traits != 0 || nodes_.constant_of(node.b))) {
            const Value first = anchor_of(node.a);
            return nodes_.add(first, anchor_of(node.b));
        }
        return node.traits == 0 ? address : kZero;
    }

    void grade_stage(Plan& plan) const {
        constexpr VkShaderStageFlags kCalledByRays =
            VK_SHADER_STAGE_ANY_HIT_BIT_KHR | VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR |
            VK_SHADER_STAGE_INTERSECTION_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR;
        if (stage_ == VK_SHADER_STAGE_COMPUTE_BIT || stage_ == VK_SHADER_STAGE_VERTEX_BIT) return;
        plan.best = (stage_ & kCalledByRays) != 0 ? Certainty::Possible : Certainty::Likely;
        plan.stage_doubt = stage_ == VK_SHADER_STAGE_FRAGMENT_BIT ? Doubt::Fragments : Doubt::UnknownCondition;
        if (stage_ == VK_SHADER_STAGE_FRAGMENT_BIT) plan.place_doubt = Doubt::Fragments;
    }

    PlannedSite plan(const Group& group, const Piece& piece) {
        const Access& access = *group.first;
        PlannedSite planned{{.set = Site::kAddress, .touch = access.touch, .reads_own_write = group.reads_own_write}};
        Plan plan;
        plan.is_address = access.resource == Access::kAddress;
        if (!plan.is_address) {
            const Resource& resource = trace_.resources[access.resource];
            planned.site.set = resource.binding.set;
            planned.site.binding = resource.binding.binding;
            plan.descriptor_count = resource.length;
        }
        plan.shape = access.shape;
        plan.shape_doubt = piece.has_gaps && access.doubt == Doubt::None ? Doubt::ComplexOffset : access.doubt;
        if (std::ranges::any_of(access.place, [&](Value part) { return nodes_.is_loaded(part); })) {
            plan.place_doubt = Doubt::OffsetFromMemory;
        }
        grade_stage(plan);

        Target target = group.target;
        budget_.spend(target.place[0].checks.size() + target.element.checks.size());
        plan.reaches_back = target.place[0].reaches_back;
        for (size_t axis = 0; axis < 3; ++axis) {
            target.place[axis].literal += piece.begin[axis];
            plan.size[axis] = piece.end[axis] - piece.begin[axis];
        }
        const bool is_lost =
            plan.is_address ? target.anchor == kZero && !nodes_.is_uniform(access.place[0]) : plan.reaches_back;
        if (is_lost || !std::ranges::all_of(target.place, &Linear::known)) {
            plan.shape = Access::Shape::Whole;
            target.place = {};
        }
        if (!target.element.known || target.element.reaches_back) target.element = {.base = kAnything};

        const uint32_t descriptor_count = plan.descriptor_count;
        std::optional<Plan> lowered = lower(std::move(plan), target, *group.planner, trace_, nodes_, budget_);
        if (!lowered) {
            planned.site.fixed = unknown_footprint(descriptor_count, Doubt::ComplexOffset);
        } else if (lowered->depends_on_launch()) {
            planned.plan = *std::move(lowered);
        } else {
            planned.site.fixed = lowered->evaluate({.kind = Launch::Kind::Groups}, NoSizes());
        }
        planned.plan.descriptor_count = descriptor_count;
        return planned;
    }

    void keep(PlannedSite planned) {
        Site& site = planned.site;
        if (site.fixed && site.fixed->certainty == Certainty::Never) return;
        std::vector<size_t>& peers = sites_by_kind_[{site.set, site.binding, site.touch, site.reads_own_write}];
        budget_.spend(peers.size());
        const auto is_absorbed = [&](size_t index) {
            PlannedSite& peer = sites_[index];
            if (peer.site.fixed && site.fixed) return absorb(*peer.site.fixed, *site.fixed, site);
            return !peer.site.fixed && !site.fixed && peer.plan == planned.plan;
        };
        if (std::ranges::any_of(peers, is_absorbed)) return;
        if (peers.size() >= (site.set == Site::kAddress ? kMostAddressSitesOfOneKind : kMostSitesOfOneKind)) {
            site.fixed = unknown_footprint(planned.plan.descriptor_count, Doubt::ComplexOffset);

            if (is_absorbed(peers.back())) return;
        }
        peers.push_back(sites_.size());
        sites_.push_back(std::move(planned));
    }

    // Sites that can only be Possible are not worth having many of, nor any beside one that names the whole binding.
    void drop_redundant() {
        std::vector<bool> dropped(sites_.size());
        for (const auto& [kind, peers] : sites_by_kind_) {
            const Site& first = sites_[peers[0]].site;
            if (first.set == Site::kAddress) continue;
            std::vector<size_t> weak;
            std::ranges::copy_if(peers, std::back_inserter(weak),
                                 [&](size_t index) { return is_at_most_possible(sites_[index]); });
            Footprint whole = unknown_footprint(sites_[peers[0]].plan.descriptor_count, Doubt::UnknownCondition);
            bool has_whole = false;
            for (const size_t index : weak) {
                const PlannedSite& planned = sites_[index];
                whole.elements.end =
                    std::max(whole.elements.end, unknown_footprint(planned.plan.descriptor_count, {}).elements.end);
                if (!planned.site.fixed || !contains(*planned.site.fixed, whole)) continue;
                has_whole = true;
                whole.doubt = planned.site.fixed->doubt;
            }
            if (!has_whole && (writes(first.touch) || weak.size() <= kMostPossibleReads)) continue;
            sites_[weak[0]].site.fixed = whole;
            for (size_t i = 1; i < weak.size(); ++i) dropped[weak[i]] = true;
        }
        std::erase_if(sites_, [&](const PlannedSite& planned) { return dropped[&planned - sites_.data()]; });
    }

    const Trace& trace_;
    const VkShaderStageFlagBits stage_;
    Expressions& nodes_;
    Budget& budget_;
    Guards guards_;
    bool last_was_unknown_ = false;

    std::map<std::array<uint32_t, 6>, std::vector<Earlier>> earlier_;
    std::map<std::pair<const Guard*, uint32_t>, Planner> planners_;
    std::vector<Group> groups_;
    std::map<std::tuple<const Planner*, uint32_t, Touch>, std::vector<size_t>> groups_by_kind_;
    std::vector<PlannedSite> sites_;
    std::map<std::tuple<uint32_t, uint32_t, Touch, bool>, std::vector<size_t>> sites_by_kind_;
};

}  // namespace

std::vector<PlannedSite> plan_sites(const Trace& trace, VkShaderStageFlagBits stage, Expressions& nodes,
                                    Budget& budget) {
    return SiteMaker(trace, stage, nodes, budget).run();
}

}  // namespace fencepost::shaders
