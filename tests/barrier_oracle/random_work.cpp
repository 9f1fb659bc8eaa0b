#include <algorithm>

#include "barrier_oracle/generator.h"
#include "barrier_oracle/validity.h"

namespace fencepost::barrier_oracle {
namespace {

constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
constexpr VkImageLayout kDestination = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
constexpr VkImageLayout kSampled = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;

bool is_color(Resource resource) { return is_image(resource) && !is_depth(resource) && !is_multisampled(resource); }
bool can_be_sampled(Resource resource) { return is_image(resource) && !is_multisampled(resource); }
bool has_halves(Resource resource) { return levels_of(resource) > 1 && !is_depth(resource); }

int blocks_in(const Place& image) { return image.count * (image.level == 1 ? 1 : image.half == Half::Both ? 4 : 2); }

class Work {
  public:
    explicit Work(Random& random) : random_(random) {}

    Program build() {
        program_.version_2 = random_.percent(60);
        program_.late_gpu = random_.percent(50);
        const bool two_queues = random_.percent(30);
        program_.compute_family = two_queues && random_.percent(40);
        const int batches = two_queues ? 65 : random_.one_of({0, 0, 20, 60});
        choose_resources();
        program_.append({Kind::Batch});
        layouts_ = settle(program_).value();
        for (int left = random_.between(2, passes_ > 0 ? 3 : 5); left > 0; --left) {
            insist([&] { random_.percent(passes_) ? add_pass() : add_action(); });
            if (left == 1 || !random_.percent(batches)) continue;
            insist([&] { add_batch(two_queues && random_.percent(75) ? 1 - queue_ : queue_); });
            queue_ = program_.queue_of(program_.size() - 1);
        }
        return std::move(program_);
    }

  private:
    // Tries random additions until one is valid.
    template <typename Addition>
    void insist(const Addition& add) {
        for (int tries = 0; tries < 8; ++tries) {
            Program before = program_;
            add();
            if (const std::optional<Layouts> layouts = settle(program_)) {
                layouts_ = *layouts;
                return;
            }
            program_ = std::move(before);
            layouts_ = settle(program_).value();
        }
    }

    // Few resources make many conflicts.
    void choose_resources() {
        const int theme = random_.below(program_.compute_family ? 7 : 10);
        if (theme == 0) pool_ = {BufferA, BufferA, BufferB};
        if (theme == 1) pool_ = {ImageA, ImageA, ImageB};
        if (theme == 2) pool_ = {BufferA, ImageA};
        if (theme == 3) pool_ = {ImageA, BufferA};
        if (theme == 4) pool_ = {ImageA, ImageA, ImageB, Depth};
        if (theme == 5) pool_ = {ImageA, Depth};
        if (theme == 6) pool_ = {ImageA, MultiColor, Depth, MultiDepth};
        if (theme == 7) pool_ = {LowAlias, HighAlias};
        if (theme == 8) pool_ = {AliasX, AliasY, UnderImages};
        if (theme == 9) pool_ = {ImageA, ImageB, BufferA};
        passes_ = theme < 3 ? 0 : theme == 7 || theme == 8 ? random_.one_of({0, 0, 30}) : 55;
        const int general = random_.one_of({0, 30, 100});
        for (uint8_t each = ImageA; each < AliasX; ++each) {
            program_.initial_layouts[each] =
                random_.percent(general) ? kGeneral : random_.one_of({kUndefined, kSource, kDestination, kSampled});
        }
    }

    Resource pick(bool (*fits)(Resource), Resource otherwise) {
        for (int tries = 0; tries < 6; ++tries) {
            if (const Resource resource = random_.among(pool_); fits(resource)) return resource;
        }
        return otherwise;
    }

    Place blocks(Resource buffer, int count) {
        count = std::min<int>(count, kBlocks);
        return {buffer, static_cast<uint8_t>(random_.between(0, kBlocks - count)), static_cast<uint8_t>(count)};
    }
    Place blocks(Resource buffer) { return blocks(buffer, random_.one_of({1, 2, 2, 3, 4})); }

