#include "barrier_oracle/validity.h"

#include <algorithm>

namespace fencepost::barrier_oracle {
namespace {

// Walks a program in the order of submission.
class Walk {
  public:
    explicit Walk(Program& program) : program_(program) {
        for (uint8_t each = ImageA; each < NoResource; ++each) {
            layouts_.set(whole(Resource{each}), program.initial_layouts[each]);
        }
    }

    std::optional<Layouts> run() {
        require(program_.size() > 0 && program_.commands[0].kind == Kind::Batch);
        for (index_ = 0; is_valid_ && index_ < program_.size(); ++index_) visit(program_.commands[index_]);
        require(pass_ == nullptr);
        if (is_valid_ && program_.repeated != kNone) check_repetition();
        for (const Link& link : program_.links) {
            if (is_valid_) check(link);
        }
        return is_valid_ ? std::optional(layouts_) : std::nullopt;
    }

  private:
    void require(bool condition) { is_valid_ = is_valid_ && condition; }
    bool is_on_compute_family() const { return program_.compute_family && queue_ == 1; }

    void check(const Masks& masks, Stages allowed) {
        require((masks.stages & ~allowed) == 0 && (masks.accesses & ~supported_accesses(masks.stages)) == 0);
        require(program_.version_2 || masks == in_version_1(masks));
    }

    void check(const Link& link) {
        const int from = program_.index_of(link.from);
        const int to = program_.index_of(link.to);
        require(from != kNone && from < to);
        if (!is_valid_) return;
        check({link.signal}, program_.stages_on(program_.commands[from].queue));
        check({link.wait}, program_.stages_on(program_.commands[to].queue));
        require(link.signal == stage::kAll || (program_.version_2 && link.is_semaphore()));
        require(link.wait == stage::kAll || !link.is_host_wait());
    }

    void check_repetition() {
        const int first = program_.index_of(program_.repeated);
        const int last = program_.batch_of(program_.size() - 1);
        require(first != kNone && first != last && program_.queue_of(first) == program_.queue_of(last));
        if (!is_valid_) return;
        const std::span<const Command> once = program_.contents_of(first);
        const std::span<const Command> again = program_.contents_of(last);
        require(std::equal(once.begin(), once.end(), again.begin(), again.end()));
        for (const Command& each : once) require(&each == &program_.commands[program_.index_of(each.id)]);
        // An event would need a reset in between.
        for (const Command& each : once) require(each.kind != Kind::SetEvent && each.kind != Kind::WaitEvent);
    }

    void visit(Command& command) {
        const bool is_of_pass = command.kind == Kind::Draw || command.kind == Kind::ClearAttachments ||
                                command.kind == Kind::SuspendAndResume || command.ends_subpass();
        require(command.kind == Kind::Barrier || is_of_pass == (pass_ != nullptr));
        if (!is_valid_) return;
        switch (command.kind) {
            case Kind::Batch:
                queue_ = command.queue;
                return;
            case Kind::Barrier:
                return barrier(command);
            case Kind::SetEvent:
                return set_event(command);
            case Kind::WaitEvent:
                return wait_event(command);
            case Kind::BeginPass:
            case Kind::BeginRendering:
                return begin_pass(command);
            case Kind::NextSubpass:
                subpass_ = &command.subpass;
                return require(pass_->kind == Kind::BeginPass);
            case Kind::SuspendAndResume:
                return require(pass_->kind == Kind::BeginRendering);
            case Kind::EndPass:
                pass_ = nullptr;
                return;
            case Kind::Draw:
            case Kind::ClearAttachments:
                return draw(command);
            default:
                return action(command);
        }
    }

    void touch(const Place& place) {
        const Cells cells = cells_of(place);
        require((cells & (in_transit_ | in_transition_)) == 0);
        if (!program_.compute_family) return;
        require(!is_alias(place.resource) && (cells & compute_owned_) == (queue_ == 1 ? cells : 0));
    }

