#include "rules/image.h"

#include "memory/contents.h"
#include "memory/quiet.h"
#include "rules/descriptor_slot.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

std::string layout_vuid(const DeviceAccess& access) {
    const std::string_view command = name_of(access.call.command());
    if (command == "vkQueuePresentKHR") return "VkPresentInfoKHR-pImageIndices-01430";
    if (command.starts_with("vkCmdBeginRendering")) return "vkCmdBeginRendering-pRenderingInfo-09592";
    if (command.starts_with("vkCmdBeginRenderPass2")) return "vkCmdBeginRenderPass2-initialLayout-03100";
    if (command == "vkCmdBeginRenderPass") return "vkCmdBeginRenderPass-initialLayout-00900";
    if (access.type == AccessType::Transition)
        return command.find('2') != command.npos ? "VkImageMemoryBarrier2-oldLayout-01197"
                                                 : "VkImageMemoryBarrier-oldLayout-01197";
    const bool by_shader = access.type >= AccessType::FirstOfShaders || access.type == AccessType::InputAttachmentRead;
    return by_shader ? text(command, "-None-09600") : "";
}

// With work on another queue unordered, the race is the finding.
bool can_be_trusted(Check& check, const DeviceAccess& access, const Origin& cause) {
    return access.follows(cause.at) && !check.device().order_is_hidden(access.batch);
}

bool is_aliased_over(const LayoutRecord& record) { return record.layout == kUndefinedLayout && record.cause; }

std::string_view describe_loss(ContentRecord::State state) {
    switch (state) {
        case ContentRecord::State::Transitioned:
            return "A transition from VK_IMAGE_LAYOUT_UNDEFINED has discarded its contents";
        case ContentRecord::State::NotLoaded:
            return "VK_ATTACHMENT_LOAD_OP_DONT_CARE has discarded its contents";
        case ContentRecord::State::NotStored:
            return "A render pass has ended without storing it";
        case ContentRecord::State::AliasedOver:
            return "Another resource in the same memory has been written";
        default:
            return "The image has been created";
    }
}

std::string_view fix_for(ContentRecord::State state) {
    switch (state) {
        case ContentRecord::State::Transitioned:
            return "Give that transition the layout that the image is in, or write the image after it.";
        case ContentRecord::State::NotLoaded:
            return "Load or clear the attachment.";
        case ContentRecord::State::NotStored:
            return "Give the attachment VK_ATTACHMENT_STORE_OP_STORE.";
        case ContentRecord::State::AliasedOver:
            return "Read the image before its memory is reused, or give it memory of its own.";
        default:
            return "Write or clear the image first.";
    }
}

}  // namespace

bool is_known_mismatch(const Check& check, Layout named, const LayoutRecord& actual) {
    const UnseenWrites& unknown = check.device().unseen_writes(Route::UnknownCommand);
    if (unknown.submit != 0 && unknown.submit >= actual.cause.submit) return false;
    // An image starts anew from these, once its memory has been zeroed or the host has written it.
    if (named == newer::kZeroInitializedLayout && actual.layout == kUndefinedLayout) return false;
    return named != VK_IMAGE_LAYOUT_PREINITIALIZED || !is_aliased_over(actual);
}

Draft& describe_mismatch(const Check& check, Draft& finding, CallSite call, Resource& image, const Region& region,
                         Layout named, const LayoutRecord& actual) {
    finding
        .says(name_of(call.command()), " expects ", describe(check, &image), " (",
              describe_region(image, actual.region.clipped_to(region)), ") in ", layout_name(named), ", but it is in ",
              layout_name(actual.layout), ".")
        .why(is_aliased_over(actual)
                 ? "Another resource in the same memory has been written, which leaves this one's layout undefined."
             : actual.cause ? "That is the layout that it was last given, in submission order. Only barriers, "
                              "render passes and vkTransitionImageLayout change a layout."
                            : "Nothing has changed its layout since it was created.");
    if (actual.cause)
        finding.side(is_aliased_over(actual) ? "alias" : "transition", actual.cause,
                     text("Leaves it in ", layout_name(actual.layout), "."));
    return finding;
}