    Place layer(Resource image) { return {image, random_.percent(15)}; }

    Place subresources(Resource image) {
        Place place = layer(image);
        if (place.first == 0 && random_.percent(25)) place.count = kLayers;
        if (levels_of(image) > 1) place.level = random_.percent(20);
        return place;
    }

    Place region(Resource image) {
        Place place = subresources(image);
        if (place.level == 0 && has_halves(image) && random_.percent(35)) {
            place.half = random_.one_of({Half::Left, Half::Right});
        }
        return place;
    }

    Place mip_range(Resource image) {
        Place place = subresources(image);
        if (place.level == 0 && random_.percent(30)) place.levels = levels_of(image);
        return place;
    }

    Dependency unordered(const Place& place) {
        const bool is_old_style = random_.percent(program_.version_2 ? 20 : 70);
        return {.source = {is_old_style ? stage::kTop : 0},
                .destination = {is_old_style ? stage::kBottom : 0},
                .place = place};
    }

    void add_transition(const Dependency& transition) {
        Command& last = program_.commands.back();
        if (last.kind == Kind::Barrier && last.dependencies[0].ownership == Ownership::Kept && random_.percent(50)) {
            last.dependencies.push_back(transition);
        } else if (random_.percent(12)) {
            const int wait = program_.append({.kind = Kind::WaitEvent, .dependencies = {transition}});
            int set = program_.size() - 1;
            if (program_.commands[set - 1].kind < Kind::Draw && random_.percent(50)) --set;
            program_.insert(set, {.kind = Kind::SetEvent, .wait = wait});
        } else {
            program_.append({.kind = Kind::Barrier, .dependencies = {transition}});
        }
    }

    void bring_into(VkImageLayout layout, Place place) {
        if (!is_image(place.resource)) return;
        const std::optional<VkImageLayout> current = layouts_.of(place);
        if ((current == layout || current == kGeneral) && !random_.percent(10)) return;
        place.half = Half::Both;
        if (random_.percent(35)) place = whole(place.resource);
        for (int left = random_.percent(6) ? 2 : 1; left > 0; --left) {
            Dependency transition = unordered(place);
            transition.layout = left > 1 || random_.percent(20) ? kGeneral : layout;
            transition.discards = !layouts_.of(place) || random_.percent(20);
            layouts_.set(place, transition.layout);
            add_transition(transition);
        }
    }

    Command buffer_action(Resource buffer) {
        switch (random_.below(8)) {
            case 0:
                return {Kind::Fill, {}, blocks(buffer)};
            case 1:
                return {random_.one_of({Kind::Fill, Kind::Update}), {}, blocks(buffer)};
            case 2:
            case 3:
                return {Kind::WriteStorage, {}, blocks(buffer, 1)};
            case 4:
                return {Kind::ReadStorage, blocks(buffer, 1)};
            case 5:
                return {Kind::ReadUniform, blocks(buffer, 1)};
            default: {
                const Place from = blocks(buffer, random_.between(1, 3));
                const Resource other = random_.percent(70) ? pick(is_buffer, BufferB) : BufferB;
                return either_way({Kind::Copy, from, blocks(other, from.count)});
            }
        }
    }

    Command either_way(Command command) {
        if (random_.percent(50)) std::swap(command.from, command.to);
        return command;
    }

    Command image_action(Resource image) {
        const int choice = random_.below(7);
        if (image == MultiColor && choice > 1) return {Kind::Resolve, layer(image), layer(pick(is_color, ImageA))};
        if (choice == 0 || is_multisampled(image)) return {Kind::Clear, {}, mip_range(image)};
        if (choice <= 2) return {Kind::Sample, mip_range(image)};
        Place place = region(image);
        if (choice <= 4 || is_depth(image)) {
            if (blocks_in(place) > kBlocks) place.count = 1;
            return either_way({Kind::Copy, place, blocks(pick(is_buffer, BufferB), blocks_in(place))});
        }
        Place other = region(random_.percent(70) ? pick(is_color, ImageB) : ImageB);
        if (other.count != place.count) place.count = other.count = 1;
        const bool is_same_size =
            other.level == place.level && (other.half == Half::Both) == (place.half == Half::Both);
        return either_way({is_same_size && random_.percent(60) ? Kind::Copy : Kind::Blit, place, other});
    }

