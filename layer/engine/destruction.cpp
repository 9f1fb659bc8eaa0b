#include "engine/destruction.h"

#include "engine/host_changes.h"
#include "engine/mapped_memory.h"
#include "engine/progress.h"
#include "engine/read_backs.h"
#include "rules/lifetime.h"
#include "rules/thread_race.h"

namespace fencepost::engine {
namespace {

using namespace rules;

constexpr size_t kMostListedPools = 1024;

void list_pool_in_summary(Check& check, Object& pool) {
    if (pool.usage.last_writer == 0) return;
    Device& device = check.device();
    if (device.listed_pools >= kMostListedPools) return;
    ObjectUsage usage = usage_of(device, pool);
    const Locked locked(device.lock);
    device.activity.usage.push_back(std::move(usage));
    device.listed_pools.add(1);
}

// Gives the images of a swapchain, which go with it. Returns false if another thread has destroyed it first.
bool end_pinned(Check& check, const Ref<>& victim, Pool* with_pool, std::vector<Swapchain::Slot>& images) {
    Device& device = check.device();
    const Locked locked(device.lock);
    Object* object = victim.pin();
    if (object == nullptr) return false;
    check_not_in_use(check, *object, with_pool);
    if (object->type == Memory::kType) {
        free_memory(check, static_cast<Memory&>(*object));
        static_cast<Memory&>(*object).state = {};
    } else if (is_resource(object->type)) {
        judge_results_at_destruction(check, static_cast<Resource&>(*object));
        static_cast<Resource&>(*object).history.reset();
    } else if (object->type == Swapchain::kType) {
        excuse(check, static_cast<Swapchain&>(*object).state.last_present);
        images = std::move(static_cast<Swapchain&>(*object).state.slots);
    }
    object->end_even_if_pinned(victim.generation);
    if (can_be_recorded(object->type)) device.changes.add(*object);
    return true;
}

// The object's memory is kept for the next of its type, but not all that hangs from it.
void give_back_memory(Object& object) {
    if (object.type == Pipeline::kType || object.type == ShaderObject::kType) static_cast<Pipeline&>(object).release();
    if (object.type == ShaderModule::kType) static_cast<ShaderModule&>(object).code.reset();
}

}  // namespace

void destroy_children(Check& check, Claims& claims, Pool& pool) {
    std::vector<Ref<>> children;
    {
        const Locked locked(pool.lock);
        children.swap(pool.children);
    }
    bool reported = false;
    for (const Ref<>& child : children) {
        if (!child.alive()) continue;
        if (pool.type == CommandPool::kType && claims.has(pool.usage)) {
            reported |= clear_command_buffer(check, static_cast<CommandBuffer&>(*child.object), !reported);
        }
        destroy_object(check, claims, *child.object, &pool);
    }
    // The list goes back to the pool for the sake of its capacity.
    children.clear();
    const Locked locked(pool.lock);
    if (pool.children.empty()) children.swap(pool.children);
}

void destroy_object(Check& check, Claims& claims, Object& object, Pool* with_pool) {
    const Ref<> victim(&object);
    Scope& scope = is_instance_level(object.type) ? *check.scope.instance_scope : check.scope;
    std::vector<Swapchain::Slot> swapchain_images;
    if (object.type == CommandPool::kType || object.type == DescriptorPool::kType) {
        list_pool_in_summary(check, object);
        claims.write(object);
        destroy_children(check, claims, static_cast<Pool&>(object));
    } else if (object.type == Swapchain::kType) {
        Usage& existence = static_cast<Swapchain&>(object).existence;
        claims.write({object, existence});
        claims.release(existence);
    } else if (object.type == CommandBuffer::kType) {
        auto& command_buffer = static_cast<CommandBuffer&>(object);
        if (claims.has(command_buffer.pool->usage)) {
            clear_command_buffer(check, command_buffer);
            if (Recording* recording = command_buffer.recording.load(std::memory_order_relaxed)) recording->trim();
        }
    }
    const bool is_claimed = claims.write(object);
    claims.release(object.usage);

    const bool is_unbound_set =
        object.type == DescriptorSet::kType && static_cast<DescriptorSet&>(object).bound_by.are_all_reset();
    if (is_unbound_set) {
        if (!object.end_even_if_pinned(victim.generation)) return;
    } else if (!object.end_unpinned(victim.generation)) {
        if (!scope.is_device || !end_pinned(check, victim, with_pool, swapchain_images)) return;
    }
    if (is_claimed) give_back_memory(object);
    const bool invalidates = can_be_recorded(object.type) && !is_unbound_set;
    scope.objects.remove({victim, check.call, check.thread.id, invalidates ? scope.epoch.change() : 0});
    for (const auto& slot : swapchain_images) {
        if (slot.image.alive()) destroy_object(check, claims, *slot.image.object);
    }
}

}  // namespace fencepost::engine