void report_layout(Check& check, const DeviceAccess& access, Layout named, const LayoutRecord& actual) {
    if (!can_be_trusted(check, access, actual.cause) || !is_known_mismatch(check, named, actual)) return;
    Draft finding = check.report(Rule::ImageLayoutMismatch,
                                 access.grade.certainty == Certainty::Certain ? Severity::Error : Severity::Warning,
                                 &access.resource, actual.cause.call, access.call);
    if (!finding) return;
    const std::string_view command = name_of(access.call.command());
    const bool is_barrier = access.type == AccessType::Transition && command.find("Render") == command.npos;
    describe_mismatch(check, finding, access.call, access.resource, access.region, named, actual)
        .fix(is_barrier ? text("Give the barrier oldLayout = ", layout_name(actual.layout), ".")
                        : text("Before this, record a transition with oldLayout = ", layout_name(actual.layout),
                               " and newLayout = ", layout_name(named),
                               actual.layout != kUndefinedLayout && access.type != AccessType::PresentRead
                                   ? "; or name the layout that it is in."
                                   : "."))
        .spec(layout_vuid(access))
        .side("use", access.origin(check),
              sentences(text("Names ", layout_name(named), "."), describe_slot(check, access)))
        .submits_around_sides();
    finding.finding().causes = {
        cause_of(check, Rule::ImageLayoutMismatch, access.at),
        cause_of(check, Rule::ImageLayoutMismatch, {}, Handle(&access.resource).value + access.resource.generation())};
}

bool check_defined(Check& check, const DeviceAccess& read) {
    const ContentRecord* loss = why_undefined(read.history(), read.region);
    if (loss == nullptr) return false;
    if (!can_be_trusted(check, read, loss->cause) ||
        may_be_written_unseen(check.device(), read.resource, read.region, loss->cause.submit))
        return true;
    Draft finding =
        check.report(Rule::ImageUndefinedRead, Severity::Warning, &read.resource, loss->cause.call, read.call);
    if (!finding) return true;
    finding
        .says(name_of(read.call.command()), read.role == PassRole::Draw ? " blends or tests against " : " reads ",
              describe(check, &read.resource), " (", describe_region(read.resource, read.region),
              "), whose contents are undefined.")
        .why(describe_loss(loss->state), ", and nothing has written it since.")
        .fix(fix_for(loss->state));
    if (loss->cause) finding.side("discard", loss->cause);
    finding.side("read", read.origin(check), describe_slot(check, read)).submits_around_sides();
    return true;
}

void check_acquire_limit(Check& check, Swapchain& swapchain) {
    const auto& slots = swapchain.state.slots;
    const auto is_acquired = [](const Swapchain::Slot& slot) { return static_cast<bool>(slot.acquire); };
    const auto acquired = static_cast<size_t>(std::ranges::count_if(slots, is_acquired));
    if (!swapchain.state.knows_all_images || swapchain.shared_present ||
        acquired + swapchain.least_images <= slots.size() || acquired == 0)
        return;
    const Origin last =
        std::ranges::max(slots, {}, [](const Swapchain::Slot& slot) { return slot.acquire.submit; }).acquire;
    if (Draft finding = check.error(Rule::SwapchainAcquireLimit, &swapchain, last.call, check.call)) {
        finding
            .says("An acquire from ", describe(check, &swapchain), " has no timeout, while the application holds ",
                  acquired, " of its ", slots.size(), " images.")
            .why("The surface needs ", swapchain.least_images, " images, so only with at most ",
                 slots.size() - std::min<size_t>(swapchain.least_images, slots.size()),
                 " held is another sure to come. This call can block for ever.")
            .fix("Present or release an image first, ask for more images, or give the acquire a timeout.")
            .spec(check.call.command() == Command::vkAcquireNextImageKHR ? "vkAcquireNextImageKHR-surface-07783"
                                                                         : "vkAcquireNextImage2KHR-surface-07784")
            .side("held", last)
            .side_here("acquire");
    }
}

}  // namespace fencepost::rules