    void add_action() {
        const Resource resource = random_.among(pool_);
        Command command = is_buffer(resource) ? buffer_action(resource) : image_action(resource);
        bring_into(command.kind == Kind::Sample ? kSampled : kSource, command.from);
        bring_into(kDestination, command.to);
        program_.append(std::move(command));
    }

    int attach(std::vector<Attachment>& attachments, Resource image) {
        for (size_t number = 0; number < attachments.size(); ++number) {
            if (attachments[number].place.resource == image) return static_cast<int>(number);
        }
        Attachment attachment{
            layer(image),
            random_.one_of({VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_LOAD_OP_LOAD,
                            VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                            VK_ATTACHMENT_LOAD_OP_NONE_EXT}),
            random_.one_of({VK_ATTACHMENT_STORE_OP_STORE, VK_ATTACHMENT_STORE_OP_STORE,
                            VK_ATTACHMENT_STORE_OP_DONT_CARE, VK_ATTACHMENT_STORE_OP_NONE})};
        attachment.discards = attachment.load != VK_ATTACHMENT_LOAD_OP_LOAD && random_.percent(40);
        attachment.leave_in = random_.one_of({kUndefined, kUndefined, kUndefined, kGeneral, kSource, kSampled});
        attachments.push_back(attachment);
        return static_cast<int>(attachments.size()) - 1;
    }

    bool has(Resource resource) const { return std::find(pool_.begin(), pool_.end(), resource) != pool_.end(); }

    Subpass random_subpass(std::vector<Attachment>& attachments, bool is_dynamic, bool general) {
        const bool is_multi = has(MultiColor) && random_.percent(attachments.empty() ? 75 : 30);
        const size_t earlier = attachments.size();
        Subpass subpass{.general = general};
        if (has(Depth) && random_.percent(55)) subpass.depth = attach(attachments, is_multi ? MultiDepth : Depth);
        if (attachments.empty() || random_.percent(70)) {
            subpass.color = attach(attachments, is_multi ? MultiColor : pick(is_color, ImageA));
        }
        if (is_multi && subpass.color != kNone && random_.percent(70))
            subpass.color_resolve = attach(attachments, ImageA);
        if (is_multi && subpass.depth != kNone && (is_dynamic || program_.version_2) && random_.percent(50)) {
            subpass.depth_resolve = attach(attachments, Depth);
        }
        subpass.read_only_depth = subpass.depth != kNone && random_.percent(25);
        if (!is_dynamic && random_.percent(earlier > 0 ? 65 : 25)) {
            const Resource image =
                earlier > 0 ? attachments[random_.below(earlier)].place.resource : pick(can_be_sampled, ImageB);
            if (!is_multisampled(image)) subpass.input = attach(attachments, image);
        }
        subpass.self_dependency = !is_dynamic && random_.percent(20);
        return subpass;
    }

    Command random_draw(const Subpass& subpass, const std::vector<Attachment>& attachments) {
        Command command{Kind::Draw};
        Draw& draw = command.draw;
        draw.writes_color = subpass.color != kNone && random_.percent(80);
        draw.writes_depth = subpass.depth != kNone && !subpass.read_only_depth && random_.percent(60);
        if ((draw.writes_color || draw.writes_depth) && random_.percent(12)) {
            command.kind = Kind::ClearAttachments;
            return command;
        }
        draw.blends = draw.writes_color && random_.percent(30);
        draw.reads_input = subpass.input != kNone && random_.percent(70);
        if (draw.reads_input && subpass.input == subpass.depth) draw.writes_depth = false;
        draw.tests_depth = draw.writes_depth || (subpass.depth != kNone && random_.percent(70));
        const Resource image = random_.among(pool_);
        const auto is_attached = [&](const Attachment& each) { return each.place.resource == image; };
        if (!draw.reads_input && can_be_sampled(image) &&
            std::none_of(attachments.begin(), attachments.end(), is_attached)) {
            command.from = mip_range(image);
        }
        if (const Resource buffer = random_.among(pool_); is_buffer(buffer)) {
            draw.feed = random_.one_of({Feed::Vertices, Feed::Indices, Feed::Indirect});
            draw.fed_from = blocks(buffer);
        }
        return command;
    }

