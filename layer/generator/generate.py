"""Writes the mechanical part of the layer from vk.xml: the tables of commands and types, and one hook a command.

A hook calls the handlers that the files in hooks/ define for its command, under any of the command's names:
`before_vkX(Call&, ...)`, `after_vkX(Call&, [VkResult,] ...)` and `record_vkCmdX(Recorder&, ...)`, each with the
command's parameters except the first. `inline_record_vkCmdX` is one defined in record_draws.h, and `replace_vkX` is a
whole hook written by hand.
"""

import argparse
import re
from pathlib import Path

from guards import GuardWriter
from registry import Command, Registry
from uses import ROOT_TYPES, UseWriter

BANNER = "// Generated from vk.xml. Do not edit.\n"
HANDLER_DEFINITION = re.compile(r"^\w[\w ]* ((?:inline_)?(before|after|record|replace)_(vk\w+))\(", re.MULTILINE)
Handlers = dict[tuple[str, str], str]  # (phase, command name) -> function


def find_handlers(registry: Registry, hooks_directory: Path) -> Handlers:
    handlers = {}
    for source in sorted(hooks_directory.iterdir()):
        for function, phase, name in HANDLER_DEFINITION.findall(source.read_text()):
            command = registry.find(name)
            if not command:
                raise SystemExit(f"{source}: {phase}_{name} handles a command that the registry does not have")
            handlers[phase, command.name] = function
    return handlers


class HookWriter:
    def __init__(self, registry: Registry, handlers: Handlers) -> None:
        self._uses = UseWriter(registry)
        self._guards = GuardWriter(registry)
        self._handlers = handlers
        self.declarations: list[str] = []
        self.recording_hooks: list[str] = []
        self.other_hooks: list[str] = []
        self.functions: dict[str, str] = {}  # command or alias -> its hook

    def add(self, command: Command) -> None:
        signature = ", ".join(parameter.declaration for parameter in command.parameters)
        replacement = self._handlers.get(("replace", command.name))
        records = command.name.startswith("vkCmd")
        body = [] if replacement else self._recording_body(command) if records else self._other_body(command)
        if not body and not replacement:
            return
        for name in [command.name, *command.aliases]:
            self.functions[name] = replacement or f"hook_{name}"
            head = f"VKAPI_ATTR {command.result} VKAPI_CALL {self.functions[name]}({signature})"
            self.declarations.append(f"{head};")
            if body:
                text = "\n    ".join(body).replace("$COMMAND", f"Command::{name}")
                text = text.replace("$FUNCTION", f"decltype(&hook_{name})")
                (self.recording_hooks if records else self.other_hooks).append(f"{head} {{\n    {text}\n}}\n")

    def _handler_call(self, phase: str, command: Command, leading: dict[str, str]) -> list[str]:
        function = self._handlers.get((phase, command.name))
        if not function:
            return []
        rest = command.parameters[1:]
        parameters = [f"{kind} {name}" for name, kind in leading.items()] + [p.declaration for p in rest]
        if not function.startswith("inline_"):
            self.declarations.append(f"void {function}({', '.join(parameters)});")
        return [f"{function}({', '.join([*leading, *(p.name for p in rest)])});"]

    def _recording_body(self, command: Command) -> list[str]:
        statements = self._handler_call("record", command, {"recorder": "Recorder&"}) or self._uses.recorded(command)
        if statements is None:
            return []
        if statements and (lacks_pointer := self._guards.lacks_pointer(command)):
            statements.insert(0, f"if ({lacks_pointer}) {{ recorder.command_buffer().damaged = true; return; }}")
        arguments = ", ".join(parameter.name for parameter in command.parameters)
        parameters = ["Recorder& recorder", *(parameter.declaration for parameter in command.parameters[1:])]
        declarations = ", ".join(f"[[maybe_unused]] {parameter}" for parameter in parameters)
        return [
            f"const auto handler = []({declarations}) FENCEPOST_INLINE_LAMBDA {{",
            *statements,
            "};",
            f"return Recorder::run<$COMMAND, $FUNCTION>(FENCEPOST_RETURN_ADDRESS(), handler, {arguments});",
        ]

    def _other_body(self, command: Command) -> list[str]:
        first = command.parameters[0]
        if first.type not in ROOT_TYPES | {"VkQueue", "VkCommandBuffer"}:
            return []
        returns = command.result != "void"
        before = self._uses.claims(command) + self._handler_call("before", command, {"call": "Call&"})
        before += self._uses.destructions(command)
        results = {"result": command.result} if returns else {}
        after = self._uses.creations(command) + self._handler_call("after", command, {"call": "Call&", **results})
        if not before and not after:
            return []
        if command.result == "VkResult":
            after.insert(0, "call.returned(result);")
        arguments = ", ".join(parameter.name for parameter in command.parameters)
        lacks_pointer = self._guards.lacks_pointer(command)
        forward_only = f"next_of<$FUNCTION>(*scope_of({first.name}), $COMMAND)({arguments})"
        if first.type == "VkQueue" and command.result == "VkResult":
            forward_only = f"give_up_if_accepted(*scope_of({first.name}), $COMMAND, {forward_only})"
        return [
            *([f"if ({lacks_pointer}) return {forward_only};"] if lacks_pointer else []),
            f"Call call({first.name}, $COMMAND, FENCEPOST_RETURN_ADDRESS());",
            *(["call.guarded([&] {", *before, "});"] if before else []),
            f"{'const auto result = ' if returns else ''}call.forward<$FUNCTION>({arguments});",
            *(["call.guarded([&] {", *after, "});"] if after else []),
            *(["return result;"] if returns else []),
        ]


