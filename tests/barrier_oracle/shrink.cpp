#include "barrier_oracle/shrink.h"

#include "barrier_oracle/validity.h"

namespace fencepost::barrier_oracle {
namespace {

constexpr int Subpass::*kUses[] = {&Subpass::input, &Subpass::color_resolve, &Subpass::depth_resolve, &Subpass::depth,
                                   &Subpass::color};

void remove_attachment(Program& program, int pass, int number) {
    for (const int bound : program.subpass_bounds(pass)) {
        for (const auto use : kUses) {
            int& attachment = program.commands[bound].subpass.*use;
            attachment = attachment == number ? kNone : attachment - (attachment > number);
        }
    }
    std::vector<Attachment>& attachments = program.commands[pass].attachments;
    attachments.erase(attachments.begin() + number);
}

// As if each image had been in the general layout from the start.
void drop_transitions(Program& program) {
    program.initial_layouts.fill(kGeneral);
    for (const Resource alias : {AliasX, AliasY}) program.initial_layouts[alias] = kUndefined;
    for (Command& command : program.commands) {
        for (Dependency& dependency : command.dependencies) dependency.layout = kUndefined;
    }
}

// Every program that is one step simpler. Many are not valid.
class Candidates {
  public:
    explicit Candidates(const Program& program) : program_(program) {
        for (int index = program.size() - 1; index > 0; --index) add().remove(index);
        for (size_t number = 0; number < program.links.size(); ++number) {
            std::vector<Link>& links = add().links;
            links.erase(links.begin() + static_cast<int>(number));
        }
        if (program.repeated != kNone) {
            Program& once = add();
            once.repeated = kNone;
            const int last = program.batch_of(program.size() - 1);
            for (int index = last + 1; index < program.size(); ++index) once.commands[index].id = once.next_id++;
        }
        drop_transitions(add());
        add().late_gpu = false;
        add().compute_family = false;
        for (int index = 0; index < program.size(); ++index) {
            simplify_command(index);
            simplify_dependencies(index);
            simplify_attachments(index);
        }
    }

    std::vector<Program> all;

  private:
    Program& add() { return all.emplace_back(program_); }
    Command& edit(int index) { return add().commands[index]; }

    void simplify_command(int index) {
        const Command& command = program_.commands[index];
        for (const auto flag : {&Command::in_secondary, &Command::begins_command_buffer, &Command::joins_submit,
                                &Command::submitted_early}) {
            if (command.*flag) edit(index).*flag = false;
        }
        for (const auto flag : {&Subpass::in_secondary, &Subpass::self_dependency}) {
            if (command.subpass.*flag) edit(index).subpass.*flag = false;
        }
        for (const auto use : kUses) {
            if (command.subpass.*use != kNone) edit(index).subpass.*use = kNone;
        }
        for (const auto flag :
             {&Draw::blends, &Draw::writes_color, &Draw::writes_depth, &Draw::tests_depth, &Draw::reads_input}) {
            if (command.draw.*flag) edit(index).draw.*flag = false;
        }
        if (command.queue != 0) edit(index).queue = 0;
        if (command.kind == Kind::Draw && command.from) edit(index).from = {};
        if (command.draw.fed_from) {
            Draw& draw = edit(index).draw;
            draw.feed = Feed::Nothing;
            draw.fed_from = {};
        }
    }

    void simplify_dependencies(int index) {
        const std::vector<Dependency>& dependencies = program_.commands[index].dependencies;
        for (int number = 0; number < static_cast<int>(dependencies.size()); ++number) {
            std::vector<Dependency>& fewer = edit(index).dependencies;
            fewer.erase(fewer.begin() + number);
            const Dependency& dependency = dependencies[number];
            if (dependency.layout != kUndefined && dependency.ownership == Ownership::Kept) {
                Program& earlier = add();
                if (!is_alias(dependency.place.resource))
                    earlier.initial_layouts[dependency.place.resource] = dependency.layout;
                earlier.commands[index].dependencies[number].layout = kUndefined;
            }
            if (dependency.by_region) edit(index).dependencies[number].by_region = false;
            for (const auto half : {&Dependency::source, &Dependency::destination}) {
                for (const auto field : {&Masks::stages, &Masks::accesses}) {
                    for (uint64_t bits = dependency.*half.*field; bits != 0; bits &= bits - 1) {
                        edit(index).dependencies[number].*half.*field &= ~(bits & -bits);
                    }
                }
            }
        }
    }

    void simplify_attachments(int index) {
        const std::vector<Attachment>& attachments = program_.commands[index].attachments;
        for (int number = 0; number < static_cast<int>(attachments.size()); ++number) {
            if (attachments.size() > 1) remove_attachment(add(), index, number);
            if (attachments[number].discards) edit(index).attachments[number].discards = false;
            if (attachments[number].leave_in != kUndefined) edit(index).attachments[number].leave_in = kUndefined;
        }
    }

    const Program& program_;
};

bool is_same(const Program& one, const Program& other) {
    return one.commands == other.commands && one.links.size() == other.links.size() && one.late_gpu == other.late_gpu &&
           one.compute_family == other.compute_family && one.initial_layouts == other.initial_layouts;
}

}  // namespace

Case shrink(Case failing, const std::function<bool(const Case&)>& fails) {
    for (bool is_smaller = true; is_smaller;) {
        is_smaller = false;
        for (Program& candidate : Candidates(failing.program).all) {
            candidate.mirror_edit(failing.program);
            respell_masks(candidate);
            std::optional<Case> simpler = make_case(std::move(candidate));
            if (!simpler || is_same(simpler->program, failing.program) || !fails(*simpler)) continue;
            failing = std::move(*simpler);
            is_smaller = true;
            break;
        }
    }
    return failing;
}

}  // namespace fencepost::barrier_oracle