    void add_pass() {
        const bool is_dynamic = random_.percent(35);
        const bool general = random_.percent(25);
        std::vector<Attachment> attachments;
        std::vector<Subpass> subpasses(is_dynamic ? 1 : random_.one_of({1, 1, 2, 2, 3}));
        for (Subpass& subpass : subpasses) subpass = random_subpass(attachments, is_dynamic, general);
        std::vector<Command> commands;
        for (const Subpass& subpass : subpasses) {
            const Kind begin = is_dynamic ? Kind::BeginRendering : Kind::BeginPass;
            commands.push_back({.kind = commands.empty() ? begin : Kind::NextSubpass, .subpass = subpass});
            for (int left = random_.one_of({0, 1, 1, 1, 2, 2}); left > 0; --left) {
                if (is_dynamic && random_.percent(35)) commands.push_back({Kind::SuspendAndResume});
                commands.push_back(random_draw(subpass, attachments));
                bring_into(kSampled, commands.back().from);
            }
        }
        commands.push_back({Kind::EndPass});
        for (int number = 0; number < static_cast<int>(attachments.size()); ++number) {
            Attachment& attachment = attachments[number];
            const auto first = std::find_if(subpasses.begin(), subpasses.end(),
                                            [&](const Subpass& each) { return each.uses(number); });
            const bool must_be_defined = attachment.load == VK_ATTACHMENT_LOAD_OP_LOAD;
            if (is_dynamic || random_.percent(20) || (must_be_defined && layouts_.of(attachment.place) == kUndefined)) {
                bring_into(first->layout_of(number, attachment.place.resource), attachment.place);
            }
        }
        commands[0].attachments = std::move(attachments);
        for (Command& command : commands) program_.append(std::move(command));
    }

    void add_batch(int queue) {
        std::vector<Dependency> halves;
        if (program_.compute_family && queue != queue_) halves = releases();
        if (!halves.empty()) program_.append({.kind = Kind::Barrier, .dependencies = halves});
        program_.append({.kind = Kind::Batch, .queue = static_cast<uint8_t>(queue)});
        for (Dependency& half : halves) half.ownership = Ownership::Acquire;
        if (!halves.empty()) program_.append({.kind = Kind::Barrier, .dependencies = halves});
    }

    int owner_of(Resource resource) const {
        int owner = 0;
        for (const Command& command : program_.commands) {
            for (const Dependency& each : command.dependencies) {
                owner ^= each.ownership == Ownership::Release && each.place.resource == resource;
            }
        }
        return owner;
    }

    std::vector<Dependency> releases() {
        std::vector<Dependency> halves;
        for (const Resource resource : {BufferA, BufferB, ImageA, ImageB, Depth}) {
            if (!has(resource) || owner_of(resource) != queue_ || random_.percent(20)) continue;
            Dependency& release = halves.emplace_back(unordered(whole(resource)));
            release.ownership = Ownership::Release;
            if (is_buffer(resource)) continue;
            release.discards = layouts_.of(release.place).value_or(kUndefined) == kUndefined;
            if (release.discards || random_.percent(60)) release.layout = random_.one_of({kGeneral, kSource, kSampled});
        }
        return halves;
    }

    Random& random_;
    Program program_;
    Layouts layouts_;
    std::vector<Resource> pool_;
    int passes_ = 0;  // the percentage of the work
    uint8_t queue_ = 0;
};

}  // namespace

Program random_work(Random& random) { return Work(random).build(); }

}  // namespace fencepost::barrier_oracle
