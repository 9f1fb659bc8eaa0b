#include "engine/host_changes.h"

#include "rules/command_buffer.h"
#include "rules/descriptor.h"

namespace fencepost::engine {
namespace {

void note_update(const rules::Check& check, DescriptorSet& set) {
    set.updated_by = check.call;
    set.updated_by_thread = check.thread.id;
    set.version.store(set.version.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void note_change(const rules::Check& check, Recording& recording) {
    recording.changed_by = check.call;
    recording.changed_by_thread = check.thread.id;
}

}  // namespace

void update_set(rules::Check& check, DescriptorSet& set) {
    if (set.bound_by.are_all_reset()) [[likely]] {
        return note_update(check, set);
    }
    Device& device = check.device();
    const Locked locked(device.lock);
    // After a report the recordings are left valid, so that submitting them again is no second finding.
    if (set.pin(set.generation()) && rules::check_set_update(check, set)) return;
    note_update(check, set);
    set.bound_by.clear();
    device.changes.add(set);
}

void update_table_entry(rules::Check& check, DescriptorSet& set, uint32_t index) {
    const StoredDescriptor* stored = set.stored_at(index);
    const Point last_use = stored != nullptr ? stored->last_use() : Point{};
    if (!last_use) [[likely]] {
        return;
    }
    const Locked locked(check.device().lock);
    rules::check_entry_update(check, set, index, last_use);
}

void take_secondary(rules::Check& check, const Recording& primary, Recording& secondary) {
    if (secondary.facts.simultaneous) return;
    // Only a second primary takes it from the first; secondaries may share it.
    if (primary.facts.is_primary) {
        if (secondary.last_primary != nullptr) note_change(check, secondary);
        secondary.last_primary = &primary;
    }
    if (secondary.retainers() == 0) return;
    const Locked locked(check.device().lock);
    // So that submitting the primary does not say it again.
    if (rules::check_executed_secondary(check, secondary)) secondary.last_run = {};
}

bool clear_command_buffer(rules::Check& check, CommandBuffer& command_buffer, bool report) {
    command_buffer.open = nullptr;
    command_buffer.epoch = Epoch::kNever;
    command_buffer.opened_by = 0;
    Recording* recording = command_buffer.recording.load(std::memory_order_relaxed);
    if (recording == nullptr) return false;
    if (recording->sealed_version() != 0) note_change(check, *recording);
    if (recording->try_clear()) return false;

    const Locked locked(check.device().lock);
    if (recording->try_clear()) return false;
    const bool is_pending = rules::check_reset(check, command_buffer, *recording, report);
    recording->abandoned = true;
    command_buffer.recording = nullptr;
    return is_pending;
}

}  // namespace fencepost::engine
