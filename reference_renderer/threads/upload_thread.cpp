#include "threads/upload_thread.h"

#include <bit>

namespace renderer {
namespace {

constexpr uint64_t kRepaintPeriod = 32;
constexpr uint64_t kFramesToArrive = 2;

// The first frames load one material each. After that the materials are repainted in turn, for ever.
bool starts_upload(uint64_t frame) { return frame < kMaterialCount || frame % kRepaintPeriod == 0; }

}  // namespace

UploadThread::UploadThread(const Device& device, VkSemaphore timeline, SubmitThread& submit_thread)
    : device_(device),
      timeline_(timeline),
      submit_thread_(submit_thread),
      stage_("upload", [this](uint64_t ticket) { upload(ticket); }) {}

void UploadThread::request_for(uint64_t frame) {
    if (starts_upload(frame)) stage_.send(++last_ticket_);
}

std::vector<Upload> UploadThread::take_finished() {
    uint64_t finished = 0;
    check(vkGetSemaphoreCounterValue(device_.handle(), timeline_, &finished), "vkGetSemaphoreCounterValue");
    std::vector<Upload> uploads;
    while (auto upload = sent_.try_pop([&](const Upload& next) { return next.ticket <= finished; })) {
        uploads.push_back(std::move(*upload));
    }
    return uploads;
}

std::vector<Upload> UploadThread::take_due(uint64_t frame) {
    std::vector<Upload> uploads;
    if (frame >= kFramesToArrive && starts_upload(frame - kFramesToArrive)) uploads.push_back(sent_.pop().value());
    return uploads;
}

void UploadThread::upload(uint64_t ticket) {
    const Queues& queues = device_.queues();
    const Queue& queue = queues.transfer;

    const auto material = static_cast<uint32_t>((ticket - 1) % kMaterialCount);
    const std::string name = indexed("texture", material);
    const std::vector<uint32_t> pixels = paint_texture(material, (ticket - 1) / kMaterialCount);
    const ImageDescription description{
        .name = name,
        .extent = {kTextureSize, kTextureSize},
        .format = kColorFormat,
        .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_SAMPLED_BIT,
        .levels = std::bit_width(kTextureSize)};
    const auto texture = std::make_shared<const Image>(device_, description);
    Upload upload{
        .material = material,
        .ticket = ticket,
        .texture = texture,
        .handover = {queue, queues.graphics},
        .commands = {device_, queue, name},
        .staging = std::make_unique<Buffer>(Buffer::staging(device_, std::as_bytes(std::span(pixels)), name))};

    VkCommandBuffer commands = upload.commands.begin("Upload");
    vkCmdPipelineBarrier2(commands, Barriers().image(texture->handle(), color_levels(0), kUnused, kCopyWrite).info());
    const VkBufferImageCopy region = texture->packed_copy();
    vkCmdCopyBufferToImage(commands, upload.staging->handle(), texture->handle(), kCopyWrite.layout, 1, &region);
    upload.handover.release(commands, *texture);

    Batch batch;
    batch.run(upload.commands.end(commands));
    batch.signal(timeline_, ticket);
    if (queue.handle != queues.graphics.handle) {
        batch.submit(queue, VK_NULL_HANDLE);
    } else {
        submit_thread_.send(std::move(batch));
    }
    // Only now may a frame adopt it, so that frame is always submitted after the copy that it waits for.
    sent_.push(std::move(upload));
}

}  // namespace renderer
