#include "barrier_oracle/generator.h"

namespace fencepost::barrier_oracle {
namespace {

// One bit less, and often another in its place.
uint64_t altered(uint64_t mask, uint64_t allowed, Random& random) {
    mask &= ~random.bit_of(mask);
    return random.percent(65) ? mask | random.bit_of(allowed) : mask;
}

void alter_link(Program& program, int number, Random& random) {
    Link& link = program.links[number];
    const int from = program.index_of(link.from);
    const int to = program.index_of(link.to);
    const int choice = random.below(6);
    if (choice <= 1 && !link.is_host_wait()) {
        link.wait = altered(link.wait, program.stages_on(program.queue_of(to)), random);
    } else if (choice <= 3 && link.is_semaphore() && program.version_2) {
        link.signal = altered(link.signal, program.stages_on(program.queue_of(from)), random);
    } else if (choice == 4 && from > 0 && random.percent(50)) {
        link.from = program.commands[program.batch_of(from - 1)].id;
    } else if (choice == 4 && program.end_of_batch(to) < program.size()) {
        link.to = program.commands[program.end_of_batch(to)].id;
    } else {
        program.links.erase(program.links.begin() + number);
    }
}

void alter_range(Dependency& dependency, const Program& program, Random& random) {
    Place& place = dependency.place;
    if (!place || random.percent(20)) {
        const Command& other = random.among(program.commands);
        place = other.to ? other.to : other.from;
        place.half = Half::Both;
    } else if (place.count > 1) {
        --place.count;
        place.first += random.percent(50);
    } else if (is_buffer(place.resource) || random.percent(50)) {
        place.first ^= 1;
    } else {
        place.level = random.below(levels_of(place.resource));
        place.levels = 1;
    }
}

void alter_masks(Program& program, int index, Dependency& dependency, Random& random) {
    Command& command = program.commands[index];
    const bool is_source = random.percent(50);
    const auto half = is_source ? &Dependency::source : &Dependency::destination;
    Masks& masks = dependency.*half;
    if (random.percent(45)) {
        masks.accesses = altered(masks.accesses, supported_accesses(masks.stages), random);
        return;
    }
    Stages allowed = program.stages_on(program.queue_of(index));
    if (program.is_gap_in_pass(index)) allowed = stage::kInBarrierOfSubpass;
    if ((is_source ? dependency.from_subpass : dependency.to_subpass) != kExternal) allowed = stage::kInSubpass;
    masks.stages = altered(masks.stages, allowed, random);
    // Otherwise most changes of stage would lose the access mask too.
    if (masks.accesses != 0 && random.percent(50)) masks.accesses |= access::kMemoryRead | access::kMemoryWrite;
    if (program.version_2 || command.kind == Kind::BeginPass) return;
    for (Dependency& each : command.dependencies) (each.*half).stages = masks.stages;
}

void alter_dependency(Program& program, int index, Random& random) {
    Command& command = program.commands[index];
    const int number = random.below(command.dependencies.size());
    Dependency& dependency = command.dependencies[number];
    const int choice = random.below(10);
    if (choice == 0 && command.kind == Kind::BeginPass) {
        const int last = static_cast<int>(program.subpass_bounds(index).size()) - 2;
        (random.percent(50) ? dependency.from_subpass : dependency.to_subpass) = random.between(kExternal, last);
    } else if (choice == 0) {
        alter_range(dependency, program, random);
    } else if (choice > 2) {
        alter_masks(program, index, dependency, random);
    } else if (command.kind == Kind::BeginPass || command.dependencies.size() > 1) {
        command.dependencies.erase(command.dependencies.begin() + number);
    } else {
        program.remove(index);
    }
}

void alter_attachment(Attachment& attachment, Random& random) {
    if (random.percent(50)) {
        attachment.load = random.one_of({VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_LOAD_OP_CLEAR,
                                         VK_ATTACHMENT_LOAD_OP_DONT_CARE, VK_ATTACHMENT_LOAD_OP_NONE_EXT});
    } else {
        attachment.store = random.one_of(
            {VK_ATTACHMENT_STORE_OP_STORE, VK_ATTACHMENT_STORE_OP_DONT_CARE, VK_ATTACHMENT_STORE_OP_NONE});
    }
}

// Past the next command or pass, in either direction.
void move(Program& program, int index, Random& random) {
    const int step = random.one_of({-1, 1});
    const bool is_in_pass = program.is_gap_in_pass(index);
    while (index + step > 0 && index + step < program.size()) {
        if (is_in_pass && program.commands[index + step].kind > Kind::Barrier) return;
        std::swap(program.commands[index], program.commands[index + step]);
        index += step;
        if (is_in_pass || !program.is_gap_in_pass(index)) return;
    }
}

}  // namespace

void weaken(Program& program, Random& random) {
    for (int tries = 0; tries < 20; ++tries) {
        const int index = random.below(program.commands.size() + 2 * program.links.size());
        if (index >= program.size()) return alter_link(program, (index - program.size()) / 2, random);
        Command& command = program.commands[index];
        const bool is_barrier = command.kind == Kind::Barrier || command.kind == Kind::WaitEvent;
        if (command.kind == Kind::SetEvent || (is_barrier && random.percent(12))) return move(program, index, random);
        if (command.begins_pass() && random.percent(20))
            return alter_attachment(random.among(command.attachments), random);
        if (!command.dependencies.empty()) return alter_dependency(program, index, random);
    }
}

}  // namespace fencepost::barrier_oracle