def in_namespace(namespace: str, includes: list[str], lines: list[str]) -> str:
    head = "".join(f"#include {include}\n" for include in includes)
    return f"{head}\nnamespace {namespace} {{\n\n" + "\n".join(lines) + "\n\n}\n"


def tables_header(registry: Registry, names: list[str]) -> str:
    types = ["None", *(handle.removeprefix("Vk") for handle in registry.handles), "Count"]
    return "#pragma once\n" + in_namespace("fencepost", ["<cstdint>"], [
        f"enum class Command : uint16_t {{ None, {', '.join(names)}, Count }};",
        f"enum class ObjectType : uint8_t {{ {', '.join(types)} }};",
    ])


def tables_source(registry: Registry, names: list[str]) -> str:
    types = [f'{{"{handle}", {enumerator}}},' for handle, enumerator in registry.handles.items()]
    formats = [
        f"case {f.name}: return {{{f.block_bytes}, {', '.join(map(str, f.block_extent))}}};" for f in registry.formats
    ]
    return in_namespace("fencepost", ['"api/api.h"'], [
        'const char* const kCommandNames[] = {"",', *(f'"{name}",' for name in names), "};",
        'const ObjectTypeFacts kObjectTypes[] = {{"", VK_OBJECT_TYPE_UNKNOWN},', *types, "};",
        "TexelBlock texel_block(VkFormat format) { switch (format) {", *formats, "default: return {}; } }",
    ])


def hook_table_source(registry: Registry, writer: HookWriter, names: list[str]) -> str:
    rows = []
    for name in sorted(registry.known_names):
        command = registry.find(name) if name in names else None
        if command:
            level = "true" if command.parameters[0].type in {"VkDevice", "VkQueue", "VkCommandBuffer"} else "false"
            hook = f"reinterpret_cast<PFN_vkVoidFunction>({writer.functions[name]})"
            rows.append(f'{{"{name}", Command::{name}, {level}, {hook}}},')
        else:
            rows.append(f'{{"{name}", Command::None, false, nullptr}},')
    return in_namespace("fencepost::hooks", ['"hooks/hook_table.h"', '"generated/handlers.h"'], [
        "std::span<const KnownCommand> known_commands() {",
        "static const KnownCommand commands[] = {", *rows, "};",
        "return commands; }",
    ])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--registry", type=Path, nargs="+", required=True)
    parser.add_argument("--hooks", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()

    registry = Registry(arguments.registry)
    writer = HookWriter(registry, find_handlers(registry, arguments.hooks))
    for command in registry.commands.values():
        writer.add(command)
    names = sorted(writer.functions)
    declarations = ["class Call;", "class Recorder;", *dict.fromkeys(writer.declarations)]
    vulkan = ['"platform/newer_vulkan.h"', '"platform/win32_vulkan.h"']
    shared = ['"generated/handlers.h"', '"hooks/chain.h"']
    files = {
        "tables.h": tables_header(registry, names),
        "tables.cpp": tables_source(registry, names),
        "handlers.h": "#pragma once\n" + in_namespace("fencepost::hooks", vulkan, declarations),
        "hook_table.cpp": hook_table_source(registry, writer, names),
        "recording_hooks.cpp": in_namespace(
            "fencepost::hooks", [*shared, '"hooks/recorder.h"', '"hooks/record_draws.h"'], writer.recording_hooks
        ),
        "other_hooks.cpp": in_namespace("fencepost::hooks", [*shared, '"hooks/call.h"'], writer.other_hooks),
    }
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        path = arguments.output / name
        if not path.exists() or path.read_text() != BANNER + text:  # an untouched file is not compiled again
            path.write_text(BANNER + text)


if __name__ == "__main__":
    main()
