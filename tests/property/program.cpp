#include "property/program.h"

namespace fencepost::property {
namespace {

std::string stage_name(uint8_t stages) {
    constexpr const char* kNames[] = {"NONE", "TRANSFER", "COMPUTE", "ALL", "HOST"};
    return kNames[stages];
}

std::string describe(const Command& command) {
    constexpr const char* kNames[] = {"Set", "Reset", "Wait", "Barrier", "Fill"};
    std::string text = kNames[static_cast<size_t>(command.kind)];
    if (command.kind == Command::Kind::Fill) return text;
    text += '(';
    if (command.names_event()) text += 'E' + std::to_string(command.event) + ", ";
    text += stage_name(command.source);
    if (command.destination) text += " > " + stage_name(command.destination);
    return text + ')';
}

std::string describe(const SemaphoreUse& use) {
    const std::string index = std::to_string(use.index);
    return use.timeline ? 'T' + index + '=' + std::to_string(use.value) : 'S' + index;
}

std::string describe(const Batch& batch) {
    std::string text = " {";
    for (const SemaphoreUse& wait : batch.waits) text += " wait " + describe(wait);
    for (const uint8_t commands : batch.command_buffers) text += " C" + std::to_string(commands);
    for (const SemaphoreUse& signal : batch.signals) text += " signal " + describe(signal);
    return text + " }";
}

}  // namespace

std::string describe(const Call& call) {
    struct Form {
        const char* name;
        bool has_object = true;
        bool has_value = false;
    };
    constexpr Form kForms[] = {
        {"Record C"},
        {"Submit Q"},
        {"Wait F"},
        {"Poll F"},
        {"Poll in vain F"},
        {"Reset F"},
        {"Wait T", true, true},
        {"Poll T", true, true},
        {"Poll in vain T", true, true},
        {"Signal T", true, true},
        {"Set E"},
        {"Reset E"},
        {"Poll E", true, true},
        {"WaitIdle Q"},
        {"DeviceWaitIdle", false},
        {"ResetCommandPool", false},
        {"Free C"},
        {"Destroy F"},
        {"Destroy S"},
        {"Destroy T"},
        {"Destroy E"},
        {"DestroyBuffer", false},
    };
    const Form& form = kForms[static_cast<size_t>(call.kind)];
    std::string text = form.name;
    if (form.has_object) text += std::to_string(call.object);
    if (form.has_value) text += '=' + std::to_string(call.value);
    if (call.usage != Usage::Plain) text += call.usage == Usage::OneTime ? " one-time" : " simultaneous";
    for (const Command& command : call.commands) text += ' ' + describe(command);
    for (const Batch& batch : call.batches) text += describe(batch);
    if (call.fence != kNone) text += " F" + std::to_string(call.fence);
    return text;
}

}  // namespace fencepost::property
