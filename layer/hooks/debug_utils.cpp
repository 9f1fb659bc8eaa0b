// Names, labels, messengers and frame boundaries.

#include <cstring>

#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/recorder.h"
#include "report/reporter.h"

namespace fencepost::hooks {
namespace {

std::string_view text_of(const char* text) { return text != nullptr ? text : ""; }

ObjectType type_of(VkObjectType vulkan_type) {
    const auto* facts =
        std::ranges::find(kObjectTypes, kObjectTypes + kObjectTypeCount, vulkan_type, &ObjectTypeFacts::vulkan_type);
    return facts != kObjectTypes + kObjectTypeCount ? static_cast<ObjectType>(facts - kObjectTypes) : ObjectType::None;
}

// The older extension numbers the core types alike.
VkObjectType type_of(VkDebugReportObjectTypeEXT type) {
    if (type == VK_DEBUG_REPORT_OBJECT_TYPE_SWAPCHAIN_KHR_EXT) return VK_OBJECT_TYPE_SWAPCHAIN_KHR;
    return type <= VK_DEBUG_REPORT_OBJECT_TYPE_COMMAND_POOL_EXT ? static_cast<VkObjectType>(type)
                                                                : VK_OBJECT_TYPE_UNKNOWN;
}

// Naming conflicts with every use, so for these types it takes all recording off the fast path while it lasts.
bool is_recorded_by_handle(ObjectType type) {
    const bool is_looked_up = type == DescriptorSet::kType || type == Event::kType;
    return type == CommandBuffer::kType || (can_be_recorded(type) && !is_looked_up);
}

void begin_naming(Call& call, VkObjectType vulkan_type, Handle handle, const char* name) {
    const ObjectType type = type_of(vulkan_type);
    Object* object = call.scope_for(type).objects.find(type, handle);
    if (object == nullptr) return;
    if (is_recorded_by_handle(type)) {
        call.slows_recording = true;
        ++call.device().names_being_set;
        call.device().epoch.change();
        call.claims.write_against_everyone(*object);
    } else {
        call.claims.write(*object);
    }
    if (name != nullptr) Registry::set_name(*object, name);
}

void end_naming(Call& call) {
    if (call.slows_recording) --call.device().names_being_set;
}

void begin_label(Recorder& recorder, const char* name) {
    const std::string_view text = text_of(name).substr(0, LabelOp::kLongest);
    auto& op = recorder.add<LabelOp>(OpKind::BeginLabel, ObjectType::None, {}, text.size());
    op.slot = static_cast<uint16_t>(text.size());
    text.copy(reinterpret_cast<char*>(&op + 1), text.size());
}

void end_frame_on(Call& call, const VkDebugUtilsLabelEXT& label) {
    if (text_of(label.pLabelName) != call.device().settings.frame_label) return;
    const Locked locked(call.device().lock);
    call.device().frame.add(1);
}

}  // namespace

void before_vkSetDebugUtilsObjectNameEXT(Call& call, const VkDebugUtilsObjectNameInfoEXT* info) {
    begin_naming(call, info->objectType, info->objectHandle, info->pObjectName != nullptr ? info->pObjectName : "");
}
void after_vkSetDebugUtilsObjectNameEXT(Call& call, VkResult, const VkDebugUtilsObjectNameInfoEXT*) {
    end_naming(call);
}

void before_vkSetDebugUtilsObjectTagEXT(Call& call, const VkDebugUtilsObjectTagInfoEXT* info) {
    begin_naming(call, info->objectType, info->objectHandle, nullptr);
}
void after_vkSetDebugUtilsObjectTagEXT(Call& call, VkResult, const VkDebugUtilsObjectTagInfoEXT*) { end_naming(call); }

void before_vkDebugMarkerSetObjectNameEXT(Call& call, const VkDebugMarkerObjectNameInfoEXT* info) {
    begin_naming(call, type_of(info->objectType), info->object, info->pObjectName);
}
void after_vkDebugMarkerSetObjectNameEXT(Call& call, VkResult, const VkDebugMarkerObjectNameInfoEXT*) {
    end_naming(call);
}

void before_vkDebugMarkerSetObjectTagEXT(Call& call, const VkDebugMarkerObjectTagInfoEXT* info) {
    begin_naming(call, type_of(info->objectType), info->object, nullptr);
}
void after_vkDebugMarkerSetObjectTagEXT(Call& call, VkResult, const VkDebugMarkerObjectTagInfoEXT*) {
    end_naming(call);
}

void record_vkCmdBeginDebugUtilsLabelEXT(Recorder& recorder, const VkDebugUtilsLabelEXT* label) {
    begin_label(recorder, label->pLabelName);
}
void record_vkCmdEndDebugUtilsLabelEXT(Recorder& recorder) { recorder.add(OpKind::EndLabel); }

void record_vkCmdDebugMarkerBeginEXT(Recorder& recorder, const VkDebugMarkerMarkerInfoEXT* marker) {
    begin_label(recorder, marker->pMarkerName);
}
void record_vkCmdDebugMarkerEndEXT(Recorder& recorder) { recorder.add(OpKind::EndLabel); }

void before_vkQueueBeginDebugUtilsLabelEXT(Call& call, const VkDebugUtilsLabelEXT* label) {
    end_frame_on(call, *label);
    call.with_locked<Queue>(call.subject, [&](Queue& queue) {
        queue.state.labels = with_label(queue.state.labels, text_of(label->pLabelName).substr(0, LabelOp::kLongest));
        ++queue.state.open_labels;
    });
}

void before_vkQueueEndDebugUtilsLabelEXT(Call& call) {
    call.with_locked<Queue>(call.subject, [&](Queue& queue) {
        Queue::State& state = queue.state;
        if (state.open_labels > 0 && state.open_labels-- <= Label::kDeepest) state.labels = Labels(state.labels->outer);
    });
}

void before_vkQueueInsertDebugUtilsLabelEXT(Call& call, const VkDebugUtilsLabelEXT* label) {
    end_frame_on(call, *label);
}

void after_vkCreateDebugUtilsMessengerEXT(Call& call, VkResult result, const VkDebugUtilsMessengerCreateInfoEXT* info,
                                          const VkAllocationCallbacks*, VkDebugUtilsMessengerEXT* handle) {
    if (result == VK_SUCCESS) report::add_messenger(call.check.scope.instance, *handle, *info);
}

void before_vkDestroyDebugUtilsMessengerEXT(Call& call, VkDebugUtilsMessengerEXT handle, const VkAllocationCallbacks*) {
    if (handle != VK_NULL_HANDLE) report::remove_messenger(call.check.scope.instance, handle);
}

}  // namespace fencepost::hooks