    void write(const Place& place) {
        if (!is_in_image_heap(place.resource)) return;
        for (const Resource other : {AliasX, AliasY}) {
            if (other != place.resource) layouts_.set(whole(other), kUndefined);
        }
    }

    VkImageLayout use(const Place& place, VkImageLayout optimal) {
        if (!place) return kUndefined;
        touch(place);
        if (is_buffer(place.resource)) return kUndefined;
        const VkImageLayout layout = layouts_.of(place).value_or(kUndefined);
        require(layout == optimal || layout == kGeneral);
        return layout;
    }

    void action(Command& command) {
        command.from_layout = use(command.from, command.kind == Kind::Sample ? VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL
                                                                             : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
        command.to_layout = use(command.to, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
        write(command.to);
        require(!command.from || !command.to || (cells_of(command.from) & cells_of(command.to)) == 0);
        const bool needs_graphics = command.kind == Kind::Blit || command.kind == Kind::Resolve ||
                                    (command.kind != Kind::Sample && is_depth(command.from.resource)) ||
                                    is_depth(command.to.resource);
        require(!needs_graphics || !is_on_compute_family());
    }

    void draw(Command& command) {
        const Draw& draw = command.draw;
        require(!draw.writes_color || subpass_->color != kNone);
        require(!draw.blends || draw.writes_color);
        require(!(draw.tests_depth || draw.writes_depth) || subpass_->depth != kNone);
        require(!draw.writes_depth || !subpass_->read_only_depth);
        require(!draw.reads_input || (subpass_->input != kNone && !command.from));
        // The early tests would write before the shader reads.
        require(!draw.reads_input || !draw.writes_depth || subpass_->input != subpass_->depth);
        require(command.kind == Kind::Draw ? draw.tests_depth || !draw.writes_depth
                                           : draw.writes_color || draw.writes_depth);
        command.from_layout = use(command.from, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
        use(draw.fed_from, kUndefined);
        for (const Place& place : {command.from, draw.fed_from}) require(!place || (cells_of(place) & attached_) == 0);
    }

    void barrier(Command& command) {
        const Stages allowed = pass_ ? stage::kInBarrierOfSubpass : program_.stages_on(queue_);
        require(!command.dependencies.empty() && (!pass_ || pass_->kind == Kind::BeginPass));
        Cells changed = 0;
        for (Dependency& dependency : command.dependencies) {
            check(dependency.source, allowed);
            check(dependency.destination, allowed);
            const Dependency& first = command.dependencies[0];
            require(program_.version_2 || (dependency.source.stages == first.source.stages &&
                                           dependency.destination.stages == first.destination.stages));
            dependency.old_layout = dependency.new_layout = kUndefined;
            require(dependency.place || dependency.ownership == Ownership::Kept);
            if (!dependency.place) continue;
            if (pass_) {
                barrier_on_attachment(dependency);
                continue;
            }
            require(dependency.ownership == Ownership::Kept || command.kind == Kind::Barrier);
            const Cells cells = cells_of(dependency.place);
            require((cells & changed) == 0);
            if (is_image(dependency.place.resource) || dependency.ownership != Ownership::Kept) changed |= cells;
            dependency.ownership == Ownership::Acquire ? acquire(dependency) : transition(dependency);
        }
    }

    void barrier_on_attachment(Dependency& dependency) {
        const int input = subpass_->input;
        require(input != kNone && (input == subpass_->color || input == subpass_->depth));
        if (!is_valid_) return;
        require(dependency.place == pass_->attachments[input].place && dependency.layout == kUndefined);
        dependency.old_layout = dependency.new_layout = subpass_->layout_of(input, dependency.place.resource);
    }

    void transition(Dependency& dependency) {
        const Place& place = dependency.place;
        touch(place);
        if (is_image(place.resource)) {
            const std::optional<VkImageLayout> current = layouts_.of(place);
            const bool moves = dependency.layout != kUndefined;
            const bool discards = moves && dependency.discards;
            dependency.old_layout = discards ? kUndefined : current.value_or(kUndefined);
            dependency.new_layout = moves ? dependency.layout : dependency.old_layout;
            require((current || discards) && dependency.new_layout != kUndefined && place.half == Half::Both);
            layouts_.set(place, dependency.new_layout);
            if (dependency.has_transition()) write(place);
        }
        if (dependency.ownership != Ownership::Release) return;
        require(program_.compute_family);
        in_transit_ |= cells_of(place);
        compute_owned_ ^= cells_of(place);
        releases_.push_back(&dependency);
    }

    void acquire(Dependency& dependency) {
        const auto release = std::find_if(releases_.begin(), releases_.end(),
                                          [&](const Dependency* each) { return each->place == dependency.place; });
        require(release != releases_.end());
        if (!is_valid_) return;
        dependency.old_layout = (*release)->old_layout;
        dependency.new_layout = (*release)->new_layout;
        releases_.erase(release);
        in_transit_ &= ~cells_of(dependency.place);
        touch(dependency.place);
    }

    // In version 2 a transition may run at any time from the set to the wait, so there is no layout to name in between.
    Cells cells_in_transition(const Command& wait) const {
        Cells cells = 0;
        for (const Dependency& dependency : wait.dependencies) {
            if (program_.version_2 && is_image(dependency.place.resource)) cells |= cells_of(dependency.place);
        }
        return cells;
    }

    void set_event(const Command& command) {
        const int wait = program_.index_of(command.wait);
        require(wait > index_ && program_.queue_of(wait) == queue_);
        if (!is_valid_) return;
        const Cells cells = cells_in_transition(program_.commands[wait]);
        require((cells & in_transition_) == 0);
        in_transition_ |= cells;
    }

    void wait_event(Command& command) {
        require(program_.set_of(index_) != kNone);
        in_transition_ &= ~cells_in_transition(command);
        barrier(command);
    }

    void begin_pass(Command& command) {
        require(!is_on_compute_family() && program_.end_of_pass(index_) != kNone);
        if (!is_valid_) return;
        pass_ = &command;
        subpass_ = &command.subpass;
        attached_ = 0;
        const std::vector<int> bounds = program_.subpass_bounds(index_);
        const int subpasses = static_cast<int>(bounds.size()) - 1;
        for (int number = 0; number < subpasses; ++number) check(program_.commands[bounds[number]].subpass);
        for (int number = 0; number < static_cast<int>(command.attachments.size()); ++number) attach(number, bounds);
        for (const Dependency& dependency : command.dependencies) {
            const int from = dependency.from_subpass;
            const int to = dependency.to_subpass;
            require(command.kind == Kind::BeginPass && from < subpasses && to < subpasses);
            require(from < to || (to == kExternal && from != kExternal));
            require(!dependency.by_region || (from != kExternal && to != kExternal));
            check(dependency.source, from == kExternal ? stage::kOnGraphicsQueue : stage::kInSubpass);
            check(dependency.destination, to == kExternal ? stage::kOnGraphicsQueue : stage::kInSubpass);
        }
    }

    void check(const Subpass& subpass) {
        require(subpass.color_resolve == kNone || subpass.color != kNone);
        require(subpass.depth_resolve == kNone || subpass.depth != kNone);
        require(subpass.depth_resolve == kNone || program_.version_2 || pass_->kind == Kind::BeginRendering);
        require(subpass.input == kNone || (pass_->kind == Kind::BeginPass && !subpass.resolves_into(subpass.input)));
    }

    void attach(int number, const std::vector<int>& bounds) {
        Attachment& attachment = pass_->attachments[number];
        const Place& place = attachment.place;
        touch(place);
        require((attached_ & cells_of(place)) == 0);
        attached_ |= cells_of(place);
        const VkImageLayout current = layouts_.of(place).value_or(kUndefined);
        VkImageLayout last = kUndefined;
        for (size_t each = 0; each + 1 < bounds.size(); ++each) {
            const Subpass& subpass = program_.commands[bounds[each]].subpass;
            if (!subpass.uses(number)) continue;
            const VkImageLayout layout = subpass.layout_of(number, place.resource);
            const bool is_only_read = number == subpass.depth
                                          ? subpass.read_only_depth
                                          : number != subpass.color && !subpass.resolves_into(number);
            require(last != kUndefined || !is_only_read || attachment.load != VK_ATTACHMENT_LOAD_OP_CLEAR);
            // A resolve may write from the start of the pass.
            require(last == kUndefined || !subpass.resolves_into(number));
            // Between two read-only layouts the driver adds a dependency only if it needs one.
            require(last == layout || !is_read_only(last) || !is_read_only(layout));
            last = layout;
        }
        require(last != kUndefined);
        // Whether that load "writes values", and so makes the store a write, is not said.
        require(attachment.load != VK_ATTACHMENT_LOAD_OP_DONT_CARE || attachment.store != VK_ATTACHMENT_STORE_OP_NONE);
        if (pass_->kind == Kind::BeginRendering) {
            require(current == last || current == kGeneral);
            attachment.initial_layout = attachment.final_layout = current;
        } else {
            attachment.initial_layout = attachment.discards ? kUndefined : current;
            attachment.final_layout = attachment.leave_in == kUndefined ? last : attachment.leave_in;
            require(attachment.initial_layout != kUndefined || attachment.load != VK_ATTACHMENT_LOAD_OP_LOAD);
        }
        layouts_.set(place, attachment.final_layout);
        write(place);
    }

    Program& program_;
    bool is_valid_ = true;
    int index_ = 0;
    uint8_t queue_ = 0;
    Layouts layouts_;
    Command* pass_ = nullptr;
    const Subpass* subpass_ = nullptr;
    Cells attached_ = 0;
    Cells compute_owned_ = 0;
    Cells in_transit_ = 0;     // released and not yet acquired
    Cells in_transition_ = 0;  // by an event
    std::vector<const Dependency*> releases_;
};

}  // namespace

std::optional<VkImageLayout> Layouts::of(const Place& place) const {
    const VkImageLayout layout = layouts_[place.resource][place.first][place.level];
    for (int layer = place.first; layer < place.first + place.count; ++layer) {
        for (int level = place.level; level < place.level + place.levels; ++level) {
            if (layouts_[place.resource][layer][level] != layout) return std::nullopt;
        }
    }
    return layout;
}

void Layouts::set(const Place& place, VkImageLayout layout) {
    for (int layer = place.first; layer < place.first + place.count; ++layer) {
        std::fill_n(&layouts_[place.resource][layer][place.level], place.levels, layout);
    }
}

std::optional<Layouts> settle(Program& program) { return Walk(program).run(); }

void respell_masks(Program& program) {
    for (Command& command : program.commands) {
        for (const auto half : {&Dependency::source, &Dependency::destination}) {
            Stages shared = 0;
            if (!program.version_2 && command.kind != Kind::BeginPass) {
                for (const Dependency& dependency : command.dependencies) shared |= (dependency.*half).stages;
            }
            for (Dependency& dependency : command.dependencies) {
                Masks& masks = dependency.*half;
                masks.stages |= shared;
                if (!program.version_2) masks = in_version_1(masks);
                masks.accesses &= supported_accesses(masks.stages);
            }
        }
    }
    for (Link& link : program.links) {
        if (!program.version_2 || !link.is_semaphore()) link.signal = stage::kAll;
        if (!program.version_2) link.wait = in_version_1({link.wait}).stages;
        if (link.is_host_wait()) link.wait = stage::kAll;
    }
}

bool is_read_only(VkImageLayout layout) {
    return layout == VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL ||
           layout == VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL;
}

}  // namespace fencepost::barrier_oracle
