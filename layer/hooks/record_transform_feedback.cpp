// Transform feedback: its buffers, and the counters with which a capture is resumed.
#include "generated/handlers.h"
#include "hooks/record_draws.h"
#include "hooks/regions.h"

namespace fencepost::hooks {
namespace {

void access_counters(Recorder& recorder, std::span<const VkBuffer> counters, const VkDeviceSize* offsets,
                     AccessType type) {
    for (size_t i = 0; i < counters.size(); ++i) {
        if (counters[i] != VK_NULL_HANDLE)
            recorder.accesses(Buffer::kType, counters[i],
                              bytes_of(offsets != nullptr ? offsets[i] : 0, sizeof(uint32_t)), type);
    }
}

}  // namespace

void record_vkCmdBindTransformFeedbackBuffersEXT(Recorder& recorder, uint32_t first, uint32_t count,
                                                 const VkBuffer* buffers, const VkDeviceSize* offsets,
                                                 const VkDeviceSize* sizes) {
    for (uint32_t i = 0; i < count; ++i) {
        const Region bytes = bytes_of(offsets[i], sizes != nullptr ? sizes[i] : VK_WHOLE_SIZE);
        // For captures by shaders that cannot be read.
        recorder.accesses(Buffer::kType, buffers[i], bytes, AccessType::UnknownWrite, Grade::excuse());
        bind_buffer(recorder, OpKind::BindFeedback, first + i, buffers[i], bytes.span, 0);
    }
}

void record_vkCmdBeginTransformFeedbackEXT(Recorder& recorder, uint32_t, uint32_t count, const VkBuffer* counters,
                                           const VkDeviceSize* offsets) {
    access_counters(recorder, array_of(counters, count), offsets, AccessType::FeedbackCounterRead);
    recorder.add(OpKind::SetCapture).slot = 1;
}

void record_vkCmdEndTransformFeedbackEXT(Recorder& recorder, uint32_t, uint32_t count, const VkBuffer* counters,
                                         const VkDeviceSize* offsets) {
    access_counters(recorder, array_of(counters, count), offsets, AccessType::FeedbackCounterWrite);
    recorder.add(OpKind::SetCapture).slot = 0;
}

}  // namespace fencepost::hooks
