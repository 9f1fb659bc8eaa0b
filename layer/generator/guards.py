"""Writes the test for a null pointer where vk.xml requires one. The layer must forward such a call unread."""

import re

from registry import Command, Field, Registry

# Required by the specification's prose, and not by a tag.
ALSO_REQUIRED = {
    "vkUpdateDescriptorSetWithTemplate.pData",
    "vkCmdPushDescriptorSetWithTemplateKHR.pData",
    "vkCmdPushDescriptorSetWithTemplate.pData",
}

# Which of their pointers count depends on flags and chained structs, so their handlers decide.
LEFT_TO_HANDLERS = re.compile(r"Vk\w+PipelineCreateInfo\w*")


class GuardWriter:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def lacks_pointer(self, command: Command) -> str | None:
        """An expression over the command's parameters, or None if it requires no pointer."""
        tests = self._tests(command.name, command.parameters[1:], "")
        if not tests:
            return None
        return "FENCEPOST_UNLIKELY([&]() FENCEPOST_INLINE_LAMBDA { " + " ".join(tests) + " return false; }())"

    def _tests(self, owner: str, fields: list[Field], prefix: str) -> list[str]:
        tests = []
        for field in fields:
            is_unchecked = field.may_be_garbage and f"{owner}.{field.name}" not in ALSO_REQUIRED
            if is_unchecked or field.name == "pNext" or "[" in field.declaration:
                continue
            value = prefix + field.name
            if not field.pointers:
                tests += self._member_tests(field, f"{value}.")
                continue
            count = self._count(field, fields, prefix)
            if count is None:
                continue
            if not field.optional:
                tests.append(f"if (!{value}{f' && {count}' if count else ''}) return true;")
            index = f"i{prefix.count('.')}"
            is_input = field.const and field.pointers == 1
            if inner := self._member_tests(field, f"{value}[{index if count else 0}].") if is_input else []:
                loop = f"for (uint32_t {index} = 0; {index} < {count}; ++{index}) " if count else ""
                tests += [f"{f'if ({value}) ' if field.optional else ''}{loop}{{", *inner, "}"]
        return tests

    def _member_tests(self, field: Field, prefix: str) -> list[str]:
        struct = self._registry.structs.get(field.type)
        if not struct or LEFT_TO_HANDLERS.fullmatch(field.type):
            return []
        return self._tests(field.type, struct.members, prefix)

    @staticmethod
    def _count(field: Field, siblings: list[Field], prefix: str) -> str | None:
        """The length of an array; "" for one element or a string; None if it is not a plain number."""
        length = (field.length or "").split(",")[0]
        if length in ("", "1", "null-terminated"):
            return ""
        if field.name == "pCode":  # its length is in bytes
            length = "codeSize"
        holder = next((each for each in siblings if each.name == length.split("->")[0]), None)
        return prefix + length if holder and bool(holder.pointers) == ("->" in length) else None
