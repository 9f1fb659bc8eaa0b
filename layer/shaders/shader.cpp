#include "shaders/shader.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <map>

#include "platform/lock.h"
#include "shaders/sites.h"

namespace fencepost::shaders {
namespace {

bool computes_with_group_z(const Expressions& nodes) {
    const auto is_group_z = [&](Value value) {
        const Node node = nodes[value];
        return node.op == Op::InvocationId && node.b == 2 && static_cast<IdKind>(node.a) != IdKind::Local;
    };
    for (Value value = 0; value < nodes.size(); ++value) {
        const Node node = nodes[value];
        if (operand_count(node.op) >= 1 && is_group_z(node.a)) return true;
        if (operand_count(node.op) >= 2 && is_group_z(node.b)) return true;
    }
    return false;
}

class PlannedShader final : public Shader {
  public:
    explicit PlannedShader(const StageSource& source) {
        stage = source.stage;
        try {
            if (source.code != nullptr) read(source);
        } catch (const Unreadable&) {
            known = false;
        }
    }

    Footprint evaluate(size_t site, const Launch& launch, const BoundSizes& sizes) const override {
        const std::optional<Footprint>& fixed = sites[site].fixed;
        return fixed ? *fixed : plans_[plan_of_site_[site]].evaluate(launch, sizes);
    }

  private:
    void read(const StageSource& source) {
        Budget budget;
        Expressions nodes(budget);
        const Trace trace = trace_shader(source, nodes, budget);
        uses_group_z = computes_with_group_z(nodes);
        std::vector<PlannedSite> found = plan_sites(trace, stage, nodes, budget);
        sites.reserve(found.size());
        for (PlannedSite& planned : found) {
            if (!planned.site.fixed) planned.site.pointer_offset = planned.plan.sole_pushed_pointer();
            sites.push_back(planned.site);
            plan_of_site_.push_back(plans_.size());
            if (!planned.site.fixed) plans_.push_back(std::move(planned.plan));
        }
        plans_.shrink_to_fit();

        // Several variables can share a binding.
        std::map<std::pair<uint32_t, uint32_t>, UsedBinding> merged;
        for (const Resource& resource : trace.resources) {
            const UsedBinding& own = resource.binding;
            UsedBinding& all =
                merged.try_emplace({own.set, own.binding}, UsedBinding{own.set, own.binding, false, 0}).first->second;
            all.is_array |= own.is_array;
            all.length = std::max(all.length, resource.length != 0 ? resource.length : ~0U);
        }
        for (const auto& [place, binding] : merged) bindings.push_back(binding);
        has_control_barrier = trace.has_control_barrier;
        vertex_inputs = trace.vertex_inputs;
        color_outputs = trace.color_outputs;
        feedback_buffers = trace.feedback_buffers;
        known = true;
    }

    std::vector<Plan> plans_;
    std::vector<uint32_t> plan_of_site_;
};

using Key = std::pair<uint64_t, uint64_t>;

Key key_of(const StageSource& source) {
    std::vector<uint64_t> parts{static_cast<uint64_t>(source.stage), source.is_flat};
    const auto add = [&](const void* data, size_t size) {
        const XXH128_hash_t hash = XXH3_128bits(data, size);
        parts.insert(parts.end(), {hash.low64, hash.high64});
    };
    add(source.code->words.data(), source.code->words.size() * sizeof(uint32_t));
    add(source.entry_point.data(), source.entry_point.size());
    for (const StageSource::Constant& constant : source.constants)
        parts.insert(parts.end(), {constant.id, constant.bits});
    const XXH128_hash_t hash = XXH3_128bits(parts.data(), parts.size() * sizeof(uint64_t));
    return {hash.low64, hash.high64};
}

class Cache {
  public:
    std::shared_ptr<const Shader> find(const Key& key) {
        const Locked locked(lock_);
        const auto found = entries_.find(key);
        return found != entries_.end() ? found->second.lock() : nullptr;
    }

    // Gives the one that another thread has made meanwhile, if any.
    std::shared_ptr<const Shader> add(const Key& key, const std::shared_ptr<const Shader>& shader) {
        const Locked locked(lock_);
        sweep();
        std::weak_ptr<const Shader>& entry = entries_[key];
        if (auto earlier = entry.lock()) return earlier;
        entry = shader;
        return shader;
    }

  private:
    // A few entries for each that is added, so that dead ones stay a minority and no call is slow.
    void sweep() {
        auto at = entries_.upper_bound(swept_);
        for (int i = 0; i < 4 && at != entries_.end(); ++i) {
            swept_ = at->first;
            at = at->second.expired() ? entries_.erase(at) : std::next(at);
        }
        if (at == entries_.end()) swept_ = {};
    }

    Lock lock_;
    std::map<Key, std::weak_ptr<const Shader>> entries_;
    Key swept_;
};

}  // namespace

std::shared_ptr<const Shader> reduce(const StageSource& source) {
    if (source.code == nullptr) return std::make_shared<PlannedShader>(source);
    // Never destroyed, since threads can outlive static destructors.
    static Cache& cache = *new Cache;
    const Key key = key_of(source);
    if (auto shader = cache.find(key)) return shader;
    return cache.add(key, std::make_shared<PlannedShader>(source));
}

}  // namespace fencepost::shaders
