#include "barrier_oracle/program.h"

#include <algorithm>

namespace fencepost::barrier_oracle {

VkImageLayout Subpass::layout_of(int attachment, Resource resource) const {
    const bool is_written =
        attachment == color || resolves_into(attachment) || (attachment == depth && !read_only_depth);
    if (general || (is_written && attachment == input)) return kGeneral;
    if (is_depth(resource)) {
        return is_written ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
                          : VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL;
    }
    return is_written ? VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
}

int Program::insert(int index, Command command) {
    command.id = next_id;
    commands.insert(commands.begin() + index, std::move(command));
    return next_id++;
}

void Program::remove(int index) {
    const Kind kind = commands[index].kind;
    const int id = commands[index].id;
    const int partner = kind == Kind::SetEvent ? commands[index].wait : kNone;
    const int last = commands[index].begins_pass() ? end_of_pass(index) : index;
    commands.erase(commands.begin() + index, commands.begin() + last + 1);
    std::erase_if(commands, [&](const Command& other) { return other.wait == id || other.id == partner; });
    std::erase_if(links, [&](const Link& link) { return link.from == id || link.to == id; });
}

Dependency& Program::subpass_dependency(int pass, int from, int to) {
    std::vector<Dependency>& dependencies = commands[pass].dependencies;
    for (Dependency& each : dependencies) {
        if (each.from_subpass == from && each.to_subpass == to) return each;
    }
    return dependencies.emplace_back(Dependency{.from_subpass = from, .to_subpass = to});
}

void Program::repeat(int batch) {
    const std::vector<Command> copy(contents_of(batch).begin(), contents_of(batch).end());
    repeated = commands[batch].id;
    append({.kind = Kind::Batch, .queue = commands[batch].queue});
    commands.insert(commands.end(), copy.begin(), copy.end());
}

void Program::mirror_edit(const Program& before) {
    if (repeated == kNone) return;
    int from = index_of(repeated);
    int to = batch_of(size() - 1);
    if (from == kNone || from == to) return;
    const std::span<const Command> original = before.contents_of(before.index_of(repeated));
    if (std::equal(original.begin(), original.end(), contents_of(from).begin(), contents_of(from).end()))
        std::swap(from, to);
    const std::vector<Command> copy(contents_of(from).begin(), contents_of(from).end());
    commands.erase(commands.begin() + to + 1, commands.begin() + end_of_batch(to));
    commands.insert(commands.begin() + to + 1, copy.begin(), copy.end());
}

int Program::index_of(int id) const {
    for (int index = 0; index < size(); ++index) {
        if (commands[index].id == id) return index;
    }
    return kNone;
}

int Program::batch_of(int index) const {
    while (commands[index].kind != Kind::Batch) --index;
    return index;
}

int Program::end_of_batch(int batch) const {
    int index = batch + 1;
    while (index < size() && commands[index].kind != Kind::Batch) ++index;
    return index;
}

int Program::pass_of(int index) const {
    for (int earlier = index; earlier >= 0; --earlier) {
        if (commands[earlier].begins_pass()) return earlier;
        if (commands[earlier].kind == Kind::EndPass && earlier != index) break;
    }
    return kNone;
}

int Program::end_of_pass(int pass) const {
    for (int index = pass; index < size(); ++index) {
        if (commands[index].kind == Kind::EndPass) return index;
    }
    return kNone;
}

int Program::set_of(int wait) const {
    for (int index = 0; index < wait; ++index) {
        if (commands[index].wait == commands[wait].id) return index;
    }
    return kNone;
}

std::vector<int> Program::subpass_bounds(int pass) const {
    std::vector<int> bounds{pass};
    for (int index = pass + 1, end = end_of_pass(pass); index <= end; ++index) {
        if (commands[index].ends_subpass()) bounds.push_back(index);
    }
    return bounds;
}

}  // namespace fencepost::barrier_oracle
